//! Which namespaces an object of Istio's applies to.

use crate::k8s::{Kind, Node, kinds};

/// Whether only the proxies of its own namespace get the object. Without `exportTo`, all do.
pub fn is_private(kind: Kind<'_>, spec: Node<'_>, namespace: &str) -> bool {
    if kind == kinds::DESTINATION_RULE && spec.get("workloadSelector").is_map() {
        return true;
    }
    let is_here = |entry: Node<'_>| entry.text().is_some_and(|name| stays_in(name, namespace));
    spec.get("exportTo").has_items() && spec.each("exportTo").all(is_here)
}

/// Whether one entry of `exportTo` reaches no namespace but this one.
pub fn stays_in(entry: &str, namespace: &str) -> bool {
    [".", "~", namespace].contains(&entry)
}

/// Whether only the proxies of its own namespace get a Service.
pub fn is_private_service(service: Node<'_>, namespace: &str) -> bool {
    let names = service
        .annotation("networking.istio.io/exportTo")
        .text()
        .unwrap_or("*");
    names
        .split(',')
        .all(|name| stays_in(name.trim(), namespace))
}
