//! What the loops produce together, and which boundaries between them are only assumed.

mod boundary;
mod mesh;
mod overlap;
mod suggestion;
pub mod survey;

use serde::Serialize;

pub use self::boundary::{Boundary, Declarer, Entry, FieldView, Owner};
pub use self::mesh::{Authorization, Identity, Mtls, RouteView, TenantView};
pub use self::overlap::Overlap;
use self::survey::Survey;
use super::verdict::{Row, rows};
use crate::inventory::secrets;
use crate::policy::{Policy, Team};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Map<'a> {
    pub source: &'static str,
    /// Highest first. The tenants come last, and have equal rank.
    pub precedence: Vec<TeamView<'a>>,
    pub overlaps: Vec<Overlap<'a>>,
    pub objects: &'a [Entry],
    pub tenants: Vec<TenantView<'a>>,
    /// The policies of the root namespace, which hold for every tenant.
    pub mesh_authorization: &'a [Authorization],
    pub findings: Vec<Row<'a>>,
    /// What could not be read, and so is missing from the map.
    pub errors: Vec<String>,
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
    pub fn of(survey: &'a Survey, policy: &'a Policy) -> Self {
        let mut teams: Vec<_> = policy.teams().iter().collect();
        teams.sort_by_key(|team| (team.rank, &team.name));
        let view = |team: &&'a Team| TeamView {
            name: &team.name,
            is_tenant: team.tenant.is_some(),
            contact: team.contact.as_deref(),
            repository: team.repository.as_deref(),
        };
        let tenant = |team: &&'a Team| Some(survey.mesh.view(policy, team, team.tenant.as_ref()?));
        Self {
            source: if survey.is_of_cluster { "cluster" } else { "repositories" },
            precedence: teams.iter().map(view).collect(),
            overlaps: overlap::overlaps(policy, &survey.entries),
            objects: &survey.entries,
            tenants: teams.iter().filter_map(tenant).collect(),
            mesh_authorization: survey.mesh.authorization_in(&policy.root_namespace),
            findings: rows(&survey.verdicts),
            errors: survey.errors.iter().map(secrets::without_quotes).collect(),
        }
    }

    /// Leaves the other tenants out.
    pub fn keep_to(&mut self, team: &Team) {
        let others =
            Vec::from_iter(self.precedence.extract_if(.., |it| it.is_tenant && it.name != team.name).map(|it| it.name));
        self.tenants.retain(|tenant| tenant.name == team.name);
        self.overlaps.retain(|overlap| !others.contains(&overlap.higher) && !others.contains(&overlap.lower));
    }

    pub fn with(&self, boundary: Boundary) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.objects.iter().filter(move |entry| entry.boundary == boundary)
    }

    pub fn authorities(&self) -> impl Iterator<Item = &TeamView<'a>> {
        self.precedence.iter().filter(|team| !team.is_tenant)
    }
}
