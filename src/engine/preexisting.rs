//! Tells a violation that an object already had from one that this write adds.
//!
//! An object older than the policy must still be re-applied, scaled, restarted and finalised.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::prelude::*;
use super::scan::Violation;
use crate::k8s::Step;
use crate::k8s::list::{self, Pair, are_equal};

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
    // A label or annotation is no part of `spec`.
    let was_there = |violation: &Violation| {
        let is_same = |earlier: &&Violation| are_equal(earlier.node(old), violation.node(new));
        let is_mark =
            matches!(violation.path.0.as_slice(), [Step::Key(first), _, _] if first == "metadata");
        had.get(&violation.path)
            .is_some_and(|earlier| !is_mark || is_same(earlier))
    };
    let all_if = |unchanged: bool| {
        after
            .iter()
            .map(|violation| unchanged && was_there(violation))
            .collect()
    };
    let same_spec = || are_equal(old.root().peek("spec"), new.root().peek("spec"));
    match test {
        // A rehearsal stands for an edit of all of `spec`, which leaves a pod's settings as they are.
        AlreadyThere::Spec(_)
        | AlreadyThere::Rollout
        | AlreadyThere::Route
        | AlreadyThere::RouteAndValue
            if review.request.is_rehearsal =>
        {
            all_if(false)
        }
        AlreadyThere::Spec(keys) => {
            all_if(same_spec() && keys.iter().all(|key| same_mark(old, new, key)))
        }
        AlreadyThere::Rollout => {
            all_if(unweighted(old.root().peek("spec")) == unweighted(new.root().peek("spec")))
        }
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
            let routes = unchanged_routes(old, new);
            let (old_spec, new_spec) = (old.root().peek("spec"), new.root().peek("spec"));
            // A GRPCRoute is at fault as a whole, and a canary must still be able to shift its weights.
            let is_grpc = review.request.kind == GRPC_ROUTE;
            let same_whole = if is_grpc {
                unweighted(old_spec) == unweighted(new_spec)
            } else {
                same_spec()
            };
            let earlier = |violation: &Violation| match violation.path.0.as_slice() {
                [spec, Step::Key(list), Step::Index(index), rest @ ..]
                    if ROUTE_LISTS.contains(&list.as_str()) =>
                {
                    let route = [
                        spec.clone(),
                        Step::Key(list.clone()),
                        Step::Index(*routes.get(&(list.as_str(), *index))?),
                    ];
                    had.get(&Path([&route, rest].concat())).copied()
                }
                _ => {
                    if same_whole {
                        had.get(&violation.path).copied()
                    } else {
                        None
                    }
                }
            };
            let same_value = |earlier: &Violation, violation: &Violation| {
                matches!(test, AlreadyThere::Route)
                    || are_equal(old.node(earlier.slot), new.node(violation.slot))
            };
            after
                .iter()
                .map(|violation| earlier(violation).is_some_and(|old| same_value(old, violation)))
                .collect()
        }
    }
}

const ROUTE_LISTS: [&str; 4] = ["http", "tcp", "tls", "rules"];

/// From the list and position of each new route to its position before, if only its weights changed.
fn unchanged_routes(old: &Object<'_>, new: &Object<'_>) -> HashMap<(&'static str, usize), usize> {
    let pairs = ROUTE_LISTS.into_iter().flat_map(|list| {
        let (old, new) = (
            old.root().peek("spec").peek(list),
            new.root().peek("spec").peek(list),
        );
        let mut pairs: Vec<Pair> = list::pair(old, new).collect();
        // The first route that matches wins, so one that has moved is the same only if its name says so.
        if !list::are_named(old, new) {
            pairs.retain(|pair| pair.old.index() == pair.new.index());
        }
        let unchanged = pairs
            .into_iter()
            .filter(|Pair { old, new, .. }| old.exists() && unweighted(*old) == unweighted(*new));
        unchanged.map(move |Pair { old, new, .. }| ((list, new.index()), old.index()))
    });
    pairs.collect()
}

/// Without what a rollout changes.
fn unweighted(node: Node<'_>) -> Value {
    let list = node
        .parent()
        .filter(|list| list.is_list())
        .map_or("", Node::key);
    let is_shifted = |key: &str| {
        matches!(
            (list, key),
            ("route" | "backendRefs", "weight") | ("subsets", "labels")
        )
    };
    if node.is_map() {
        let kept = node.children().filter(|child| !is_shifted(child.key()));
        kept.map(|child| (child.key(), unweighted(child))).collect()
    } else if node.is_list() {
        node.children().map(unweighted).collect()
    } else {
        node.to_json()
    }
}

fn same_mark(old: &Object<'_>, new: &Object<'_>, key: &str) -> bool {
    let (old, new) = (old.root().peek("metadata"), new.root().peek("metadata"));
    ["labels", "annotations"]
        .into_iter()
        .all(|map| are_equal(old.peek(map).peek(key), new.peek(map).peek(key)))
}

/// The offending key, with containers by name and not by position, its value, and what was said of it.
fn setting<'a>(object: &'a Object<'a>, violation: &'a Violation) -> (Vec<&'a str>, Value, &'a str) {
    let node = object.node(violation.slot);
    let step = |node: Node<'a>| {
        if node.is_list_entry() {
            node.peek("name").peek_text().unwrap_or("")
        } else {
            node.key()
        }
    };
    let named = node
        .parent()
        .filter(|entry| node.key() == "name" && entry.is_list_entry());
    (
        node.lineage().map(step).collect(),
        named.unwrap_or(node).to_json(),
        &violation.message,
    )
}
