//! Gateways of either API, and their listeners.

use serde::Serialize;

use super::routes::RouteProtocol;
use super::routing::{RoutingApi, or_any};
use super::security::{Labels, labels};
use crate::k8s::{Node, ObjectId, kinds};

/// A Gateway of either API.
#[derive(Serialize)]
pub struct GatewayView {
    pub name: String,
    api: RoutingApi,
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
    pub takes: RouteProtocol,
    /// Its hosts, each with the namespace whose routes may have it: `*` for all, and `None` where a
    /// selector decides.
    pub hosts: Vec<(Option<String>, String)>,
    redirects_to_https: bool,
}

impl GatewayView {
    pub fn of(id: &ObjectId, spec: Node<'_>) -> Self {
        let servers = spec
            .each("servers")
            .map(|it| Listener::of_istio(it, &id.namespace));
        let listeners = spec
            .each("listeners")
            .map(|it| Listener::of_gateway_api(it, &id.namespace));
        Self {
            name: format!("{}/{}", id.namespace, id.name),
            api: if id.kind() == kinds::GATEWAY {
                RoutingApi::Gateway
            } else {
                RoutingApi::Istio
            },
            selector: labels(spec.peek("selector")),
            listeners: servers.chain(listeners).collect(),
        }
    }
}

impl Listener {
    fn of_istio(server: Node<'_>, here: &str) -> Self {
        let mut hosts = Vec::new();
        for written in server.each("hosts").filter_map(Node::peek_text) {
            let (namespace, host) = written.split_once('/').unwrap_or(("*", written));
            let namespace = if namespace == "." { here } else { namespace };
            hosts.push((Some(namespace.to_owned()), or_any(host)));
        }
        let protocol = server.text_at("port.protocol");
        let passes_tls_on = matches!(server.text_at("tls.mode"), "" | "PASSTHROUGH");
        Self {
            name: server.text_at("name").to_owned(),
            port: server.at("port.number").plain(),
            protocol: protocol.to_ascii_uppercase(),
            hosts,
            takes: takes(protocol, passes_tls_on),
            redirects_to_https: server.at("tls.httpsRedirect").is_true()
                && !protocol.eq_ignore_ascii_case("HTTPS"),
        }
    }

    fn of_gateway_api(listener: Node<'_>, here: &str) -> Self {
        let namespace = match listener.text_at("allowedRoutes.namespaces.from") {
            "All" => Some("*".to_owned()),
            "Selector" => None,
            _ => Some(here.to_owned()),
        };
        let protocol = listener.text_at("protocol");
        Self {
            name: listener.text_at("name").to_owned(),
            port: listener.peek("port").plain(),
            protocol: protocol.to_owned(),
            hosts: vec![(namespace, or_any(listener.text_at("hostname")))],
            takes: takes(protocol, protocol == "TLS"),
            redirects_to_https: false,
        }
    }
}

fn takes(protocol: &str, passes_tls_on: bool) -> RouteProtocol {
    match protocol.to_ascii_uppercase().as_str() {
        "HTTPS" | "TLS" if passes_tls_on => RouteProtocol::Tls,
        "HTTP" | "HTTPS" | "HTTP2" | "GRPC" | "GRPC-WEB" => RouteProtocol::Http,
        _ => RouteProtocol::Tcp,
    }
}
