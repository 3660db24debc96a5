//! The matchers that a waypoint holds for an AuthorizationPolicy.

use super::limits::limit;
use crate::engine::prelude::*;
use crate::mesh::footprint;

pub fn check(scan: &Scan<'_>) {
    let spec = scan.spec();
    let bytes = footprint::policy_bytes(spec).saturating_mul(services(spec) as u64);
    limit(
        scan,
        spec.get("rules"),
        (bytes / 1024) as f64,
        "maxKiB",
        "KiB of matchers, with `when` copied for each source or operation, and all for each target",
        "Merge values, sources and operations",
    );
}

/// How many of its targets may be behind a shared waypoint. A Gateway is in the policy's namespace.
pub fn services(spec: Node<'_>) -> usize {
    authorization::targets(spec)
        .filter(|target| [SERVICE.name, SERVICE_ENTRY.name].contains(&target.text_at("kind")))
        .count()
}
