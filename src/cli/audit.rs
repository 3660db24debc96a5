//! `demarc audit`.

use clap::ValueEnum;

use super::findings::{self, Format};
use super::prelude::*;
use crate::analysis::audit::audit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  demarc audit --policy policies
  demarc audit --policy policies --output openreports | kubectl apply --server-side -f -")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    #[command(flatten)]
    repos: RepoFlags,
    /// How to print the findings
    #[arg(long, short, value_name = "FORMAT", default_value = "human")]
    output: Output,
    #[command(flatten)]
    access: ClusterFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    /// Grouped by tenant
    Human,
    /// As `check` prints it, with each finding's tenant
    Json,
    Sarif,
    Junit,
    Github,
    /// One OpenReports Report for each namespace
    Openreports,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let repos = args.repos.read(&policy)?;
    let report = block_on(async { Ok(audit(&policy, repos.as_ref(), args.access.inventory().await?).await) })?;
    let (verdicts, errors) = (report.verdicts, report.errors);
    print(&match args.output {
        Output::Human => output::human::by_tenant(&verdicts),
        Output::Json => Format::Json.render(&verdicts, &errors)?,
        Output::Sarif => Format::Sarif.render(&verdicts, &errors)?,
        Output::Junit => Format::Junit.render(&verdicts, &errors)?,
        Output::Github => Format::Github.render(&verdicts, &errors)?,
        Output::Openreports => output::openreports::render(&policy, &verdicts, &errors)?,
    })?;
    Ok(findings::exit(&verdicts, &errors))
}
