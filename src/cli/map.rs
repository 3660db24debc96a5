//! `demarc map`.

use std::collections::HashMap;

use super::findings;
use super::prelude::*;
use crate::analysis::map::Map;
use crate::analysis::map::survey::{Survey, stored_quotas};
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
    repos: RepoFlags,
    #[command(flatten)]
    only: TenantFlag,
    /// With --repo: also judge each quota as an update of the one in the cluster, which knows what is in use
    #[arg(long)]
    cluster: bool,
    /// How to print the map
    #[arg(long, short, value_name = "FORMAT", default_value = "table")]
    output: Output,
    #[command(flatten)]
    access: ClusterFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Table,
    Json,
    /// One page that needs nothing else
    Html,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let audience = args.only.audience(&policy)?;
    let survey = match args.repos.read_for(&audience)? {
        None => block_on(async {
            Ok(Survey::of_cluster(
                &audience,
                args.access.inventory_for(&audience, &args.only).await?,
            )
            .await)
        })?,
        Some(repos) => {
            let quotas = if args.cluster || args.access.is_given() {
                block_on(async {
                    stored_quotas(args.access.inventory_for(&audience, &args.only).await?).await
                })?
            } else {
                HashMap::new()
            };
            Survey::of_repos(&audience, repos, &quotas)
        }
    };
    // This is what a failed `kustomize build` leaves, and its team would seem to share nothing.
    for empty in survey.inputs.iter().filter(|input| input.objects == 0) {
        note(&format!(
            "warning: no manifests in {}",
            one_line(&empty.path)
        ));
    }
    let map = Map::of(&survey, &audience);
    print(&match args.output {
        Output::Table => output::map_table::render(&map),
        Output::Json => output::json::pretty(&map)?,
        Output::Html => output::map_page::render(&map, jiff::Timestamp::now())?,
    })?;
    Ok(findings::exit(&survey.verdicts, &survey.errors))
}
