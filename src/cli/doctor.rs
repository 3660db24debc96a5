//! `demarc doctor`.

use super::prelude::*;
use crate::analysis::doctor::examine;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    #[command(flatten)]
    access: ClusterFlags,
    /// The Secret with demarc's certificate or CA. Default: <service>-tls, beside the registered Service
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = crate::k8s::names::namespaced)]
    tls_secret: Option<(String, String)>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let problems = block_on(examine(
        &policy,
        &args.access.access(),
        args.tls_secret.as_ref(),
    ))?;
    print(&output::human::doctor(&problems))?;
    Ok(Exit::of(&problems))
}
