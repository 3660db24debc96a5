//! The memory that callers who are not proven may hold together. Without this limit, a pod's
//! stalled bodies would leave no room for the API server's.

use std::time::Instant;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::body::{Refusal, TOO_MANY};
use super::budget::{BUFFER, HELD_FOR_TEAM};
use super::caller::{Caller, Standing};
use super::state::Server;

static ROOM: Semaphore = Semaphore::const_new(HELD_FOR_TEAM);

/// Some of the strangers' room, for as long as it lives. It is `None` where none is needed.
pub type Room = Option<SemaphorePermit<'static>>;

/// Room for a body or an answer of this size. Where there is none, the caller may yet turn out to
/// be the API server, so this waits for a proof. A challenge is small enough to need no room.
pub async fn room(state: &Server, caller: Caller, size: usize) -> Result<Room, Refusal> {
    let Some(proofs) = state.proofs.as_ref().filter(|_| size > BUFFER) else {
        return Ok(None);
    };
    if let Standing::Believed = state.standing(caller, Instant::now()) {
        return Ok(None);
    }
    if let Ok(size) = u32::try_from(size)
        && let Ok(room) = ROOM.try_acquire_many(size)
    {
        return Ok(Some(room));
    }
    if !caller.is_relay && proofs.is_proven_soon(caller.address).await {
        return Ok(None);
    }
    Err(TOO_MANY)
}
