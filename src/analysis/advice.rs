//! What is valid in a policy, but probably not meant.

mod leftovers;
mod overlaps;
mod takeovers;

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use crate::baseline::API_SERVER;
use crate::glob::{Glob, neighbours};
use crate::k8s::names::{account_user, service_account};
use crate::k8s::pattern;
use crate::mesh::Host;
use crate::policy::{ClaimOverlap, Effect, Mode, Policy, Subject, Team, TeamId, Zone};
use crate::source::{Diagnostic, Location, Severity};
use crate::text::quoted;

const SOON: SignedDuration = SignedDuration::from_hours(14 * 24);

pub fn advice(
    policy: &Policy,
    claim_overlaps: &[ClaimOverlap<'_>],
    now: Timestamp,
) -> Vec<Diagnostic> {
    let mut advice: Vec<Diagnostic> = claim_overlaps
        .iter()
        .filter_map(|pair| overlaps::advice(policy, pair))
        .collect();
    advice.extend(double_roles(policy));
    advice.extend(idle_grants(policy));
    advice.extend(leftovers::leftovers(policy));
    advice.extend(takeovers::takeovers(policy));
    advice.extend(expiries(policy, now).chain(resets(policy)));
    advice
}

fn warning(message: String, location: &Location) -> Diagnostic {
    Diagnostic::new(Severity::Warning, message, Some(location.clone()))
}

fn double_roles(policy: &Policy) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut seen = HashSet::new();
    let mut warn = |a: TeamId, b: TeamId, who: String| {
        if a != b && seen.insert((a.min(b), a.max(b))) {
            let first = &policy.team(a.max(b)).name;
            let Team {
                name: second,
                location,
                ..
            } = policy.team(a.min(b));
            let message = format!(
                "{who} acts as both {first} and {second}, so demarc cannot hold it to either one's \
                 boundary"
            );
            warnings.push(warning(message, location));
        }
    };
    let mut users = Vec::new();
    let mut groups = Vec::new();
    for (subject, team) in &policy.members.all {
        match subject {
            Subject::Group(glob) => groups.push((glob.clone(), *team)),
            Subject::User(glob) => users.push((glob.clone(), *team)),
        }
    }
    // Every service account of a tenant's namespace acts as that tenant, and is in that namespace's
    // group.
    let mut accounts = Vec::new();
    let mut of_accounts = Vec::new();
    for (team, tenant) in policy
        .teams()
        .iter()
        .filter_map(|team| Some((team.id, team.tenant.as_ref()?)))
    {
        for name in &tenant.namespaces {
            accounts.push((Glob::new(&account_user(name.as_str(), "*")), team));
            of_accounts.push((Glob::new(&format!("system:serviceaccounts:{name}")), team));
        }
    }
    for (what, named, implied) in [("user", users, accounts), ("group", groups, of_accounts)] {
        let mut found = |a: &TeamId, b: &TeamId, name: String| {
            // A glob's `*` can span the colon between namespace and name, as no real account does.
            if service_account(&name).is_none_or(|(_, account)| !account.contains(':')) {
                warn(*a, *b, format!("{what} {}", quoted(&name)));
            }
        };

        let (like_accounts, people): (Vec<_>, Vec<_>) = named
            .into_iter()
            .partition(|(glob, _)| may_be_account(glob));
        let like_people = like_accounts
            .iter()
            .filter(|(glob, _)| !glob.prefix().starts_with("system:serviceaccount"));
        neighbours::overlaps(&like_accounts, &mut found);
        neighbours::overlaps(&people, &mut found);
        neighbours::overlaps_between(&Vec::from_iter(like_people.cloned()), &people, &mut found);
        // Zones are known not to overlap each other.
        neighbours::overlaps_between(&like_accounts, &implied, &mut found);
    }
    warnings
}

/// Grants that give nothing, or give two tenants the same thing.
fn idle_grants(policy: &Policy) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut ports = HashMap::new();
    for (team, tenant) in policy
        .teams()
        .iter()
        .filter_map(|team| Some((team, team.tenant.as_ref()?)))
    {
        let mut warn = |what: String| {
            warnings.push(warning(
                format!("tenant {}: {what}", team.name),
                &team.location,
            ))
        };
        let names = tenant
            .hosts
            .iter()
            .map(|grant| &grant.host)
            .chain(&tenant.egress)
            .filter_map(Host::name);
        for name in names.filter(|name| *name != "*" && policy.is_service_name(name)) {
            warn(format!(
                "{name} is a cluster name, which no grant covers. List a service under \
                 `dependencies`."
            ));
        }
        for (namespace, service) in &tenant.dependencies {
            let is_api_server = (namespace.as_str(), service.as_str()) == API_SERVER;
            if matches!(policy.zone(namespace), Zone::Unassigned) && !is_api_server {
                warn(format!(
                    "its dependency {namespace}/{service} is in a namespace of no zone. Is it \
                     spelt right, or has its Tenant left?"
                ));
            }
        }
        for (namespace, name) in &tenant.waypoints {
            if matches!(policy.zone(namespace), Zone::Unassigned) {
                warn(format!(
                    "its waypoint {namespace}/{name} is in a namespace of no zone. Is it spelt \
                     right?"
                ));
            }
        }
        for gateway in &tenant.gateways {
            for port in &gateway.ports {
                if let Some(other) = ports.insert((gateway.to_string(), port), &team.name)
                    && *other != team.name
                {
                    warn(format!(
                        "port {port} of gateway {gateway} is granted to {other} too, and a TCP \
                         route takes all of it"
                    ));
                }
            }
        }
    }
    warnings
}

fn expiries(policy: &Policy, now: Timestamp) -> impl Iterator<Item = Diagnostic> {
    policy.exceptions.all.iter().filter_map(move |exception| {
        let name = &exception.name;
        let expires = exception.expires?;
        let message = if exception.has_expired(now) {
            format!("exception {name} expired at {expires}, and lifts nothing. Remove or renew it.")
        } else if expires.duration_since(now) < SOON {
            format!("exception {name} expires at {expires}. What it allows will then be refused.")
        } else {
            return None;
        };
        Some(warning(message, &exception.location))
    })
}

fn resets(policy: &Policy) -> impl Iterator<Item = Diagnostic> {
    policy
        .claims
        .documents
        .iter()
        .filter(|claim| claim.first_value_is_free && !claim.is_off())
        .filter_map(|claim| {
            let is_in_list = claim
                .with(Effect::Cover)
                .any(|path| pattern::leading_names(path).len() < path.len());
            let ways = match (
                is_in_list,
                claim.lifecycle && claim.lifecycle_mode == Mode::Enforce,
            ) {
                (true, true) => "renaming a list entry",
                (true, false) => "renaming a list entry, or recreating the object,",
                (false, false) => "recreating the object",
                (false, true) => return None,
            };
            let message = format!(
                "claim {} has `onCreate: allow`, so {ways} resets its value",
                claim.name
            );
            Some(Diagnostic::new(
                Severity::Note,
                message,
                claim.location.clone(),
            ))
        })
}

/// Whether the glob can match a real service account. `*@example.com` overlaps
/// `system:serviceaccount:shop:*` only in names that no account can have.
fn may_be_account(glob: &Glob) -> bool {
    glob.as_str()
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-.:*?".contains(c))
}
