//! `POST /validate` and `POST /mutate`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use http::header::{CONNECTION, CONTENT_TYPE};
use http::{HeaderValue, StatusCode, Version};

use super::{State, body};
use crate::webhook::Phase;

pub fn routes(state: Arc<State>) -> Router {
    let route = |phase: Phase| post(move |extract::State(state), request| review(state, phase, request));
    Router::new().route("/validate", route(Phase::Validate)).route("/mutate", route(Phase::Mutate)).with_state(state)
}

async fn review(state: Arc<State>, phase: Phase, request: extract::Request) -> Response {
    let version = request.version();
    let mut response = match state.bodies.read(request.into_body()).await {
        Ok(body) if body.bytes.len() <= body::ORDINARY => answer(&state, phase, &body.bytes),
        Ok(body) => {
            let _turn = state.large_reviews.acquire().await;
            tokio::task::block_in_place(|| answer(&state, phase, &body.bytes))
        }
        Err(refusal) => {
            state.metrics.unreadable(phase);
            refusal.limit.inspect(|limit| state.metrics.refused(*limit));
            (refusal.status, refusal.why).into_response()
        }
    };
    // The API server then dials again, and finds a replica that is staying.
    if version == Version::HTTP_11 && state.is_stopping.load(Ordering::Relaxed) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

fn answer(state: &State, phase: Phase, body: &[u8]) -> Response {
    let start = Instant::now();
    match state.webhook.load().answer(phase, body) {
        Ok(answer) => {
            state.metrics.answered(phase, answer.record.as_ref(), start.elapsed());
            answer.record.inspect(|record| state.log.review(record));
            let mut response = Response::new(Body::from(answer.body));
            response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            response
        }
        Err(why) => {
            state.metrics.unreadable(phase);
            (StatusCode::BAD_REQUEST, why + "\n").into_response()
        }
    }
}
