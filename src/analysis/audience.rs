//! Whom a report is for, and so what may go into it.
//!
//! A tenant sees what is stored in its own namespaces, its own manifests, the policy's documents as
//! far as they apply to it, and the parts of the platform's objects that bear on it. Every command
//! asks here before it adds anything.

mod documents;
mod words;

use std::collections::{BTreeSet, HashSet};

use crate::gitops::Loop;
use crate::glob::Glob;
use crate::k8s::names::account_user;
use crate::k8s::{Kind, kinds};
use crate::mesh::Host;
use crate::policy::{Claim, Matcher, Policy, Subject, Team, TeamId, Tenant, Zone};

/// Stands where a value is left out, so that what remains is not taken for all of it.
pub const WITHHELD: &str = "(withheld)";
/// Stands for the name of a tenant that the audience does not know.
pub const ANOTHER_TENANT: &str = "another tenant";

pub struct Audience<'p> {
    pub policy: &'p Policy,
    /// The tenant that the report is for. `None` for a report on the whole estate, which withholds
    /// nothing.
    only: Option<(&'p Team, &'p Tenant)>,
    /// The other tenants, except those that own a part of this one's objects and so may have to be
    /// asked.
    strangers: BTreeSet<TeamId>,
    /// The paths that are granted to other tenants only.
    foreign_paths: HashSet<&'p str>,
}

/// What a namespace is to the audience.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// It sees all that is stored there.
    Own,
    /// It sees only what bears on it.
    Platform,
    /// It sees nothing there. The namespace is another tenant's, or of no zone.
    Foreign,
}

impl<'p> Audience<'p> {
    pub fn everyone(policy: &'p Policy) -> Self {
        Self {
            policy,
            only: None,
            strangers: BTreeSet::new(),
            foreign_paths: HashSet::new(),
        }
    }

    pub fn tenant(policy: &'p Policy, team: &'p Team, tenant: &'p Tenant) -> Self {
        let mut audience = Self {
            only: Some((team, tenant)),
            ..Self::everyone(policy)
        };
        for other in policy.teams().iter().filter(|other| other.id != team.id) {
            if let Some(grants) = &other.tenant {
                audience.strangers.insert(other.id);
                audience.foreign_paths.extend(granted_paths(grants));
            }
        }
        for path in granted_paths(tenant) {
            audience.foreign_paths.remove(path);
        }
        for claim in &policy.claims.documents {
            if !claim.is_off() && reaches(&claim.objects, tenant) {
                audience.strangers.remove(&claim.owner);
            }
        }
        audience
    }

    /// The one tenant that the report is for.
    pub fn only(&self) -> Option<(&'p Team, &'p Tenant)> {
        self.only
    }

    /// Whether the team's manifests, file names and grants may be shown.
    pub fn includes(&self, team: TeamId) -> bool {
        self.only.is_none_or(|(only, _)| only.id == team)
    }

    /// Whether the team's name and contact may be shown.
    pub fn knows(&self, team: TeamId) -> bool {
        !self.strangers.contains(&team)
    }

    fn is_neighbour(&self, team: TeamId) -> bool {
        !self.includes(team) && self.policy.team(team).tenant.is_some()
    }

    pub fn name<'t>(&self, team: &'t Team) -> &'t str {
        if self.knows(team.id) {
            &team.name
        } else {
            ANOTHER_TENANT
        }
    }

    pub fn place(&self, namespace: &str) -> Place {
        match self.policy.zone(namespace) {
            _ if self.only.is_none() => Place::Own,
            Zone::Tenant(team, _) if self.includes(team.id) => Place::Own,
            Zone::Platform => Place::Platform,
            Zone::Tenant(..) | Zone::Unassigned => Place::Foreign,
        }
    }

    pub fn sees_claim(&self, claim: &Claim) -> bool {
        let Some((team, tenant)) = self.only else {
            return true;
        };
        claim.owner == team.id || (self.knows(claim.owner) && reaches(&claim.objects, tenant))
    }

    /// Whether the name of a loop of the cluster may be shown.
    pub fn sees_loop(&self, one: &Loop) -> bool {
        match self.policy.team_of_loop(one) {
            Some(team) if self.includes(team) => true,
            Some(team) if self.is_neighbour(team) => false,
            _ => !self.names_another(&one.label),
        }
    }

    /// Whether a user may be named: it is of the tenant, of an Authority, or an operator that
    /// belongs to no other tenant.
    pub fn sees_user(&self, user: &str) -> bool {
        let teams = self.policy.teams_of(user);
        if teams.is_empty() {
            !self.names_another(user)
        } else {
            teams.iter().any(|team| !self.is_neighbour(*team))
        }
    }

    /// Whether a host is a Service of the tenant's, or a public name of which it has at least some
    /// paths.
    pub fn has_host(&self, host: &str) -> bool {
        let Some((_, tenant)) = self.only else {
            return true;
        };
        if let Some((_, namespace)) = self.service(host) {
            return self.place(namespace) == Place::Own;
        }
        let Some(grantees) = self.policy.hosts.grantees(host) else {
            return false;
        };
        tenant
            .hosts
            .iter()
            .any(|grant| grant.host.name() == Some(&grantees.name))
    }

    /// Whether a host is the tenant's, or a wildcard that takes in one of the tenant's.
    pub fn sees_host(&self, host: &str) -> bool {
        let Some((_, tenant)) = self.only else {
            return true;
        };
        let written = Host::parse(host);
        let services = format!("*.svc.{}", self.policy.cluster_domain);
        self.has_host(host)
            || written.covers(&Host::parse(&services))
            || tenant.hosts.iter().any(|grant| written.covers(&grant.host))
    }

    /// Whether the path is granted to other tenants only.
    pub fn is_foreign_path(&self, path: &str) -> bool {
        self.foreign_paths.contains(path)
    }

    /// The name and the namespace in the full name of a Service.
    fn service<'h>(&self, host: &'h str) -> Option<(&'h str, &'h str)> {
        let name = host.strip_suffix(self.policy.cluster_domain.as_str())?;
        name.strip_suffix(".svc.")?.rsplit_once('.')
    }
}

fn granted_paths(tenant: &Tenant) -> impl Iterator<Item = &str> {
    tenant
        .hosts
        .iter()
        .flat_map(|grant| &grant.paths)
        .map(String::as_str)
}

/// Whether the glob matches one of the tenant's namespaces.
pub fn meets(glob: &Glob, tenant: &Tenant) -> bool {
    tenant
        .namespaces
        .iter()
        .any(|own| own.overlap(glob).is_some())
}

/// Whether such an object can be in one of the tenant's namespaces.
pub fn reaches(objects: &Matcher, tenant: &Tenant) -> bool {
    let any_meets =
        |globs: &[Glob]| globs.is_empty() || globs.iter().any(|glob| meets(glob, tenant));
    let is_here = |kind: Kind<'_>| {
        if kind == kinds::NAMESPACE {
            any_meets(&objects.names)
        } else {
            !kind.is_cluster_scoped()
        }
    };
    any_meets(&objects.namespaces)
        && (objects.kinds.is_empty() || objects.kinds.iter().any(|it| is_here(Kind::parse(it))))
}

/// A team's subjects and, for a tenant, the service accounts of its namespaces.
pub fn writers_of(policy: &Policy, team: &Team) -> Vec<Subject> {
    let named = policy
        .members
        .all
        .iter()
        .filter(|(_, id)| *id == team.id)
        .map(|(subject, _)| subject.clone());
    let namespaces = team.tenant.iter().flat_map(|tenant| &tenant.namespaces);
    named
        .chain(namespaces.map(|glob| Subject::User(Glob::new(&account_user(glob.as_str(), "*")))))
        .collect()
}
