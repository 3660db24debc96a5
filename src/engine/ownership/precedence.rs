//! `unclaimed: precedence`: takes back what one team's apply does to the unclaimed fields of the others.

mod merge;
mod order;

use std::collections::HashSet;

use self::merge::{Merge, Rival};
use super::claims::active_claims;
use super::claims::coverage::{ActiveClaim, Cursors};
use super::claims::walk::Walk;
use super::record::Declarations;
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::gitops;
use crate::k8s::diff::{self, Change};
use crate::k8s::managed_fields::Manager;
use crate::k8s::patch;
use crate::k8s::{Extent, FieldSet, SlotId, list};
use crate::policy::Team;

/// The edits for an apply by `team` that declares `own`, and a finding for each value of its own that gives way.
pub fn settle(review: &Review<'_>, team: &Team, own: &FieldSet, stored: &Declarations<'_>) -> Option<Step> {
    let arrival = stored.of_loops().position(|it| it.team.id == team.id).unwrap_or(usize::MAX);
    let others = stored.of_loops().enumerate().filter(|(_, it)| it.team.id != team.id);
    let mut rivals: Vec<Rival> = others
        .map(|(came, it)| Rival {
            team: it.team,
            fields: &it.fields,
            wins: (it.team.rank, came) < (team.rank, arrival),
        })
        .collect();
    // A newcomer takes the marks, so that the loop which the object is moving from does not prune it.
    let is_newcomer = arrival == usize::MAX;
    let keeps_marks = match marked_loop(review) {
        _ if is_newcomer => false,
        Some(marked) => {
            let is_teams = stored.of_loops().any(|it| it.team.id == team.id && it.through.as_ref() == Some(&marked));
            !is_teams && review.named_loop().is_none_or(|own| own.to_string() != marked)
        }
        None => arrival > 0 && !rivals.is_empty(),
    };
    if rivals.is_empty() && !keeps_marks {
        return None;
    }
    rivals.sort_by_key(|rival| rival.team.rank);
    let (old, new, managers) = (review.old_object().root(), review.new_object().root(), review.managers());
    let of_managers = Vec::from_iter(managers.old.iter().chain(&managers.new).map(Manager::fields));
    let shape = FieldSet::union(of_managers.iter().chain(stored.0.iter().map(|it| &it.fields)));
    let is_writers = |it: &&Manager| it.is_applier() && it.manager == review.request.field_manager;
    let prunable = managers.old.iter().find(is_writers).map(Manager::fields);
    let mut merge = Merge::of(old, new, &shape, own, prunable.as_ref(), rivals);
    if keeps_marks {
        merge.edits.extend(marks(old, new));
    }
    if merge.edits.is_empty() {
        return None;
    }
    let undone = leave_claimed(review, &mut merge.edits)?;
    let mut summed_up = HashSet::new();
    let lost = merge.disputes.iter().filter(|it| undone.contains(&it.node.id()));
    let lost = lost.filter(|it| it.path.is_some() || summed_up.insert(it.winner.id));
    let findings = lost.map(|it| unclaimed::dispute(review, it.path.clone(), it.winner, it.node)).collect();
    Some((merge.edits, findings))
}

/// The loop that the stored object's marks name. It may be older than the record.
pub fn marked_loop(review: &Review<'_>) -> Option<String> {
    let (old, home) = (review.old_object().root(), &review.policy.provenance.argo_namespace);
    gitops::named_loop(old, review.request.field_manager, home).map(|id| id.to_string())
}

/// Puts the tracking marks back as they were, or a second loop would adopt the object and could prune it.
fn marks(old: Node<'_>, new: Node<'_>) -> Vec<(Path, Edit)> {
    let mut edits = Vec::new();
    for map in ["labels", "annotations"] {
        for pair in list::pair_keys(old.peek("metadata").peek(map), new.peek("metadata").peek(map)) {
            let keys = ["metadata", map, if pair.old.exists() { pair.old.key() } else { pair.new.key() }];
            if gitops::is_tracking_mark(&keys) && pair.old.content() != pair.new.content() {
                edits.push((Path::of(&keys), Edit::to(pair.old)));
            }
        }
    }
    edits
}

/// Adds the edits that leave each claimed value as the writer has it, for its claim to decide. To find them, the edits
/// so far are taken for a write that no claim permits. Returns the values of the new object that still change.
fn leave_claimed(review: &Review<'_>, edits: &mut Vec<(Path, Edit)>) -> Option<HashSet<SlotId>> {
    let (kind, written) = (review.request.kind, review.new_object().root());
    let is_free = |keys: &[&str]| review.policy.is_free(kind, keys);
    let mut claims = active_claims(review);
    let is_lifted = |it: &ActiveClaim<'_>| !it.permits_writer && it.exceptions.iter().any(|it| !it.is_narrow());
    claims.retain(|it| it.claim.field_mode == Mode::Enforce && it.held.is_none() && !is_lifted(it));
    let claims: Vec<ActiveClaim> = claims
        .into_iter()
        .map(|it| ActiveClaim { permits_writer: false, exceptions: Vec::new(), restores: true, ..it })
        .collect();

    let settled = patch::edited(review.request.new?, edits)?;
    let mut walk = Walk::new(HashSet::new(), false);
    walk.is_across_authors = true;
    if let Some(change) = diff::objects(&is_free, written, Object::parse(&settled, Extent::Claimable).ok()?.root()) {
        walk.visit(&change, &Cursors::of(&claims, kind, false));
    }
    let mut changed = HashSet::new();
    let json = patch::edited(&settled, &walk.edits)?;
    if let Some(change) = diff::objects(&is_free, written, Object::parse(&json, Extent::Claimable).ok()?.root()) {
        collect_changed(&change, &mut changed);
    }
    edits.extend(walk.edits);
    Some(changed)
}

fn collect_changed(change: &Change<'_>, slots: &mut HashSet<SlotId>) {
    slots.insert(change.old.id());
    change.children.iter().for_each(|child| collect_changed(child, slots));
}
