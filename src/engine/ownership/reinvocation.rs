//! Tells the second call of `/mutate` for one write from the first.
//!
//! The API server calls `/mutate` again if a later webhook changes the object. By then the first
//! call has put the other loops' values back and repaired `managedFields`, so a second settling
//! would credit them all to the writer. The two calls may reach different replicas, and a review
//! does not say which call it is. Only the object can carry the news.
//!
//! A label or annotation would be stored. `metadata.generation` is not: the server overwrites it
//! after the last mutating webhook, before it validates the object. So the first call writes a
//! generation that no stored object has.

use crate::engine::prelude::*;

/// The generation that the first call writes. It is negative, and differs with each version of the
/// stored object, so that no manifest can bring it.
pub fn signal(review: &Review<'_>) -> i64 {
    let version = review
        .old_object()
        .root()
        .text_at("metadata.resourceVersion")
        .parse::<u64>()
        .unwrap_or_default();
    -1 - i64::from(version as u32)
}

pub fn is_second_call(review: &Review<'_>) -> bool {
    review.request.operation == Operation::Update
        && review
            .new_object()
            .root()
            .at("metadata.generation")
            .to_scalar()
            == signal(review)
}
