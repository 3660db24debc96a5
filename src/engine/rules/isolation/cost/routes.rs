//! The number and size of the routes that istiod makes of one object.

use super::limits::{copies, limit};
use crate::engine::prelude::*;
use crate::mesh::{re2, route};

/// What one instruction of a regex's program adds to Envoy's memory, as measured.
const INSTRUCTION_BYTES: usize = 22;

/// istiod makes one route of each match, and gives each host its own copy of them all.
pub fn check(scan: &Scan<'_>) {
    let (kind, spec) = (scan.request.kind, scan.spec());
    let (routes, matches): (Vec<Node>, _) = match kind {
        VIRTUAL_SERVICE => (virtual_service::routes(spec).collect(), "match"),
        _ => (spec.each("rules").collect(), "matches"),
    };
    let (mut count, mut bytes) = (0, 0);
    for route in routes {
        let copies = route.each(matches).count().max(1);
        let of_matches = held_bytes(route.get(matches));
        let of_rest: usize = route
            .children()
            .filter(|part| part.key() != matches)
            .map(held_bytes)
            .sum();
        count += copies;
        bytes += of_matches + copies * of_rest;
    }
    let hosts = route::hosts(kind, spec).map(copies).sum::<usize>().max(1);
    let list = route::hosts(kind, spec)
        .next()
        .and_then(Node::parent)
        .unwrap_or(spec);
    if limit(
        scan,
        list,
        route::hosts(kind, spec).count() as f64,
        "maxHosts",
        "hosts",
        "Use a wildcard",
    ) {
        return;
    }
    if limit(
        scan,
        spec,
        (hosts * count) as f64,
        "maxRoutes",
        "routes, one for each host and match",
        "Merge some",
    ) {
        return;
    }
    let what = "KiB of routes and compiled regexes, copied for each host and match";
    limit(
        scan,
        spec,
        (hosts * bytes / 1024) as f64,
        "maxKiB",
        what,
        "Serve large bodies from a backend, and write small counts in regexes",
    );
}

/// The bytes of the keys and texts at and below a value, and of the programs of the regexes among
/// them.
fn held_bytes(node: Node<'_>) -> usize {
    let text = node.peek_text().unwrap_or_default();
    let program = if route::is_regex(node) {
        re2::check(text).unwrap_or(0) as usize * INSTRUCTION_BYTES
    } else {
        0
    };
    node.key().len() + text.len() + program + node.children().map(held_bytes).sum::<usize>()
}
