//! Reads a request's body within the limits on size, time and the memory of all bodies together.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http::StatusCode;
use http_body_util::BodyExt;

use super::metrics::Limit;

/// JSON escapes can make a review of a valid object 25 MB.
const LARGEST: usize = 32 << 20;
/// No webhook's timeout in a registration of demarc's defaults is longer.
const READ_TIME: Duration = Duration::from_secs(10);
/// Bodies up to this size are ordinary: they are judged at once, and larger ones cannot take all the memory from them.
pub const ORDINARY: usize = 128 << 10;
const MOST_HELD: usize = 128 << 20;
const MOST_HELD_FOR_LARGE: usize = 96 << 20;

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
const BROKEN: Refusal = Refusal { status: StatusCode::BAD_REQUEST, limit: None, why: "the body broke off\n" };

/// The bytes that the bodies in flight hold.
#[derive(Default)]
pub struct Budget(AtomicUsize);

/// A body, and its share of the budget for as long as it lives.
pub struct Held<'b> {
    pub bytes: Bytes,
    share: usize,
    budget: &'b Budget,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        if self.share > 0 {
            self.budget.0.fetch_sub(self.share, Ordering::Relaxed);
        }
    }
}

impl Held<'_> {
    fn grow_to(&mut self, size: usize, expected: usize) -> Result<(), Refusal> {
        let most = if size.max(expected) > ORDINARY { MOST_HELD_FOR_LARGE } else { MOST_HELD };
        let more = size - self.share;
        let take = |held: usize| Some(held + more).filter(|held| *held <= most);
        self.budget.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).map_err(|_| TOO_MANY)?;
        self.share = size;
        Ok(())
    }
}

impl Budget {
    pub async fn read(&self, body: Body) -> Result<Held<'_>, Refusal> {
        tokio::time::timeout(READ_TIME, self.collect(body)).await.unwrap_or(Err(TOO_SLOW))
    }

    async fn collect(&self, mut body: Body) -> Result<Held<'_>, Refusal> {
        let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        if declared.is_some_and(|length| length > LARGEST) {
            return Err(TOO_LARGE);
        }
        let mut held = Held { bytes: Bytes::new(), share: 0, budget: self };
        let mut buffer = Vec::new();
        while let Some(frame) = body.frame().await {
            let chunk = frame.map_err(|_| BROKEN)?.into_data().unwrap_or_default();
            // Most reviews come in one piece. Those need no copy, and no share, so nothing can crowd them out.
            if buffer.is_empty() && declared == Some(chunk.len()) {
                held.bytes = chunk;
                return Ok(held);
            }
            let length = buffer.len() + chunk.len();
            if length > LARGEST {
                return Err(TOO_LARGE);
            }
            // The share follows what has arrived, so merely announcing a large body holds nothing.
            if length > held.share {
                held.grow_to((2 * length).min(declared.unwrap_or(LARGEST)).max(length), declared.unwrap_or(0))?;
                buffer.reserve_exact(held.share - buffer.len());
            }
            buffer.extend_from_slice(&chunk);
        }
        held.bytes = buffer.into();
        Ok(held)
    }
}
