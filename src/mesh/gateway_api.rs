//! The parents, backends and filters of the Gateway API's objects.

use crate::k8s::Node;
use crate::k8s::kinds::*;

/// A parent or backend, with the API's defaults filled in.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub node: Node<'a>,
    pub kind: Kind<'a>,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> Reference<'a> {
    fn read(node: Node<'a>, default: Kind<'static>, namespace: &'a str) -> Self {
        let text = |key: &'a str| node.get(key).text();
        Self {
            node,
            kind: Kind {
                name: text("kind").unwrap_or(default.name),
                group: text("group").unwrap_or(default.group),
            },
            namespace: text("namespace")
                .filter(|name| !name.is_empty())
                .unwrap_or(namespace),
            name: text("name").unwrap_or_default(),
        }
    }

    pub fn is_gateway(&self) -> bool {
        [GATEWAY, LISTENER_SET, X_LISTENER_SET].contains(&self.kind)
    }

    pub fn is_service_or_entry(&self) -> bool {
        self.kind == SERVICE || self.kind == SERVICE_ENTRY
    }

    pub fn quoted(&self) -> String {
        crate::text::quoted(&format!("{}/{}", self.namespace, self.name))
    }
}

/// Istio applies only these kinds to just the callers in the route's own namespace.
pub fn is_scoped_to_callers(kind: Kind<'_>) -> bool {
    kind == HTTP_ROUTE || kind == GRPC_ROUTE
}

pub fn parents<'a>(spec: Node<'a>, namespace: &'a str) -> impl Iterator<Item = Reference<'a>> {
    spec.each("parentRefs")
        .map(move |node| Reference::read(node, GATEWAY, namespace))
}

pub fn backends<'a>(rule: Node<'a>, namespace: &'a str) -> impl Iterator<Item = Reference<'a>> {
    rule.each("backendRefs")
        .map(move |node| Reference::read(node, SERVICE, namespace))
}

/// The filters of a rule, and those of its backends.
pub fn filters(rule: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    rule.each("filters").chain(
        rule.each("backendRefs")
            .flat_map(|backend| backend.each("filters")),
    )
}

/// Each backend, mirror and external-auth target.
pub fn targets<'a>(spec: Node<'a>, namespace: &'a str) -> impl Iterator<Item = Reference<'a>> {
    let of_filter = |filter: Node<'a>| {
        ["requestMirror", "externalAuth"].map(|key| filter.get(key).get("backendRef"))
    };
    let nodes = spec.each("rules").flat_map(move |rule| {
        rule.each("backendRefs")
            .chain(filters(rule).flat_map(of_filter))
    });
    nodes
        .filter(|node| node.exists())
        .map(move |node| Reference::read(node, SERVICE, namespace))
}

/// The Gateway that a ListenerSet adds to.
pub fn parent<'a>(spec: Node<'a>, namespace: &'a str) -> Option<Reference<'a>> {
    Some(spec.get("parentRef"))
        .filter(|node| node.exists())
        .map(|node| Reference::read(node, GATEWAY, namespace))
}

/// A parent reference that an operator copies into a route.
pub fn copied_parent<'a>(node: Node<'a>, namespace: &'a str) -> Reference<'a> {
    Reference::read(node, GATEWAY, namespace)
}

/// Whether a listener is on the port that all hosts of its protocol share.
pub fn is_on_usual_port(listener: Node<'_>) -> bool {
    let usual = match listener.get("protocol").text() {
        Some("HTTP") => 80.0,
        Some("HTTPS" | "TLS") => 443.0,
        _ => return false,
    };
    listener.get("port").number() == Some(usual)
}

/// The labels and annotations under a Gateway's `infrastructure`, which istiod copies to its
/// Service and its pods.
pub fn infrastructure_marks(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let maps = ["labels", "annotations"].map(|key| spec.get("infrastructure").get(key));
    maps.into_iter().flat_map(Node::entries)
}

/// Whether a listener's protocol has no host by which to tell it from another on its port.
pub fn takes_its_port(listener: Node<'_>) -> bool {
    !matches!(
        listener.get("protocol").text(),
        Some("HTTP" | "HTTPS" | "TLS")
    )
}
