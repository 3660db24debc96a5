//! `POST /validate` and `POST /mutate`.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, StatusCode};

use super::State;
use crate::webhook::Phase;

/// JSON escapes can make a review of a valid object 25 MB.
const LARGEST_BODY: usize = 32 << 20;
/// A larger review takes long enough to hold up the other connections of its thread.
const LARGEST_INLINE: usize = 256 << 10;

pub fn routes(state: Arc<State>) -> Router {
    let route = |phase: Phase| post(move |extract::State(state), body| review(state, phase, body));
    let routes = Router::new().route("/validate", route(Phase::Validate)).route("/mutate", route(Phase::Mutate));
    routes.layer(DefaultBodyLimit::max(LARGEST_BODY)).with_state(state)
}

async fn review(state: Arc<State>, phase: Phase, body: Bytes) -> Response {
    if body.len() <= LARGEST_INLINE {
        answer(&state, phase, &body)
    } else {
        tokio::task::block_in_place(|| answer(&state, phase, &body))
    }
}

fn answer(state: &State, phase: Phase, body: &[u8]) -> Response {
    let start = Instant::now();
    match state.webhook.answer(phase, body) {
        Ok(answer) => {
            state.metrics.answered(phase, answer.record.as_ref(), start.elapsed());
            answer.record.inspect(|record| state.log.review(record));
            ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], answer.body).into_response()
        }
        Err(why) => {
            state.metrics.unreadable(phase);
            (StatusCode::BAD_REQUEST, why + "\n").into_response()
        }
    }
}
