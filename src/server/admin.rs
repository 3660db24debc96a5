//! Probes, status, metrics and recent losses.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Router, extract};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};

use super::caller::Caller;
use super::readers;
use super::state::Server;
use crate::cluster;
use crate::cluster::pods::StatusReply;

pub const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type ServerState = extract::State<Arc<Server>>;

pub fn routes(state: Arc<Server>) -> Router {
    Router::new()
        .route("/status", get(status))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .route(cluster::losses::PATH, get(losses))
        .with_state(state)
}

pub fn json(status: &StatusReply) -> impl IntoResponse + use<> {
    (
        [(CONTENT_TYPE, "application/json")],
        serde_json::json!(status).to_string(),
    )
}

/// A failed reload leaves it ready: the last good policy still answers.
async fn readiness(state: ServerState) -> (StatusCode, &'static str) {
    if state.is_stopping.load(Ordering::Relaxed) {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping\n")
    } else if state.tls.load().is_none() {
        (StatusCode::SERVICE_UNAVAILABLE, "no certificate yet\n")
    } else if state.has_expired() {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "the certificate has expired\n",
        )
    } else {
        (StatusCode::OK, "ok\n")
    }
}

async fn metrics(state: ServerState) -> impl IntoResponse {
    state
        .metrics
        .dropped_lines
        .inner()
        .store(state.log.dropped_lines(), Ordering::Relaxed);
    ([(CONTENT_TYPE, OPEN_METRICS)], state.metrics.encode())
}

async fn losses(state: ServerState, caller: Caller, headers: HeaderMap) -> Response {
    if let Err(refusal) = readers::admit(&state, caller, &headers).await {
        return refusal.into_response();
    }
    ([(CONTENT_TYPE, "application/json")], state.losses.to_json()).into_response()
}

async fn status(state: ServerState) -> impl IntoResponse {
    let errors = state
        .facts
        .load()
        .iter()
        .filter_map(|facts| facts.stale.clone())
        .collect();
    json(&StatusReply {
        policy: state.webhook.load().policy.digest.clone(),
        errors,
    })
}
