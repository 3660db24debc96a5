//! `demarc tenant`.

use jiff::Timestamp;

use super::prelude::*;
use crate::analysis::tenant::{self, TenantSummary};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  demarc tenant --policy policies shop")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// The name of a Tenant, or one of its namespaces
    name: String,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let (team, tenant) = tenant::find(&policy, &args.name)?;
    print(&output::tenant::render(
        &TenantSummary::of(&policy, team, tenant),
        Timestamp::now(),
    ))
    .map(|()| Exit::Clean)
}
