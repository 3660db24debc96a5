//! Gateways of either API, and their listeners.

use super::routes::{RouteProtocol, number};
use super::routing::{RoutingApi, or_any};
use super::security::{Labels, age, labels};
use crate::k8s::{Node, ObjectId, kinds};
use crate::policy::Selector;
use crate::text::non_empty;

/// The label by which a pod belongs to a Gateway of the Gateway API.
pub const GATEWAY_NAME: &str = "gateway.networking.k8s.io/gateway-name";

/// A Gateway of either API.
pub struct GatewayView {
    /// Its name, as `NAMESPACE/NAME`.
    pub name: String,
    pub api: RoutingApi,
    /// Its [`age`].
    pub age: String,
    pub listeners: Vec<Listener>,
    /// The labels of its pods.
    pub selector: Labels,
    /// Its class. Empty in Istio's API.
    pub class: String,
    /// The service account of the pods that istiod deploys for it, where that is known.
    pub account: Option<String>,
    /// A part of it whose effect the page does not know.
    pub unknown: Option<&'static str>,
}

pub struct Listener {
    pub name: String,
    pub port: u32,
    pub protocol: String,
    /// The protocol of the routes that it uses.
    pub takes: RouteProtocol,
    /// Its hosts, each with the namespace whose routes may have it: `*` for all, and `None` where
    /// `namespace_selector` decides.
    pub hosts: Vec<(Option<String>, String)>,
    pub namespace_selector: Option<Selector>,
    /// The kinds of route that it allows. With none, its protocol decides.
    pub kinds: Vec<String>,
    pub redirects_to_https: bool,
    /// A part of it whose effect the page does not know.
    pub unknown: Option<&'static str>,
}

impl GatewayView {
    pub fn of(id: &ObjectId, object: Node<'_>) -> Self {
        let spec = object.peek("spec");
        let servers = spec
            .each("servers")
            .map(|it| Listener::of_istio(it, &id.namespace));
        let listeners = spec
            .each("listeners")
            .map(|it| Listener::of_gateway_api(it, &id.namespace));
        let mut view = Self {
            name: format!("{}/{}", id.namespace, id.name),
            api: RoutingApi::Istio,
            age: age(id, object),
            listeners: servers.chain(listeners).collect(),
            selector: labels(spec.peek("selector")),
            class: spec.text_at("gatewayClassName").to_owned(),
            account: None,
            unknown: None,
        };
        if id.kind() == kinds::GATEWAY {
            view.read_gateway_api(id, object);
        } else if view.selector.is_empty() {
            view.unknown = Some("no selector");
        }
        view
    }

    fn read_gateway_api(&mut self, id: &ObjectId, object: Node<'_>) {
        let spec = object.peek("spec");
        self.api = RoutingApi::Gateway;
        self.selector = labels(spec.at("infrastructure.labels"));
        if self.selector.is_empty() {
            self.selector = labels(object.at("metadata.labels"));
        }
        self.selector
            .insert(GATEWAY_NAME.to_owned(), id.name.clone());
        let written = object.annotation("gateway.istio.io/service-account");
        self.account = Some(
            written
                .plain()
                .unwrap_or_else(|| format!("{}-{}", id.name, self.class)),
        );
        let mut addresses = spec.each("addresses");
        if self.class != "istio" {
            self.unknown = Some("a class other than istio");
        } else if addresses.any(|it| it.text_at("type") == "Hostname") {
            self.unknown = Some("pods that istiod does not deploy");
        } else if non_empty(spec.text_at("allowedListeners.namespaces.from"))
            .is_some_and(|from| from != "None")
        {
            self.unknown = Some("listeners from ListenerSets");
        } else if spec.at("tls.frontend").exists() {
            self.unknown = Some("a check of client certificates");
        }
    }

    pub fn namespace(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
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
        let mode: &str = server.text_at("tls.mode");
        let unknown: Option<&str> = if mode.ends_with("MUTUAL") {
            Some("a check of client certificates")
        } else if server.peek("bind").exists() {
            Some("an address to bind")
        } else {
            None
        };
        Self {
            name: server.text_at("name").to_owned(),
            port: number(server.at("port.number")).unwrap_or_default(),
            protocol: protocol.to_ascii_uppercase(),
            hosts,
            namespace_selector: None,
            kinds: Vec::new(),
            takes: takes(protocol, mode.is_empty() || mode.ends_with("PASSTHROUGH")),
            redirects_to_https: server.at("tls.httpsRedirect").is_true()
                && !protocol.eq_ignore_ascii_case("HTTPS"),
            unknown,
        }
    }

    fn of_gateway_api(listener: Node<'_>, here: &str) -> Self {
        let allowed = listener.peek("allowedRoutes");
        let namespace = match allowed.text_at("namespaces.from") {
            "All" => Some("*".to_owned()),
            "Selector" => None,
            _ => Some(here.to_owned()),
        };
        let protocol = listener.text_at("protocol");
        let kinds = allowed.each("kinds").map(|it| it.text_at("kind"));
        Self {
            name: listener.text_at("name").to_owned(),
            port: number(listener.peek("port")).unwrap_or_default(),
            protocol: protocol.to_owned(),
            hosts: vec![(namespace, or_any(listener.text_at("hostname")))],
            namespace_selector: serde_json::from_value(allowed.at("namespaces.selector").to_json())
                .ok(),
            kinds: kinds.map(str::to_owned).collect(),
            takes: takes(protocol, protocol == "TLS"),
            redirects_to_https: false,
            unknown: listener
                .at("tls.options")
                .exists()
                .then_some("options for TLS"),
        }
    }

    /// Whether a client starts with TLS, so that its server name picks the listener.
    pub fn has_tls(&self) -> bool {
        matches!(self.protocol.as_str(), "HTTPS" | "TLS")
    }
}

fn takes(protocol: &str, passes_tls_on: bool) -> RouteProtocol {
    match protocol.to_ascii_uppercase().as_str() {
        "HTTPS" | "TLS" if passes_tls_on => RouteProtocol::Tls,
        "HTTP" | "HTTPS" | "HTTP2" | "GRPC" | "GRPC-WEB" => RouteProtocol::Http,
        _ => RouteProtocol::Tcp,
    }
}
