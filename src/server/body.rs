//! Reads a request's body within the limits on size, time and the memory of all bodies and answers
//! together.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http::StatusCode;
use http_body_util::BodyExt;

use super::metrics::Limit;

/// JSON escapes can make a review of a valid object 25 MB.
const MAX_BODY_BYTES: usize = 32 << 20;
/// By default, the API server waits no longer than this for any of demarc's webhooks.
const READ_TIME: Duration = Duration::from_secs(10);
/// Bodies up to this size are ordinary: larger ones cannot take all the memory from them.
const ORDINARY: usize = 128 << 10;
const SMALL_ANSWER: usize = 1 << 10;
const MAX_HELD_BYTES: usize = 128 << 20;
const MAX_HELD_BYTES_FOR_LARGE: usize = 96 << 20;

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
const TOO_MANY: Refusal = Refusal {
    status: StatusCode::SERVICE_UNAVAILABLE,
    limit: Some(Limit::Memory),
    why: "too many large reviews are in flight; try again\n",
};
pub const TOO_MANY_OF_ONE: Refusal = Refusal {
    status: StatusCode::SERVICE_UNAVAILABLE,
    limit: Some(Limit::Team),
    why: "this team has 32 MiB of reviews waiting; try again\n",
};
const BROKEN: Refusal = Refusal {
    status: StatusCode::BAD_REQUEST,
    limit: None,
    why: "the body broke off\n",
};

/// The bytes that the bodies in flight hold.
static HELD: AtomicUsize = AtomicUsize::new(0);

/// A body, and its share of [`HELD`] for as long as it lives.
#[derive(Default)]
pub struct Held {
    pub bytes: Bytes,
    share: usize,
}

impl Drop for Held {
    fn drop(&mut self) {
        if self.share > 0 {
            HELD.fetch_sub(self.share, Ordering::Relaxed);
        }
    }
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Held {
    fn grow_to(&mut self, size: usize, expected: usize) -> Result<(), Refusal> {
        let limit = if size.max(expected) > ORDINARY {
            MAX_HELD_BYTES_FOR_LARGE
        } else {
            MAX_HELD_BYTES
        };
        let more = size - self.share;
        let take = |held: usize| (held + more <= limit).then_some(held + more);
        HELD.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take)
            .map_err(|_| TOO_MANY)?;
        self.share = size;
        Ok(())
    }
}

/// An answer stays in memory for as long as its client takes to read it, so it needs a share too.
pub fn hold(answer: Vec<u8>) -> Result<Bytes, Refusal> {
    if answer.len() <= SMALL_ANSWER {
        return Ok(answer.into());
    }
    let mut held = Held {
        bytes: answer.into_boxed_slice().into(),
        share: 0,
    };
    held.grow_to(held.bytes.len(), 0)?;
    Ok(Bytes::from_owner(held))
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
    let mut buffer = Vec::new();
    while let Some(frame) = body.frame().await {
        let chunk = frame.map_err(|_| BROKEN)?.into_data().unwrap_or_default();
        // Most reviews come in one piece. Those need no copy, and no share, so nothing can crowd
        // them out.
        if buffer.is_empty() && declared == Some(chunk.len()) {
            held.bytes = chunk;
            return Ok(held);
        }
        let length = buffer.len() + chunk.len();
        if length > MAX_BODY_BYTES {
            return Err(TOO_LARGE);
        }
        // The share follows what has arrived, so merely announcing a large body holds nothing.
        if length > held.share {
            held.grow_to(
                (2 * length)
                    .min(declared.unwrap_or(MAX_BODY_BYTES))
                    .max(length),
                declared.unwrap_or(0),
            )?;
            buffer.reserve_exact(held.share - buffer.len());
        }
        buffer.extend_from_slice(&chunk);
    }
    held.bytes = buffer.into();
    Ok(held)
}
