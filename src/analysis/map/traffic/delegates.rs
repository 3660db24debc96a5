//! Puts the routes of each delegate in place of the route that names it, as istiod does.

use std::collections::{BTreeMap, HashMap};

use crate::analysis::map::Map;
use crate::analysis::map::conditions::{Comparison, Condition, Subject};
use crate::analysis::map::matches::{PathType, RouteMatch};
use crate::analysis::map::routes::RouteView;
use crate::analysis::map::routing::Routing;

/// The pairs of matches that are merged for one map. Roots that share delegates multiply.
const MAX_MERGES: usize = 100_000;

/// A route that still has a `delegate` in the result stands for routes that are not known.
pub fn merged<'a>(map: &Map<'a>) -> BTreeMap<&'a str, Vec<RouteView>> {
    let routings = map.namespaces.values().flat_map(|it| &it.routing);
    let delegates: HashMap<&str, &Routing> = routings
        .clone()
        .filter(|it| it.hosts.is_empty())
        .map(|it| (it.object.as_str(), it))
        .collect();
    let mut budget: usize = MAX_MERGES;
    let mut all: BTreeMap<&'a str, Vec<RouteView>> = BTreeMap::new();
    for root in routings {
        if root.hosts.is_empty() || root.routes.iter().all(|it| it.delegate.is_none()) {
            continue;
        }
        let mut routes: Vec<RouteView> = Vec::new();
        for route in &root.routes {
            let Some(name) = &route.delegate else {
                routes.push(route.clone());
                continue;
            };
            let Some(delegate) = delegates.get(name.as_str()) else {
                let namespace: &str = name.split([' ', '/']).nth(1).unwrap_or_default();
                if !map.has_read(namespace) {
                    routes.push(route.clone());
                }
                continue;
            };
            if !delegate.is_exported_to(&root.namespace) {
                continue;
            }
            let leaves: usize = delegate.routes.iter().map(|it| it.matches.len()).sum();
            match budget.checked_sub(leaves * route.matches.len()) {
                Some(left) => {
                    budget = left;
                    routes.extend(delegate.routes.iter().filter_map(|it| merge(route, it)));
                }
                None => routes.push(route.clone()),
            }
        }
        all.insert(&root.object, routes);
    }
    all
}

/// Istio drops the delegate's route if one of its matches fits no match of the root's.
fn merge(root: &RouteView, leaf: &RouteView) -> Option<RouteView> {
    let mut route: RouteView = leaf.clone();
    if !leaf.has_match {
        route.matches.clone_from(&root.matches);
    } else if root.has_match {
        route.matches.clear();
        for inner in &leaf.matches {
            let before: usize = route.matches.len();
            let fitting = root.matches.iter().filter(|outer| fits(outer, inner));
            route
                .matches
                .extend(fitting.map(|outer| both(outer, inner)));
            if route.matches.len() == before {
                return None;
            }
        }
        let mut all = root.matches.iter().chain(&leaf.matches);
        if all.any(|it| it.path_type == PathType::Withheld) {
            let doubt = Condition::other("a withheld path fits".to_owned());
            for one in &mut route.matches {
                one.conditions.0.push(doubt.clone());
            }
        }
    }
    route.inherited = route.handling.inherit(&root.handling);
    Some(route)
}

fn both(outer: &RouteMatch, inner: &RouteMatch) -> RouteMatch {
    let mut merged: RouteMatch = inner.clone();
    if inner.path_type == PathType::Any {
        (merged.path_type, merged.path) = (outer.path_type, outer.path.clone());
        merged.start.clone_from(&outer.start);
    }
    if inner.gateways.is_empty() {
        merged.gateways.clone_from(&outer.gateways);
    }
    for condition in &outer.conditions.0 {
        let own = inner.conditions.find(condition.subject, &condition.name);
        if own.is_none() {
            merged.conditions.0.push(condition.clone());
        }
    }
    merged
}

fn fits(outer: &RouteMatch, inner: &RouteMatch) -> bool {
    let has_gateways: bool =
        outer.gateways.is_empty() || inner.gateways.iter().all(|it| outer.gateways.contains(it));
    let has_path: bool = match (path(outer), path(inner)) {
        (Some(outer), Some(inner)) => is_narrower(&outer, &inner),
        _ => true,
    };
    let has_conditions: bool = outer.conditions.0.iter().all(|condition| {
        match inner.conditions.find(condition.subject, &condition.name) {
            Some(own) => is_narrower(condition, own),
            None => condition.subject != Subject::SourceNamespace,
        }
    });
    outer.ignores_case == inner.ignores_case && has_gateways && has_path && has_conditions
}

fn path(one: &RouteMatch) -> Option<Condition> {
    let comparison: Comparison = match one.path_type {
        PathType::Any if one.path.is_empty() => return None,
        PathType::Any | PathType::Regex => Comparison::Regex,
        PathType::Exact => Comparison::Exact,
        PathType::Prefix | PathType::Segments => Comparison::Prefix,
        PathType::Withheld => Comparison::Unknown,
    };
    Some(Condition {
        comparison,
        ..Condition::other(one.path.clone())
    })
}

/// Istio compares no regex with anything, not even with itself.
fn is_narrower(outer: &Condition, inner: &Condition) -> bool {
    match (outer.comparison, inner.comparison) {
        (Comparison::Exact, Comparison::Exact) => inner.value == outer.value,
        (Comparison::Prefix, Comparison::Exact | Comparison::Prefix) => {
            inner.value.starts_with(&outer.value)
        }
        (Comparison::Unknown, _) | (_, Comparison::Unknown) => true,
        _ => false,
    }
}
