//! What the rules need to know of a mesh object when they judge another one beside it.

mod access;
mod ambient;
mod port;
mod routes;
mod target;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use self::access::Access;
pub use self::ambient::{Binding, Gateway, Selector, Traffic, WaypointName};
pub use self::port::{Port, Protocol};
pub use self::routes::Routes;
pub use self::target::Target;
use super::service_entry::is_called_by_name;
use super::{DataPlane, Host, destination_rule, export, footprint};
use crate::k8s::kinds::*;
use crate::k8s::{Node, ObjectId, Path, Resource, canonical, namespace_object};

/// The kinds that are judged beside their relatives. Istio's own ConfigMap and the NetworkPolicies
/// are relatives too.
pub const KINDS: [Kind<'static>; 12] = [
    SERVICE,
    SERVICE_ENTRY,
    DESTINATION_RULE,
    VIRTUAL_SERVICE,
    HTTP_ROUTE,
    GRPC_ROUTE,
    TCP_ROUTE,
    TLS_ROUTE,
    INGRESS,
    AUTHORIZATION_POLICY,
    GATEWAY,
    NAMESPACE,
];

const DRAINING: &str = "istio.io/draining";

#[derive(Clone, PartialEq)]
pub struct Relative {
    pub id: ObjectId,
    /// Whether the proxies of other namespaces get it.
    pub is_exported: bool,
    /// The waypoints that a Namespace, Service or ServiceEntry names.
    pub binding: Binding,
    /// The labels by which it picks pods. A Gateway has those of its own pods.
    pub selector: Selector,
    pub shape: Shape,
    /// A Namespace as a Rule reads it, where that was kept.
    pub namespace_object: Option<Arc<str>>,
}

#[derive(Clone, PartialEq)]
pub enum Shape {
    /// A Service, with its ports.
    Service(Vec<Port>),
    Entry(ServiceEntry),
    Rule(DestinationRule),
    /// A VirtualService, an Ingress, or a route of the Gateway API.
    Routes(Routes),
    /// An AuthorizationPolicy.
    Access(Access),
    Gateway(Gateway),
    /// A Namespace, with the mode that its labels give it.
    Namespace(Option<DataPlane>),
    /// A NetworkPolicy, of which only the name is read.
    NetworkPolicy,
    /// The ConfigMap of one revision of istiod.
    MeshConfig {
        /// Whether ztunnel keeps each ServiceEntry to its namespace.
        hides_entries: bool,
    },
}

#[derive(Clone, PartialEq)]
pub struct ServiceEntry {
    pub hosts: Vec<Host<'static>>,
    pub ports: Vec<Port>,
    /// Whether it has no single address, so that a sidecar knows its calls only by their port.
    pub takes_whole_port: bool,
    pub is_dynamic_dns: bool,
    /// Whether it is resolved by DNS, and its endpoints may be in several localities.
    pub spans_localities: bool,
    /// The one locality of its endpoints, if it has `resolution: DNS`. It is empty where they name
    /// none.
    pub locality: Option<String>,
    /// Whether an annotation asks for nearby endpoints, which istiod does by failover priorities.
    pub prefers_close: bool,
    /// Whether ztunnel answers for its hosts, and connects to whatever they resolve to.
    pub is_called_by_name: bool,
    /// Its `addresses`.
    pub addresses: Vec<Host<'static>>,
    /// The IP addresses of its endpoints.
    pub endpoints: Vec<Host<'static>>,
    /// Those that follow their Namespace behind a waypoint for workloads.
    pub following: Vec<Host<'static>>,
    /// The label or annotation that puts the endpoints behind a tunnel or a waypoint.
    pub endpoint_mark: Option<Path>,
    /// A digest of its ports, resolution and endpoints.
    pub backend: String,
}

#[derive(Clone, PartialEq)]
pub struct DestinationRule {
    pub target: Target,
    pub subsets: u64,
    /// The bytes of the rings and tables for one port, those of its subsets included.
    pub hash_bytes: u64,
    /// The bytes of those that `portLevelSettings` ask for, each for a single port.
    pub port_hash_bytes: u64,
    pub detects_outliers: bool,
    pub has_failover_priority: bool,
}

impl Relative {
    /// `None` for a kind that is no relative.
    pub fn of(id: &ObjectId, object: Node<'_>) -> Option<Self> {
        let (kind, spec, here) = (id.kind(), object.peek("spec"), id.namespace.as_str());
        let shape = match kind {
            // An ExternalName is only another name for its target.
            SERVICE if spec.text_at("type") == "ExternalName" => Shape::Service(Vec::new()),
            SERVICE => Shape::Service(
                spec.peek("ports")
                    .children()
                    .map(Port::of_service)
                    .collect(),
            ),
            SERVICE_ENTRY => Shape::Entry(service_entry(object)),
            DESTINATION_RULE => Shape::Rule(destination_rule(spec, here)),
            VIRTUAL_SERVICE | HTTP_ROUTE | GRPC_ROUTE | TCP_ROUTE | TLS_ROUTE => {
                Shape::Routes(Routes::of(kind, spec, here))
            }
            INGRESS => Shape::Routes(Routes::of_ingress(spec, here)),
            NETWORK_POLICY => Shape::NetworkPolicy,
            AUTHORIZATION_POLICY => Shape::Access(Access::of(object, here)),
            GATEWAY => Shape::Gateway(Gateway::of(object)),
            NAMESPACE => Shape::Namespace(DataPlane::of_namespace(object)),
            CONFIG_MAP if id.name.starts_with("istio") => Shape::MeshConfig {
                hides_entries: ambient::hides_entries(object.at("data.mesh").peek_text()?),
            },
            _ => return None,
        };
        let is_exported = match shape {
            Shape::Service(_) => !export::is_private_service(object, here),
            Shape::Entry(_) | Shape::Rule(_) | Shape::Routes(_) => {
                !export::is_private(kind, spec, here)
            }
            _ => false,
        };
        let binding = match kind {
            SERVICE | SERVICE_ENTRY | NAMESPACE => Binding::of(object, here),
            _ => Binding::default(),
        };
        let selector = match kind {
            SERVICE => Selector::of(spec.peek("selector")),
            SERVICE_ENTRY => Selector::of(spec.at("workloadSelector.labels")),
            GATEWAY => Selector::of_gateway(&id.name, object),
            _ => Selector::of(spec.at("selector.matchLabels")),
        };
        Some(Self {
            id: id.clone(),
            is_exported,
            binding,
            selector,
            shape,
            namespace_object: None,
        })
    }

    /// The same, with what a Rule reads of a Namespace.
    pub fn for_rules(resource: &Resource<'_>) -> Option<Self> {
        Some(Self {
            namespace_object: namespace_object::of(resource),
            ..Self::of(&resource.id, resource.root())?
        })
    }

    /// Whether it is an AuthorizationPolicy for pods that ztunnel cannot enforce.
    pub fn needs_sidecar(&self) -> bool {
        matches!(&self.shape, Shape::Access(it) if it.targets.is_empty() && it.needs_envoy.is_some())
    }

    /// Whether it can be half of a pair that crashes istiod, with no third object.
    pub fn is_half_of_crash(&self) -> bool {
        match &self.shape {
            Shape::Entry(entry) => entry.is_dynamic_dns || entry.spans_localities,
            Shape::Rule(rule) => rule.detects_outliers || rule.has_failover_priority,
            _ => false,
        }
    }
}

fn hosts(list: Node<'_>) -> Vec<Host<'static>> {
    let texts = list.children().filter_map(Node::peek_text);
    texts.map(|it| Host::parse(it).into_owned()).collect()
}

fn service_entry(object: Node<'_>) -> ServiceEntry {
    let spec = object.peek("spec");
    let resolution = spec.text_at("resolution");
    let localities: BTreeSet<&str> = spec.peek("endpoints").children().map(locality).collect();
    let mut addresses = spec
        .peek("addresses")
        .children()
        .filter_map(Node::peek_text)
        .peekable();
    let backend = ["ports", "resolution", "endpoints", "workloadSelector"]
        .map(|key| canonical::text(spec.peek(key)));
    ServiceEntry {
        hosts: hosts(spec.peek("hosts")),
        ports: spec.peek("ports").children().map(Port::of_entry).collect(),
        takes_whole_port: addresses.peek().is_none() || addresses.any(is_range),
        is_dynamic_dns: resolution == "DYNAMIC_DNS",
        spans_localities: resolution.starts_with("DNS")
            && (localities.len() > 1 || spec.peek("workloadSelector").exists()),
        locality: (resolution == "DNS" && localities.len() <= 1)
            .then(|| localities.first().copied().unwrap_or_default().to_owned()),
        prefers_close: object
            .annotation("networking.istio.io/traffic-distribution")
            .exists(),
        is_called_by_name: is_called_by_name(object),
        addresses: hosts(spec.peek("addresses")),
        endpoints: ambient::inline_addresses(spec),
        following: ambient::following_addresses(spec),
        endpoint_mark: ambient::endpoint_mark(object),
        backend: crate::digest::sha256(backend.join(",").as_bytes()),
    }
}

/// A draining endpoint counts as a locality of its own, since istiod also keeps it apart from the
/// rest.
fn locality(endpoint: Node<'_>) -> &str {
    let labels = endpoint.peek("labels");
    if labels.peek(DRAINING).exists() {
        return DRAINING;
    }
    let places = [
        endpoint.peek("locality"),
        labels.peek("topology.istio.io/locality"),
        labels.peek("istio-locality"),
    ];
    places
        .into_iter()
        .filter_map(Node::peek_text)
        .find(|name| !name.is_empty())
        .unwrap_or_default()
}

/// Whether an address is a CIDR of several. A sidecar listens for those on the wildcard address.
fn is_range(address: &str) -> bool {
    address.contains('/') && !address.ends_with("/32") && !address.ends_with("/128")
}

fn destination_rule(spec: Node<'_>, here: &str) -> DestinationRule {
    let inherited = spec.get("trafficPolicy");
    let mut rule = DestinationRule {
        target: Target::parse(spec.text_at("host"), here),
        subsets: spec.each("subsets").count() as u64,
        hash_bytes: 0,
        port_hash_bytes: 0,
        detects_outliers: destination_rule::outlier_detections(spec).next().is_some(),
        has_failover_priority: destination_rule::failover_priorities(spec).next().is_some(),
    };
    // A subset inherits the load balancers of the rule, and builds rings of its own from them.
    let of_all_ports = footprint::hash_bytes(inherited);
    let of_single_ports = port_hash_bytes(inherited);
    for policy in destination_rule::traffic_policies(spec) {
        rule.hash_bytes = rule
            .hash_bytes
            .saturating_add(footprint::hash_bytes(policy).max(of_all_ports));
        rule.port_hash_bytes = rule
            .port_hash_bytes
            .saturating_add(port_hash_bytes(policy).max(of_single_ports));
    }
    rule
}

fn port_hash_bytes(policy: Node<'_>) -> u64 {
    policy
        .each("portLevelSettings")
        .map(footprint::hash_bytes)
        .fold(0, u64::saturating_add)
}
