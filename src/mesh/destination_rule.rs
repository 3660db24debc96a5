//! The traffic policies of a DestinationRule.

use crate::k8s::Node;

/// The `trafficPolicy` at the top, and that of each subset.
pub fn traffic_policies(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    [spec]
        .into_iter()
        .chain(spec.each("subsets"))
        .map(|holder| holder.get("trafficPolicy"))
}

/// Each traffic policy, and each of its `portLevelSettings`.
pub fn settings(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    traffic_policies(spec)
        .flat_map(|policy| [policy].into_iter().chain(policy.each("portLevelSettings")))
}

pub fn tls_blocks(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    settings(spec)
        .map(|holder| holder.get("tls"))
        .filter(|tls| tls.exists())
}

/// Where the size of a hash ring can be written. The second is deprecated.
pub fn ring_sizes(hash: Node<'_>) -> [Node<'_>; 2] {
    [
        hash.get("ringHash").get("minimumRingSize"),
        hash.get("minimumRingSize"),
    ]
}

pub fn outlier_detections(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    settings(spec)
        .map(|holder| holder.peek("outlierDetection"))
        .filter(|it| it.exists())
}

/// Each list of `failoverPriority` that has an entry.
pub fn failover_priorities(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let keys = [
        "loadBalancer.localityLbSetting.failoverPriority",
        "loadBalancer.zoneAwareLbSetting.failoverPriority",
    ];
    settings(spec)
        .flat_map(move |holder| keys.map(|keys| holder.at(keys)))
        .filter(|list| list.children().next().is_some())
}
