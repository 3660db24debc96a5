//! Where an object's routes are served: for which hosts, and on which gateways.

use serde::Serialize;

use super::matches::gateway_name;
use super::routes::{RouteReader, RouteView, number};
use super::security::age;
use crate::k8s::{Kind, Node, ObjectId, kinds};
use crate::mesh::{Host, gateway_api, ingress, route};
use crate::text::{clipped, non_empty};

/// The API in which a route or a gateway is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RoutingApi {
    /// Istio's VirtualService and Gateway.
    Istio,
    /// The Gateway API.
    Gateway,
    /// Kubernetes' Ingress.
    Ingress,
}

/// How a proxy comes to have an object's routes. Istio takes them in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    /// They are exported to their own namespace, which is the proxy's.
    Private,
    /// They are exported to the proxy's namespace by name.
    Exported,
    /// They are the Gateway API's, in the proxy's namespace.
    Beside,
    Public,
}

/// An object with routes, or one rule of an Ingress.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Routing {
    pub object: String,
    pub kind: String,
    #[serde(skip)]
    pub namespace: String,
    pub api: RoutingApi,
    /// Its [`age`].
    pub age: String,
    pub hosts: Vec<String>,
    pub parents: Vec<Parent>,
    /// The namespaces that get it. `None` for all.
    pub export_to: Option<Vec<String>>,
    pub routes: Vec<RouteView>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parent {
    /// The gateway: `mesh`, `NAMESPACE/NAME`, or an Ingress's class.
    pub gateway: String,
    pub section: Option<String>,
    pub port: Option<u32>,
    /// The full name of a Service that is the parent.
    pub service: Option<String>,
    /// What the route's status says against it here.
    pub problems: Vec<String>,
    pub is_refused: bool,
}

impl Routing {
    pub const KINDS: [Kind<'static>; 6] = [
        kinds::VIRTUAL_SERVICE,
        kinds::HTTP_ROUTE,
        kinds::GRPC_ROUTE,
        kinds::TCP_ROUTE,
        kinds::TLS_ROUTE,
        kinds::INGRESS,
    ];

    pub fn all_of(reader: &RouteReader<'_>, object: Node<'_>) -> Vec<Self> {
        match reader.id.kind() {
            kinds::VIRTUAL_SERVICE => vec![Self::of_virtual_service(reader, object)],
            kinds::INGRESS => object
                .peek("spec")
                .each("rules")
                .map(|rule| Self::of_ingress_rule(reader, object, rule))
                .collect(),
            _ => vec![Self::of_gateway_api(reader, object)],
        }
    }

    fn of_virtual_service(reader: &RouteReader<'_>, object: Node<'_>) -> Self {
        let spec = object.peek("spec");
        let mut parents = Vec::new();
        for gateway in spec.each("gateways").filter_map(Node::peek_text) {
            parents.push(Parent::named(gateway_name(gateway, &reader.id.namespace)));
        }
        if parents.is_empty() {
            parents.push(Parent::named("mesh".to_owned()));
        }
        let hosts = spec.each("hosts").filter_map(Node::peek_text);
        Self {
            hosts: hosts.map(|host| reader.full_host(host)).collect(),
            parents,
            routes: reader.routes(spec),
            ..Self::blank(RoutingApi::Istio, reader.id, object)
        }
    }

    fn of_ingress_rule(reader: &RouteReader<'_>, object: Node<'_>, rule: Node<'_>) -> Self {
        let class = ingress::class(object).unwrap_or("default");
        Self {
            hosts: vec![or_any(rule.text_at("host"))],
            parents: vec![Parent::named(class.to_owned())],
            routes: reader.ingress_routes(rule),
            ..Self::blank(RoutingApi::Ingress, reader.id, object)
        }
    }

    fn of_gateway_api(reader: &RouteReader<'_>, object: Node<'_>) -> Self {
        let spec = object.peek("spec");
        let written = route::hosts(reader.id.kind(), spec).filter_map(Node::peek_text);
        let mut hosts: Vec<String> = written.map(or_any).collect();
        if hosts.is_empty() {
            hosts.push(or_any(""));
        }
        let parents = gateway_api::parents(spec, &reader.id.namespace);
        Self {
            hosts,
            parents: parents.map(|it| Parent::of(reader, it, object)).collect(),
            routes: reader.routes(spec),
            ..Self::blank(RoutingApi::Gateway, reader.id, object)
        }
    }

    pub fn is_exported_to(&self, namespace: &str) -> bool {
        self.visibility(namespace).is_some()
    }

    /// `None` if the proxies of this namespace do not get it.
    pub fn visibility(&self, namespace: &str) -> Option<Visibility> {
        let is_here: bool = self.namespace == namespace;
        match &self.export_to {
            None if is_here && self.api == RoutingApi::Gateway => Some(Visibility::Beside),
            None => Some(Visibility::Public),
            Some(targets) if targets.iter().all(|it| it != namespace) => None,
            Some(_) if is_here => Some(Visibility::Private),
            Some(_) => Some(Visibility::Exported),
        }
    }

    /// The parts that are read the same way in every API.
    fn blank(api: RoutingApi, id: &ObjectId, object: Node<'_>) -> Self {
        let export_to = object
            .peek("spec")
            .each("exportTo")
            .filter_map(Node::peek_text);
        Self {
            object: id.to_string(),
            kind: id.kind().name.to_owned(),
            namespace: id.namespace.clone(),
            api,
            age: age(id, object),
            hosts: Vec::new(),
            parents: Vec::new(),
            export_to: exported_to(export_to, &id.namespace),
            routes: Vec::new(),
        }
    }
}

impl Parent {
    fn named(gateway: String) -> Self {
        Self {
            gateway,
            ..Self::default()
        }
    }

    fn of(reader: &RouteReader<'_>, parent: gateway_api::Reference<'_>, route: Node<'_>) -> Self {
        let gateway_api::Reference {
            node,
            kind,
            namespace,
            name,
        } = parent;
        let is_it = |status: &Node<'_>| parent_key(status.peek("parentRef")) == parent_key(node);
        // The API allows a route no more parents than this.
        let statuses = route.at("status.parents").children().take(32).filter(is_it);
        let failed = Vec::from_iter(
            statuses
                .flat_map(|it| it.each("conditions"))
                .filter(|it| it.text_at("status") == "False"),
        );
        let service = (kind.name == "Service").then(|| reader.service(namespace, name));
        Self {
            gateway: if service.is_some() {
                "mesh".to_owned()
            } else {
                format!("{namespace}/{name}")
            },
            section: node.peek("sectionName").plain(),
            port: number(node.peek("port")),
            problems: failed.iter().map(problem).collect(),
            is_refused: failed.iter().any(|it| it.text_at("type") == "Accepted"),
            service,
        }
    }
}

/// The namespaces that an `exportTo` of an object in `here` names. `None` for all.
pub fn exported_to<'a>(written: impl Iterator<Item = &'a str>, here: &str) -> Option<Vec<String>> {
    let mut targets: Vec<String> = Vec::new();
    for target in written {
        match target {
            "*" => return None,
            "." => targets.push(here.to_owned()),
            name => targets.push(name.to_owned()),
        }
    }
    (!targets.is_empty()).then_some(targets)
}

/// A host in its normal form, or `*` for an empty one.
pub fn or_any(host: &str) -> String {
    Host::parse(non_empty(host).unwrap_or("*")).to_string()
}

/// What tells one `parentRef` from another.
fn parent_key(reference: Node<'_>) -> impl PartialEq + use<> {
    ["name", "namespace", "sectionName", "port"].map(|key| reference.peek(key).plain())
}

/// A failed condition of a route's status, in words.
fn problem(condition: &Node<'_>) -> String {
    let message = clipped(condition.text_at("message"), 300);
    format!("not {}: {message}", condition.text_at("type"))
}
