//! The changes that a route makes to headers, whichever API it is written in.

use super::gateway_api;
use crate::k8s::{Kind, Node, kinds};

/// The `set`, `add` and `remove` of one direction, on a route or on one of its backends.
#[derive(Clone, Copy)]
pub struct HeaderChanges<'a> {
    pub node: Node<'a>,
    is_istio: bool,
}

/// A header that is set or added.
pub struct Header<'a> {
    pub name: &'a str,
    /// Where the name is written. In Istio's API that is the key of the value.
    pub name_node: Node<'a>,
    pub value: Node<'a>,
}

pub fn changes<'a>(kind: Kind<'_>, route: Node<'a>) -> Vec<HeaderChanges<'a>> {
    let is_istio = kind == kinds::VIRTUAL_SERVICE;
    let existing = |node: Node<'a>| node.exists().then_some(HeaderChanges { node, is_istio });
    if is_istio {
        let holders = [route].into_iter().chain(route.each("route"));
        holders
            .map(|holder| holder.get("headers"))
            .filter(|headers| headers.exists())
            .flat_map(|headers| ["request", "response"].map(|key| headers.get(key)))
            .filter_map(existing)
            .collect()
    } else {
        let keys = ["requestHeaderModifier", "responseHeaderModifier"];
        gateway_api::filters(route)
            .flat_map(|filter| keys.map(|key| filter.get(key)))
            .filter_map(existing)
            .collect()
    }
}

/// Each value with which a route replaces the `Host` of its requests.
pub fn authorities<'a>(kind: Kind<'_>, route: Node<'a>) -> Vec<Node<'a>> {
    let mut found: Vec<Node> = if kind == kinds::VIRTUAL_SERVICE {
        vec![route.get("rewrite").get("authority")]
    } else {
        let filters = gateway_api::filters(route);
        filters
            .map(|it| it.get("urlRewrite").get("hostname"))
            .collect()
    };
    let written = changes(kind, route)
        .into_iter()
        .filter(|changes| changes.node.key().starts_with("request"))
        .flat_map(HeaderChanges::written);
    found.extend(
        written
            .filter(|it| is_authority(it.name))
            .map(|it| it.value),
    );
    found
}

fn is_authority(name: &str) -> bool {
    name.eq_ignore_ascii_case(":authority") || name.eq_ignore_ascii_case("host")
}

impl<'a> HeaderChanges<'a> {
    pub fn written(self) -> impl Iterator<Item = Header<'a>> {
        let lists = ["set", "add"].map(|key| self.node.get(key));
        let entries = lists.into_iter().flat_map(move |list| {
            if self.is_istio {
                list.entries().collect()
            } else {
                Vec::from_iter(list.items())
            }
        });
        entries.map(move |entry| {
            if self.is_istio {
                return Header {
                    name: entry.key(),
                    name_node: entry,
                    value: entry,
                };
            }
            let name_node = entry.get("name");
            Header {
                name: name_node.text().unwrap_or_default(),
                name_node,
                value: entry.get("value"),
            }
        })
    }

    pub fn removed(self) -> impl Iterator<Item = Node<'a>> {
        self.node.each("remove")
    }
}

/// Whether istiod turns the header into a rewrite of the authority, or drops it, so that Envoy
/// never takes it for a header.
pub fn is_pseudo_header(name: &str) -> bool {
    name.starts_with(':') || name.eq_ignore_ascii_case("host")
}
