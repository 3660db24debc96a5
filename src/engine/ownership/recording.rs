//! Keeps the record of who declares what up to date with a write, and settles the write against it.

use super::record::{Declarations, HELM, is_checked, recorded};
use super::{held, precedence};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::engine::stamps;
use crate::gitops;
use crate::k8s::FieldSet;
use crate::policy::{DECLARED, RELEASE, Team};

/// The `metadata.generation` of an object that `/mutate` has settled. The API server calls it again if a later webhook
/// changes the object, and `managedFields` then no longer shows what the apply declared. The server resets the
/// generation before it validates or stores the object.
///
/// It differs with each version of the stored object, so that no manifest can bring it.
pub fn settled_generation(review: &Review<'_>) -> i64 {
    let version = review.old_object().root().text_at("metadata.resourceVersion").parse::<u64>().unwrap_or_default();
    -1 - i64::from(version as u32)
}

/// A write that a loop applies for a team.
struct Apply<'a> {
    team: &'a Team,
    through: String,
    fields: FieldSet,
}

pub fn edits(review: &Review<'_>) -> Step {
    let (mut edits, mut findings) = (Vec::new(), Vec::new());
    let (request, old, new) = (review.request, review.old_object().root(), review.new_object().root());
    let is_settled =
        request.operation == Operation::Update && new.at("metadata.generation").to_json() == settled_generation(review);
    if is_settled || !unclaimed::is_recorded(review) {
        return (edits, findings);
    }
    if review.managers().is_unread {
        return (Vec::from_iter(kept(review)), findings);
    }
    if request.is_scale() {
        return (Vec::from_iter(held::credit_scale(review)), findings);
    }
    let (is_in_force, holder) = (unclaimed::is_in_force(review), held::owner(review));
    if let Writer::Team(team) = request.writer {
        let stored = Declarations::stored(review);
        let own = FieldSet::union(stored.0.iter().map(|it| &it.fields));
        let settled = is_in_force.then(|| precedence::settle(review, review.policy.team(team), &own, &stored));
        return settled.flatten().unwrap_or_default();
    }
    let apply = loops_apply(review, if is_in_force { review.policy.highest(&review.identity.teams) } else { holder });
    let release = new.annotation(RELEASE);
    if apply.is_none() && holder.is_none() && !release.exists() {
        return (Vec::from_iter(kept(review)), findings);
    }

    let mut record = Declarations::stored(review);
    if release.exists() {
        edits.push((stamps::path(RELEASE), Edit::Remove));
    }
    // In a manifest it would release the fields at every interval, and so keep the fight going.
    let released = release.peek_text().and_then(|name| review.policy.team_named(name));
    if release.exists() && released.is_none() {
        findings.push(unclaimed::unknown_team(review, &release.plain().unwrap_or_default()));
    }
    let applier = (is_in_force && apply.is_some()).then_some(request.field_manager);
    if let (Some(team), None) = (released, &apply) {
        let marked = precedence::marked_loop(review);
        if record.of_loops().any(|it| it.team.id == team.id && it.through == marked) {
            let marks = new.marks().map(|mark| (mark.parent().map_or("", Node::key), mark.key()));
            let marks = marks.map(|(map, key)| ["metadata", map, key]).filter(|keys| gitops::is_tracking_mark(keys));
            edits.extend(marks.map(|keys| (Path::of(&keys), Edit::Remove)));
        }
        record.0.retain(|it| it.team.id != team.id);
        edits.extend(held::release_scale(review, team));
    } else if let Some(Apply { team, through, fields }) = apply {
        if is_in_force && old.exists() && review.lifted_by(&unclaimed::RULE.spec).is_none() {
            let (settling, disputes) = precedence::settle(review, team, &fields, &record).unwrap_or_default();
            edits.splice(0..0, settling);
            findings.extend(disputes);
        }
        record.entry(team, Some(through)).into_iter().for_each(|entry| entry.clone_from(&fields));
    } else if let Some(entry) = holder.and_then(|team| record.entry(team, None)) {
        if let Some((_, writer)) = review.managers().writer(request.field_manager) {
            entry.add(&recorded(review.policy, request.kind, writer.fields()));
        }
        *entry = entry.within(new);
    }
    // Left as it is spelt where it says the same, or the loop would write again to shorten it.
    if applier.is_none() && record.of_others(&[]) == Declarations::stored(review).of_others(&[]) {
        edits.extend(kept(review));
        return (edits, findings);
    }
    match record.text(applier) {
        Ok(text) => edits.extend(write(new, text)),
        Err(limit) => return (Vec::from_iter(write(new, None)), vec![unclaimed::too_large(limit)]),
    }
    (edits, findings)
}

/// Only an apply that brings a loop's marks takes part, so that a hand edit pins nothing.
fn loops_apply<'a>(review: &Review<'_>, team: Option<&'a Team>) -> Option<Apply<'a>> {
    let (request, team) = (review.request, team?);
    if request.field_manager.is_empty() || !request.subresource.is_empty() {
        return None;
    }
    let fields = review.managers().applied(request.field_manager).filter(gitops::has_tracking_mark)?;
    let through = review.named_loop().map_or(HELM.to_owned(), |id| id.to_string());
    Some(Apply { team, through, fields: recorded(review.policy, request.kind, fields) })
}

/// Puts the stored record back. helm-controller finds drift with a dry run and then patches in what that showed, so a
/// loop's own patch may bring its team's entry.
fn kept(review: &Review<'_>) -> Option<(Path, Edit)> {
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let (request, managers, teams) = (review.request, review.managers(), &review.identity.teams);
    if !old.annotation(DECLARED).exists() && !new.annotation(DECLARED).exists() {
        return None;
    }
    let stored = Declarations::stored(review);
    let is_relayed =
        gitops::is_loops_manager(request.field_manager) && new.annotation(DECLARED).exists() && !teams.is_empty();
    if is_relayed && old.exists() && stored.of_others(teams) == Declarations::written(review).of_others(teams) {
        return None;
    }
    if !is_checked(old, &managers.old) {
        return write(new, None);
    }
    // A lone loop's fields are spelt out before `managedFields` stops showing them.
    let after = Declarations::read(review.policy, request.kind, old, &managers.new);
    if !managers.is_unread && !is_relayed && after.of_others(&[]) != stored.of_others(&[]) {
        return write(new, stored.text(None).unwrap_or_default());
    }
    write(new, old.annotation(DECLARED).plain())
}

fn write(new: Node<'_>, text: Option<String>) -> Option<(Path, Edit)> {
    (new.annotation(DECLARED).plain() != text).then(|| (stamps::path(DECLARED), text.map_or(Edit::Remove, Edit::set)))
}

/// The team for which a diff is made: the one that the stored object credits with the diff's loop.
pub fn team_of_diff<'a>(review: &Review<'a>) -> Option<&'a Team> {
    let through = review.named_loop()?.to_string();
    Declarations::stored(review).0.iter().find(|it| it.through.as_ref() == Some(&through)).map(|it| it.team)
}
