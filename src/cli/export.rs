//! `demarc export`.

use std::time::Duration;

use super::drift::SourceFlags;
use super::prelude::*;
use crate::server::{self, ExporterOptions, ListenAddress};

#[derive(clap::Args)]
#[command(
    after_help = "Without --events and --reports it only reads. It takes the policy, the repositories and the token afresh for each round.

Example:
  demarc export --policy policies --istiod http://127.0.0.1:15014"
)]
pub struct Args {
    /// Where to serve GET /metrics, /drift.json, /healthz, /readyz and the map at /, in plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8090")]
    listen: ListenAddress,
    /// Serve the map and /drift.json, which hold every tenant's values, to all callers and not only to localhost
    #[arg(long)]
    open_page: bool,
    /// The pause between two looks for drift
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = interval)]
    interval: Duration,
    /// The pause between two audits, each of which also draws the map
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = interval)]
    audit_interval: Duration,
    /// Write a Warning Event on each Kustomization, HelmRelease or Application whose write was warned of, patched or overruled
    #[arg(long)]
    events: bool,
    /// Keep an OpenReports Report in each tenant namespace, with its findings and the tenant's grants
    #[arg(long)]
    reports: bool,
    #[command(flatten)]
    sources: SourceFlags,
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let interval = flags::duration(text)?;
    if interval.as_secs() >= 1 {
        Ok(interval)
    } else {
        Err("expected at least 1s")
    }
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let Args {
        listen,
        open_page: is_page_open,
        interval,
        audit_interval,
        events: writes_events,
        reports: writes_reports,
        sources: flags,
    } = args;
    let sources = flags.sources();
    let repos = flags.repos.paths();
    server::export(ExporterOptions {
        listen,
        interval,
        audit_interval,
        sources,
        repos,
        writes_events,
        writes_reports,
        is_page_open,
        policy: flags.policy.folders,
    })?;
    Ok(Exit::Clean)
}
