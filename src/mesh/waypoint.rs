//! The labels by which a Namespace, Service, ServiceEntry or pod names its waypoints.

use crate::k8s::Node;

/// The label with a waypoint's name, and the one with its namespace.
const LABELS: [(&str, &str); 2] = [
    ("istio.io/use-waypoint", "istio.io/use-waypoint-namespace"),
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
