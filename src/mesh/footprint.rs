//! What a proxy holds for one route or DestinationRule. The sizes were measured on Envoy 1.40.

use super::{destination_rule, re2, route, virtual_service};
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
