//! The policy: read from files once, then immutable and indexed, so that a decision scans no tenants.

mod advice;
mod claim;
mod compile;
mod exception;
mod field;
mod format;
mod hosts;
mod identity;
mod load;
mod matcher;
mod place;
pub mod provenance;
mod schema;
mod settings;
mod shape;
mod tenant;

use std::fmt::{self, Display, Formatter};

use self::hosts::HostOwners;
use crate::glob::{Glob, GlobIndex};
use crate::source::Location;
use crate::text::listed;
pub use advice::advice;
pub use claim::{
    Claim, ClaimOverlap, Effect, ISTIO_CONFIG_MAPS, MESH_LABELS, PLATFORM_WORKLOADS, ZonePart, claim_overlaps,
    is_istio_config_map,
};
pub use exception::Exception;
pub use format::{Mode, Operation};
pub use identity::{Identity, Role, Subject, Subjects, account_user, implied_groups, service_account};
pub use load::{LoadError, Loaded, load, sources};
pub use matcher::ObjectRef;
pub use place::Place;
pub use schema::json_schema;
pub use settings::{Parameter, ParameterType, Reach, RuleSpec, Settings};
pub use tenant::{GatewayGrant, Tenant};

pub struct Policy {
    /// Of the documents, so that comments, layout and the split into files do not change it.
    pub digest: String,
    pub root_namespace: String,
    pub cluster_domain: String,
    pub trust_domain: String,
    pub provenance: provenance::Provenance,
    pub platform: TeamId,
    pub platform_namespaces: Vec<Glob>,
    /// Sets of labels, any of which puts a namespace in the mesh.
    pub enrollment: Vec<Vec<(String, Glob)>>,
    pub controllers: Subjects<Role>,
    pub members: Subjects<TeamId>,
    pub hosts: HostOwners,
    pub exceptions: exception::Exceptions,
    pub claims: claim::Claims,
    teams: Vec<Team>,
    team_ids: std::collections::HashMap<String, TeamId>,
    namespaces: GlobIndex<TeamId>,
    /// The Mesh's settings, in the order of the rule catalogue.
    settings: Vec<Settings>,
}

/// An index into one policy's teams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TeamId(usize);

/// An Authority or a Tenant.
pub struct Team {
    pub id: TeamId,
    pub name: String,
    /// Lower is higher. All tenants share the last rank.
    pub rank: usize,
    pub contact: Option<String>,
    pub repository: Option<String>,
    pub tenant: Option<Tenant>,
    pub location: Location,
}

#[derive(Clone, Copy)]
pub enum Zone<'p> {
    Platform,
    Tenant(&'p Team, &'p Tenant),
    Unassigned,
}

impl Policy {
    #[expect(clippy::indexing_slicing, reason = "only this policy makes its ids, and it has at least one team")]
    pub fn team(&self, id: TeamId) -> &Team {
        &self.teams[id.0]
    }

    pub fn teams(&self) -> &[Team] {
        &self.teams
    }

    pub fn team_named(&self, name: &str) -> Option<&Team> {
        self.team_ids.get(name).map(|id| self.team(*id))
    }

    pub fn platform(&self) -> &Team {
        self.team(self.platform)
    }

    pub fn zone(&self, namespace: &str) -> Zone<'_> {
        match self.namespaces.first(namespace).map(|id| self.team(*id)) {
            Some(team) => team.tenant.as_ref().map_or(Zone::Platform, |tenant| Zone::Tenant(team, tenant)),
            None => Zone::Unassigned,
        }
    }

    /// The team whose zone a namespace is in.
    pub fn zone_team(&self, namespace: &str) -> Option<&Team> {
        match self.zone(namespace) {
            Zone::Tenant(team, _) => Some(team),
            Zone::Platform => Some(self.platform()),
            Zone::Unassigned => None,
        }
    }

    /// The name of the team that answers for what is in a namespace, or in none.
    pub fn zone_owner(&self, namespace: &str) -> &str {
        let team = self.zone_team(namespace).or(namespace.is_empty().then(|| self.platform()));
        team.map_or("(no zone)", |team| &team.name)
    }

    /// The highest of these teams.
    pub fn highest<'t>(&self, teams: impl IntoIterator<Item = &'t TeamId>) -> Option<&Team> {
        teams.into_iter().map(|id| self.team(*id)).min_by_key(|team| team.rank)
    }

    /// Whether a name ends like a Service's, or is a wildcard that could match one.
    pub fn is_service_name(&self, name: &str) -> bool {
        ["svc", self.cluster_domain.as_str(), "clusterset.local"].into_iter().any(|domain| {
            let is_below = name.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'));
            // Istio reads `*x` as any name that ends in x.
            is_below || name.rsplit_once('*').is_some_and(|(_, end)| domain.ends_with(end))
        })
    }

    /// The `enrollment` sets that a namespace with these labels carries.
    pub fn enrollments<'v>(
        &self,
        label: impl Fn(&str) -> Option<&'v str>,
    ) -> impl Iterator<Item = &Vec<(String, Glob)>> {
        self.enrollment
            .iter()
            .filter(move |set| set.iter().all(|(key, glob)| label(key).is_some_and(|v| glob.matches(v))))
    }

    pub fn describe_enrollment(&self) -> String {
        let describe = |set: &Vec<(String, Glob)>| listed(set.iter().map(|(key, value)| format!("{key}: {value}")));
        listed(self.enrollment.iter().map(|set| format!("`{{{}}}`", describe(set))))
    }

    /// Each rule's settings for objects in `zone`, in the order of the catalogue.
    pub fn settings<'p>(&'p self, zone: Zone<'p>) -> &'p [Settings] {
        match zone {
            Zone::Tenant(_, Tenant { settings: Some(own), .. }) => own,
            _ => &self.settings,
        }
    }
}

/// The team's name and how to reach it.
impl Display for Team {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.contact, &self.repository) {
            (Some(contact), Some(repository)) => write!(f, "{} ({contact}, {repository})", self.name),
            (Some(one), None) | (None, Some(one)) => write!(f, "{} ({one})", self.name),
            (None, None) => f.write_str(&self.name),
        }
    }
}
