//! `demarc render`.

use super::prelude::*;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  demarc render --policy base --policy clusters/east")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (_, layers) = flags::load_with_files(&args.policy.folders)?;
    print(&output::json::yaml_stream(layers.documents().into_iter())?).map(|()| Exit::Clean)
}
