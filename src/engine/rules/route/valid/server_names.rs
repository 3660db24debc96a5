//! The SNI names of a route. Each list becomes a filter chain, and no two of a listener may share a
//! name.

use std::collections::{BTreeMap, BTreeSet};

use super::values;
use crate::engine::prelude::*;

pub fn check(scan: &Scan<'_>, spec: Node<'_>) {
    for one in spec.each("tls").flat_map(|route| route.each("match")) {
        check_repeats(scan, one.get("sniHosts"));
    }
    check_overlaps(scan, spec);
}

pub fn check_repeats(scan: &Scan<'_>, list: Node<'_>) {
    let mut seen = BTreeSet::new();
    for (node, name) in names(list) {
        if !seen.insert(name) {
            let name = quoted(node.text().unwrap_or_default());
            values::report(
                scan,
                node,
                &format!("{name} is in this list twice. Remove one."),
            );
        }
    }
}

/// Each entry with its name in lower case, as Envoy compares them.
fn names(list: Node<'_>) -> impl Iterator<Item = (Node<'_>, String)> {
    list.items()
        .filter_map(|node| Some((node, node.text()?.to_ascii_lowercase())))
}

/// For a gateway istiod drops a match that repeats any name, but for a sidecar only one that
/// repeats the whole list.
fn check_overlaps(scan: &Scan<'_>, spec: Node<'_>) {
    let mut lists = BTreeMap::new();
    let mut holders = BTreeMap::new();
    for one in virtual_service::matches_on(spec, "tls", |gateway| gateway == "mesh") {
        if ["sourceLabels", "sourceNamespace", "destinationSubnets"]
            .into_iter()
            .any(|key| one.get(key).exists())
        {
            continue;
        }
        let (hosts, next) = (one.get("sniHosts"), lists.len());
        let list = *lists
            .entry(names(hosts).map(|(_, name)| name).collect::<BTreeSet<_>>())
            .or_insert(next);
        let port = one.get("port").number().unwrap_or_default() as u32;
        for (node, name) in names(hosts) {
            if *holders.entry((port, name)).or_insert(list) != list {
                let name = quoted(node.text().unwrap_or_default());
                values::report(
                    scan,
                    node,
                    &format!("an earlier match has {name} too. Remove it from one of them."),
                );
            }
        }
    }
}
