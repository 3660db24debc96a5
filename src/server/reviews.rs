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
use jiff::Timestamp;

use super::body::{self, Held, Refusal, Share};
use super::caller::{Caller, Standing};
use super::effects::Effects;
use super::reads;
use super::state::Server;
use super::strangers;
use crate::admission::{Answer, Known, Phase};
use crate::cluster::challenge::{Challenge, Connection};
use crate::engine::Fresh;
use crate::k8s::duration;

/// The lane of all callers that are not proven, whichever team they name. No team has such a name.
const STRANGERS: &str = "unproven callers";

pub fn routes(state: Arc<Server>) -> Router {
    let route = |phase: Phase| {
        post(move |extract::State(state), caller, request| review(state, phase, caller, request))
    };
    Router::new()
        .route("/validate", route(Phase::Validate))
        .route("/mutate", route(Phase::Mutate))
        .with_state(state)
}

async fn review(
    state: Arc<Server>,
    phase: Phase,
    caller: Caller,
    request: extract::Request,
) -> Response {
    let version = request.version();
    let mut response = respond(&state, phase, caller, request)
        .await
        .unwrap_or_else(|refusal| {
            if let Some(limit) = refusal.limit {
                state.metrics.refused(limit);
            }
            (refusal.status, refusal.why).into_response()
        });
    // The API server then dials again, and finds a replica that is staying.
    if state.is_stopping.load(Ordering::Relaxed) {
        close_connection(&mut response, version);
    }
    response
}

async fn respond(
    state: &Server,
    phase: Phase,
    caller: Caller,
    request: extract::Request,
) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let room = strangers::room(state, caller, body::most_bytes(&body)).await?;
    let review = body::read(body)
        .await
        .inspect_err(|_| state.metrics.unreadable(phase))?;
    if let Some(challenge) = Challenge::read(&review.bytes) {
        return Ok(answer_challenge(&challenge, caller, head.version));
    }
    let start = Instant::now();
    let standing: Standing = state.standing(caller, start);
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
    let team = || match standing {
        Standing::Believed => webhook.team_of(&review.bytes),
        Standing::Unproven => STRANGERS.to_owned(),
    };
    let mut answer = state.turns.take(&review, team, || ask(None, None)).await?;
    let _waiting = waiting(state, &review, &answer)?;
    let deadline = reads::deadline(review_timeout(&head.uri));
    let mut unread_revision = None;
    if let (Ok(first), Some(reader)) = (&answer, &state.reader) {
        let provenance = &webhook.policy.provenance;
        let (revision, fresh) = reader
            .answer(first, provenance, standing, deadline, &state.metrics)
            .await;
        let revision: Option<String> = revision.unwrap_or_else(|unread| {
            unread_revision = Some(unread);
            None
        });
        if revision.is_some() || fresh.is_some() {
            answer = state
                .turns
                .take(&review, team, || ask(revision.as_deref(), fresh.as_ref()))
                .await?;
        }
    }
    drop((review, room));
    let answer: Answer = match answer {
        Ok(answer) => answer,
        Err(why) => {
            state.metrics.unreadable(phase);
            return Ok((StatusCode::BAD_REQUEST, why + "\n").into_response());
        }
    };
    let effects = Effects {
        phase,
        time: Timestamp::now(),
        took: start.elapsed(),
        decision: answer.decision,
        loop_write: answer.loop_write,
        notice: answer.notice,
        unread_revision,
    };
    state.record(caller, standing, effects, deadline).await;
    let room = strangers::room(state, caller, answer.body.len()).await?;
    Ok(json(Body::from(body::hold(answer.body, room)?)))
}

fn answer_challenge(challenge: &Challenge, caller: Caller, version: Version) -> Response {
    let address = (!caller.is_relay).then_some(caller.address);
    let mut response = json(Body::from(challenge.answer(address)));
    if challenge.connection == Connection::Close {
        close_connection(&mut response, version);
    }
    response
}

fn json(body: Body) -> Response {
    let mut response = Response::new(body);
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn close_connection(response: &mut Response, version: Version) {
    if version == Version::HTTP_11 {
        response
            .headers_mut()
            .insert(CONNECTION, HeaderValue::from_static("close"));
    }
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
