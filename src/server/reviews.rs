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

use super::body::{self, Held, Refusal, Share};
use super::reads;
use super::state::Server;
use crate::admission::{Answer, Known, LoopWrite, Phase};
use crate::engine::Fresh;
use crate::k8s::duration;

pub fn routes(state: Arc<Server>) -> Router {
    let route =
        |phase: Phase| post(move |extract::State(state), request| review(state, phase, request));
    Router::new()
        .route("/validate", route(Phase::Validate))
        .route("/mutate", route(Phase::Mutate))
        .with_state(state)
}

async fn review(state: Arc<Server>, phase: Phase, request: extract::Request) -> Response {
    let version = request.version();
    let mut response = respond(&state, phase, request)
        .await
        .unwrap_or_else(|refusal| {
            if let Some(limit) = refusal.limit {
                state.metrics.refused(limit);
            }
            (refusal.status, refusal.why).into_response()
        });
    // The API server then dials again, and finds a replica that is staying.
    if version == Version::HTTP_11 && state.is_stopping.load(Ordering::Relaxed) {
        response
            .headers_mut()
            .insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn respond(
    state: &Server,
    phase: Phase,
    request: extract::Request,
) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let review = body::read(body)
        .await
        .inspect_err(|_| state.metrics.unreadable(phase))?;
    let start = Instant::now();
    let webhook = state.webhook.load_full();
    let ask = |revision: Option<&str>, fresh: Option<&Fresh>| {
        let facts = state.facts.load();
        webhook.answer(
            phase,
            &review.bytes,
            Known {
                facts: facts.as_deref(),
                revision,
                fresh,
            },
        )
    };
    let team = || webhook.team_of(&review.bytes);
    let mut answer = state.turns.take(&review, team, || ask(None, None)).await?;
    let _waiting = waiting(state, &review, &answer)?;
    let deadline = reads::deadline(review_timeout(&head.uri));
    if let (Ok(first), Some(reader)) = (&answer, &state.reader) {
        let (revision, fresh) = reader
            .answer(first, &webhook.policy.provenance, deadline, &state.metrics)
            .await;
        if revision.is_some() || fresh.is_some() {
            answer = state
                .turns
                .take(&review, team, || ask(revision.as_deref(), fresh.as_ref()))
                .await?;
        }
    }
    drop(review);
    let answer: Answer = match answer {
        Ok(answer) => answer,
        Err(why) => {
            state.metrics.unreadable(phase);
            return Ok((StatusCode::BAD_REQUEST, why + "\n").into_response());
        }
    };
    match answer.loop_write {
        Some(LoopWrite::Lost(mut loss)) => {
            if let Some(reader) = &state.reader {
                loss.attempt = reader.attempt(&loss.loser, deadline).await;
            }
            state.losses.add(*loss);
        }
        Some(LoopWrite::Unopposed { user, object }) => state.losses.end(&user, &object),
        None => {}
    }
    state
        .metrics
        .answered(phase, answer.decision.as_ref(), start.elapsed());
    if let Some(decision) = &answer.decision {
        state.log.review(decision);
    }
    let mut response = Response::new(Body::from(body::hold(answer.body)?));
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(response)
}

/// The memory that a review and its first answer hold, where they may wait for the cluster.
fn waiting(
    state: &Server,
    review: &Held,
    answer: &Result<Answer, String>,
) -> Result<Option<[Share; 2]>, Refusal> {
    match answer {
        Ok(answer) if state.reader.is_some() && answer.needs_cluster() => {
            Ok(Some([review.waiting()?, Share::of_answer(answer.size())?]))
        }
        _ => Ok(None),
    }
}

/// How long the API server says that it will wait.
fn review_timeout(uri: &http::Uri) -> Option<Duration> {
    duration::parse(uri.query()?.strip_prefix("timeout=")?)
}
