//! The exporter's HTTP routes, which serve what the last rounds have left.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use axum::body::{Body, Bytes};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Router, extract};
use http::StatusCode;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};

use super::rounds::{Exporter, Published};
use crate::cluster::pods::StatusReply;
use crate::output::map_page;
use crate::server::admin::{self, OPEN_METRICS};
use crate::server::caller::Caller;
use crate::text::listed;

type ExporterState = extract::State<Arc<Exporter>>;

pub(super) fn routes(state: Arc<Exporter>) -> Router {
    let mut documents = Router::new()
        .route("/", get(async |state: ExporterState| page(&state)))
        .route("/drift.json", get(drift));
    if !state.options.is_page_open {
        documents = documents.route_layer(middleware::from_fn(only_local));
    }
    Router::new()
        .route("/status", get(status))
        .merge(documents)
        .route("/metrics", get(metrics))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .with_state(state)
}

/// The documents hold every tenant's values. RBAC decides who may forward a port.
async fn only_local(caller: Caller, request: extract::Request, next: Next) -> Response {
    if !caller.is_local() {
        let why: &str = "this is served only to localhost: use kubectl port-forward\n";
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    next.run(request).await
}

/// The last audit's map with the last drift, which is renewed more often. Neither is copied.
fn page(state: &Exporter) -> Response {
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

/// The last round's document, or why there is none.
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

async fn metrics(state: ExporterState) -> impl IntoResponse {
    let parts = [state.drift.load_full(), state.audit.load_full()];
    (
        [(CONTENT_TYPE, OPEN_METRICS)],
        state
            .health
            .encode(parts.iter().flatten().map(|it| &it.series)),
    )
}

async fn readiness(state: ExporterState) -> impl IntoResponse {
    match *state.drift.load() {
        Some(_) => (StatusCode::OK, "ok\n"),
        None => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the first join has not ended\n",
        ),
    }
}

async fn status(state: ExporterState) -> impl IntoResponse {
    let parts = [state.drift.load_full(), state.audit.load_full()];
    let errors = BTreeSet::from_iter(parts.iter().flatten().flat_map(|it| it.errors.clone()))
        .into_iter()
        .collect();
    admin::json(&StatusReply {
        policy: state.policy.load().digest.clone(),
        errors,
    })
}

async fn drift(state: ExporterState) -> impl IntoResponse {
    match document(&state.drift) {
        Ok(json) => ([(CONTENT_TYPE, "application/json")], json).into_response(),
        Err(why) => unavailable(why),
    }
}
