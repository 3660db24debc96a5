//! Checks that the documents agree with each other, and builds the policy's indexes.

use std::collections::{BTreeMap, HashMap};

use super::claim_document;
use super::claim_index::Claims;
use super::compiled::Policy;
use super::custom_rule::CustomRule;
use super::documents::{Documents, Parsed};
use super::exception::{Exception, Exceptions};
use super::field::Field;
use super::format::{self, Mesh, MeshMode, Mode, Unclaimed};
use super::hosts::HostOwners;
use super::identity::{self, Role, Subject};
use super::integration::Integrations;
use super::overrides::{self, Overrides};
use super::provenance::Provenance;
use super::roster::{Roster, document_names, file_and_line, require_distinct};
use super::rule_spec::{Reach, RuleSpec};
use super::team::{Team, TeamId};
use super::tenant::Tenant;
use crate::glob::{Glob, GlobIndex, neighbours};
use crate::k8s::names::{account_user, service_account};
use crate::mesh::Host;
use crate::text::quoted;

/// Reports all problems at their fields. The result is sound only if there were no errors.
pub(super) fn policy(
    documents: &Documents<'_>,
    catalogue: &[&'static RuleSpec],
    is_complete: bool,
) -> Option<Policy> {
    let roster = Roster::new(documents, is_complete);
    require_distinct("Rule", document_names(&documents.rules));
    let rules = Vec::from_iter(documents.rules.iter().map(CustomRule::compile));
    let catalogue = &Vec::from_iter(
        catalogue
            .iter()
            .copied()
            .chain(rules.iter().map(|rule| rule.spec)),
    );
    require_distinct("Exception", document_names(&documents.exceptions));
    let mesh = documents.meshes.first();
    let chosen =
        mesh.map(|mesh| Integrations::compile(&mesh.spec.integrations, &mesh.at, catalogue));
    let (integrations, mut exceptions) = chosen.unwrap_or_default();
    exceptions.extend(
        documents
            .exceptions
            .iter()
            .map(|one| Exception::compile(one, None, &roster, catalogue)),
    );

    for extra in documents.meshes.iter().skip(1) {
        let first = mesh
            .map(|mesh| file_and_line(&mesh.name_at))
            .unwrap_or_default();
        extra.name_at.error(format!(
            "a policy has exactly one Mesh, and there is one at {first}"
        ));
    }
    let mesh_overrides =
        mesh.map(|mesh| Overrides::compile(&mesh.spec.rules, &mesh.at, catalogue, Reach::Mesh));
    let mesh_overrides = mesh_overrides.unwrap_or_default();
    let mesh_settings = overrides::resolve(catalogue, &[&mesh_overrides]);
    let ranks = mesh
        .map(|mesh| ranks(mesh, documents, &roster))
        .unwrap_or_default();

    let mut teams = Vec::new();
    let mut members = Vec::new();
    let mut zones = Vec::new();
    let mut hosts = HostOwners::default();
    let authorities = documents.authorities.iter().map(TeamDocument::of_authority);
    let tenants = documents.tenants.iter().map(TeamDocument::of_tenant);
    for team in authorities.chain(tenants) {
        let at = team.at;
        let id = TeamId(teams.len());
        members.extend(
            at.each("subjects", team.subjects)
                .map(|(subject, at)| (Subject::compile(subject, &at), id)),
        );
        let tenant = team.tenant.map(|spec| {
            zones.extend(
                at.each("namespaces", &spec.namespaces)
                    .map(|(n, at)| (at.namespace_glob(n), (id, at))),
            );
            let tenant = Tenant::compile(spec, at, catalogue, &mesh_overrides);
            for (grant, at) in at.each("hosts", &tenant.hosts) {
                if let Some((earlier, what)) = hosts.grant(grant, id) {
                    let owner = roster.names.get(earlier.0).unwrap_or(&"another team");
                    at.error(format!(
                        "{} is already granted to tenant {owner}",
                        quoted(&what)
                    ));
                }
            }
            tenant
        });
        let rank = ranks.get(&id).copied().unwrap_or(usize::MAX);
        teams.push(Team {
            id,
            name: team.name.to_owned(),
            rank,
            contact: team.contact.clone(),
            repository: team.repository.clone(),
            tenant,
            location: team.name_at.location(),
        });
    }

    require_distinct("Claim", document_names(&documents.claims));
    let claims = claim_document::compile(&documents.claims, &roster, &teams);

    let Parsed {
        spec: mesh,
        at,
        name,
        ..
    } = mesh?;
    let root_namespace = mesh
        .root_namespace
        .clone()
        .unwrap_or_else(|| "istio-system".to_owned());
    let platform_at = at.key("platform");
    let platform = roster.authority(&mesh.platform.authority, &platform_at.key("authority"));
    let root = (&root_namespace, at.key("rootNamespace"));
    if !Glob::new(&root_namespace).is_literal() {
        root.1.error("the root namespace is one name, not a glob");
    }
    let mut platform_namespaces = Vec::new();
    for (name, at) in platform_at
        .each("namespaces", &mesh.platform.namespaces)
        .chain([root])
    {
        if !platform_namespaces.contains(&Glob::new(name)) {
            platform_namespaces.push(at.namespace_glob(name));
            zones.push((
                Glob::new(name),
                (platform.unwrap_or(TeamId(usize::MAX)), at),
            ));
        }
    }
    let own_controllers = at.each("controllers", &mesh.controllers);
    let own_controllers =
        own_controllers.map(|(subject, at)| (Subject::compile(subject, &at), Role::Controller));
    let claims = Claims::new(claims, platform?, mesh.platform.on_conflict);
    let mut policy = Policy {
        mode: match mesh.mode {
            Some(MeshMode::Audit) => Mode::Audit,
            Some(MeshMode::Warn) => Mode::Warn,
            Some(MeshMode::Enforce) | None => Mode::Enforce,
        },
        break_glass: at
            .each("breakGlass", &mesh.break_glass)
            .map(|(it, at)| break_glass(it, &at))
            .collect(),
        name: name.clone(),
        digest: String::new(),
        blank_files: Vec::new(),
        cluster_domain: cluster_domain(mesh, at),
        trust_domain: trust_domain(mesh, at),
        provenance: Provenance::compile(&mesh.provenance, &at.key("provenance")),
        controllers: identity::built_in_controllers(&root_namespace)
            .chain(own_controllers)
            .collect(),
        settles_unclaimed: mesh.unclaimed == Some(Unclaimed::Precedence),
        diff_accounts: at
            .each("diffAccounts", &mesh.diff_accounts)
            .map(|(it, at)| Subject::compile(it, &at))
            .collect(),
        enrollment: at
            .each("enrollment", &mesh.enrollment)
            .map(|(set, at)| enrollment(set, &at))
            .collect(),
        members: members.into_iter().collect(),
        namespaces: namespaces(zones, &roster),
        settings: mesh_settings,
        claims,
        platform: platform?,
        platform_namespaces,
        root_namespace,
        team_ids: teams
            .iter()
            .map(|team| (team.name.clone(), team.id))
            .collect(),
        hosts,
        exceptions: Exceptions::new(exceptions),
        integrations,
        rules,
        teams,
    };
    policy.resolve_modes();
    for (subject, at) in at.each("breakGlass", &policy.break_glass) {
        refuse_tenants_account(&policy, subject, &at);
    }
    Some(policy)
}

fn break_glass(written: &format::Subject, at: &Field<'_>) -> Subject {
    let subject = Subject::compile(written, at);
    let (Subject::User(glob) | Subject::Group(glob)) = &subject;
    let is_kubernetes_own = glob.prefix().starts_with("system:")
        && (!glob.is_literal() || glob.prefix().starts_with("system:serviceaccounts"));
    let groups = ["system:authenticated", "system:serviceaccounts"];
    if subject.matches("*", &groups) {
        at.error("this would let every writer past every rule. Name a group of people.");
    } else if is_kubernetes_own || subject.matches(&account_user("*", "*"), &[]) {
        at.error("this would let loops past every rule. Name a group of people.");
    }
    subject
}

/// A loop that broke the glass would do so at every interval.
fn refuse_tenants_account(policy: &Policy, subject: &Subject, at: &Field<'_>) {
    let Subject::User(user) = subject else {
        return;
    };
    if !user.is_literal() || service_account(user.as_str()).is_none() {
        return;
    }
    let teams = policy.teams_of(user.as_str());
    if teams.iter().any(|id| policy.team(*id).tenant.is_some()) {
        at.error("this would let a tenant's loop past every rule. Name a group of people.");
    }
}

/// An Authority or a Tenant as written, seen through the fields that both have.
struct TeamDocument<'d, 'a> {
    name: &'d str,
    at: &'d Field<'a>,
    name_at: &'d Field<'a>,
    subjects: &'d [format::Subject],
    contact: &'d Option<String>,
    repository: &'d Option<String>,
    tenant: Option<&'d format::Tenant>,
}

impl<'d, 'a> TeamDocument<'d, 'a> {
    fn of_authority(written: &'d Parsed<'a, format::Authority>) -> Self {
        Self {
            name: &written.name,
            at: &written.at,
            name_at: &written.name_at,
            subjects: &written.spec.subjects,
            contact: &written.spec.contact,
            repository: &written.spec.repository,
            tenant: None,
        }
    }

    fn of_tenant(written: &'d Parsed<'a, format::Tenant>) -> Self {
        Self {
            name: &written.name,
            at: &written.at,
            name_at: &written.name_at,
            subjects: &written.spec.subjects,
            contact: &written.spec.contact,
            repository: &written.spec.repository,
            tenant: Some(&written.spec),
        }
    }
}

fn ranks(
    mesh: &Parsed<'_, Mesh>,
    documents: &Documents<'_>,
    roster: &Roster<'_>,
) -> HashMap<TeamId, usize> {
    let mut ranks = HashMap::new();
    let mut all_known = true;
    for (rank, (name, at)) in mesh
        .at
        .each("precedence", &mesh.spec.precedence)
        .enumerate()
    {
        match roster.authority(name, &at) {
            Some(id) if ranks.insert(id, rank).is_some() => {
                at.error(format!("{} is listed twice", quoted(name)))
            }
            Some(_) => {}
            None => all_known = false,
        }
    }
    for authority in &documents.authorities {
        if all_known && !mesh.spec.precedence.contains(&authority.name) {
            let message = format!(
                "`precedence` lists every Authority, and lacks {}",
                quoted(&authority.name)
            );
            mesh.at.key("precedence").error(message);
        }
    }
    ranks
}

fn cluster_domain(mesh: &Mesh, at: &Field<'_>) -> String {
    let domain = Host::parse(mesh.cluster_domain.as_deref().unwrap_or("cluster.local"));
    if domain.name().is_none_or(|name| name.starts_with('*')) {
        at.key("clusterDomain")
            .error("expected a DNS name, such as cluster.local");
    }
    domain.to_string()
}

fn trust_domain(mesh: &Mesh, at: &Field<'_>) -> String {
    let domain = mesh.trust_domain.as_deref().unwrap_or("cluster.local");
    if domain.is_empty()
        || !domain
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
    {
        at.key("trustDomain")
            .error("expected a trust domain, such as cluster.local");
    }
    domain.to_owned()
}

fn enrollment(set: &BTreeMap<String, String>, at: &Field<'_>) -> Vec<(String, Glob)> {
    if set.is_empty() {
        at.error("an empty set of labels would count every namespace as enrolled");
    }
    for (key, what) in [
        ("istio.io/rev", "revision"),
        ("istio.io/use-waypoint", "waypoint"),
    ] {
        if let Some(value) = set.get(key).filter(|value| !Glob::new(value).is_literal()) {
            at.key(key).warn(format!(
                "{} also matches a {what} that does not exist, and a namespace with that one \
                 gets no proxy from it. Write one set for each {what}.",
                quoted(value)
            ));
        }
    }
    set.iter()
        .map(|(key, value)| (key.clone(), Glob::new(value)))
        .collect()
}

fn namespaces(zones: Vec<(Glob, (TeamId, Field<'_>))>, roster: &Roster<'_>) -> GlobIndex<TeamId> {
    neighbours::overlaps(&zones, |a, b, name| {
        let ((first, first_at), (second, at)) = if a.0 < b.0 { (a, b) } else { (b, a) };
        if first != second && !first_at.is_replaced() {
            let owner = roster.names.get(first.0).unwrap_or(&"another team");
            let name = quoted(&name);
            let file_and_line = file_and_line(first_at);
            at.error(format!(
                "namespace {name} would be in two zones: it is also {owner}'s, at {file_and_line}"
            ));
        }
    });
    let mut index = GlobIndex::default();
    zones
        .into_iter()
        .for_each(|(glob, (team, _))| index.insert(glob, team));
    index
}
