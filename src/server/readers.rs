//! Who may read the list of losses, which names every team's objects: only those whom RBAC allows.

use std::time::Instant;

use http::header::AUTHORIZATION;
use http::{HeaderMap, StatusCode};

use super::caller::Caller;
use super::proofs::MAX_WAIT;
use super::state::Server;
use crate::cluster::{self, losses};

const WAYS: &str = "use kubectl port-forward, the API server's pods/proxy, or a token with \
    audience demarc whose account may get the non-resource URL /conflicts\n";

/// Without the cluster there is nobody to ask, and everyone may.
pub async fn admit(
    state: &Server,
    caller: Caller,
    headers: &HeaderMap,
) -> Result<(), (StatusCode, String)> {
    let (Some(reader), Some(proofs)) = (&state.reader, &state.proofs) else {
        return Ok(());
    };
    let deadline: Instant = Instant::now() + MAX_WAIT;
    let is_allowed: bool = if caller.is_local() {
        true
    } else if let Some(token) = bearer_token(headers) {
        let answer = reader.may_get(token, losses::PATH, deadline.into()).await;
        answer.map_err(|error| {
            (
                StatusCode::SERVICE_UNAVAILABLE,
                cluster::explain(&error) + "\n",
            )
        })?
    } else {
        // The API server relays only for those who may get `pods/proxy`.
        caller.is_relay && proofs.is_proven_soon(caller.address).await
    };
    if is_allowed {
        Ok(())
    } else {
        Err((StatusCode::FORBIDDEN, WAYS.to_owned()))
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let value: &str = headers.get(AUTHORIZATION)?.to_str().ok()?;
    value.strip_prefix("Bearer ")
}
