//! The subsets, hash rings and tables of a DestinationRule.

use super::limits::{copies, limit};
use crate::engine::prelude::*;
use crate::mesh::footprint::hash_size;

pub fn check(scan: &Scan<'_>) {
    let spec = scan.spec();
    let subsets = spec.get("subsets");
    limit(
        scan,
        subsets,
        subsets.items().count() as f64,
        "maxSubsets",
        "subsets",
        "Remove those that are not in use",
    );

    let mut is_reported = false;
    for (node, size) in destination_rule::settings(spec).filter_map(hash_size) {
        is_reported |= limit(
            scan,
            node,
            size,
            "maxHashSize",
            "hash entries",
            "Write a smaller size, or `exportTo: [\".\"]`",
        );
    }
    // A subset inherits the load balancer of the rule, and builds a ring of its own from it.
    let inherited = hash_entries(spec.get("trafficPolicy"));
    let total: f64 = destination_rule::traffic_policies(spec)
        .map(|policy| hash_entries(policy).max(inherited))
        .sum();
    if !is_reported {
        let total = total * copies(spec.get("host")) as f64;
        let what = "hash entries for its services, subsets and ports";
        limit(
            scan,
            spec,
            total,
            "maxHashTotal",
            what,
            "Write smaller sizes, fewer subsets or no wildcard",
        );
    }
}

/// The entries of all the rings and tables of one traffic policy.
fn hash_entries(policy: Node<'_>) -> f64 {
    let all = [policy].into_iter().chain(policy.each("portLevelSettings"));
    all.filter_map(hash_size).map(|(_, size)| size).sum()
}
