//! Counts what other teams' proxies would hold against the rule's parameters.

use crate::engine::prelude::*;

/// How many services a wildcard counts as. A review does not show how many a namespace has.
const SERVICES_OF_A_WILDCARD: usize = 50;

/// Reports a count that is above the limit in `parameter`, and returns whether it was.
pub fn limit(
    scan: &Scan<'_>,
    at: Node<'_>,
    count: f64,
    parameter: &str,
    what: &str,
    cure: &str,
) -> bool {
    let (max, platform) = (scan.settings.count(parameter), scan.policy.platform());
    let is_above = count > f64::from(max);
    if is_above {
        let ask = format!("or ask {platform} to raise `{parameter}`");
        scan.report(
            at,
            format!(
                "other teams' proxies would hold {count} {what}, and the limit is {max}. \
                 {cure}, {ask}."
            ),
        );
    }
    is_above
}

/// How many copies a proxy holds for a host: one for each service that it stands for.
pub fn copies(host: Node<'_>) -> usize {
    let is_many = host
        .text()
        .is_some_and(|text| text.starts_with('*') && text.to_ascii_lowercase().contains(".svc."));
    if is_many { SERVICES_OF_A_WILDCARD } else { 1 }
}
