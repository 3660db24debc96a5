//! What the claims would say to an edit that has not been made yet.

use std::collections::HashSet;

use super::coverage::{self, ActiveClaim, Cursors};
use super::walk::ClaimConflict;
use crate::engine::prelude::*;
use crate::gitops;
use crate::k8s::diff::{self, Change};
use crate::k8s::list::are_equal;
use crate::k8s::{SlotId, Step, Trail};
use crate::policy::Aspect;

pub struct NextEdit<'a> {
    /// One for each value of the writer's that is another team's to change.
    pub conflicts: Vec<ClaimConflict<'a>>,
    /// Outside `metadata`: whether the writer has a value that it may change, and one that it may
    /// not.
    has_open: bool,
    has_barred: bool,
    trail: Trail,
}

impl<'a> NextEdit<'a> {
    /// `managed` has the values that the writer sets. Without it, it sets all.
    pub fn of(
        review: &Review<'_>,
        claims: &'a [ActiveClaim<'a>],
        managed: Option<&HashSet<SlotId>>,
    ) -> Self {
        let mut edit = Self {
            conflicts: Vec::new(),
            has_open: false,
            has_barred: false,
            trail: Trail::default(),
        };
        let is_edited = |node: Node<'_>, depth: usize| {
            managed.is_none_or(|managed| managed.contains(&node.id()))
                && (depth > 3 || !is_upkeep(review, node))
        };
        let cursors = Cursors::of(claims, review.request.kind, false);
        for part in review.new_object().root().children() {
            edit.visit(part, &cursors, &is_edited, part.key() == "metadata");
        }
        edit
    }

    /// Whether nothing of substance is left for the writer to change.
    pub fn is_barred(&self) -> bool {
        let is_whole = |conflict: &ClaimConflict<'_>| {
            conflict.active.claim.is_whole() && !conflict.is_lifted && !conflict.is_restored
        };
        !self.has_open && (self.has_barred || self.conflicts.iter().any(is_whole))
    }

    /// One breach for each claim. Where the writer is barred, it is about the whole object.
    pub fn summary(mut self) -> Vec<ClaimConflict<'a>> {
        let (is_barred, mut seen) = (self.is_barred(), HashSet::new());
        self.conflicts.retain(|conflict| {
            seen.insert((std::ptr::from_ref(conflict.active), conflict.is_lifted))
        });
        for conflict in self
            .conflicts
            .iter_mut()
            .filter(|conflict| is_barred && !conflict.is_lifted)
        {
            (conflict.path, conflict.sides) = (Some(Path::default()), [None; 2]);
        }
        self.conflicts
    }

    fn visit(
        &mut self,
        node: Node<'_>,
        above: &Cursors<'a>,
        is_edited: &dyn Fn(Node<'_>, usize) -> bool,
        is_metadata: bool,
    ) {
        if !is_edited(node, self.trail.depth() + 1) {
            return;
        }
        let change = Change::at(node);
        let cursors = above.step(&change);
        if cursors.is_empty() {
            self.has_open |= !is_metadata;
            return;
        }
        self.trail.enter(&if change.is_entry {
            Step::Index(node.index())
        } else {
            Step::Key(node.key().to_owned())
        });
        if node.children().next().is_none() {
            let is_barred = self.contest(&change, &cursors);
            self.has_barred |= is_barred && !is_metadata;
            self.has_open |= !is_barred && !is_metadata;
        }
        node.children()
            .for_each(|child| self.visit(child, &cursors, is_edited, is_metadata));
        self.trail.leave();
    }

    /// Returns whether a change to this value would be denied.
    fn contest(&mut self, change: &Change<'_>, cursors: &Cursors<'a>) -> bool {
        let mut is_barred = false;
        for active in coverage::opponents(cursors.covering(change, Aspect::Fields), Aspect::Fields)
        {
            if active.claim.binds_where_held {
                continue;
            }
            let is_lifted = active.is_lifted(change);
            let is_restored =
                active.restores && active.claim.field_mode == Mode::Enforce && !is_lifted;
            is_barred |= !is_lifted && !active.restores;
            let path = self.trail.path();
            let is_alike = |it: &ClaimConflict<'_>| {
                std::ptr::eq(it.active, active) && it.is_lifted == is_lifted
            };
            if path.is_none() && self.conflicts.iter().rev().take(8).any(is_alike) {
                continue;
            }
            self.conflicts.push(ClaimConflict {
                active,
                path,
                aspect: Aspect::Fields,
                is_restored,
                is_lifted,
                sides: [Some(change.new.id()); 2],
                is_ambiguous: false,
                written: None,
                verb: Verb::Change,
            });
        }
        is_barred
    }
}

/// Whether the server or a loop keeps this value, so that no edit of a manifest changes it.
fn is_upkeep(review: &Review<'_>, node: Node<'_>) -> bool {
    let mut keys: Vec<&str> = node.lineage().map(Node::key).collect();
    keys.reverse();
    review.policy.is_free(review.request.kind, &keys)
        || gitops::is_tracking_mark(&keys)
        || keys == ["metadata", "ownerReferences"]
}

/// For a write that changes nothing: the claims in `warn` mode that would bar its writer's first
/// edit.
pub fn forewarnings<'a>(
    review: &Review<'_>,
    claims: &'a [ActiveClaim<'a>],
) -> Vec<ClaimConflict<'a>> {
    let request = review.request;
    let is_on_trial =
        |active: &ActiveClaim<'_>| active.claim.field_mode == Mode::Warn && !active.permits_writer;
    if request.operation != Operation::Update
        || !request.subresource.is_empty()
        || !claims.iter().any(is_on_trial)
    {
        return Vec::new();
    }
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let is_unchanged = are_equal(old.at("metadata.finalizers"), new.at("metadata.finalizers"))
        && diff::objects(&|keys| review.policy.is_free(request.kind, keys), old, new).is_none();
    if !is_unchanged {
        return Vec::new();
    }
    let declared = review
        .managers()
        .applied(request.field_manager)
        .map(|fields| fields.slots(new));
    let edit = NextEdit::of(review, claims, declared.as_ref());
    if !edit.is_barred() {
        return Vec::new();
    }
    edit.summary()
        .into_iter()
        .filter(|conflict| is_on_trial(conflict.active) && !conflict.is_lifted)
        .collect()
}
