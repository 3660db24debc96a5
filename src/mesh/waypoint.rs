//! Waypoints, and the labels by which a Namespace, Service, ServiceEntry or pod names them.

use crate::k8s::Node;

/// The class of Istio's own waypoints.
pub const CLASS: &str = "istio-waypoint";
pub const USE_LABEL: &str = "istio.io/use-waypoint";
/// The label that the pods of a Gateway have, with its name.
pub const GATEWAY_NAME_LABEL: &str = "gateway.networking.k8s.io/gateway-name";

/// The label with a waypoint's name, and the one with its namespace.
const LABELS: [(&str, &str); 2] = [
    (USE_LABEL, "istio.io/use-waypoint-namespace"),
    (
        "istio.io/use-waypoint-canary",
        "istio.io/use-waypoint-canary-namespace",
    ),
];

pub struct Waypoint<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub name_label: Node<'a>,
    pub namespace_label: Node<'a>,
}

/// Those that an object or pod template in `namespace` names.
pub fn named<'a>(object: Node<'a>, namespace: &'a str) -> impl Iterator<Item = Waypoint<'a>> {
    in_labels(object.get("metadata").get("labels"), namespace)
}

/// Those that a map of labels names.
pub fn in_labels<'a>(labels: Node<'a>, namespace: &'a str) -> impl Iterator<Item = Waypoint<'a>> {
    LABELS
        .into_iter()
        .filter_map(move |(name_key, namespace_key)| {
            let (name_label, namespace_label) = (labels.get(name_key), labels.get(namespace_key));
            let name = name_label
                .text()
                .filter(|name| !matches!(*name, "none" | ""))?;
            Some(Waypoint {
                name,
                namespace: namespace_label.text().unwrap_or(namespace),
                name_label,
                namespace_label,
            })
        })
}

/// Whether a Gateway is a waypoint and nothing else: it takes only tunnelled calls, on pods that
/// istiod starts for it.
pub fn is_plain(gateway: Node<'_>) -> bool {
    let spec = gateway.peek("spec");
    let mut listeners = spec.peek("listeners").children();
    spec.text_at("gatewayClassName") == CLASS
        && spec.peek("addresses").children().next().is_none()
        && listeners.all(|listener| listener.text_at("protocol") == "HBONE")
}
