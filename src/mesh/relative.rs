//! What the rules need to know of a mesh object when they judge another one beside it.

mod port;
mod target;

use std::collections::BTreeSet;

pub use self::port::{Port, Protocol};
pub use self::target::Target;
use super::footprint::{self, ROUTE_BYTES};
use super::{Host, destination_rule, export, gateway_api, route, virtual_service, waypoint};
use crate::k8s::kinds::*;
use crate::k8s::{Node, ObjectId, canonical};

pub const KINDS: [Kind<'static>; 6] = [
    SERVICE,
    SERVICE_ENTRY,
    DESTINATION_RULE,
    VIRTUAL_SERVICE,
    HTTP_ROUTE,
    GRPC_ROUTE,
];

/// The size of a route's texts is counted in these steps, so that most edits of a route change no
/// fact.
const ROUNDING: u64 = 4 << 10;

const DRAINING: &str = "istio.io/draining";

#[derive(Clone, PartialEq)]
pub struct Relative {
    pub id: ObjectId,
    /// Whether the proxies of other namespaces get it.
    pub is_exported: bool,
    pub shape: Shape,
}

#[derive(Clone, PartialEq)]
pub enum Shape {
    /// A Service, with its ports.
    Service(Vec<Port>),
    Entry(ServiceEntry),
    Rule(DestinationRule),
    /// A VirtualService, HTTPRoute or GRPCRoute.
    Routes(Routes),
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
    /// The namespace and name of each waypoint that it names.
    pub waypoints: Vec<(String, String)>,
    /// A digest of its ports, resolution and endpoints, if it names a waypoint.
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

#[derive(Clone, PartialEq)]
pub struct Routes {
    /// The hosts for which sidecars get the routes.
    pub targets: Vec<Target>,
    /// The hosts for which another team's gateway gets them.
    pub gateway_hosts: u64,
    /// The bytes of one copy.
    pub bytes: u64,
    /// Each delegate, with the number of matches for which it is copied.
    pub delegates: Vec<(ObjectId, u64)>,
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
            SERVICE_ENTRY => Shape::Entry(service_entry(object, here)),
            DESTINATION_RULE => Shape::Rule(destination_rule(spec, here)),
            VIRTUAL_SERVICE => Shape::Routes(istio_routes(spec, here)),
            HTTP_ROUTE | GRPC_ROUTE => Shape::Routes(gateway_routes(kind, spec, here)),
            _ => return None,
        };
        let is_exported = match kind {
            SERVICE => !export::is_private_service(object, here),
            _ => !export::is_private(kind, spec, here),
        };
        Some(Self {
            id: id.clone(),
            is_exported,
            shape,
        })
    }
}

fn service_entry(object: Node<'_>, here: &str) -> ServiceEntry {
    let spec = object.peek("spec");
    let resolution = spec.text_at("resolution");
    let localities: BTreeSet<&str> = spec.peek("endpoints").children().map(locality).collect();
    let mut addresses = spec
        .peek("addresses")
        .children()
        .filter_map(Node::peek_text)
        .peekable();
    let waypoints: Vec<(String, String)> = waypoint::named(object, here)
        .map(|it| (it.namespace.to_owned(), it.name.to_owned()))
        .collect();
    let backend =
        ["ports", "resolution", "endpoints", "workloadSelector"].map(|key| spec.peek(key));
    let backend = backend
        .iter()
        .filter(|_| !waypoints.is_empty())
        .map(|node| canonical::text(*node));
    ServiceEntry {
        hosts: spec
            .peek("hosts")
            .children()
            .filter_map(Node::peek_text)
            .map(|it| Host::parse(it).into_owned())
            .collect(),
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
        backend: crate::digest::sha256(Vec::from_iter(backend).join(",").as_bytes()),
        waypoints,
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

fn istio_routes(spec: Node<'_>, here: &str) -> Routes {
    let mut gateways =
        BTreeSet::from_iter(virtual_service::gateways(spec).filter_map(Node::peek_text));
    let is_for_sidecars = gateways.remove("mesh") || !spec.get("gateways").has_items();
    let is_on_shared = gateways
        .iter()
        .any(|name| virtual_service::resolve_gateway(name, here).0 != here);
    let hosts = || route::hosts(VIRTUAL_SERVICE, spec).filter_map(Node::peek_text);
    let mut delegates = Vec::new();
    for route in spec
        .each("http")
        .filter(|route| route.peek("delegate").exists())
    {
        let namespace = route.at("delegate.namespace").peek_text().unwrap_or(here);
        let id = ObjectId::new(VIRTUAL_SERVICE, namespace, route.text_at("delegate.name"));
        delegates.push((id, route.each("match").count().max(1) as u64));
    }
    Routes {
        targets: hosts()
            .filter(|_| is_for_sidecars)
            .map(|host| Target::parse(host, here))
            .collect(),
        gateway_hosts: if is_on_shared {
            hosts().count() as u64
        } else {
            0
        },
        bytes: route_bytes(VIRTUAL_SERVICE, spec),
        delegates,
    }
}

fn gateway_routes(kind: Kind<'_>, spec: Node<'_>, here: &str) -> Routes {
    let parents = || gateway_api::parents(spec, here);
    // A route on another namespace's Service is only for one's own calls.
    let services = parents().filter(|parent| parent.kind == SERVICE && parent.namespace == here);
    let is_on_shared = parents().any(|parent| parent.is_gateway() && parent.namespace != here);
    Routes {
        targets: services
            .map(|parent| Target::parse(parent.name, here))
            .collect(),
        gateway_hosts: if is_on_shared {
            route::hosts(kind, spec).count().max(1) as u64
        } else {
            0
        },
        bytes: route_bytes(kind, spec),
        delegates: Vec::new(),
    }
}

fn route_bytes(kind: Kind<'_>, spec: Node<'_>) -> u64 {
    let size = footprint::route_size(kind, spec);
    size.count as u64 * ROUTE_BYTES + size.bytes as u64 / ROUNDING * ROUNDING
}
