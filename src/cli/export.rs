//! `demarc export`: serves the latest drift, the audit's counts and the map. A request never reads the cluster.

mod series;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use arc_swap::{ArcSwap, ArcSwapOption};
use axum::body::Bytes;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Router, extract};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use self::series::{Health, Series};
use super::drift::Sources;
use super::{Exit, audit, map};
use crate::inventory::secrets::without_quotes;
use crate::k8s::duration;
use crate::policy::Policy;
use crate::text::listed;
use crate::{cluster, server};

#[derive(clap::Args)]
#[command(after_help = "It only reads, and takes the policy, the repositories and the token afresh for each round.

Example:
  demarc export --policy policies --istiod http://127.0.0.1:15014")]
pub struct Args {
    /// Where to serve GET /metrics, /drift.json, /healthz, /readyz and the map at /, in plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8090")]
    listen: SocketAddr,
    /// The pause between two looks for drift
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = interval)]
    interval: Duration,
    /// The pause between two audits, each of which also draws the map
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = interval)]
    audit_interval: Duration,
    #[command(flatten)]
    sources: Sources,
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    Some(duration::flag(text)?).filter(|it| it.as_secs() >= 1).ok_or("expected at least 1s")
}

struct State {
    sources: Sources,
    /// The last good one.
    policy: ArcSwap<Policy>,
    drift: ArcSwapOption<Published>,
    audit: ArcSwapOption<Published>,
    health: Health,
}

/// What a round leaves to be served. One that failed leaves it empty, so that nothing old passes for current.
#[derive(Default)]
struct Published {
    series: Series,
    /// The drift as JSON, or the map.
    document: Option<Bytes>,
    errors: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let policy = ArcSwap::from_pointee(args.sources.policy.load()?);
    args.sources.repos.read(&policy.load())?;
    let _flush_on_exit = server::start_log();
    let (drift, audit) = (ArcSwapOption::empty(), ArcSwapOption::empty());
    let state = Arc::new(State { sources: args.sources, policy, drift, audit, health: Health::new() });
    super::block_on(async {
        let listener =
            TcpListener::bind(args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        tracing::info!(listen = %listener.local_addr()?, "serving");
        let (joiner, auditor) = (state.clone(), state.clone());
        std::thread::spawn(move || joiner.repeat("drift", &joiner.drift, args.interval, State::join));
        std::thread::spawn(move || auditor.repeat("audit", &auditor.audit, args.audit_interval, State::audit));
        tokio::select! {
            () = server::accept_plain(listener, routes(state), |_| ()) => {}
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        Ok(Exit::Clean)
    })
}

impl State {
    fn repeat(
        &self,
        part: &'static str,
        slot: &ArcSwapOption<Published>,
        pause: Duration,
        round: impl AsyncFn(&Self, &Policy) -> anyhow::Result<Published>,
    ) {
        loop {
            let (start, policy) = (Instant::now(), self.policy());
            let published = super::block_on(round(self, &policy))
                .unwrap_or_else(|error| Published { errors: vec![cluster::explain(&error)], ..Published::default() });
            match published.errors.as_slice() {
                [] => tracing::info!(part, seconds = start.elapsed().as_secs_f64(), "round done"),
                errors => tracing::error!(part, errors = listed(errors), "round incomplete"),
            }
            let published = Arc::new(published);
            slot.store(Some(published.clone()));
            self.health.ended(part, published.errors.len(), &published.series);
            std::thread::sleep(pause);
        }
    }

    fn policy(&self) -> Arc<Policy> {
        let loaded = self.sources.policy.load();
        self.health.set_errors("policy", loaded.is_err().into());
        match loaded {
            Ok(policy) => self.policy.store(Arc::new(policy)),
            Err(error) => {
                tracing::error!(error = server::describe(&error.into()), "reload failed; keeping the last good one")
            }
        }
        self.policy.load_full()
    }

    async fn join(&self, policy: &Policy) -> anyhow::Result<Published> {
        let report = self.sources.join(policy, self.sources.repos.read(policy)?.as_ref(), None).await?;
        let document = Some(serde_json::to_vec(&report)?.into());
        Ok(Published { series: Series::of_drift(&report), document, errors: report.errors })
    }

    async fn audit(&self, policy: &Policy) -> anyhow::Result<Published> {
        let repos = self.sources.repos.read(policy)?;
        let audit = audit::audit(policy, repos.as_ref(), self.sources.connect().await?).await;
        let (series, mut errors) = (Series::of_audit(&audit.verdicts), audit.errors);
        drop(audit.verdicts);
        let (page, more) = map::page_of_cluster(policy, self.sources.connect().await?).await;
        errors.extend(more);
        let errors = std::collections::BTreeSet::from_iter(errors.iter().map(without_quotes)).into_iter().collect();
        Ok(Published { series, document: Some(page.into()), errors })
    }
}

type Shared = extract::State<Arc<State>>;

fn routes(state: Arc<State>) -> Router {
    let metrics = async |state: Shared| {
        let parts = [state.drift.load_full(), state.audit.load_full()];
        ([(CONTENT_TYPE, server::OPEN_METRICS)], state.health.encode(parts.iter().flatten().map(|it| &it.series)))
    };
    let readiness = async |state: Shared| match *state.drift.load() {
        Some(_) => (StatusCode::OK, "ok\n"),
        None => (StatusCode::SERVICE_UNAVAILABLE, "the first join has not ended\n"),
    };
    Router::new()
        .route("/", get(async |state: Shared| document(&state.audit, "text/html; charset=utf-8")))
        .route("/drift.json", get(async |state: Shared| document(&state.drift, "application/json")))
        .route("/metrics", get(metrics))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .with_state(state)
}

fn document(slot: &ArcSwapOption<Published>, content_type: &'static str) -> Response {
    match slot.load().as_deref() {
        Some(Published { document: Some(document), .. }) => {
            ([(CONTENT_TYPE, content_type)], document.clone()).into_response()
        }
        Some(Published { errors, .. }) => {
            (StatusCode::SERVICE_UNAVAILABLE, format!("{}\n", listed(errors))).into_response()
        }
        None => (StatusCode::SERVICE_UNAVAILABLE, "the first round has not ended\n").into_response(),
    }
}
