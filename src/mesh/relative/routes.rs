//! Where a route applies, what it costs there, and where it leads.

use std::collections::BTreeSet;

use super::target::Target;
use crate::k8s::kinds::*;
use crate::k8s::{Node, ObjectId, Path};
use crate::mesh::footprint::{self, ROUTE_BYTES, RouteSize};
use crate::mesh::{gateway_api, ingress, route, virtual_service};

/// The size of a route's texts is counted in these steps, so that most edits of a route change no
/// fact.
pub(super) const ROUNDING: u64 = 4 << 10;

#[derive(Clone, Default, PartialEq)]
pub struct Routes {
    /// The hosts for which sidecars get the routes.
    pub targets: Vec<Target>,
    /// The parents that are no Service of its own namespace.
    pub parents: Vec<ObjectId>,
    /// Whether it has routes for HTTP or gRPC.
    pub is_for_requests: bool,
    /// Whether it is on any gateway.
    pub is_on_gateway: bool,
    /// The hosts for which another team's gateway gets them.
    pub gateway_hosts: u64,
    /// The Services that it sends calls to, each with the first place that does.
    pub backends: Vec<(ObjectId, Path)>,
    /// The first destination of a VirtualService that is no Service.
    pub outside: Option<Path>,
    /// The bytes of one copy.
    pub bytes: u64,
    /// Each delegate, with the number of matches for which it is copied.
    pub delegates: Vec<(ObjectId, u64)>,
}

impl Routes {
    pub(super) fn of(kind: Kind<'_>, spec: Node<'_>, here: &str) -> Self {
        let mut routes = if kind == VIRTUAL_SERVICE {
            of_istio(spec, here)
        } else {
            of_gateway_api(kind, spec, here)
        };
        routes.is_for_requests =
            matches!(kind, HTTP_ROUTE | GRPC_ROUTE) || spec.peek("http").has_items();
        routes.bytes = rounded(&footprint::route_size(kind, spec));
        routes
    }

    pub(super) fn of_ingress(spec: Node<'_>, here: &str) -> Self {
        let names = ingress::paths(spec).map(|path| path.at("backend.service.name"));
        let backends =
            names.filter_map(|name| Some((ObjectId::new(SERVICE, here, name.peek_text()?), name)));
        Self {
            is_on_gateway: true,
            // Each path has its own host, so the gateway holds it once.
            gateway_hosts: 1,
            backends: distinct(backends),
            bytes: rounded(&footprint::ingress_size(spec)),
            ..Self::default()
        }
    }
}

fn rounded(size: &RouteSize) -> u64 {
    size.count as u64 * ROUTE_BYTES + size.bytes as u64 / ROUNDING * ROUNDING
}

fn of_istio(spec: Node<'_>, here: &str) -> Routes {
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
    let (mut backends, mut outside) = (Vec::new(), None);
    for host in virtual_service::destinations(spec).map(|it| it.peek("host")) {
        match Target::parse(host.peek_text().unwrap_or_default(), here).service() {
            Some((namespace, name)) => {
                backends.push((ObjectId::new(SERVICE, namespace, name), host))
            }
            None => outside = outside.or_else(|| Some(host.path())),
        }
    }
    Routes {
        targets: hosts()
            .filter(|_| is_for_sidecars)
            .map(|host| Target::parse(host, here))
            .collect(),
        is_on_gateway: !gateways.is_empty(),
        gateway_hosts: if is_on_shared {
            hosts().count() as u64
        } else {
            0
        },
        backends: distinct(backends.into_iter()),
        outside,
        delegates,
        ..Routes::default()
    }
}

fn of_gateway_api(kind: Kind<'_>, spec: Node<'_>, here: &str) -> Routes {
    let parents = || gateway_api::parents(spec, here);
    let id = |it: gateway_api::Reference<'_>| ObjectId::new(it.kind, it.namespace, it.name);
    // A route on another namespace's Service is only for one's own calls.
    let (services, others): (Vec<_>, Vec<_>) =
        parents().partition(|parent| parent.kind == SERVICE && parent.namespace == here);
    let is_on_shared = parents().any(|parent| parent.is_gateway() && parent.namespace != here);
    let backends = gateway_api::targets(spec, here).filter(|it| it.kind == SERVICE);
    Routes {
        targets: services
            .iter()
            .map(|parent| Target::parse(parent.name, here))
            .collect(),
        parents: others.into_iter().map(id).collect(),
        is_on_gateway: parents().any(|parent| parent.is_gateway()),
        gateway_hosts: if is_on_shared {
            route::hosts(kind, spec).count().max(1) as u64
        } else {
            0
        },
        backends: distinct(backends.map(|it| (id(it), it.node))),
        ..Routes::default()
    }
}

/// Each backend once, with the first place that names it.
fn distinct<'a>(all: impl Iterator<Item = (ObjectId, Node<'a>)>) -> Vec<(ObjectId, Path)> {
    let mut all: Vec<(ObjectId, Node<'a>, usize)> = all
        .enumerate()
        .map(|(position, (id, node))| (id, node, position))
        .collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all.dedup_by(|later, first| later.0 == first.0);
    all.sort_by_key(|(.., position)| *position);
    all.into_iter()
        .map(|(id, node, _)| (id, node.path()))
        .collect()
}
