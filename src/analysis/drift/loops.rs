//! How far each loop has got with what is in Git.

use std::collections::HashSet;

use super::report::{LoopState, LoopStatus, ObjectState};
use super::scope::NamespaceFilter;
use crate::gitops::{Loop, Loops};
use crate::text::listed;

pub const MIN_HASH_LENGTH: usize = 7;

/// The loops that follow a revision, and live in the scope or declare something there.
pub fn states(scope: &NamespaceFilter, loops: &Loops) -> Vec<LoopState> {
    let mut states = Vec::from_iter(loops.all.iter().filter_map(|one| state(scope, one)));
    states.sort_by(|a, b| (a.status, &a.label).cmp(&(b.status, &b.label)));
    states
}

fn state(scope: &NamespaceFilter, one: &Loop) -> Option<LoopState> {
    let revisions = one.revisions.as_ref()?;
    let mut declared = one.inventory.iter().flatten();
    if !scope.has(&revisions.namespace) && !declared.any(|id| scope.has(&id.namespace)) {
        return None;
    }
    let is_applied = revisions.applied.is_some()
        && revisions.applied == revisions.attempted
        && revisions.failure.is_none();
    let mut detail = revisions.failure.clone();
    let status = if revisions.is_suspended {
        detail = Some("it applies nothing until it is resumed".to_owned());
        LoopStatus::Suspended
    } else if is_applied {
        LoopStatus::Applied
    } else {
        LoopStatus::Behind
    };
    Some(LoopState {
        label: one.label.clone(),
        status,
        origin: revisions.origin.clone(),
        applied: revisions.applied.clone(),
        attempted: revisions.attempted.clone(),
        detail,
        source: revisions.source.clone(),
        dry: revisions.dry.clone(),
    })
}

/// Why `commit` does not count as applied. Once one loop has seen it, every loop of the same source
/// must apply it.
pub fn awaited(commit: &str, loops: &[LoopState], objects: &[ObjectState]) -> Option<String> {
    let is_it = |revision: &Option<String>| {
        revision
            .as_deref()
            .is_some_and(|revision| names_commit(revision, commit))
    };
    let has_applied = |one: &LoopState| is_it(&one.applied) || is_it(&one.origin);
    let mut sources: HashSet<&str> = HashSet::new();
    for one in loops {
        if let Some(dry) = one.dry.as_ref().filter(|dry| is_it(&dry.seen)) {
            sources.insert(&dry.source);
        } else if is_it(&one.attempted) || has_applied(one) {
            sources.insert(&one.source);
        }
    }
    if sources.is_empty() {
        let is_stamped = objects.iter().any(|object| is_it(&object.commit));
        return (!is_stamped)
            .then(|| format!("no loop is at commit {commit}, and no object carries it"));
    }
    let following = loops.iter().filter(|one| {
        let dry = one.dry.as_ref().map(|dry| dry.source.as_str());
        sources.contains(one.source.as_str()) || dry.is_some_and(|dry| sources.contains(dry))
    });
    let late: Vec<&String> = following
        .filter(|one| !has_applied(one))
        .map(|one| &one.label)
        .collect();
    (!late.is_empty()).then(|| format!("commit {commit} is yet to be applied by {}", listed(late)))
}

/// Whether a revision names the commit. Flux writes `main@sha1:HASH`, an artifact's author also
/// `main/HASH`, and Argo CD one hash for each source. Either side may be a short hash.
fn names_commit(revisions: &str, commit: &str) -> bool {
    let wanted = hash(commit);
    let is_same = |hash: String| {
        hash.len().min(wanted.len()) >= MIN_HASH_LENGTH
            && (hash.starts_with(&wanted) || wanted.starts_with(&hash))
    };
    revisions == commit || revisions.split(',').map(hash).any(is_same)
}

/// The hash at the end of a revision, in lower case.
fn hash(revision: &str) -> String {
    revision
        .rsplit([':', '/'])
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase()
}
