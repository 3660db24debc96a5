//! The step of `/mutate` that keeps the record. It hands each kind of write to the file that deals
//! with it.

use super::applier::Applier;
use super::record::{self, Source};
use super::{apply, held, marks, reinvocation, release, upkeep};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::gitops::{self, flux};
use crate::policy::RELEASE;

pub fn edits(review: &Review<'_>) -> Amendment {
    if reinvocation::is_second_call(review) || !unclaimed::is_recorded(review) {
        return Amendment::default();
    }
    if review.managers().is_unread {
        return upkeep::edits(review);
    }
    if review.request.is_scale() {
        return (Vec::from_iter(held::credit_scale(review)), Vec::new());
    }
    let asks_release = release::is_asked(review);
    if !asks_release && is_settled(review) {
        return Amendment::default();
    }
    // Nothing of a write that breaks the glass is put back, so it only keeps the record.
    let breaks_glass: bool = review.request.breaks_glass(review.policy);
    let (mut edits, findings) = match Applier::of(review).filter(|_| !breaks_glass) {
        // In a manifest, the annotation would release the fields at every interval, and so keep a
        // fight going.
        Some(applier) if unclaimed::is_in_force(review) => apply::edits(review, &applier),
        Some(applier) if applier.source != Source::Hand => apply::for_held_claim(review, &applier),
        _ if asks_release => release::edits(review),
        _ if unclaimed::is_in_force(review) && !breaks_glass => {
            let (mut edits, findings) = upkeep::edits(review);
            edits.extend(marks::for_client_side(review));
            (edits, findings)
        }
        _ => upkeep::edits(review),
    };
    if asks_release {
        edits.push((
            Path::of(&["metadata", "annotations", RELEASE]),
            Edit::Remove,
        ));
    }
    (edits, findings)
}

/// Whether a Kustomization that has the object to itself applies it again as it is. The API server
/// does not ask about such a write, so what the cache has learnt since can make no difference.
fn is_settled(review: &Review<'_>) -> bool {
    let is_own_tool =
        |manager: &str| manager == flux::MANAGER || !gitops::is_loops_manager(manager);
    review.request.field_manager == flux::MANAGER
        && record::has_only_writer(review)
        && review
            .managers()
            .old
            .iter()
            .all(|it| is_own_tool(&it.manager))
        && review.changes_nothing()
}
