//! The hosts, gateways and routes of a VirtualService.

use super::host::WrittenHost;
use crate::k8s::Node;

/// The `http`, `tcp` and `tls` routes.
pub fn routes(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    ["http", "tcp", "tls"]
        .into_iter()
        .flat_map(move |list| spec.each(list))
}

/// Each entry of `gateways`, and of any `match[].gateways`.
pub fn gateways(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    spec.each("gateways").chain(
        routes(spec)
            .flat_map(|route| route.each("match"))
            .flat_map(|one| one.each("gateways")),
    )
}

/// The matches in one list of routes that hold on a gateway. A route with no match gives its empty
/// `match`.
///
/// A match's own `gateways` replace the object's, and an object that names none is for `mesh`.
pub fn matches_on<'a>(
    spec: Node<'a>,
    list: &'a str,
    is_gateway: impl Fn(&str) -> bool,
) -> Vec<Node<'a>> {
    let is_named = |holder: Node<'_>| {
        let names = holder.get("gateways");
        names
            .has_items()
            .then(|| names.items().filter_map(Node::text).any(&is_gateway))
    };
    let by_default = is_named(spec).unwrap_or_else(|| is_gateway("mesh"));
    let mut found = Vec::new();
    for matches in spec.each(list).map(|route| route.get("match")) {
        if by_default && !matches.has_items() {
            found.push(matches);
        }
        found.extend(
            matches
                .items()
                .filter(|one| is_named(*one).unwrap_or(by_default)),
        );
    }
    found
}

/// Each entry of `hosts`, and of `tls[].match[].sniHosts`, which Istio does not expand.
pub fn hosts(spec: Node<'_>) -> impl Iterator<Item = (Node<'_>, WrittenHost<'_>)> {
    let sni = spec
        .each("tls")
        .flat_map(|route| route.each("match"))
        .flat_map(|one| one.each("sniHosts"));
    let hosts = spec
        .each("hosts")
        .filter_map(|node| Some((node, WrittenHost::short_or_full(node)?)));
    hosts.chain(sni.filter_map(|node| Some((node, WrittenHost::full(node)?))))
}

/// Everywhere that traffic is sent or mirrored to.
pub fn destinations(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    routes(spec).flat_map(|route| {
        let weighted = route
            .each("route")
            .chain(route.each("mirrors"))
            .map(|entry| entry.get("destination"));
        weighted
            .chain([route.get("mirror")])
            .filter(|destination| destination.exists())
    })
}

/// It has no hosts, and takes its gateways from whichever root points to it.
pub fn is_delegate(spec: Node<'_>) -> bool {
    !spec.get("hosts").has_items()
}

/// It configures sidecars only, and no gateway.
pub fn is_local(spec: Node<'_>) -> bool {
    !is_delegate(spec) && gateways(spec).all(|gateway| gateway.text() == Some("mesh"))
}

/// As Istio reads a gateway's name. `mesh` comes out as a gateway of the object's own namespace.
pub fn resolve_gateway<'a>(text: &'a str, here: &'a str) -> (&'a str, &'a str) {
    match (text.split_once('/'), text.split_once('.')) {
        (Some((".", name)), _) => (here, name),
        (Some(pair), _) => pair,
        (None, Some((name, rest))) => (rest.split('.').next().unwrap_or(rest), name),
        (None, None) => (here, text),
    }
}
