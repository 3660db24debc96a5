use crate::k8s::Node;

/// The `trafficPolicy` at the top, and that of each subset.
pub fn traffic_policies(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    [spec].into_iter().chain(spec.each("subsets")).map(|holder| holder.get("trafficPolicy"))
}

pub fn tls_blocks(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let holders =
        traffic_policies(spec).flat_map(|policy| [policy].into_iter().chain(policy.each("portLevelSettings")));
    holders.map(|holder| holder.get("tls")).filter(|tls| tls.exists())
}
