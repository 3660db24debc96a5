//! What a tenant may set in the annotation `proxy.istio.io/config`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::engine::rules::baseline::pod_settings::Objection;
use crate::mesh::pod_keys;
use crate::text::{listed, quoted};

const TUNABLE: [&str; 4] = [
    "holdApplicationUntilProxyStarts",
    "terminationDrainDuration",
    "concurrency",
    "proxyStatsMatcher",
];

const TUNABLE_IN_SNAKE_CASE: [&str; 3] = [
    "hold_application_until_proxy_starts",
    "termination_drain_duration",
    "proxy_stats_matcher",
];

const MAX_CONFIG_VALUES: usize = 10_000;

/// All of an object's annotations together may be this long.
const MAX_CONFIG_LENGTH: usize = 256 << 10;

pub fn check(yaml: &str) -> Option<Objection> {
    let Some(config) = parse(yaml) else {
        return Objection::refused(
            "is not a YAML map of at most 256 KiB, 10,000 values or commas, 16 levels, 16 \
             anchors and six aliases",
        );
    };
    let is_tunable = |key: &str| TUNABLE.contains(&key) || TUNABLE_IN_SNAKE_CASE.contains(&key);
    let others: Vec<String> = config
        .keys()
        .filter(|key| !is_tunable(key))
        .map(|key| quoted(key))
        .collect();
    if !others.is_empty() {
        return Objection::refused(&format!(
            "sets {}, and a tenant sets only {}",
            listed(others),
            listed(TUNABLE)
        ));
    }
    // Only the stats matcher is a map.
    let mut lists = config.values().filter_map(Value::as_object).flatten();
    if lists.all(|(name, entries)| is_safe_matcher_list(name, entries)) {
        return None;
    }
    Some(Objection::Malformed(
        "each stats matcher on one line, and no double quote or backslash in a prefix or suffix",
    ))
}

/// The annotation's settings, or `None` if it is no YAML map or is too large.
fn parse(yaml: &str) -> Option<BTreeMap<String, Value>> {
    // The parser reads all of a list in brackets before it counts anything.
    if yaml.len() > MAX_CONFIG_LENGTH || yaml.matches([',', '[', '{']).count() > MAX_CONFIG_VALUES {
        return None;
    }
    // Each alias can multiply the text, and each anchor copies what it holds.
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_aliases: 6,
            max_nodes: yaml.len().min(MAX_CONFIG_VALUES) + 16,
            max_anchors: 16,
            max_recorded_anchor_events: yaml.len().min(MAX_CONFIG_VALUES) / 2 + 256,
            max_recorded_anchor_bytes: 2 * yaml.len() + 4096,
            max_depth: 16
        },
    };
    let config: Option<BTreeMap<String, Value>> =
        serde_saphyr::from_str_with_options(yaml, options).ok()?;
    Some(config.unwrap_or_default())
}

/// Whether a list of the stats matcher leaves the bootstrap intact. The agent escapes regexes,
/// and pastes the other lists.
fn is_safe_matcher_list(name: &str, entries: &Value) -> bool {
    let mut texts = entries
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    match name {
        "inclusionRegexps" | "inclusion_regexps" => texts.all(pod_keys::is_one_line),
        _ => texts.all(pod_keys::is_plain),
    }
}
