//! Changes to a tenant's `hosts`. The most specific entry owns a name, so an entry also keeps
//! others out.

use super::change::{Comparison, Doubt, Proof, missing_from, proved_if, side_effect, width_of};
use super::subjects::title;
use crate::glob::Glob;
use crate::policy::{Exception, HostGrant, Mode, Policy, Team, Zone, is_within};

/// The rules that refuse a host that is not granted.
const REQUIRE_A_GRANT: [&str; 2] = ["isolation/host", "isolation/destination"];
/// The rules that ask more of a host that is granted, and leave any other to the rules above.
const RELY_ON_THEM: [&str; 5] = [
    "isolation/host",
    "isolation/destination",
    "isolation/gateway",
    "isolation/export",
    "baseline/mtls",
];

pub fn compare(comparison: &mut Comparison<'_>, team: &Team, old: &[HostGrant], new: &[HostGrant]) {
    let before = comparison.old;
    let after = comparison.new;
    for grant in missing_from(old, new) {
        let proof = may_come(before, after, &team.name, old, grant);
        comparison.gains(&title(team), "hosts", grant, width_of(&grant.host), proof);
    }
    for grant in missing_from(new, old) {
        comparison.loses(
            &title(team),
            "hosts",
            grant,
            may_go(after, &team.name, new, grant),
        );
    }
}

/// Whether `outer` gives every path and namespace that `inner` does, whatever their hosts.
fn gives_all(outer: &HostGrant, inner: &HostGrant) -> bool {
    let HostGrant {
        host: _,
        paths,
        namespaces,
    } = inner;
    let has_path = |path: &String| outer.paths.iter().any(|own| is_within(path, own));
    let has_namespace = |glob: &Glob| outer.namespaces.iter().any(|own| own.contains(glob));
    (outer.paths.is_empty() || (!paths.is_empty() && paths.iter().all(has_path)))
        && (outer.namespaces.is_empty()
            || (!namespaces.is_empty() && namespaces.iter().all(has_namespace)))
}

/// The entries, of any tenant, that own the name: those for the most specific name or wildcard that
/// covers it.
fn deciding<'p>(policy: &'p Policy, name: &str) -> Vec<(&'p str, &'p HostGrant)> {
    let Some(grantees) = policy.hosts.grantees(name) else {
        return Vec::new();
    };
    let mut entries = Vec::new();
    for team in policy.teams() {
        let own = team.tenant.iter().flat_map(|tenant| &tenant.hosts);
        entries.extend(
            own.filter(|it| it.host.name() == Some(&grantees.name))
                .map(|it| (team.name.as_str(), it)),
        );
    }
    entries
}

fn may_come(
    old: &Policy,
    new: &Policy,
    tenant: &str,
    had: &[HostGrant],
    grant: &HostGrant,
) -> Proof {
    if had
        .iter()
        .any(|own| own.host == grant.host && gives_all(own, grant))
    {
        return Ok(());
    }
    // What is left to prove is an entry that carves a host out of the tenant's own wildcard. A name
    // with fewer than three labels could be a service's, and is then public only by an entry of its
    // own.
    let name = grant.host.name().ok_or(Doubt::Unproved)?;
    let owners = deciding(old, name);
    proved_if(name.matches('.').count() >= 2 && owners.iter().all(|(owner, _)| *owner == tenant))?;
    proved_if(
        owners
            .iter()
            .any(|(_, wildcard)| gives_all(wildcard, grant)),
    )?;
    may_lose(
        new,
        tenant,
        name,
        owners
            .iter()
            .any(|(_, wildcard)| !wildcard.paths.is_empty()),
    )
}

fn may_go(new: &Policy, tenant: &str, kept: &[HostGrant], grant: &HostGrant) -> Proof {
    if kept
        .iter()
        .any(|own| own.host == grant.host && gives_all(own, grant))
    {
        return Ok(());
    }
    let name = grant.host.name().ok_or(Doubt::Unproved)?;
    for (owner, heir) in deciding(new, name)
        .into_iter()
        .filter(|(_, heir)| heir.host != grant.host)
    {
        if owner != tenant {
            return side_effect("which another tenant's grant covers");
        }
        if !grant.paths.is_empty() || !gives_all(grant, heir) {
            return side_effect(format!("which then falls under its wider entry {heir}"));
        }
    }
    let mut built_in = new
        .exceptions
        .all
        .iter()
        .filter(|it| it.is_built_in && !it.values.is_empty());
    if let Some(exception) = built_in.find(|it| may_name(it, "*", &Glob::new(name))) {
        return side_effect(format!(
            "for which {} then holds in other tenants' namespaces",
            exception.name
        ));
    }
    may_lose(new, tenant, name, !grant.paths.is_empty())
}

fn may_lose(new: &Policy, tenant: &str, name: &str, had_paths: bool) -> Proof {
    let names = Glob::new(name);
    let grants = new.team_named(tenant).and_then(|team| team.tenant.as_ref());
    let mut egress = grants
        .iter()
        .flat_map(|it| &it.egress)
        .filter_map(|host| host.name());
    if had_paths && egress.any(|host| Glob::new(host).overlap(&names).is_some()) {
        return side_effect("which it may then route as egress, on any path");
    }
    is_refused_without_grant(new, tenant, &names)
}

/// Proves that a write which names one of these hosts is still refused once the tenant has lost its
/// grant of them.
pub fn is_refused_without_grant(policy: &Policy, tenant: &str, names: &Glob) -> Proof {
    let Some(team) = policy.team_named(tenant) else {
        return Ok(());
    };
    let Some(grants) = &team.tenant else {
        return Ok(());
    };
    let settings = policy.settings(Zone::Tenant(team, grants));
    let is_enforced = |id: &&str| {
        settings
            .iter()
            .any(|it| it.rule.id == *id && it.mode == Mode::Enforce)
    };
    if !RELY_ON_THEM.iter().any(is_enforced) {
        return Ok(());
    }
    if let Some(rule) = REQUIRE_A_GRANT.iter().find(|id| !is_enforced(id)) {
        return side_effect(format!(
            "and {rule} is not enforced, while other rules check only what is granted"
        ));
    }
    for exception in policy
        .exceptions
        .all
        .iter()
        .filter(|it| it.rules.iter().any(|id| REQUIRE_A_GRANT.contains(id)))
    {
        if grants
            .namespaces
            .iter()
            .any(|home| holds_in(exception, home) && may_name(exception, home.as_str(), names))
        {
            let name = &exception.name;
            return side_effect(format!(
                "which exception {name} allows, while other rules check only what is granted"
            ));
        }
    }
    Ok(())
}

fn holds_in(exception: &Exception, namespace: &Glob) -> bool {
    let named = &exception.objects.namespaces;
    named.is_empty() || named.iter().any(|glob| glob.overlap(namespace).is_some())
}

fn may_name(exception: &Exception, namespace: &str, names: &Glob) -> bool {
    // A host may be written with a trailing dot.
    let spellings = [names.clone(), Glob::new(&format!("{names}."))];
    let mut values = exception
        .values
        .iter()
        .map(|value| value.as_hosts(namespace));
    exception.values.is_empty()
        || values.any(|value| spellings.iter().any(|it| value.overlap(it).is_some()))
}
