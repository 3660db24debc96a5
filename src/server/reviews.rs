//! `POST /validate` and `POST /mutate`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Router, extract};
use http::header::{CONNECTION, CONTENT_TYPE};
use http::{HeaderValue, StatusCode, Version};

use super::body::{self, Refusal};
use super::state::State;
use crate::admission::{Answer, Phase, Webhook};
use crate::k8s::duration;

pub fn routes(state: Arc<State>) -> Router {
    let route = |phase: Phase| post(move |extract::State(state), request| review(state, phase, request));
    Router::new().route("/validate", route(Phase::Validate)).route("/mutate", route(Phase::Mutate)).with_state(state)
}

async fn review(state: Arc<State>, phase: Phase, request: extract::Request) -> Response {
    let version = request.version();
    let mut response = respond(&state, phase, request).await.unwrap_or_else(|refusal| {
        refusal.limit.inspect(|limit| state.metrics.refused(*limit));
        (refusal.status, refusal.why).into_response()
    });
    // The API server then dials again, and finds a replica that is staying.
    if version == Version::HTTP_11 && state.is_stopping.load(Ordering::Relaxed) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn respond(state: &State, phase: Phase, request: extract::Request) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let review = body::read(body).await.inspect_err(|_| state.metrics.unreadable(phase))?;
    let (start, webhook) = (Instant::now(), state.webhook.load_full());
    let mut answer = ask(state, &webhook, phase, &review.bytes, None).await;
    if let Ok(Answer { revision_query: Some(query), .. }) = &answer
        && let Some(flux) = &state.flux
        && let Some(revision) =
            flux.revision(query, &webhook.policy.provenance, review_timeout(&head.uri), &state.metrics).await
    {
        answer = ask(state, &webhook, phase, &review.bytes, Some(&revision)).await;
    }
    drop(review);
    match answer {
        Ok(answer) => {
            state.metrics.answered(phase, answer.record.as_ref(), start.elapsed());
            answer.record.inspect(|record| state.log.review(record));
            let mut response = Response::new(Body::from(body::hold(answer.body)?));
            response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            Ok(response)
        }
        Err(why) => {
            state.metrics.unreadable(phase);
            Ok((StatusCode::BAD_REQUEST, why + "\n").into_response())
        }
    }
}

async fn ask(
    state: &State,
    webhook: &Webhook,
    phase: Phase,
    review: &[u8],
    revision: Option<&str>,
) -> Result<Answer, String> {
    let answer = || webhook.answer(phase, review, state.facts.load().as_deref(), revision);
    if review.len() <= body::ORDINARY {
        return answer();
    }
    let _turn = state.large_reviews.acquire().await;
    tokio::task::block_in_place(answer)
}

/// How long the API server says that it will wait.
fn review_timeout(uri: &http::Uri) -> Option<Duration> {
    duration::parse(uri.query()?.strip_prefix("timeout=")?)
}
