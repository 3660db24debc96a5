//! What a proxy holds for one route, DestinationRule or AuthorizationPolicy. The sizes were
//! measured on Envoy 1.40.

use super::rbac::{self, Attribute, Value};
use super::{destination_rule, ingress, re2, route, virtual_service};
use crate::k8s::{Kind, Node, kinds};

/// One cluster with mutual TLS. A sidecar has one for each port of a service, and for each subset.
pub const CLUSTER_BYTES: u64 = 60 << 10;
/// One route, apart from the texts in it.
pub const ROUTE_BYTES: u64 = 5400;
const RING_ENTRY_BYTES: f64 = 24.0;
/// One entry of a Maglev table, for a service of up to 65,536 pods.
const TABLE_ENTRY_BYTES: f64 = 2.0;
/// One instruction of a regex's program.
const INSTRUCTION_BYTES: usize = 22;
/// One value of an AuthorizationPolicy, apart from its text.
const MATCHER_BYTES: usize = 300;
/// One that is looked up in metadata. A request's principal takes two lookups.
const METADATA_MATCHER_BYTES: usize = 1700;
/// One that is a regex or a path template, apart from its program.
const REGEX_MATCHER_BYTES: usize = 2000;
/// One operator of a path template.
const OPERATOR_BYTES: usize = 520;

/// The sizes that Envoy uses where none is written.
const DEFAULT_RING_SIZE: f64 = 1024.0;
const DEFAULT_TABLE_SIZE: f64 = 65_537.0;

/// The routes that istiod makes of one object, for one host.
#[derive(Default)]
pub struct RouteSize {
    /// One for each match.
    pub count: usize,
    /// The bytes of their texts and compiled regexes.
    pub bytes: usize,
}

pub fn route_size(kind: Kind<'_>, spec: Node<'_>) -> RouteSize {
    let (routes, matches): (Vec<Node>, _) = match kind {
        kinds::VIRTUAL_SERVICE => (virtual_service::routes(spec).collect(), "match"),
        _ => (spec.each("rules").collect(), "matches"),
    };
    let mut size = RouteSize::default();
    for route in routes {
        let copies = route.each(matches).count().max(1);
        let rest = route.children().filter(|part| part.key() != matches);
        size.count += copies;
        size.bytes += held_bytes(route.get(matches)) + copies * rest.map(held_bytes).sum::<usize>();
    }
    size
}

pub fn ingress_size(spec: Node<'_>) -> RouteSize {
    RouteSize {
        count: ingress::paths(spec).count(),
        bytes: ingress::paths(spec).map(held_bytes).sum(),
    }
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

/// The bytes of an AuthorizationPolicy's matchers, on one port of one service.
pub fn policy_bytes(spec: Node<'_>) -> u64 {
    // The name of each rule holds the provider's, and a proxy keeps it three times.
    let of_name = MATCHER_BYTES + 3 * spec.text_at("provider.name").len();
    let mut bytes = 0_usize;
    for rule in spec.each("rules") {
        let of_fields: usize = rbac::field_values(rule).map(matcher_bytes).sum();
        bytes = bytes.saturating_add(of_name + of_fields);
        let [sources, operations] = ["from", "to"].map(|list| rule.each(list).count().max(1));
        for condition in rule.each("when") {
            let key = condition.text_at("key");
            let of_key = key.len() + rbac::metadata_steps(key).len() * MATCHER_BYTES / 3;
            let values = rbac::condition_values(condition);
            let of_one: usize = values.map(|value| of_key + matcher_bytes(value)).sum();
            let copies = if rbac::is_about_operation(key) {
                operations
            } else {
                sources
            };
            bytes = bytes.saturating_add(of_one.saturating_mul(copies));
        }
    }
    bytes as u64
}

fn matcher_bytes(value: Value<'_>) -> usize {
    let length = value.text.len();
    if value.is_template() {
        let operators = value.text.matches('{').count();
        REGEX_MATCHER_BYTES + operators * OPERATOR_BYTES + length * INSTRUCTION_BYTES
    } else if let Some(regex) = value.regex() {
        REGEX_MATCHER_BYTES + re2::check(&regex).unwrap_or(0) as usize * INSTRUCTION_BYTES
    } else if value.attribute == Attribute::Metadata {
        METADATA_MATCHER_BYTES + length
    } else {
        MATCHER_BYTES + length
    }
}

/// The size of the ring or table that these settings ask for, and where it is written.
pub fn hash_size(settings: Node<'_>) -> Option<(Node<'_>, f64)> {
    let hash = settings.get("loadBalancer").get("consistentHash");
    let table = hash.get("maglev");
    let (sizes, default) = if table.exists() {
        (vec![table.get("tableSize")], DEFAULT_TABLE_SIZE)
    } else {
        (destination_rule::ring_sizes(hash).into(), DEFAULT_RING_SIZE)
    };
    let written = sizes
        .into_iter()
        .filter_map(|node| Some((node, node.number()?)))
        .find(|(_, size)| *size > 0.0);
    hash.exists().then(|| written.unwrap_or((hash, default)))
}

/// The bytes of the ring or table that these settings ask for.
pub fn hash_bytes(settings: Node<'_>) -> u64 {
    let is_table = settings.at("loadBalancer.consistentHash.maglev").exists();
    let entry = if is_table {
        TABLE_ENTRY_BYTES
    } else {
        RING_ENTRY_BYTES
    };
    hash_size(settings).map_or(0, |(_, size)| (size * entry) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::k8s::{Extent, Object};

    #[test]
    fn a_table_is_not_sized_by_the_setting_of_a_ring() {
        let json = r#"{"spec": {"loadBalancer": {"consistentHash": {"maglev": {}, "minimumRingSize": 1}}}}"#;
        let object = Object::parse(json, Extent::Content).unwrap();
        let (_, size) = hash_size(object.root().get("spec")).unwrap();
        assert_eq!(size, DEFAULT_TABLE_SIZE);
    }
}
