//! The headers that a route sets, adds and removes.

use super::values::{self, MAX_HEADER_BYTES};
use crate::engine::prelude::*;
use crate::mesh::header_value;
use crate::mesh::headers::{self, Header, is_pseudo_header};

/// Envoy's limit on the headers that one route adds to a request, and to a response.
const MAX_HEADERS: usize = 1000;

pub fn check(scan: &Scan<'_>, route: Node<'_>) {
    let all = headers::changes(scan.request.kind, route);
    for changes in &all {
        changes
            .written()
            .for_each(|header| check_header(scan, &header));
        for name in changes
            .removed()
            .filter(|name| !name.text().is_some_and(is_pseudo_header))
        {
            values::header_name(scan, name, name.text());
        }
    }
    // istiod puts the headers of a route and of its only destination into one list.
    for direction in ["request", "response"] {
        let lists = all.iter().filter(|changes| changes.node.key() == direction);
        let counts = lists.map(|changes| changes.written().count());
        let count = if route.peek("route").children().count() == 1 {
            counts.sum()
        } else {
            counts.max().unwrap_or(0)
        };
        if count > MAX_HEADERS {
            values::report(
                scan,
                route,
                &format!(
                    "this route writes {count} {direction} headers. Write at most {MAX_HEADERS}."
                ),
            );
        }
    }
}

fn check_header(
    scan: &Scan<'_>,
    Header {
        name,
        name_node,
        value,
    }: &Header<'_>,
) {
    let text = value.text();
    if is_pseudo_header(name) {
        return values::single_line(scan, *value, text);
    }
    values::header_name(scan, *name_node, Some(name));
    values::max_bytes(scan, *name_node, Some(name), MAX_HEADER_BYTES);
    if let Some(text) = text
        && let Err(why) = header_value::commands(text)
    {
        values::report(
            scan,
            *value,
            &format!("{} is not a valid header value: {why}.", quoted(text)),
        );
    }
}
