//! `unclaimed: precedence`: takes back what one loop's apply does to the fields of the others.

mod merge;
mod order;

use std::cmp::Reverse;
use std::collections::HashSet;

use self::merge::{Merge, PrecedenceConflict, Rival};
use super::applier::Applier;
use super::claims::active_claims;
use super::claims::coverage::Cursors;
use super::claims::walk::Walk;
use super::record::{Declaration, Declarations, Source};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::gitops::argocd;
use crate::k8s::diff::{self, Change};
use crate::k8s::managed_fields::Manager;
use crate::k8s::{Extent, FieldSet, SlotId, patch};
use crate::policy::Team;

/// The edits for an apply, and a finding for each value of its own that gives way. `record` has the
/// applier's entry.
///
/// It settles with other teams first, and leaves claimed values to their claims. A claim does not
/// say which of one team's loops wins, so it then settles with those on all values.
pub fn settle(
    review: &Review<'_>,
    applier: &Applier,
    team: Option<&Team>,
    record: &Declarations<'_>,
    unexplained: &FieldSet,
) -> Option<Amendment> {
    let (siblings, mut strangers): (Vec<Rival>, Vec<Rival>) = rivals(applier, team, record)
        .into_iter()
        .partition(|rival| {
            team.is_some() && rival.entry.and_then(Declaration::team_id) == team.map(|team| team.id)
        });
    if !unexplained.is_empty() {
        strangers.push(Rival {
            entry: None,
            fields: unexplained,
            wins: false,
        });
    }
    if siblings.is_empty() && strangers.is_empty() {
        return None;
    }
    let (old, managers) = (review.old_object().root(), review.managers());
    let of_managers = Vec::from_iter(
        managers
            .old
            .iter()
            .chain(&managers.new)
            .map(Manager::fields),
    );
    let recorded = record.0.iter().filter_map(|entry| entry.fields.as_ref());
    let shape = FieldSet::union(of_managers.iter().chain(recorded).chain([unexplained]));
    let prunable = managers
        .old
        .iter()
        .find(|it| it.is_applier() && it.manager == review.request.field_manager);
    let prunable = prunable.map(Manager::fields);

    let mut merge = Merge::of(
        old,
        review.new_object().root(),
        &shape,
        &applier.fields,
        prunable.as_ref(),
        strangers,
    );
    let mut findings = Vec::new();
    if !merge.edits.is_empty() {
        let changed = leave_claimed(
            review,
            review.request.new?,
            review.new_object(),
            &mut merge.edits,
        )?;
        merge
            .conflicts
            .retain(|conflict| changed.contains(&conflict.node.id()));
        findings = reported(review, applier, &merge.conflicts);
    }
    let mut edits = merge.edits;
    if !siblings.is_empty() {
        let json = patch::edited(review.request.new?, &edits)?;
        let settled = Object::parse(&json, Extent::Claimable).ok()?;
        let merge = Merge::of(
            old,
            settled.root(),
            &shape,
            &applier.fields,
            prunable.as_ref(),
            siblings,
        );
        let known: HashSet<Path> = findings
            .iter()
            .map(|finding| finding.path.clone())
            .collect();
        findings.extend(
            reported(review, applier, &merge.conflicts)
                .into_iter()
                .filter(|it| !known.contains(&it.path)),
        );
        edits.extend(merge.edits);
    }
    Some((edits, findings))
}

/// The other loops, highest first: by rank, then the team that came first, and within a team the
/// newest loop.
fn rivals<'a>(
    applier: &Applier,
    team: Option<&Team>,
    record: &'a Declarations<'a>,
) -> Vec<Rival<'a>> {
    let order = |position: usize, team: Option<&Team>| {
        let id = team.map(|team| team.id);
        let arrival = record
            .0
            .iter()
            .position(|entry| entry.team_id() == id && entry.source != Source::Hand);
        (
            team.is_none(),
            team.map(|team| team.rank),
            arrival,
            Reverse(position),
        )
    };
    let position = record
        .0
        .iter()
        .position(|entry| entry.source == applier.source);
    let own = order(position.unwrap_or(usize::MAX), team);
    let mut rivals = Vec::new();
    for (position, entry) in record.0.iter().enumerate() {
        if let (Source::Loop(_), Some(fields)) = (&entry.source, &entry.fields)
            && entry.source != applier.source
        {
            let place = order(position, entry.team);
            // A hand edit stands until the loop applies again.
            let wins = place < own && applier.source != Source::Hand;
            rivals.push((
                place,
                Rival {
                    entry: Some(entry),
                    fields,
                    wins,
                },
            ));
        }
    }
    rivals.sort_by_key(|(place, _)| *place);
    rivals.into_iter().map(|(_, rival)| rival).collect()
}

fn reported(
    review: &Review<'_>,
    applier: &Applier,
    conflicts: &[PrecedenceConflict<'_>],
) -> Vec<Finding> {
    let mut summed_up = HashSet::new();
    let mut findings = Vec::new();
    for conflict in conflicts
        .iter()
        .filter(|conflict| !is_tracking_label(review, applier, conflict.node))
    {
        if conflict.path.is_some() || summed_up.insert(conflict.winner.team_id()) {
            findings.push(unclaimed::conflict(
                review,
                conflict.path.clone(),
                conflict.winner,
                conflict.node,
            ));
        }
    }
    findings
}

/// Whether the value is a label that Argo CD has added to name the Application. To lose that is to
/// lose nothing of Git's.
fn is_tracking_label(review: &Review<'_>, applier: &Applier, node: Node<'_>) -> bool {
    let is_its_key = applier.label.as_deref() == Some(node.key())
        || argocd::TRACKING_LABELS.contains(&node.key());
    let home = &review.policy.provenance.argo_namespace;
    let named = node
        .peek_text()
        .and_then(|value| argocd::application_named(value, home));
    is_its_key
        && node.lineage().count() == 3
        && named.is_some()
        && named.as_ref() == applier.source.as_loop()
}

/// Adds the edits that leave each claimed value as `written` has it, for its claim to decide. To
/// find them, the edits so far are taken for a write that no claim permits. Returns the values of
/// `before`, which is `written` parsed, that still change.
pub fn leave_claimed(
    review: &Review<'_>,
    written: &str,
    before: &Object<'_>,
    edits: &mut Vec<(Path, Edit)>,
) -> Option<HashSet<SlotId>> {
    let kind = review.request.kind;
    let is_free = |keys: &[&str]| review.policy.is_free(kind, keys);
    let mut claims = active_claims(review);
    claims.retain(|active| {
        let is_lifted = !active.permits_writer
            && active
                .exceptions
                .iter()
                .any(|exception| !exception.is_narrow());
        active.claim.field_mode == Mode::Enforce && active.held.is_none() && !is_lifted
    });
    for active in &mut claims {
        active.permits_writer = false;
        active.exceptions.clear();
        active.restores = true;
    }
    let settled = patch::edited(written, edits)?;
    let mut walk = Walk::new(HashSet::new(), false);
    walk.is_across_authors = true;
    if let Some(diff) = diff::objects(
        &is_free,
        before.root(),
        Object::parse(&settled, Extent::Claimable).ok()?.root(),
    ) {
        walk.visit(&diff.root(), &Cursors::of(&claims, kind, false));
    }
    let mut changed = HashSet::new();
    let json = patch::edited(&settled, &walk.edits)?;
    drop(settled);
    if let Some(diff) = diff::objects(
        &is_free,
        before.root(),
        Object::parse(&json, Extent::Claimable).ok()?.root(),
    ) {
        collect_changed(&diff.root(), &mut changed);
    }
    edits.extend(walk.edits);
    Some(changed)
}

fn collect_changed(change: &Change<'_>, slots: &mut HashSet<SlotId>) {
    slots.insert(change.old.id());
    change
        .children()
        .for_each(|child| collect_changed(&child, slots));
}
