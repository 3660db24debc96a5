//! `demarc audit`.

use clap::ValueEnum;

use super::findings::{self, Format};
use super::prelude::*;
use crate::analysis::audit::{Purpose, audit_for};
use crate::engine::{self, RULES};
use crate::glob::Glob;
use crate::policy::CUSTOM;
use crate::text::{quoted, suggestion};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  demarc audit --policy policies
  demarc audit --policy policies --enforce --writer 'helm/shop/*=alice'
  demarc audit --policy policies --output openreports | kubectl apply --server-side -f -")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    #[command(flatten)]
    repos: RepoFlags,
    /// Rehearse: as though the Mesh's mode were enforce, and these rules enforced too, ask as each object's own writers
    #[arg(long, value_name = "RULES", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    #[arg(value_delimiter = ',', value_parser = rules, action = clap::ArgAction::Append)]
    enforce: Vec<Glob>,
    #[command(flatten)]
    writers: WriterFlags,
    #[command(flatten)]
    only: TenantFlag,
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

fn rules(text: &str) -> Result<Glob, String> {
    let glob = Glob::new(text);
    let ids = RULES.iter().map(|rule| rule.spec.id);
    if !text.is_empty() && !text.starts_with(CUSTOM) && !ids.clone().any(|id| glob.matches(id)) {
        return Err(format!(
            "unknown rule {}. {}",
            quoted(text),
            suggestion(text, ids)
        ));
    }
    Ok(glob)
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let is_rehearsal = !args.enforce.is_empty();
    let purpose = if is_rehearsal {
        Purpose::Rehearsal
    } else {
        Purpose::Audit
    };
    let mut policy = args.policy.load()?;
    if is_rehearsal {
        engine::enforce(&mut policy, |id| {
            args.enforce.iter().any(|glob| glob.matches(id))
        });
    }
    let audience = args.only.audience(&policy)?;
    let repos = args.repos.read_for(&audience)?;
    let report = block_on(async {
        let mut cluster = args.access.inventory_for(&audience, &args.only).await?;
        anyhow::ensure!(
            !(is_rehearsal && cluster.is_confined().await),
            "--enforce finds each object's writers in the whole cluster, which this account may \
             not list. Leave it out, or ask {} to run it.",
            policy.platform()
        );
        let named = &args.writers.named;
        Ok(audit_for(purpose, &audience, repos.as_ref(), cluster, named).await)
    })?;
    let verdicts = report.verdicts;
    let errors = report.errors;
    print(&match args.output {
        Output::Human => {
            output::human::by_tenant(&verdicts) + &output::human::offers(&report.offers)
        }
        Output::Json => Format::Json.render(&verdicts, &errors)?,
        Output::Sarif => Format::Sarif.render(&verdicts, &errors)?,
        Output::Junit => Format::Junit.render(&verdicts, &errors)?,
        Output::Github => Format::Github.render(&verdicts, &errors)?,
        Output::Openreports => output::openreports::render(&policy, &verdicts, &errors)?,
    })?;
    Ok(findings::exit(&verdicts, &errors))
}
