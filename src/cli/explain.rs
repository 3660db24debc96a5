//! `demarc explain`.

use super::prelude::*;
use crate::{engine, policy};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  demarc explain route/timeout\n  demarc explain 'isolation/*'\n  demarc explain integration/metallb"
)]
pub struct Args {
    /// A rule id, as a denial shows it in brackets, a glob, integration/NAME, or `integrations` for a list of those. Without it, all rules are listed
    rule: Option<String>,
    /// Print the manual's table of all rules
    #[arg(long, conflicts_with = "rule")]
    markdown: bool,
    /// A folder of policy files, for its Rule documents; may be repeated
    #[arg(long = "policy", env = "DEMARC_POLICY", value_name = "DIR", value_hint = ValueHint::DirPath)]
    folders: Vec<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    // A built-in rule can be explained while the policy in DEMARC_POLICY is broken.
    let is_custom = args
        .rule
        .as_ref()
        .is_none_or(|typed| typed.contains(policy::CUSTOM));
    let is_needed = is_custom && !args.markdown && !args.folders.is_empty();
    let policy = is_needed
        .then(|| policy::load(&args.folders, &engine::catalogue()))
        .transpose()?
        .map(|it| it.policy);
    print(&match &args.rule {
        Some(typed) => output::rules::pages(typed, policy.as_ref())?,
        None if args.markdown => output::rules::manual(),
        None => output::rules::list(policy.as_ref()),
    })?;
    Ok(Exit::Clean)
}
