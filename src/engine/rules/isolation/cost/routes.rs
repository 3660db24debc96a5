//! The number and size of the routes that istiod makes of one object.

use super::limits::{copies, limit};
use crate::engine::prelude::*;
use crate::mesh::footprint::{self, RouteSize};
use crate::mesh::route;

/// istiod makes one route of each match, and gives each host its own copy of them all.
pub fn check(scan: &Scan<'_>) {
    let (kind, spec) = (scan.request.kind, scan.spec());
    let RouteSize { count, bytes } = footprint::route_size(kind, spec);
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
