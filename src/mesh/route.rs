//! An HTTP route, whichever API it is written in.

use crate::k8s::{Kind, Node, kinds};

#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub node: Node<'a>,
    is_istio: bool,
}

/// The `http` routes of a VirtualService, or the rules of a Gateway API route.
pub fn routes<'a>(kind: Kind<'_>, spec: Node<'a>) -> impl Iterator<Item = Route<'a>> + use<'a> {
    let is_istio = kind == kinds::VIRTUAL_SERVICE;
    spec.each(if is_istio { "http" } else { "rules" })
        .map(move |node| Route { node, is_istio })
}

/// The hosts that the routes are for.
pub fn hosts<'a>(kind: Kind<'_>, spec: Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    spec.each(if kind == kinds::VIRTUAL_SERVICE {
        "hosts"
    } else {
        "hostnames"
    })
}

impl<'a> Route<'a> {
    pub fn name(self) -> Option<&'a str> {
        self.node.peek("name").peek_text()
    }

    /// The weighted entries that it sends traffic to.
    pub fn backends(self) -> impl Iterator<Item = Node<'a>> {
        self.node.each(if self.is_istio {
            "route"
        } else {
            "backendRefs"
        })
    }

    pub fn timeout(self) -> Node<'a> {
        if self.is_istio {
            self.node.get("timeout")
        } else {
            self.node.get("timeouts").get("request")
        }
    }

    /// The timeout of one try, which the Gateway API requires to be no longer than the route's.
    pub fn backend_timeout(self) -> Node<'a> {
        self.node.peek("timeouts").get("backendRequest")
    }

    pub fn retry_attempts(self) -> Node<'a> {
        self.node
            .get(if self.is_istio { "retries" } else { "retry" })
            .get("attempts")
    }
}

/// Whether a value in a route of either API is a regex.
pub fn is_regex(value: Node<'_>) -> bool {
    let Some(holder) = value.parent().filter(|_| value.peek_text().is_some()) else {
        return false;
    };
    match value.key() {
        "regex" => true,
        "match" => holder.key() == "uriRegexRewrite",
        "value" | "service" | "method" => holder.text_at("type") == "RegularExpression",
        _ => false,
    }
}
