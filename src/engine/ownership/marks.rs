//! Chooses the loop whose tracking marks a shared object has. Left alone, each apply would write
//! its own for ever.
//!
//! A Kustomization or an Application prunes only what has its marks, so one of them keeps those.
//! Helm deletes whatever has left its chart, so its marks decide nothing, and only need to stay
//! put.

use super::applier::Applier;
use super::owner::{Part, owners};
use super::record::{Declaration, Declarations, Source};
use super::standing::{self, Standing};
use crate::engine::prelude::*;
use crate::gitops;
use crate::k8s::list;

const PRUNING_BY_MARKS: [Kind<'static>; 2] = [FLUX_KUSTOMIZATION, ARGO_APPLICATION];

#[derive(Clone, Copy)]
pub enum Keeper<'a> {
    /// The applier's marks stand.
    Applier,
    /// This loop keeps the marks that it has.
    Other(&'a Declaration<'a>),
    /// The applier has no say in the object's lifecycle, so all marks stay as they are.
    Unchanged,
    /// No loop may prune the object.
    Nobody,
}

/// The loop that may prune the object after this apply. `record` has the applier's entry.
///
/// A newcomer takes the marks, so that the loop which an object moves from passes over it, as it
/// would without demarc.
pub fn keeper<'a>(
    review: &Review<'_>,
    applier: &Applier,
    record: &'a Declarations<'a>,
    is_newcomer: bool,
) -> Keeper<'a> {
    let owner = standing::lifecycle_team(review);
    let own = record.0.iter().find(|entry| entry.source == applier.source);
    let Some(own) = own.filter(|own| has_a_say(review) && own.source.as_loop().is_some()) else {
        return Keeper::Unchanged;
    };

    let is_other = |entry: &&Declaration<'_>| {
        entry.source != own.source && standing::keeps_object(review, entry, owner)
    };
    let others: Vec<&'a Declaration<'a>> = record.0.iter().filter(is_other).collect();
    let is_alone = others.is_empty()
        && !standing::unrecorded(review, record)
            .iter()
            .any(|entry| is_other(&entry));
    if is_alone {
        return Keeper::Applier;
    }
    let old = review.old_object().root();
    let holder = others
        .iter()
        .rfind(|entry| !entry.source.is_helm() && entry.has_marks(review.policy, old));
    let chosen = match holder {
        Some(holder) if own.source.is_helm() || !is_newcomer => *holder,
        _ if own.source.is_helm() => return Keeper::Nobody,
        _ => own,
    };
    // The keeper's deletion is refused until another loop takes the marks. That needs the cache,
    // and a loop that will come.
    let mut all = others.iter().copied().chain([own]);
    let is_watched = all.clone().all(|entry| standing::is_watched(review, entry));
    if !is_watched
        || !all.any(|entry| entry.source != chosen.source && applies_again(review, entry))
    {
        return Keeper::Nobody;
    }
    if chosen.source == own.source {
        Keeper::Applier
    } else {
        Keeper::Other(chosen)
    }
}

/// Whether the loop will apply the object again with no change to its manifests.
fn applies_again(review: &Review<'_>, entry: &Declaration<'_>) -> bool {
    let known = entry
        .source
        .as_loop()
        .and_then(|id| standing::known(review, id));
    entry.has_written() && known.map_or(!entry.source.is_helm(), |known| known.corrects_drift)
}

/// The edits that leave the object with the keeper's marks.
pub fn edits(
    review: &Review<'_>,
    applier: &Applier,
    record: &Declarations<'_>,
    keeper: Keeper<'_>,
) -> Vec<(Path, Edit)> {
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let mut edits = Vec::new();
    for kind in PRUNING_BY_MARKS {
        let is_appliers = gitops::manager_of(kind) == Some(review.request.field_manager);
        let is_keepers = matches!(keeper, Keeper::Other(it) if it.source.as_loop().is_some_and(|id| id.kind() == kind));
        if is_keepers || matches!(keeper, Keeper::Unchanged) {
            edits.extend(put_back(old, new, kind));
        } else if is_appliers && matches!(keeper, Keeper::Applier) {
            continue;
        } else if is_appliers || !is_marked_by_outsider(review, record, kind) {
            edits.extend(remove(new, kind));
        }
    }
    if matches!(keeper, Keeper::Nobody) {
        edits.extend(remove_labels(review, record));
    }
    if keeps_helms_marks(review, applier, record) {
        edits.extend(put_back(old, new, FLUX_HELM_RELEASE));
    }
    edits
}

/// The edits that take off the labels by which Applications track the object. A claimed label is
/// its claim's to decide.
fn remove_labels(review: &Review<'_>, record: &Declarations<'_>) -> Vec<(Path, Edit)> {
    let (policy, new) = (review.policy, review.new_object().root());
    let mut edits = Vec::new();
    for entry in record.0.iter().filter(|entry| entry.has_marks(policy, new)) {
        let Some(key) = &entry.label else { continue };
        let path = Path::of(&["metadata", "labels", key]);
        let ownerships = owners(
            policy,
            &review.claims(),
            review.request.kind,
            new,
            [Part::Value(&path)],
        );
        if ownerships.iter().all(|it| it.enforced().is_none()) {
            edits.push((path, Edit::Remove));
        }
    }
    edits
}

/// The edits for a write by which a loop that applies on the client brings its marks for the first
/// time. It will never come to take the other loops' marks, so they go now.
pub fn for_client_side(review: &Review<'_>) -> Vec<(Path, Edit)> {
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let home = &review.policy.provenance.argo_namespace;
    let manager = review.request.field_manager;
    let Some(kind) = gitops::loop_kinds().find(|kind| gitops::manager_of(*kind) == Some(manager))
    else {
        return Vec::new();
    };
    let arriving = gitops::marked_loop(new, kind, home);
    if arriving.is_none() || arriving == gitops::marked_loop(old, kind, home) || !has_a_say(review)
    {
        return Vec::new();
    }
    let others = PRUNING_BY_MARKS.into_iter().filter(|other| *other != kind);
    others.flat_map(|other| remove(new, other)).collect()
}

/// Whether the writer has a say in the object's lifecycle, which it has unless another team claims
/// that.
fn has_a_say(review: &Review<'_>) -> bool {
    standing::lifecycle_team(review).is_none_or(|owner| review.identity.teams.contains(&owner))
}

/// Whether the stored marks are those of a loop that demarc has not seen apply. One that applies on
/// the client would write them again, and fight.
fn is_marked_by_outsider(review: &Review<'_>, record: &Declarations<'_>, kind: Kind<'_>) -> bool {
    let marked = gitops::marked_loop(
        review.old_object().root(),
        kind,
        &review.policy.provenance.argo_namespace,
    );
    marked
        .and_then(|id| record.of_loop(&id))
        .is_some_and(|entry| !entry.has_written())
}

/// Whether the applier would take Helm's marks from a HelmRelease that still declares the object.
fn keeps_helms_marks(review: &Review<'_>, applier: &Applier, record: &Declarations<'_>) -> bool {
    let is_holder = |entry: &Declaration<'_>| {
        entry.source.is_helm()
            && entry.source != applier.source
            && entry.has_marks(review.policy, review.old_object().root())
            && Standing::of(review, entry).is_live()
    };
    (applier.source.is_helm() || applier.source == Source::Hand) && record.0.iter().any(is_holder)
}

/// The edits that give the new object the old one's marks of this kind of loop.
fn put_back(old: Node<'_>, new: Node<'_>, kind: Kind<'_>) -> Vec<(Path, Edit)> {
    let mut edits = Vec::new();
    for map in ["labels", "annotations"] {
        for pair in list::pair_keys(
            old.peek("metadata").peek(map),
            new.peek("metadata").peek(map),
        ) {
            let key = if pair.old.exists() {
                pair.old.key()
            } else {
                pair.new.key()
            };
            if gitops::is_mark_of(kind, key) && pair.old.content() != pair.new.content() {
                edits.push((Path::of(&["metadata", map, key]), Edit::to(pair.old)));
            }
        }
    }
    edits
}

/// The edits that take the marks of this kind of loop off an object.
pub fn remove(object: Node<'_>, kind: Kind<'_>) -> Vec<(Path, Edit)> {
    put_back(object.absent(""), object, kind)
}
