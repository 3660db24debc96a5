//! What a waypoint rejects in a VirtualService, although a sidecar or a gateway takes it.

use super::values;
use crate::engine::prelude::*;

/// Envoy's own limit, which istiod raises in every route table but a waypoint's.
const MAX_BODY_BYTES: usize = 4096;

pub fn check(scan: &Scan<'_>, spec: Node<'_>) {
    let matches = virtual_service::matches_on(spec, "http", |gateway| gateway == "mesh");
    let mut routes: Vec<usize> = matches.into_iter().filter_map(route_index).collect();
    routes.dedup();
    for route in spec.each("http") {
        if routes.binary_search(&route.index()).is_ok() {
            check_body(scan, route.get("directResponse").get("body"));
        }
    }
}

/// The position of the route that holds a match, or its empty `match`.
fn route_index(one: Node<'_>) -> Option<usize> {
    let is_route = |node: &Node<'_>| node.parent().is_some_and(|list| list.key() == "http");
    one.lineage().find(is_route).map(Node::index)
}

fn check_body(scan: &Scan<'_>, body: Node<'_>) {
    let (text, encoded) = (body.get("string"), body.get("bytes"));
    let digits = encoded.text().unwrap_or_default().bytes();
    let decoded = digits.filter(|digit| !b"=\r\n".contains(digit)).count() * 3 / 4;
    for (node, length) in [(text, text.text().map_or(0, str::len)), (encoded, decoded)] {
        if length > MAX_BODY_BYTES {
            let problem = format!(
                "this body is {length} bytes long, and a waypoint takes {MAX_BODY_BYTES}. Serve \
                 it from a backend, or keep this route to a gateway."
            );
            values::report(scan, node, &problem);
        }
    }
}
