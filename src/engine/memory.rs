//! The most memory that answering one review takes, told from its text before anything is parsed.
//!
//! The server sets this much aside before it starts on a review, and `tests/cost` holds the engine
//! to it. What a Rule builds, beyond a copy of what it reads, comes on top: its cost limit bounds that.

use super::request::Request;
use crate::k8s::Size;

/// No review takes more, since the engine does not read objects that could.
pub const MAX_PER_REVIEW: usize = 112 << 20;

/// What the smallest review takes.
const BASE: usize = 32 << 10;
/// A restored value is copied into the edited object, the patch and the answer.
const PER_BYTE: usize = 7;
/// A value is parsed in several versions of the object, and may have a change and an edit. A map
/// with something in it takes as much again.
const PER_VALUE: usize = 170;

/// Findings, and JSON or YAML inside a string, take far more for their size. Limits of their own
/// keep them to this much.
const MAX_EXTRA: usize = 12 << 20;
const EXTRA_PER_BYTE: usize = 200;
const EXTRA_PER_VALUE: usize = 1500;
const MAX_EXTRA_FOR_BYTES: usize = 4 << 20;

/// The most bytes that answering this review takes, beside its own text.
pub fn allowance(review: &[u8]) -> usize {
    needed(Size::of(review)).min(MAX_PER_REVIEW)
}

/// No less than [`allowance`], and quick enough to work out for every review.
pub fn rough_allowance(review: &[u8]) -> usize {
    needed(Size::at_most(review)).min(MAX_PER_REVIEW)
}

/// Whether the request's two objects can be read within [`MAX_PER_REVIEW`].
pub(super) fn fits(request: &Request<'_>) -> bool {
    let [old, new] = [request.old, request.new].map(|json| json.unwrap_or_default().as_bytes());
    let bytes: usize = old.len() + new.len();
    let densest = Size {
        bytes,
        values: bytes,
        maps: bytes,
    };
    needed(densest) <= MAX_PER_REVIEW || needed(Size::of(old) + Size::of(new)) <= MAX_PER_REVIEW
}

fn needed(size: Size) -> usize {
    let linear = |per: usize, count: usize| per.saturating_mul(count);
    let extra: usize = linear(EXTRA_PER_BYTE, size.bytes).min(MAX_EXTRA_FOR_BYTES)
        + linear(EXTRA_PER_VALUE, size.values).min(MAX_EXTRA);
    (BASE + extra.min(MAX_EXTRA))
        .saturating_add(linear(PER_BYTE, size.bytes))
        .saturating_add(linear(PER_VALUE, size.values + size.maps))
}
