//! Reads a request's body within the limits on size, time and the memory of all bodies and answers
//! together.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::SemaphorePermit;

use super::budget::{self, HELD_FOR_LARGE};
use super::escapes;
use super::metrics::Limit;

/// JSON escapes can make a review of a valid object 25 MB.
const MAX_BODY_BYTES: usize = 32 << 20;
/// By default, the API server waits no longer than this for any of demarc's webhooks.
const READ_TIME: Duration = Duration::from_secs(10);
/// Bodies up to this size are ordinary: larger ones cannot take all the memory from them.
const ORDINARY: usize = 128 << 10;
/// What a request takes beside its body: its task and its usual headers.
pub const OVERHEAD: usize = 4 << 10;
/// An answer up to this size is part of its request's [`OVERHEAD`].
const SMALL_ANSWER: usize = 1 << 10;

const _: () = assert!(MAX_BODY_BYTES <= HELD_FOR_LARGE);

pub struct Refusal {
    pub status: StatusCode,
    pub limit: Option<Limit>,
    pub why: &'static str,
}

const TOO_LARGE: Refusal = Refusal {
    status: StatusCode::PAYLOAD_TOO_LARGE,
    limit: Some(Limit::BodySize),
    why: "the review is larger than the limit of 32 MiB\n",
};
const TOO_SLOW: Refusal = Refusal {
    status: StatusCode::REQUEST_TIMEOUT,
    limit: Some(Limit::ReadTime),
    why: "the review did not arrive within 10 s\n",
};
pub const TOO_MANY: Refusal = Refusal {
    status: StatusCode::SERVICE_UNAVAILABLE,
    limit: Some(Limit::Memory),
    why: "too many large reviews are in flight; try again\n",
};
pub const TOO_MANY_OF_ONE: Refusal = Refusal {
    status: StatusCode::SERVICE_UNAVAILABLE,
    limit: Some(Limit::Team),
    why: "this team has 12 MiB of reviews waiting; try again\n",
};
const BROKEN: Refusal = Refusal {
    status: StatusCode::BAD_REQUEST,
    limit: None,
    why: "the body broke off\n",
};

/// The sum of all shares.
static HELD: AtomicUsize = AtomicUsize::new(0);

/// Some bytes of [`budget::HELD`], for as long as it lives.
#[derive(Default)]
pub struct Share(usize);

impl Drop for Share {
    fn drop(&mut self) {
        if self.0 > 0 {
            HELD.fetch_sub(self.0, Ordering::Relaxed);
        }
    }
}

impl Share {
    /// The share of an answer of this size, which has to wait.
    pub fn of_answer(size: usize) -> Result<Self, Refusal> {
        let mut share = Self::default();
        if size > SMALL_ANSWER {
            share.grow_to(size, 0)?;
        }
        Ok(share)
    }

    /// `expected` is the size that it will reach, where that is known.
    fn grow_to(&mut self, size: usize, expected: usize) -> Result<(), Refusal> {
        let Some(more) = size.checked_sub(self.0).filter(|more| *more > 0) else {
            return Ok(());
        };
        let limit = if size.max(expected) > ORDINARY {
            HELD_FOR_LARGE
        } else {
            budget::HELD
        };
        let take = |held: usize| (held + more <= limit).then_some(held + more);
        HELD.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take)
            .map_err(|_| TOO_MANY)?;
        self.0 = size;
        Ok(())
    }
}

/// A body and its share.
#[derive(Default)]
pub struct Held {
    pub bytes: Bytes,
    share: Share,
    /// What an answer takes of the room for callers who are not proven.
    _room: Option<SemaphorePermit<'static>>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Held {
    /// The further share that the body needs while it waits. One that came in one piece has none
    /// until then.
    pub fn waiting(&self) -> Result<Share, Refusal> {
        let mut share = Share::default();
        share.grow_to(OVERHEAD + self.bytes.len().saturating_sub(self.share.0), 0)?;
        Ok(share)
    }
}

/// An answer stays in memory for as long as its client takes to read it, so it needs a share too.
pub fn hold(answer: Vec<u8>, room: Option<SemaphorePermit<'static>>) -> Result<Bytes, Refusal> {
    if answer.len() <= SMALL_ANSWER {
        return Ok(answer.into());
    }
    Ok(Bytes::from_owner(Held {
        share: Share::of_answer(answer.len())?,
        bytes: answer.into_boxed_slice().into(),
        _room: room,
    }))
}

/// The most that the body can hold. One that says it is past the limit is never read.
pub fn most_bytes(body: &Body) -> usize {
    match body.size_hint().exact().map(usize::try_from) {
        None => MAX_BODY_BYTES,
        Some(Ok(length)) if length <= MAX_BODY_BYTES => length,
        Some(_) => 0,
    }
}

pub async fn read(body: Body) -> Result<Held, Refusal> {
    tokio::time::timeout(READ_TIME, collect(body))
        .await
        .unwrap_or(Err(TOO_SLOW))
}

async fn collect(mut body: Body) -> Result<Held, Refusal> {
    let declared = body
        .size_hint()
        .exact()
        .map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    if declared.is_some_and(|length| length > MAX_BODY_BYTES) {
        return Err(TOO_LARGE);
    }
    let mut held = Held::default();
    let mut buffer: Vec<u8> = Vec::new();
    let (mut received, mut shortened): (usize, usize) = (0, 0);
    while let Some(frame) = body.frame().await {
        let chunk = frame.map_err(|_| BROKEN)?.into_data().unwrap_or_default();
        // Most reviews come in one piece. Those need no copy, and no share unless they wait, so
        // nothing can crowd them out.
        if received == 0 && declared == Some(chunk.len()) {
            held.bytes = chunk;
            return Ok(held);
        }
        received += chunk.len();
        if received > MAX_BODY_BYTES {
            return Err(TOO_LARGE);
        }
        // The share follows what has arrived, so merely announcing a large body holds nothing.
        let length: usize = buffer.len() + chunk.len();
        let whole: usize = declared.unwrap_or(MAX_BODY_BYTES).max(length);
        if length > ORDINARY {
            // A large body gets all its room at once, since growing would copy. Room that is never
            // written to takes no memory.
            held.share.grow_to(length, whole)?;
            buffer.reserve_exact(whole - buffer.len());
        } else if length > buffer.capacity() {
            let room: usize = (2 * length).min(whole).min(ORDINARY);
            held.share.grow_to(room, declared.unwrap_or(0))?;
            buffer.reserve_exact(room - buffer.len());
        }
        buffer.extend_from_slice(&chunk);
        // Once begun it goes on to the end, so that the old and the new object are spelt alike.
        if received > ORDINARY {
            shortened = escapes::shorten(&mut buffer, shortened);
        }
    }
    held.bytes = buffer.into();
    Ok(held)
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;

    #[tokio::test]
    async fn a_large_body_loses_all_its_escapes() {
        let piece = Bytes::from("\\u003c".repeat(2000));
        let pieces = futures_util::stream::iter(vec![Ok::<_, Infallible>(piece); 14]);
        let held = collect(Body::from_stream(pieces)).await.ok().unwrap();
        assert_eq!(held.bytes, "<".repeat(28_000));
    }
}
