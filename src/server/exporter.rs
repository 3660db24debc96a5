//! Serves the latest drift, the audit's counts and the map. A request never reads the cluster.

mod events;
mod series;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, ArcSwapOption};
use axum::body::{Body, Bytes};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Router, extract};
use http::StatusCode;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use jiff::Timestamp;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Mutex;

use self::events::Events;
use self::series::{Health, Series};
use super::admin::{self, OPEN_METRICS};
use super::connections::{accept_plain, bind};
use super::log::start_log;
use super::reload::{RELOAD_FAILED, describe};
use crate::analysis::audience::Audience;
use crate::analysis::audit::audit;
use crate::analysis::drift::Sources;
use crate::analysis::map::Map;
use crate::analysis::map::survey::Survey;
use crate::cluster::pods::Status;
use crate::cluster::{self, block_on};
use crate::engine;
use crate::inventory::RepoPaths;
use crate::inventory::secrets::without_quotes;
use crate::output::map_page;
use crate::policy::{self, Policy};
use crate::text::listed;

pub struct ExporterOptions {
    pub listen: SocketAddr,
    pub interval: Duration,
    pub audit_interval: Duration,
    pub policy: Vec<PathBuf>,
    pub repos: RepoPaths,
    pub sources: Sources,
    pub writes_events: bool,
}

struct State {
    options: ExporterOptions,
    /// The last good one.
    policy: ArcSwap<Policy>,
    drift: ArcSwapOption<Published>,
    audit: ArcSwapOption<Published>,
    health: Health,
    events: Mutex<Events>,
}

/// What a round leaves to be served. One that failed leaves it empty, so that nothing old passes for current.
#[derive(Default)]
struct Published {
    series: Series,
    /// The drift as JSON, or the map.
    document: Option<Bytes>,
    /// The drift as a part of the map's page.
    for_page: Option<Bytes>,
    errors: Vec<String>,
}

pub fn export(options: ExporterOptions) -> anyhow::Result<()> {
    let policy = ArcSwap::from_pointee(policy::load(&options.policy, &engine::catalogue())?.policy);
    options.repos.read(&policy.load())?;
    let _flush_on_exit = start_log();
    let ExporterOptions {
        listen,
        interval,
        audit_interval,
        ..
    } = options;
    let (drift, audit) = (ArcSwapOption::empty(), ArcSwapOption::empty());
    let state = Arc::new(State {
        options,
        policy,
        drift,
        audit,
        health: Health::new(),
        events: Mutex::default(),
    });
    block_on(async {
        let listener = bind(listen).await?;
        let (mut terminate, mut interrupt) = (
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        );
        tracing::info!(listen = %listener.local_addr()?, "serving");
        let (joiner, auditor) = (state.clone(), state.clone());
        std::thread::spawn(move || joiner.repeat("drift", &joiner.drift, interval, State::join));
        std::thread::spawn(move || {
            auditor.repeat("audit", &auditor.audit, audit_interval, State::audit)
        });
        tokio::select! {
            () = accept_plain(listener, routes(state), |_| ()) => {}
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        Ok(())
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
            std::thread::sleep(pause);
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

    async fn join(&self, policy: &Policy) -> anyhow::Result<Published> {
        let report = self
            .options
            .sources
            .join(policy, self.options.repos.read(policy)?.as_ref(), None)
            .await?;
        if self.options.writes_events {
            let client = self.options.sources.access.client().await?;
            let errors = self
                .events
                .lock()
                .await
                .write(&client, &report.overrulings)
                .await;
            errors
                .iter()
                .for_each(|error| tracing::error!(error, "a loop was not told what it lost"));
            self.health.set_errors("events", errors.len());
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

    async fn audit(&self, policy: &Policy) -> anyhow::Result<Published> {
        let repos = self.options.repos.read(policy)?;
        let audience = Audience::everyone(policy);
        let audit = audit(
            &audience,
            repos.as_ref(),
            self.options.sources.connect().await?,
        )
        .await;
        let (series, mut errors) = (Series::of_audit(&audit.verdicts), audit.errors);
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

type Shared = extract::State<Arc<State>>;

fn routes(state: Arc<State>) -> Router {
    let metrics = async |state: Shared| {
        let parts = [state.drift.load_full(), state.audit.load_full()];
        (
            [(CONTENT_TYPE, OPEN_METRICS)],
            state
                .health
                .encode(parts.iter().flatten().map(|it| &it.series)),
        )
    };
    let readiness = async |state: Shared| match *state.drift.load() {
        Some(_) => (StatusCode::OK, "ok\n"),
        None => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the first join has not ended\n",
        ),
    };
    let status = async |state: Shared| {
        let parts = [state.drift.load_full(), state.audit.load_full()];
        let errors = BTreeSet::from_iter(parts.iter().flatten().flat_map(|it| it.errors.clone()))
            .into_iter()
            .collect();
        admin::json(&Status {
            policy: state.policy.load().digest.clone(),
            errors,
        })
    };
    let drift = async |state: Shared| match document(&state.drift) {
        Ok(json) => ([(CONTENT_TYPE, "application/json")], json).into_response(),
        Err(why) => unavailable(why),
    };
    Router::new()
        .route("/status", get(status))
        .route("/", get(async |state: Shared| page(&state)))
        .route("/drift.json", get(drift))
        .route("/metrics", get(metrics))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .with_state(state)
}

/// The last audit's map with the last drift, which is renewed more often. Neither is copied.
fn page(state: &State) -> Response {
    let map = match document(&state.audit) {
        Ok(map) => map,
        Err(why) => return unavailable(why),
    };
    let drift = state
        .drift
        .load()
        .as_ref()
        .and_then(|it| it.for_page.clone());
    let drift = drift.unwrap_or_else(|| {
        map_page::no_drift(&document(&state.drift).err().unwrap_or_default()).into()
    });
    let end = map.len().saturating_sub(map_page::END.len());
    let parts = [map.slice(..end), drift, map.slice(end..)];
    let length = parts.iter().map(Bytes::len).sum::<usize>().to_string();
    let body = Body::from_stream(futures_util::stream::iter(
        parts.map(Ok::<Bytes, Infallible>),
    ));
    (
        [
            (CONTENT_TYPE, "text/html; charset=utf-8"),
            (CONTENT_LENGTH, &length),
        ],
        body,
    )
        .into_response()
}

/// Or why there is none.
fn document(slot: &ArcSwapOption<Published>) -> Result<Bytes, String> {
    match slot.load().as_deref() {
        Some(published) => published
            .document
            .clone()
            .ok_or_else(|| listed(&published.errors)),
        None => Err("the first round has not ended".to_owned()),
    }
}

fn unavailable(why: String) -> Response {
    (StatusCode::SERVICE_UNAVAILABLE, why + "\n").into_response()
}
