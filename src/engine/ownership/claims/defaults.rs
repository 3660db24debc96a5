//! The labels and annotations that claims have written into an object that another team creates.

use std::collections::HashSet;

use super::coverage::ActiveClaim;
use crate::engine::prelude::*;
use crate::k8s::SlotId;
use crate::k8s::pattern::Segment;
use crate::policy::{ClaimDefault, is_mesh_label};

pub struct Due<'a> {
    pub claim: &'a Claim,
    pub default: &'a ClaimDefault,
    /// Where it is in the new object, or would be.
    pub node: Node<'a>,
}

/// For each key, the default of the highest claim that has one, unless a higher team owns that key.
pub fn due<'a>(review: &Review<'a>, claims: &[ActiveClaim<'a>]) -> Vec<Due<'a>> {
    if review.request.operation != Operation::Create {
        return Vec::new();
    }
    let enforced = || {
        claims
            .iter()
            .filter(|active| active.claim.field_mode == Mode::Enforce)
    };
    let (metadata, mut seen, mut due) = (
        review.new_object().root().peek("metadata"),
        HashSet::new(),
        Vec::new(),
    );
    for active in enforced() {
        for default in &active.claim.defaults {
            let pattern = ["metadata", default.map, &default.key].map(Segment::name);
            let outranks = |other: &ActiveClaim<'_>| {
                other.rank < active.rank && other.claim.part_of(&pattern).is_some()
            };
            let node = metadata.peek(default.map).peek(&default.key);
            let is_lifted = active
                .exceptions
                .iter()
                .any(|exception| exception.covers(node));
            let is_wanted = !active.permits_writer && !is_lifted && !enforced().any(outranks);
            if seen.insert((default.map, &default.key)) && is_wanted {
                due.push(Due {
                    claim: active.claim,
                    default,
                    node,
                });
            }
        }
    }
    // A Namespace that has chosen its revision must not be put in a second one.
    let object = review.new_object().root();
    if review.request.kind == NAMESPACE
        && review
            .policy
            .enrollments(|key| object.label(key))
            .next()
            .is_some()
    {
        let enrols = |key: &str| {
            review
                .policy
                .enrollment
                .iter()
                .flatten()
                .any(|(own, _)| own == key)
        };
        due.retain(|it| {
            it.node.exists() || !(is_mesh_label(&it.default.key) && enrols(&it.default.key))
        });
    }
    due
}

/// The values of the new object that a claim's default would have written.
pub fn written<'a>(review: &Review<'a>, claims: &[ActiveClaim<'a>]) -> Vec<SlotId> {
    let written = due(review, claims)
        .into_iter()
        .filter(|it| it.node.peek_text() == Some(&it.default.value));
    written.map(|it| it.node.id()).collect()
}
