//! The exporter's rounds, each of which reads the cluster and leaves a result to be served.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, ArcSwapOption};
use axum::body::Bytes;
use jiff::Timestamp;
use tokio::sync::Mutex;

use super::basis::Basis;
use super::events::EventWriter;
use super::series::{Health, Series};
use crate::analysis::audience::Audience;
use crate::analysis::audit::audit;
use crate::analysis::drift::Sources;
use crate::analysis::map::Map;
use crate::analysis::map::survey::Survey;
use crate::cluster::{self, block_on};
use crate::engine;
use crate::inventory::RepoPaths;
use crate::inventory::secrets::without_quotes;
use crate::output::map_page;
use crate::policy::{self, Policy};
use crate::server::address::ListenAddress;
use crate::server::reload::{RELOAD_FAILED, describe};
use crate::text::listed;

/// The pause after a first round with errors. It doubles with each further one, up to the interval.
const FIRST_RETRY: Duration = Duration::from_secs(5);
const WAKE_CHECK: Duration = Duration::from_secs(1);

pub struct ExporterOptions {
    pub listen: ListenAddress,
    pub interval: Duration,
    pub audit_interval: Duration,
    pub policy: Vec<PathBuf>,
    pub repos: RepoPaths,
    pub sources: Sources,
    pub writes_events: bool,
    pub writes_reports: bool,
    /// Whether the map and the drift are served to others than localhost.
    pub is_page_open: bool,
}

pub(super) struct Exporter {
    pub options: ExporterOptions,
    /// The last policy that loaded.
    pub policy: ArcSwap<Policy>,
    pub drift: ArcSwapOption<Published>,
    pub audit: ArcSwapOption<Published>,
    pub health: Health,
    pub events: Mutex<EventWriter>,
    /// Whether the log has said that the cluster has no CRD for Reports.
    pub lacks_report_crd: AtomicBool,
    /// Whether the next audit is not to wait for its interval.
    pub is_audit_due: AtomicBool,
    /// What the latest audit began from.
    pub audited: ArcSwapOption<Basis>,
}

/// What a round leaves to be served. One that failed leaves it empty, so that nothing old passes
/// for current.
#[derive(Default)]
pub(super) struct Published {
    pub series: Series,
    /// The drift as JSON, or the map.
    pub document: Option<Bytes>,
    /// The drift as a part of the map's page.
    pub for_page: Option<Bytes>,
    pub errors: Vec<String>,
}

impl Exporter {
    pub(super) fn repeat(
        &self,
        part: &'static str,
        slot: &ArcSwapOption<Published>,
        interval: Duration,
        is_due: &AtomicBool,
        round: impl AsyncFn(&Self, &Policy) -> anyhow::Result<Published>,
    ) {
        let mut retry: Duration = FIRST_RETRY;
        loop {
            let start = Instant::now();
            let policy = self.policy();
            is_due.store(false, Ordering::Relaxed);
            let published = block_on(round(self, &policy)).unwrap_or_else(|error| Published {
                errors: vec![cluster::explain(&error)],
                ..Published::default()
            });
            match published.errors.as_slice() {
                [] => tracing::info!(part, seconds = start.elapsed().as_secs_f64(), "round done"),
                errors => tracing::error!(part, errors = listed(errors), "round incomplete"),
            }
            let published = Arc::new(published);
            slot.store(Some(published.clone()));
            self.health
                .ended(part, published.errors.len(), &published.series);
            if published.errors.is_empty() {
                retry = FIRST_RETRY;
                pause(interval, is_due);
            } else {
                pause(retry.min(interval), is_due);
                retry = retry.saturating_mul(2);
            }
        }
    }

    fn policy(&self) -> Arc<Policy> {
        let loaded = policy::load(&self.options.policy, &engine::catalogue());
        self.health.set_errors("policy", loaded.is_err().into());
        match loaded {
            Ok(loaded) => self.policy.store(Arc::new(loaded.policy)),
            Err(error) => tracing::error!(error = describe(&error.into()), "{RELOAD_FAILED}"),
        }
        self.policy.load_full()
    }

    async fn basis(&self, policy: &Policy) -> Basis {
        let has_reports: bool =
            self.options.writes_reports && !self.lacks_report_crd.load(Ordering::Relaxed);
        Basis::read(policy, &self.options.sources, has_reports).await
    }

    pub(super) async fn join(&self, policy: &Policy) -> anyhow::Result<Published> {
        let now: Basis = self.basis(policy).await;
        if self
            .audited
            .load()
            .as_ref()
            .is_some_and(|it| !it.covers(&now))
        {
            self.is_audit_due.store(true, Ordering::Relaxed);
        }
        let report = self
            .options
            .sources
            .join(policy, self.options.repos.read(policy)?.as_ref(), None)
            .await?;
        if self.options.writes_events {
            self.account_for("events", self.tell_loops(policy, &report.overrulings).await);
        }
        let document = Some(serde_json::to_vec(&report)?.into());
        let for_page = Some(map_page::drift(&report, Timestamp::now())?.into());
        Ok(Published {
            series: Series::of_drift(&report),
            document,
            for_page,
            errors: report.errors,
        })
    }

    pub(super) async fn audit(&self, policy: &Policy) -> anyhow::Result<Published> {
        self.audited.store(Some(Arc::new(self.basis(policy).await)));
        let repos = self.options.repos.read(policy)?;
        let audience = Audience::everyone(policy);
        let audit = audit(
            &audience,
            repos.as_ref(),
            self.options.sources.connect().await?,
        )
        .await;
        let series = Series::of_audit(&audit.verdicts);
        if self.options.writes_reports {
            let of_cluster = repos.is_none().then_some(&audit);
            self.account_for("reports", self.keep_reports(policy, of_cluster).await);
        }
        let mut errors = audit.errors;
        drop(audit.verdicts);
        let survey = Survey::of_cluster(&audience, self.options.sources.connect().await?).await;
        let page = map_page::render(&Map::of(&survey, &audience), Timestamp::now())?;
        errors.extend(survey.errors);
        let errors = BTreeSet::from_iter(errors.iter().map(without_quotes))
            .into_iter()
            .collect();
        Ok(Published {
            series,
            document: Some(page.into()),
            for_page: None,
            errors,
        })
    }
}

/// Waits that long, or until the next round is due.
fn pause(length: Duration, is_due: &AtomicBool) {
    let start = Instant::now();
    while start.elapsed() < length && !is_due.load(Ordering::Relaxed) {
        std::thread::sleep(WAKE_CHECK.min(length.saturating_sub(start.elapsed())));
    }
}
