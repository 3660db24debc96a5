//! `demarc map`: what the loops produce together, and which boundaries between them are only assumed.

mod boundary;
mod identity;
mod mesh;
mod overlap;
mod page;
mod suggestion;
mod survey;
mod table;

use serde::Serialize;

use self::boundary::{Boundary, Entry};
use self::mesh::{Authorization, TenantView};
use self::overlap::Overlap;
use self::survey::{Survey, live_quotas};
use super::output::{self, Row};
use super::{Exit, PolicyFolder, note, print};
use crate::cluster::Access;
use crate::inventory::{Live, RepoArgs, secrets};
use crate::policy::{self, Policy};
use crate::source::Diagnostic;
use crate::text::one_line;

#[derive(clap::Args)]
#[command(after_help = "Without --repo it reads the cluster.

Examples:
  demarc map --policy policies --output html > map.html
  demarc map --policy policies --repo platform=platform/ --repo security=security/ --repo shop=apps/shop/")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    #[command(flatten)]
    repos: RepoArgs,
    /// With --repo: also judge each quota as an update of the one in the cluster, which knows what is in use
    #[arg(long)]
    cluster: bool,
    /// How to print the map
    #[arg(long, short, value_name = "FORMAT", default_value = "table")]
    output: Output,
    #[command(flatten)]
    access: Access,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Table,
    Json,
    /// One page that needs nothing else
    Html,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Map<'a> {
    source: &'static str,
    /// Highest first. The tenants are last, and level.
    precedence: Vec<TeamView<'a>>,
    overlaps: Vec<Overlap<'a>>,
    objects: &'a [Entry],
    tenants: Vec<TenantView<'a>>,
    /// The policies of the root namespace, which hold for every tenant.
    mesh_authorization: &'a [Authorization],
    findings: Vec<Row<'a>>,
    /// What could not be read, and so is missing from the map.
    errors: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TeamView<'a> {
    name: &'a str,
    is_tenant: bool,
    contact: Option<&'a str>,
    repository: Option<&'a str>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let survey = match args.repos.read(&policy)? {
        None => super::block_on(async { Ok(Survey::of_cluster(&policy, Live::connect(&args.access).await?).await) })?,
        Some(repos) => {
            super::note_skipped(&repos.skipped);
            // This is what a failed `kustomize build` leaves, and its team would seem to meet nobody.
            for empty in repos.loops.all.iter().filter(|one| one.inventory.as_ref().is_some_and(Vec::is_empty)) {
                note(&format!("warning: no manifests in {}", one_line(&empty.label)));
            }
            let has_cluster = args.cluster || args.access.is_given();
            let quotas = has_cluster.then(|| super::block_on(live_quotas(&args.access))).transpose()?;
            Survey::of_repos(&policy, repos, &quotas.unwrap_or_default())
        }
    };
    let map = Map::of(&survey, &policy);
    print(&match args.output {
        Output::Table => table::render(&map),
        Output::Json => serde_json::to_string_pretty(&map)? + "\n",
        Output::Html => page::render(&map),
    })?;
    Ok(output::exit(&survey.verdicts, &survey.errors))
}

/// The page, and what could not be read for it.
pub(super) async fn page_of_cluster(policy: &Policy, live: Live) -> (String, Vec<Diagnostic>) {
    let survey = Survey::of_cluster(policy, live).await;
    (page::render(&Map::of(&survey, policy)), survey.errors)
}

impl<'a> Map<'a> {
    fn of(survey: &'a Survey, policy: &'a Policy) -> Self {
        let mut teams: Vec<_> = policy.teams().iter().collect();
        teams.sort_by_key(|team| (team.rank, &team.name));
        let view = |team: &&'a policy::Team| TeamView {
            name: &team.name,
            is_tenant: team.tenant.is_some(),
            contact: team.contact.as_deref(),
            repository: team.repository.as_deref(),
        };
        Self {
            source: if survey.is_live { "cluster" } else { "repositories" },
            precedence: teams.iter().map(view).collect(),
            overlaps: overlap::overlaps(policy, &survey.entries),
            objects: &survey.entries,
            tenants: teams
                .iter()
                .filter_map(|team| Some(survey.mesh.view(policy, team, team.tenant.as_ref()?)))
                .collect(),
            mesh_authorization: survey.mesh.authorization_in(&policy.root_namespace),
            findings: output::rows(&survey.verdicts),
            errors: survey.errors.iter().map(secrets::without_quotes).collect(),
        }
    }

    fn with(&self, boundary: Boundary) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.objects.iter().filter(move |entry| entry.boundary == boundary)
    }

    fn authorities(&self) -> impl Iterator<Item = &TeamView<'a>> {
        self.precedence.iter().filter(|team| !team.is_tenant)
    }
}
