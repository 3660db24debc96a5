//! The parts of an Ingress that Istio reads.

use crate::k8s::Node;

pub const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

/// The Ingress's class. The annotation wins over the field.
pub fn class(ingress: Node<'_>) -> Option<&str> {
    let annotated = ingress
        .get("metadata")
        .get("annotations")
        .get(CLASS_ANNOTATION)
        .text();
    annotated.or_else(|| ingress.get("spec").get("ingressClassName").text())
}

pub fn rule_hosts(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    spec.each("rules").map(|rule| rule.get("host"))
}

pub fn paths(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    spec.each("rules")
        .flat_map(|rule| rule.get("http").each("paths"))
}
