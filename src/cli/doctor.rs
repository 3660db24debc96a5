//! `demarc doctor`: what is wrong with an installation, and how to mend it. It changes nothing.

mod coverage;
mod loops;
mod trust;

use anyhow::Context;

use super::registration::names::Names;
use super::{Exit, PolicyFolder, print, rendered};
use crate::admission::Phase;
use crate::cluster::{self, Access, MUTATING, REGISTRATION, VALIDATING};
use crate::json::items;
use crate::source::{Diagnostic, Severity};
use crate::text::counted;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    #[command(flatten)]
    access: Access,
    /// The Secret with demarc's certificate or CA. Default: <service>-tls, beside the registered Service
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = crate::k8s::names::namespaced)]
    tls_secret: Option<(String, String)>,
}

#[derive(Default)]
struct Report(Vec<Diagnostic>);

impl Report {
    fn add(&mut self, severity: Severity, code: &'static str, problem: String, cure: &str) {
        if self.0.iter().all(|known| known.message != problem) {
            self.0.push(Diagnostic {
                code: Some(code),
                help: Some(cure.to_owned()),
                ..Diagnostic::new(severity, problem, None)
            });
        }
    }
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let Report(problems) = super::block_on(examine(args))?;
    let count = |severity: Severity| problems.iter().filter(|problem| problem.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    let (counted_errors, warnings) = (counted(errors, "error"), counted(warnings, "warning"));
    print(&format!(
        "{}Checked the registration, certificates and loops: {counted_errors} and {warnings}.\n",
        rendered(&problems)
    ))?;
    Ok(if errors > 0 { Exit::Refused } else { Exit::Clean })
}

async fn examine(args: &Args) -> anyhow::Result<Report> {
    let (policy, client) = (args.policy.load()?, args.access.client().await?);
    let names = Names::discover(&policy, client.clone()).await?;
    let (mut report, mut webhooks) = (Report::default(), Vec::new());
    for (phase, kind) in [(Phase::Mutate, MUTATING), (Phase::Validate, VALIDATING)] {
        let found = cluster::webhook_configurations(&client, kind).get_opt(REGISTRATION).await;
        let found = found.with_context(|| format!("cannot read {kind} {REGISTRATION}"))?;
        let live = found.as_ref().map(|configuration| items(&configuration.data, "/webhooks"));
        coverage::check(&policy, &names, phase, kind, live, &mut report);
        webhooks.extend(live.into_iter().flatten().cloned());
    }
    trust::check(&client, &webhooks, args.tls_secret.as_ref(), &mut report).await;
    loops::check(&client, &policy, &mut report).await;
    Ok(report)
}
