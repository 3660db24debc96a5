//! What the loops produce together, and which boundaries between them are only assumed.

mod access_rules;
mod boundary;
mod conditions;
mod gateways;
mod handling;
mod loops;
mod matches;
mod mesh;
mod outside;
mod overlap;
mod replayed;
mod routes;
mod routing;
mod security;
mod settings;
mod suggestion;
pub mod survey;
pub mod traffic;
mod workloads;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use self::boundary::{Boundary, Declarer, FieldView, MappedObject, Owner, claim_id};
pub use self::loops::MappedLoop;
pub use self::mesh::{NamespaceView, TenantView};
pub use self::overlap::Overlap;
use self::security::Authorization;
use self::survey::{GivenRepo, Survey};
use super::audience::{Audience, Place};
use super::verdict::{Row, rows};
use crate::inventory::secrets;
use crate::policy::Team;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Map<'a> {
    pub source: &'static str,
    /// The Mesh's name.
    pub mesh: &'a str,
    pub inputs: Vec<&'a GivenRepo>,
    /// The teams of which no manifest was given. The map says nothing of what they declare.
    pub unread_teams: Vec<&'a str>,
    /// The teams of which a loop or a chart could not be rendered.
    pub partly_read_teams: &'a BTreeSet<String>,
    /// The teams, highest first. The tenants come last, and have equal rank.
    pub precedence: Vec<TeamView<'a>>,
    pub overlaps: Vec<Overlap<'a>>,
    pub objects: &'a [MappedObject],
    pub tenants: Vec<TenantView<'a>>,
    /// The policies of the root namespace, which hold for every tenant.
    pub mesh_authorization: &'a [Authorization],
    pub findings: Vec<Row<'a>>,
    /// What could not be read, and so is missing from the map.
    pub errors: Vec<String>,
    #[serde(skip)]
    pub namespaces: &'a BTreeMap<String, NamespaceView>,
    #[serde(skip)]
    pub loops: &'a [MappedLoop],
    #[serde(skip)]
    pub audience: &'a Audience<'a>,
    /// In a tenant's map: its hosts for which routes were left out.
    #[serde(skip)]
    pub contested_hosts: &'a BTreeSet<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TeamView<'a> {
    pub name: &'a str,
    pub is_tenant: bool,
    pub contact: Option<&'a str>,
    pub repository: Option<&'a str>,
}

impl<'a> Map<'a> {
    pub fn of(survey: &'a Survey, audience: &'a Audience<'a>) -> Self {
        let policy = audience.policy;
        let mut teams: Vec<_> = policy
            .teams()
            .iter()
            .filter(|team| audience.knows(team.id))
            .collect();
        teams.sort_by_key(|team| (team.rank, &team.name));
        let view = |team: &&'a Team| TeamView {
            name: &team.name,
            is_tenant: team.tenant.is_some(),
            contact: team.contact.as_deref(),
            repository: team.repository.as_deref(),
        };
        let tenant = |team: &&'a Team| Some(survey.mesh.view(policy, team, team.tenant.as_ref()?));
        let names = teams.iter().map(|team| team.name.as_str());
        Self {
            mesh: &policy.name,
            inputs: survey.inputs.iter().collect(),
            unread_teams: names
                .filter(|name| !survey.is_of_cluster && !survey.read_teams.contains(*name))
                .collect(),
            partly_read_teams: &survey.partly_read_teams,
            namespaces: &survey.mesh.0,
            loops: &survey.loops,
            audience,
            contested_hosts: &survey.outside.contested_hosts,
            source: if survey.is_of_cluster {
                "cluster"
            } else {
                "repositories"
            },
            precedence: teams.iter().map(view).collect(),
            overlaps: overlap::overlaps(audience, &survey.entries),
            objects: &survey.entries,
            tenants: teams
                .iter()
                .filter(|team| audience.includes(team.id))
                .filter_map(tenant)
                .collect(),
            mesh_authorization: survey.mesh.authorization_in(&policy.root_namespace),
            findings: rows(&survey.verdicts),
            errors: survey.errors.iter().map(secrets::without_quotes).collect(),
        }
    }

    pub fn with(&self, boundary: Boundary) -> impl Iterator<Item = &'a MappedObject> + use<'a> {
        self.objects
            .iter()
            .filter(move |entry| entry.boundary == boundary)
    }

    fn has_read_team(&self, team: &str) -> bool {
        !self.unread_teams.contains(&team) && !self.partly_read_teams.contains(team)
    }

    /// Whether the map has all that a namespace holds, as far as it bears on the audience.
    fn has_read(&self, namespace: &str) -> bool {
        let owner = self.audience.policy.zone_team(namespace);
        self.audience.place(namespace) != Place::Foreign
            && self.namespaces.contains_key(namespace)
            && owner.is_none_or(|team| self.has_read_team(&team.name))
    }

    pub fn authorities(&self) -> impl Iterator<Item = &TeamView<'a>> {
        self.precedence.iter().filter(|team| !team.is_tenant)
    }
}
