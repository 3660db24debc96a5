//! Tells a violation that an object already had from one that this write adds.
//!
//! An object older than the policy must still be re-applied, scaled, restarted and finalised.

use std::collections::{HashMap, HashSet};

use super::prelude::*;
use super::scan::Violation;
use crate::k8s::list::{self, Pair, are_equal};
use crate::k8s::{Step, canonical};

/// For each of `after`, whether it was already there.
pub fn already_there(
    review: &Review<'_>,
    test: AlreadyThere,
    before: &[Violation],
    after: &[Violation],
) -> Vec<bool> {
    let (old, new) = (review.old_object(), review.new_object());
    let had: HashMap<&Path, &Violation> = before
        .iter()
        .map(|violation| (&violation.path, violation))
        .collect();
    let all_if = |unchanged: bool| {
        let is_old = |violation| unchanged && was_there(review, &had, violation);
        after.iter().map(is_old).collect()
    };
    let same_spec = || are_equal(old.root().peek("spec"), new.root().peek("spec"));
    match test {
        // A workload must still be scaled and restarted, which changes its `spec`.
        AlreadyThere::Spec(_) if WORKLOADS.contains(&review.request.kind) => {
            already_there(review, AlreadyThere::Key, before, after)
        }
        // A rehearsal stands for an edit of all of `spec`, which leaves a pod's settings as they
        // are.
        AlreadyThere::Spec(_)
        | AlreadyThere::Body(_)
        | AlreadyThere::Loop
        | AlreadyThere::Rollout
        | AlreadyThere::Route
        | AlreadyThere::RouteAndValue
            if review.request.is_rehearsal =>
        {
            all_if(false)
        }
        AlreadyThere::Spec(keys) => {
            let is_unchanged = same_spec() && keys.iter().all(|key| same_mark(old, new, key));
            let is_old = |violation| {
                is_unchanged && was_there(review, &had, violation) && reads_alike(&had, violation)
            };
            after.iter().map(is_old).collect()
        }
        AlreadyThere::Body(keys) => all_if(
            are_equal_but_for(old.root(), new.root(), "metadata")
                && keys.iter().all(|key| same_mark(old, new, key)),
        ),
        AlreadyThere::Loop => all_if(are_equal_but_for(
            old.root().peek("spec"),
            new.root().peek("spec"),
            "suspend",
        )),
        AlreadyThere::Rollout => all_if(are_equal_unweighted(
            old.root().peek("spec"),
            new.root().peek("spec"),
        )),
        AlreadyThere::Enrollment => all_if(
            review
                .policy
                .enrollment
                .iter()
                .flatten()
                .all(|(key, _)| old.root().label(key) == new.root().label(key)),
        ),
        AlreadyThere::Key => {
            let had: HashSet<_> = before
                .iter()
                .map(|violation| setting(old, violation))
                .collect();
            after
                .iter()
                .map(|violation| had.contains(&setting(new, violation)))
                .collect()
        }
        AlreadyThere::KeyOrSpec => {
            let is_mark = |violation: &Violation| {
                new.node(violation.slot)
                    .lineage()
                    .any(|it| it.key() == "metadata")
            };
            let test = if after.iter().all(is_mark) {
                AlreadyThere::Key
            } else {
                AlreadyThere::Spec(&[])
            };
            already_there(review, test, before, after)
        }
        AlreadyThere::Route | AlreadyThere::RouteAndValue => {
            in_unchanged_routes(review, test, &had, after)
        }
    }
}

/// The old object's violations, by their paths.
type ByPath<'a> = HashMap<&'a Path, &'a Violation>;

/// Whether the old object had a violation at the same path. A label or annotation is no part of
/// `spec`, so it must have kept its value too.
fn was_there(review: &Review<'_>, had: &ByPath<'_>, violation: &Violation) -> bool {
    let Some(earlier) = had.get(&violation.path) else {
        return false;
    };
    let is_mark =
        matches!(violation.path.0.as_slice(), [Step::Key(first), _, _] if first == "metadata");
    !is_mark
        || are_equal(
            earlier.node(review.old_object()),
            violation.node(review.new_object()),
        )
}

/// Whether the old object's violation had the same message. A message names the annotations that
/// make a value of `spec` harmful, so a further one is a new violation.
fn reads_alike(had: &ByPath<'_>, violation: &Violation) -> bool {
    let earlier = had.get(&violation.path);
    earlier.is_some_and(|earlier| earlier.message == violation.message)
}

/// For each of `after`, whether it was already there in a route that has changed only its weights.
fn in_unchanged_routes(
    review: &Review<'_>,
    test: AlreadyThere,
    had: &ByPath<'_>,
    after: &[Violation],
) -> Vec<bool> {
    let (old, new) = (review.old_object(), review.new_object());
    let routes = unchanged_routes(old, new);
    let old_spec = old.root().peek("spec");
    let new_spec = new.root().peek("spec");
    // A GRPCRoute is at fault as a whole, and a canary must still be able to shift its weights.
    let is_same_whole = if review.request.kind == GRPC_ROUTE {
        are_equal_unweighted(old_spec, new_spec)
    } else {
        are_equal(old_spec, new_spec)
    };

    let mut verdicts = Vec::with_capacity(after.len());
    for violation in after {
        let path = earlier_path(&violation.path, &routes, is_same_whole);
        let earlier = path.and_then(|path| had.get(&path).copied());
        verdicts.push(earlier.is_some_and(|earlier| {
            matches!(test, AlreadyThere::Route)
                || are_equal(old.node(earlier.slot), new.node(violation.slot))
        }));
    }
    verdicts
}

/// Where a path was in the old object. It is `None` if its route has changed or, for a path outside
/// any route, if `spec` has.
fn earlier_path(
    path: &Path,
    routes: &HashMap<(&str, usize), usize>,
    is_same_whole: bool,
) -> Option<Path> {
    match path.0.as_slice() {
        [spec, Step::Key(list), Step::Index(index), rest @ ..]
            if ROUTE_LISTS.contains(&list.as_str()) =>
        {
            let before = *routes.get(&(list.as_str(), *index))?;
            let route = [spec.clone(), Step::Key(list.clone()), Step::Index(before)];
            Some(Path([&route, rest].concat()))
        }
        _ => is_same_whole.then(|| path.clone()),
    }
}

const ROUTE_LISTS: [&str; 4] = ["http", "tcp", "tls", "rules"];

/// The old position of each route that has changed at most its weights, by its list and new
/// position.
fn unchanged_routes(old: &Object<'_>, new: &Object<'_>) -> HashMap<(&'static str, usize), usize> {
    let pairs = ROUTE_LISTS.into_iter().flat_map(|list| {
        let old = old.root().peek("spec").peek(list);
        let new = new.root().peek("spec").peek(list);
        // The first route that matches wins, so one that has moved is the same only if its name
        // says so.
        let may_move: bool = list::are_named(old, new);
        let unchanged = list::pair(old, new).filter(move |Pair { old, new, .. }| {
            (may_move || old.index() == new.index())
                && old.exists()
                && are_equal_unweighted(*old, *new)
        });
        unchanged.map(move |Pair { old, new, .. }| ((list, new.index()), old.index()))
    });
    pairs.collect()
}

/// Whether two values are equal in all but what a rollout changes.
fn are_equal_unweighted(old: Node<'_>, new: Node<'_>) -> bool {
    if old.content() != new.content() {
        return false;
    }
    if !old.is_map() {
        let mut entries = old.children().zip(new.children());
        return old.children().count() == new.children().count()
            && entries.all(|(old, new)| are_equal_unweighted(old, new));
    }
    let list = old
        .parent()
        .filter(|list| list.is_list())
        .map_or("", Node::key);
    list::pair_keys(old, new).all(|Pair { old, new, .. }| {
        let key = if old.exists() { old.key() } else { new.key() };
        is_shifted(list, key) || are_equal_unweighted(old, new)
    })
}

/// Whether two maps are equal at every key but one.
fn are_equal_but_for(old: Node<'_>, new: Node<'_>, ignored: &str) -> bool {
    let keys = old.children().chain(new.children()).map(Node::key);
    keys.filter(|key| *key != ignored)
        .all(|key| are_equal(old.peek(key), new.peek(key)))
}

fn same_mark(old: &Object<'_>, new: &Object<'_>, key: &str) -> bool {
    let (old, new) = (old.root().peek("metadata"), new.root().peek("metadata"));
    ["labels", "annotations"]
        .into_iter()
        .all(|map| are_equal(old.peek(map).peek(key), new.peek(map).peek(key)))
}

/// The offending key, with containers by name and not by position, its value, and what was said of
/// it.
fn setting<'a>(
    object: &'a Object<'a>,
    violation: &'a Violation,
) -> (Vec<&'a str>, String, &'a str) {
    let node = object.node(violation.slot);

    let named = node
        .parent()
        .filter(|entry| node.key() == "name" && entry.is_list_entry());
    (
        node.lineage().map(name_or_key).collect(),
        canonical::text(named.unwrap_or(node)),
        &violation.message,
    )
}

/// Whether a rollout changes this key in the entries of this list.
fn is_shifted(list: &str, key: &str) -> bool {
    matches!(
        (list, key),
        ("route" | "backendRefs", "weight") | ("subsets", "labels")
    )
}

fn name_or_key(node: Node<'_>) -> &str {
    if node.is_list_entry() {
        node.peek("name").peek_text().unwrap_or("")
    } else {
        node.key()
    }
}
