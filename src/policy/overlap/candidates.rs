//! Finds the pairs of claims that can be on one object, without trying every pair.

use std::collections::{BTreeMap, BTreeSet};

use crate::glob::Glob;
use crate::glob::neighbours::{Near, Neighbours};
use crate::k8s::Kind;
use crate::policy::claim::Claim;
use crate::policy::matcher::{Matcher, or_any};

/// The pairs of claims that can be on one object, in order, without trying every pair.
pub fn candidate_pairs<T>(items: &[T], claim: impl Fn(&T) -> &Claim) -> Vec<(&T, &T)> {
    let matchers = || items.iter().map(|item| &claim(item).objects).enumerate();
    let of_any_kind = Vec::from_iter(matchers().filter(|(_, it)| it.kinds.is_empty()));
    let mut by_kind: BTreeMap<&str, Vec<(usize, &Matcher)>> =
        BTreeMap::from([("", of_any_kind.clone())]);
    for (position, matcher) in matchers() {
        for kind in &matcher.kinds {
            by_kind
                .entry(kind)
                .or_insert_with(|| of_any_kind.clone())
                .push((position, matcher));
        }
    }
    let mut pairs = BTreeSet::new();
    for (kind, matchers) in by_kind {
        let lists = |it: &Matcher| [it.namespaces_for(Kind::parse(kind)), &it.names].map(or_any);
        let all: Vec<(usize, [Vec<Glob>; 2])> = matchers
            .into_iter()
            .map(|(position, it)| (position, lists(it)))
            .collect();
        let by_namespace = Neighbours::new(
            all.iter()
                .flat_map(|(at, [globs, _])| globs.iter().map(|glob| (glob, *at))),
        );
        let by_name = Neighbours::new(
            all.iter()
                .flat_map(|(at, [_, globs])| globs.iter().map(|glob| (glob, *at))),
        );
        for (position, [namespaces, names]) in &all {
            let near = std::cmp::min_by_key(
                by_namespace.of_any(namespaces),
                by_name.of_any(names),
                Near::count,
            );
            pairs.extend(
                near.positions()
                    .filter(|other| other > position)
                    .map(|other| (*position, other)),
            );
        }
    }
    pairs
        .into_iter()
        .filter_map(|(a, b)| items.get(a).zip(items.get(b)))
        .collect()
}
