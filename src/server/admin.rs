//! Probes and metrics.

use std::sync::Arc;

use axum::routing::get;
use axum::{Router, extract};
use http::header::CONTENT_TYPE;

use super::State;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn routes(state: Arc<State>) -> Router {
    let metrics = async |extract::State(state): extract::State<Arc<State>>| {
        ([(CONTENT_TYPE, OPEN_METRICS)], state.metrics.encode())
    };
    // This listener opens only once the policy and the certificate are loaded.
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get("ok\n"))
        .route("/metrics", get(metrics))
        .with_state(state)
}
