//! The paths of an Ingress. istiod makes a route of each.

use super::values;
use crate::engine::prelude::*;
use crate::mesh::ingress;

pub fn check(scan: &Scan<'_>) {
    for path in ingress::paths(scan.spec()) {
        let Some(text) = path.get("path").text() else {
            continue;
        };
        if prefix(path.get("pathType").text(), text)
            .is_some_and(|prefix| !is_whole_segments(prefix))
        {
            let cure = "Write a plain path with `pathType: Prefix`, such as /api, with \
                no `?`, `#` or `//`.";
            values::report(
                scan,
                path.get("path"),
                &format!("Istio reads {} as a prefix. {cure}", quoted(text)),
            );
        }
    }
}

/// The prefix that Istio reads in a path, or `None` if it is matched exactly or matches everything.
fn prefix<'a>(path_type: Option<&str>, path: &'a str) -> Option<&'a str> {
    match path_type {
        Some("Exact") => None,
        Some("Prefix") => Some(path),
        _ => path
            .strip_suffix(".*")
            .or_else(|| path.strip_suffix("/*"))
            .filter(|prefix| !prefix.is_empty()),
    }
}

/// Envoy's constraint on `path_separated_prefix`, which istiod uses for every prefix but `/`.
fn is_whole_segments(prefix: &str) -> bool {
    let path = prefix.strip_suffix('/').unwrap_or(prefix);
    prefix == "/" || (path.len() > 1 && !path.contains(['?', '#']) && !path.ends_with('/'))
}
