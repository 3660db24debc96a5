//! `demarc explain`.

use super::prelude::*;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  demarc explain route/timeout\n  demarc explain 'isolation/*'\n  demarc explain integration/metallb"
)]
pub struct Args {
    /// A rule id, as a denial shows it in brackets, a glob, integration/NAME, or `integrations` for a list of those. Without it, all rules are listed
    rule: Option<String>,
    /// Print the manual's page of all rules
    #[arg(long, conflicts_with = "rule")]
    markdown: bool,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    print(&match &args.rule {
        Some(typed) => output::rules::pages(typed)?,
        None if args.markdown => output::rules::manual(),
        None => output::rules::list(),
    })?;
    Ok(Exit::Clean)
}
