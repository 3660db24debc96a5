//! Gateways of either API, and their listeners.

use serde::Serialize;

use super::routing::or_any;
use super::security::{Labels, labels};
use crate::k8s::{Node, ObjectId, kinds};

/// A Gateway of either API.
#[derive(Serialize)]
pub struct GatewayView {
    pub name: String,
    api: &'static str,
    pub listeners: Vec<Listener>,
    /// The labels of its pods. Empty in the Gateway API.
    #[serde(skip)]
    pub selector: Labels,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listener {
    pub name: String,
    pub port: Option<String>,
    protocol: String,
    /// The protocol of the routes that it uses.
    pub takes: &'static str,
    /// Its hosts, each with the namespace whose routes may have it: `*` for all, and `None` where a selector decides.
    pub hosts: Vec<(Option<String>, String)>,
    redirects_to_https: bool,
}

impl GatewayView {
    pub fn of(id: &ObjectId, spec: Node<'_>) -> Self {
        let host = |written: &str| {
            let (namespace, host) = written.split_once('/').unwrap_or(("*", written));
            (
                Some(
                    if namespace == "." {
                        &id.namespace
                    } else {
                        namespace
                    }
                    .to_owned(),
                ),
                or_any(host),
            )
        };
        let server = |server: Node<'_>| Listener {
            name: server.text_at("name").to_owned(),
            port: server.at("port.number").plain(),
            protocol: server.text_at("port.protocol").to_ascii_uppercase(),
            hosts: server
                .each("hosts")
                .filter_map(Node::peek_text)
                .map(host)
                .collect(),
            takes: takes(
                server.text_at("port.protocol"),
                matches!(server.text_at("tls.mode"), "" | "PASSTHROUGH"),
            ),
            redirects_to_https: server.at("tls.httpsRedirect").is_true()
                && !server
                    .text_at("port.protocol")
                    .eq_ignore_ascii_case("HTTPS"),
        };
        let listener = |listener: Node<'_>| {
            let namespace = match listener.text_at("allowedRoutes.namespaces.from") {
                "All" => Some("*".to_owned()),
                "Selector" => None,
                _ => Some(id.namespace.clone()),
            };
            Listener {
                name: listener.text_at("name").to_owned(),
                port: listener.peek("port").plain(),
                protocol: listener.text_at("protocol").to_owned(),
                hosts: vec![(namespace, or_any(listener.text_at("hostname")))],
                takes: takes(
                    listener.text_at("protocol"),
                    listener.text_at("protocol") == "TLS",
                ),
                redirects_to_https: false,
            }
        };
        Self {
            name: format!("{}/{}", id.namespace, id.name),
            api: if id.kind() == kinds::GATEWAY {
                "gateway"
            } else {
                "istio"
            },
            selector: labels(spec.peek("selector")),
            listeners: spec
                .each("servers")
                .map(server)
                .chain(spec.each("listeners").map(listener))
                .collect(),
        }
    }
}

fn takes(protocol: &str, passes_tls_on: bool) -> &'static str {
    match protocol.to_ascii_uppercase().as_str() {
        "HTTPS" | "TLS" if passes_tls_on => "tls",
        "HTTP" | "HTTPS" | "HTTP2" | "GRPC" | "GRPC-WEB" => "http",
        _ => "tcp",
    }
}
