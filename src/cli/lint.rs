//! `demarc lint`.

use jiff::Timestamp;

use super::prelude::*;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// How to print the problems and the overlaps
    #[arg(long, short, value_name = "FORMAT", default_value = "human")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let lint = crate::analysis::lint::lint(&args.policy.folders, Timestamp::now())?;
    print(&match args.output {
        Format::Human => output::lint::human(&lint),
        Format::Json => output::lint::json(&lint),
    })?;
    Ok(Exit::of(&lint.problems))
}
