//! What an object's routes do with the traffic that they take.

use serde::Serialize;

use super::handling::Handling;
use super::matches::RouteMatch;
use crate::k8s::{Node, ObjectId, kinds};
use crate::mesh::path_match::PathMatch;
use crate::mesh::route::{self, Route};
use crate::mesh::{WrittenHost, gateway_api};
use crate::text::{clipped, non_empty};

/// The kind of traffic that a route takes.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RouteProtocol {
    /// Requests, including gRPC.
    #[default]
    Http,
    /// TLS connections that are passed on, by their SNI.
    Tls,
    /// Plain connections.
    Tcp,
}

/// An object's first route lists all its hosts, and the others at most this many, or the map would
/// grow as their product.
const MAX_REPEATED_HOSTS: usize = 20;

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RouteView {
    pub object: String,
    pub hosts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_hosts: Option<usize>,
    pub name: String,
    pub protocol: RouteProtocol,
    pub matches: Vec<RouteMatch>,
    /// The destinations as they are written.
    pub destinations: Vec<String>,
    pub backends: Vec<Backend>,
    /// The VirtualService whose routes stand in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegate: Option<String>,
    #[serde(flatten)]
    pub handling: Handling,
    /// The fields that it has from the route that delegates to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<String>,
    /// Whether a VirtualService's route has a `match`. One with none fits every root.
    #[serde(skip)]
    pub has_match: bool,
}

#[derive(Clone, Serialize)]
pub struct Backend {
    /// A full name, or the kind and name of what is no Service.
    pub host: String,
    pub subset: Option<String>,
    pub port: Option<String>,
    /// The weight, with the API's default.
    pub weight: u64,
}

/// Reads the routes of one object.
pub struct RouteReader<'a> {
    pub id: &'a ObjectId,
    pub cluster_domain: &'a str,
}

impl RouteReader<'_> {
    pub fn service(&self, namespace: &str, name: &str) -> String {
        format!("{name}.{namespace}.svc.{}", self.cluster_domain)
    }

    pub fn full_host(&self, text: &str) -> String {
        let written = WrittenHost::literal(text).expanded();
        let host = written.host.to_string();
        if written.is_expanded {
            self.service(&self.id.namespace, &host)
        } else {
            host
        }
    }

    pub fn routes(&self, spec: Node<'_>) -> Vec<RouteView> {
        let kind = self.id.kind();
        let mut routes = match kind {
            kinds::TCP_ROUTE => spec
                .each("rules")
                .map(|rule| self.route(RouteProtocol::Tcp, rule))
                .collect(),
            kinds::TLS_ROUTE => spec
                .each("rules")
                .map(|rule| self.route(RouteProtocol::Tls, rule))
                .collect(),
            _ => Vec::from_iter(route::routes(kind, spec).map(|route| self.http_route(route))),
        };
        for (key, protocol) in [("tls", RouteProtocol::Tls), ("tcp", RouteProtocol::Tcp)] {
            routes.extend(spec.each(key).map(|route| self.route(protocol, route)));
        }
        let services = gateway_api::parents(spec, &self.id.namespace)
            .filter(|parent| parent.kind.name == "Service");
        let hosts = route::hosts(kind, spec)
            .filter_map(Node::peek_text)
            .chain(services.map(|parent| parent.name));
        self.labelled(routes, &Vec::from_iter(hosts))
    }

    /// The routes of one rule of an Ingress.
    pub fn ingress_routes(&self, rule: Node<'_>) -> Vec<RouteView> {
        let route = |path: Node<'_>| {
            self.ingress_route(path, path.peek("backend"), &PathMatch::of_ingress(path))
        };
        let routes = rule.peek("http").each("paths").map(route).collect();
        self.labelled(routes, &Vec::from_iter(non_empty(rule.text_at("host"))))
    }

    fn ingress_route(&self, route: Node<'_>, backend: Node<'_>, path: &PathMatch<'_>) -> RouteView {
        let name = backend.text_at("service.name");
        let port = backend
            .at("service.port.number")
            .plain()
            .or(backend.at("service.port.name").plain());
        RouteView {
            name: position(route),
            protocol: RouteProtocol::Http,
            matches: vec![RouteMatch::of_path(path)],
            destinations: vec![name.to_owned()],
            backends: vec![Backend {
                host: self.service(&self.id.namespace, name),
                subset: None,
                port,
                weight: 1,
            }],
            ..RouteView::default()
        }
    }

    fn labelled(&self, mut routes: Vec<RouteView>, hosts: &[&str]) -> Vec<RouteView> {
        for (position, route) in routes.iter_mut().enumerate() {
            let count = if position == 0 {
                hosts.len()
            } else {
                hosts.len().min(MAX_REPEATED_HOSTS)
            };
            route.object = self.id.to_string();
            route.hosts = hosts
                .iter()
                .take(count)
                .map(|host| clipped(host, 255).into_owned())
                .collect();
            route.more_hosts = (count < hosts.len()).then(|| hosts.len() - count);
        }
        routes
    }

    fn http_route(&self, route: Route<'_>) -> RouteView {
        let mut view: RouteView = self.route(RouteProtocol::Http, route.node);
        if self.id.kind() != kinds::VIRTUAL_SERVICE {
            view.handling = Handling::of_gateway_api(route.node);
            return view;
        }
        view.handling = Handling::of_istio(route.node);
        view.has_match = route.node.peek("match").has_items();
        let delegate = route.node.peek("delegate");
        if delegate.exists() {
            let namespace = non_empty(delegate.text_at("namespace")).unwrap_or(&self.id.namespace);
            let id = ObjectId::new(self.id.kind(), namespace, delegate.text_at("name"));
            view.delegate = Some(id.to_string());
        }
        view
    }

    fn route(&self, protocol: RouteProtocol, route: Node<'_>) -> RouteView {
        let (destinations, mut backends): (Vec<String>, Vec<Backend>) =
            if self.id.kind() == kinds::VIRTUAL_SERVICE {
                route
                    .each("route")
                    .map(|entry| self.destination(entry))
                    .unzip()
            } else {
                gateway_api::backends(route, &self.id.namespace)
                    .map(|backend| self.backend(backend))
                    .unzip()
            };
        // Istio does not read the weight of a lone destination.
        if let ([only], kinds::VIRTUAL_SERVICE) = (backends.as_mut_slice(), self.id.kind()) {
            only.weight = 100;
        }
        RouteView {
            name: route
                .peek("name")
                .peek_text()
                .map_or_else(|| position(route), str::to_owned),
            matches: RouteMatch::all_of(self.id.kind(), route, &self.id.namespace),
            protocol,
            destinations,
            backends,
            ..RouteView::default()
        }
    }

    fn destination(&self, entry: Node<'_>) -> (String, Backend) {
        let host = entry.text_at("destination.host");
        let [subset, port] =
            ["destination.subset", "destination.port.number"].map(|keys| entry.at(keys).plain());
        (
            host.to_owned(),
            Backend {
                host: self.full_host(host),
                subset,
                port,
                weight: weight(entry, 0),
            },
        )
    }

    fn backend(&self, backend: gateway_api::Reference<'_>) -> (String, Backend) {
        let gateway_api::Reference {
            node,
            kind,
            namespace,
            name,
        } = backend;
        let host = match kind.name {
            "Service" => self.service(namespace, name),
            "Hostname" => name.to_owned(),
            other => format!("{other} {namespace}/{name}"),
        };
        let written = if namespace == self.id.namespace {
            name.to_owned()
        } else {
            format!("{namespace}/{name}")
        };
        (
            written,
            Backend {
                host,
                subset: None,
                port: node.peek("port").plain(),
                weight: weight(node, 1),
            },
        )
    }
}

pub fn number(node: Node<'_>) -> Option<u32> {
    node.plain()?.parse().ok()
}

fn weight(entry: Node<'_>, default: u64) -> u64 {
    entry
        .peek("weight")
        .number()
        .map_or(default, |weight| weight as u64)
}

fn position(route: Node<'_>) -> String {
    route.path().to_string().replacen("spec.", "", 1)
}
