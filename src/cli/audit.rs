//! `demarc audit`: judges what is already in a cluster. It keeps findings, not objects.

mod baseline;
mod provenance;
mod reports;
mod unused;

use clap::ValueEnum;
use jiff::Timestamp;

use self::baseline::Baseline;
use self::unused::Usage;
use super::output::{Format, Verdict};
use super::{Exit, PolicyFolder, print};
use crate::cluster::Access;
use crate::engine::{self, Finding, Writer};
use crate::inventory::{Live, ObjectId, RepoArgs, Repos};
use crate::policy::Policy;
use crate::source::Diagnostic;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  demarc audit --policy policies
  demarc audit --policy policies --output openreports | kubectl apply --server-side -f -")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    #[command(flatten)]
    repos: RepoArgs,
    /// How to print the findings
    #[arg(long, short, value_name = "FORMAT", default_value = "human")]
    output: Output,
    #[command(flatten)]
    access: Access,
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
    super::note_skipped(repos.iter().flat_map(|repos| &repos.skipped));
    let Audit { verdicts, errors } =
        super::block_on(async { Ok(audit(&policy, repos.as_ref(), Live::connect(&args.access).await?).await) })?;
    print(&match args.output {
        Output::Human => super::output::by_tenant(&verdicts),
        Output::Json => Format::Json.render(&verdicts, &errors)?,
        Output::Sarif => Format::Sarif.render(&verdicts, &errors)?,
        Output::Junit => Format::Junit.render(&verdicts, &errors)?,
        Output::Github => Format::Github.render(&verdicts, &errors)?,
        Output::Openreports => reports::render(&policy, &verdicts, &errors)?,
    })?;
    Ok(super::output::exit(&verdicts, &errors))
}

pub(super) struct Audit {
    /// By tenant, then by object.
    pub verdicts: Vec<Verdict>,
    pub errors: Vec<Diagnostic>,
}

pub(super) async fn audit(policy: &Policy, repos: Option<&Repos>, mut live: Live) -> Audit {
    let mut loops = live.loops().await;
    live.add_helm_releases(&mut loops).await;
    let (now, kinds) = (Timestamp::now(), live.kinds(&[policy], &[]).await);
    let (mut verdicts, mut baseline, mut usage) = (Vec::new(), Baseline::default(), Usage::default());
    let mut add = |id: &ObjectId, findings: Vec<Finding>| verdicts.push(Verdict::in_cluster(policy, id, findings));
    let about = |id: &ObjectId, json: &str, (rule, message): (&str, String)| {
        engine::about(policy, &id.creation(Writer::Unrecorded, json), now, rule, message)
    };
    live.each(&kinds, |resource| {
        let claims = resource.id.claims(policy, &resource.metadata);
        let mut findings = engine::admit(policy, &resource.creation(Writer::Unrecorded), now);
        baseline.see(policy, &resource);
        let remarks = provenance::remarks(policy, &resource, &claims, &loops, repos);
        findings.extend(remarks.into_iter().filter_map(|remark| about(&resource.id, resource.json, remark)));
        usage.see(policy, &resource, &claims, &findings, repos);
        add(&resource.id, findings);
    })
    .await;
    for (id, remark) in baseline.missing(policy, &mut live).await {
        let finding = about(&id, "{}", remark);
        usage.exceptions.extend(finding.iter().filter_map(|finding| finding.exception.clone()));
        add(&id, finding.into_iter().collect());
    }
    // What could not be listed may be what uses them.
    for (id, remark) in usage.remarks(policy, now, live.errors.is_empty()) {
        add(&id, about(&id, "{}", remark).into_iter().collect());
    }
    verdicts.sort_by(|a, b| (&a.tenant, &a.id).cmp(&(&b.tenant, &b.id)));
    verdicts.dedup_by(|later, first| {
        let is_same_object = later.id == first.id;
        if is_same_object {
            first.findings.append(&mut later.findings);
        }
        is_same_object
    });
    let errors = repos.into_iter().flat_map(|repos| repos.errors.clone()).chain(live.errors).collect();
    Audit { verdicts, errors }
}
