//! The values that an apply would remove, and that a loop which the record does not describe may
//! declare.
//!
//! An object that was restored from a backup has no record. Its tool's field manager holds the
//! fields of all its loops, so the first loop to apply would remove the others' as if it had
//! dropped them itself.

use jiff::SignedDuration;

use super::applier::Applier;
use super::record::{self, Declaration, Declarations, Source, recordable};
use super::standing::{self, Standing};
use crate::engine::prelude::*;
use crate::gitops;
use crate::k8s::FieldSet;
use crate::k8s::managed_fields::Manager;

/// How long a loop with no inventory counts as one that may declare the object. After a restore no
/// loop has one.
const FIRST_APPLY_WAIT: SignedDuration = SignedDuration::from_mins(10);

/// The fields to keep for such a loop. The record gets an entry for each tool whose manager may
/// hold some.
pub fn unexplained(
    review: &Review<'_>,
    applier: &Applier,
    record: &mut Declarations<'_>,
) -> FieldSet {
    let mut kept = FieldSet::default();
    let mut entries = Vec::new();
    for kind in gitops::loop_kinds() {
        let source = Source::Unidentified(kind);
        let earlier = record
            .0
            .extract_if(.., |entry| entry.source == source)
            .last();
        let is_its = |it: &&Manager| it.is_applier() && Some(&*it.manager) == source.manager();
        let Some(manager) = review.managers().old.iter().find(is_its) else {
            continue;
        };
        let is_open = earlier.is_some() || !record::exists(review);
        let entry = earlier.unwrap_or(Declaration {
            since: Some(review.now),
            ..Declaration::presumed(source)
        });
        let is_in_doubt = has_undescribed(review, applier, record, &manager.manager)
            || (is_open && may_have_unrecorded(review, applier, record, &entry, kind));
        if !is_in_doubt {
            continue;
        }
        // Only an apply by the same tool can remove them, and only that tells which of them are at
        // stake.
        if manager.manager == review.request.field_manager {
            let explained = FieldSet::union(
                record
                    .0
                    .iter()
                    .filter_map(|it| it.fields.as_ref())
                    .chain([&applier.fields]),
            );
            let fields =
                recordable(review.policy, review.request.kind, manager.fields()).minus(&explained);
            if !fields.differs(review.old_object().root(), review.new_object().root()) {
                continue;
            }
            kept = fields;
        }
        entries.push(entry);
    }
    record.0.splice(0..0, entries);
    kept
}

/// Whether the record names another loop with this field manager, and not its fields.
fn has_undescribed(
    review: &Review<'_>,
    applier: &Applier,
    record: &Declarations<'_>,
    manager: &str,
) -> bool {
    record.0.iter().any(|entry| {
        entry.fields.is_none()
            && entry.source != applier.source
            && entry.source.manager() == Some(manager)
            && Standing::of(review, entry).is_live()
    })
}

/// Whether a loop of this kind that is not in the record may declare the object.
fn may_have_unrecorded(
    review: &Review<'_>,
    applier: &Applier,
    record: &Declarations<'_>,
    entry: &Declaration<'_>,
    kind: Kind<'_>,
) -> bool {
    let Some(loops) = standing::loops_of_kind(review, kind) else {
        return true;
    };
    let is_unrecorded = |id: &ObjectId| {
        id.kind() == kind && Some(id) != applier.source.as_loop() && record.of_loop(id).is_none()
    };
    if standing::declaring(review).any(is_unrecorded) {
        return true;
    }
    let mut unstarted = loops
        .all
        .iter()
        .filter(|it| it.inventory.is_none() && !it.may_be_elsewhere);
    entry
        .since
        .is_some_and(|since| review.now.duration_since(since) < FIRST_APPLY_WAIT)
        && unstarted.any(|it| it.id.as_ref().is_some_and(is_unrecorded))
}
