//! Which objects give routes to which hosts of a gateway's listener, and in what order.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::analysis::map::Map;
use crate::analysis::map::gateways::{GatewayView, Listener};
use crate::analysis::map::routing::{Parent, Routing, RoutingApi, Visibility};
use crate::mesh::Host;

/// The pairs of a server's host and a route's host that are compared for one map.
const MAX_COMPARISONS: usize = 5_000_000;
/// The entries of all virtual hosts of one map.
const MAX_ENTRIES: usize = 200_000;

#[derive(Clone, Copy)]
pub struct Server<'a> {
    pub gateway: &'a GatewayView,
    pub listener: &'a Listener,
}

/// An object with routes, and one of the gateways that it names.
#[derive(Clone, Copy)]
pub struct Bound<'a> {
    pub routing: &'a Routing,
    pub parent: &'a Parent,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VirtualHost<'a> {
    domain: &'a str,
    requires_tls: bool,
    groups: Vec<Group<'a>>,
    doubts: Vec<String>,
}

/// Routes that Istio orders among themselves: those of one VirtualService, or of all HTTPRoutes that
/// name one host on one listener.
#[derive(Serialize)]
struct Group<'a> {
    objects: Vec<&'a str>,
    gateway: &'a str,
    /// The number of the server's port, which a match can ask for.
    port: u32,
    /// The groups are in Istio's order. That order is not known among those of one tier.
    tier: usize,
    #[serde(skip)]
    rank: Rank<'a>,
}

/// Istio's order: by the age of the Gateway, by server, by visibility, and by the age of the routes.
type Rank<'a> = (&'a str, usize, Visibility, &'a str);

/// Why a gateway has none of an object's routes. A later one came closer to being served.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Listener,
    Host,
    Namespace,
    Export,
    Status,
    None,
}

pub struct Builder<'m, 'a> {
    map: &'m Map<'a>,
    bound: Vec<(Bound<'a>, Obstacle)>,
    by_gateway: HashMap<(RoutingApi, &'a str), Vec<usize>>,
    comparisons: usize,
    entries: usize,
}

impl<'m, 'a> Builder<'m, 'a> {
    pub fn of(map: &'m Map<'a>) -> Self {
        let mut builder = Self {
            map,
            bound: Vec::new(),
            by_gateway: HashMap::new(),
            comparisons: 0,
            entries: 0,
        };
        let mut routings = Vec::from_iter(map.namespaces.values().flat_map(|it| &it.routing));
        routings.retain(|it| it.api != RoutingApi::Ingress && !it.hosts.is_empty());
        routings.sort_by_key(|it| &it.age);
        for routing in routings {
            for parent in routing.parents.iter().filter(|it| it.gateway != "mesh") {
                let list = builder.by_gateway.entry((routing.api, &parent.gateway));
                list.or_default().push(builder.bound.len());
                builder
                    .bound
                    .push((Bound { routing, parent }, Obstacle::Listener));
            }
        }
        builder
    }

    /// Whether it depends on the namespace of their pods which routes these Gateways have.
    pub fn has_private_routes(&self, gateways: &[&'a GatewayView]) -> bool {
        let keys = gateways.iter().map(|it| (it.api, it.name.as_str()));
        let indexes = keys.filter_map(|key| self.by_gateway.get(&key)).flatten();
        let mut bound = indexes.filter_map(|index| self.bound.get(*index));
        bound.any(|(it, _)| it.routing.export_to.is_some())
    }

    fn is_exhausted(&self) -> bool {
        self.comparisons > MAX_COMPARISONS || self.entries > MAX_ENTRIES
    }

    pub fn into_unserved(self) -> Vec<(Bound<'a>, String)> {
        let mut unserved: Vec<(Bound<'a>, String)> = Vec::new();
        if self.is_exhausted() {
            return unserved;
        }
        for (bound, obstacle) in self.bound {
            let namespace: &str = &bound.routing.namespace;
            let why: String = match obstacle {
                Obstacle::Listener => "It has no listener of that name, port and kind.".to_owned(),
                Obstacle::Host => "None of its listeners takes this host.".to_owned(),
                Obstacle::Namespace => format!("Its listener takes no routes from {namespace}."),
                Obstacle::Export => {
                    "The route's exportTo leaves out the gateway's pods.".to_owned()
                }
                Obstacle::Status => bound.parent.problems.join("; "),
                Obstacle::None => continue,
            };
            unserved.push((bound, why));
        }
        unserved
    }

    /// The virtual hosts of servers that share a table of routes, on pods in `namespace`.
    pub fn virtual_hosts(
        &mut self,
        namespace: &str,
        servers: &[Server<'a>],
        doubts: &mut Vec<String>,
    ) -> Vec<VirtualHost<'a>> {
        let mut hosts: BTreeMap<&'a str, VirtualHost<'a>> = BTreeMap::new();
        for (position, server) in servers.iter().enumerate() {
            self.add_server(namespace, position, *server, &mut hosts);
            if server.listener.redirects_to_https {
                let open = server.listener.hosts.iter();
                for (_, domain) in open.filter(|(from, _)| from.as_deref() == Some("*")) {
                    hosts.entry(domain).or_default().requires_tls = true;
                }
            }
        }
        if self.is_exhausted() {
            doubts.push("The map has too many hosts and routes to work this one out.".to_owned());
        }
        hosts.into_iter().map(in_order).collect()
    }

    fn add_server(
        &mut self,
        namespace: &str,
        position: usize,
        server: Server<'a>,
        hosts: &mut BTreeMap<&'a str, VirtualHost<'a>>,
    ) {
        let Server { gateway, listener } = server;
        let key: (RoutingApi, &str) = (gateway.api, &gateway.name);
        // The position of each group in its virtual host, by the domain and what merges it.
        let mut groups: HashMap<(&str, &str), usize> = HashMap::new();
        for index in self.by_gateway.get(&key).cloned().unwrap_or_default() {
            let is_exhausted: bool = self.is_exhausted();
            let Some((bound, closest)) = self.bound.get_mut(index).filter(|_| !is_exhausted) else {
                return;
            };
            let routing: &'a Routing = bound.routing;
            self.comparisons += routing.hosts.len() * (listener.hosts.len() + 1);
            let attached = attach(self.map, namespace, server, *bound);
            let obstacle: Obstacle = attached.as_ref().err().copied().unwrap_or(Obstacle::None);
            *closest = obstacle.max(*closest);
            for Attached {
                domain,
                written,
                doubt,
            } in attached.unwrap_or_default()
            {
                self.entries += 1;
                let host: &mut VirtualHost<'a> = hosts.entry(domain).or_default();
                host.requires_tls |= listener.redirects_to_https;
                host.doubts.extend(doubt);
                let merged_by: &str = match routing.api {
                    RoutingApi::Gateway => written,
                    RoutingApi::Istio | RoutingApi::Ingress => &routing.object,
                };
                let place: usize = *groups
                    .entry((domain, merged_by))
                    .or_insert(host.groups.len());
                match host.groups.get_mut(place) {
                    Some(group) if group.objects.last() == Some(&routing.object.as_str()) => {}
                    Some(group) => group.objects.push(&routing.object),
                    None => host
                        .groups
                        .push(Group::of(namespace, position, server, routing)),
                }
            }
        }
    }
}

impl<'a> Group<'a> {
    fn of(namespace: &str, position: usize, server: Server<'a>, oldest: &'a Routing) -> Self {
        // The Gateway API's listeners, and its groups without ages, have no order that can be told.
        let is_unordered: bool = oldest.api == RoutingApi::Gateway;
        let visibility: Visibility = if is_unordered && oldest.age.is_empty() {
            Visibility::Public
        } else {
            oldest.visibility(namespace).unwrap_or(Visibility::Public)
        };
        // Groups of one second are ordered by names that istiod makes up.
        let age: &str = match oldest.age.split_once(' ') {
            Some((time, _)) if is_unordered => time,
            _ => &oldest.age,
        };
        Self {
            objects: vec![&oldest.object],
            gateway: &server.gateway.name,
            port: server.listener.port,
            tier: 0,
            rank: (
                &server.gateway.age,
                if is_unordered { 0 } else { position },
                visibility,
                age,
            ),
        }
    }
}

fn in_order<'a>((domain, mut host): (&'a str, VirtualHost<'a>)) -> VirtualHost<'a> {
    host.domain = domain;
    host.groups.sort_by_key(|group| group.rank);
    let has_rival_gateways: bool = host.groups.windows(2).any(|pair| match pair {
        [first, second] => first.gateway != second.gateway && first.rank.0 == second.rank.0,
        _ => false,
    });
    let mut previous: Option<(Rank<'a>, usize)> = None;
    for group in &mut host.groups {
        group.tier = match previous {
            Some((rank, tier)) if rank == group.rank || has_rival_gateways => tier,
            Some((_, tier)) => tier + 1,
            None => 0,
        };
        previous = Some((group.rank, group.tier));
    }
    host
}

/// One host for which a server has an object's routes.
struct Attached<'a> {
    domain: &'a str,
    /// The host as the object has it, which may be wider.
    written: &'a str,
    doubt: Option<String>,
}

fn attach<'a>(
    map: &Map<'a>,
    namespace: &str,
    server: Server<'a>,
    Bound { routing, parent }: Bound<'a>,
) -> Result<Vec<Attached<'a>>, Obstacle> {
    let listener: &Listener = server.listener;
    if !is_chosen(listener, routing, parent) {
        return Err(Obstacle::Listener);
    }
    let mut attached: Vec<Attached<'a>> = Vec::new();
    let mut obstacle = Obstacle::Host;
    for (from, own) in &listener.hosts {
        let is_allowed: Option<bool> = allows(map, listener, from.as_deref(), &routing.namespace);
        for written in &routing.hosts {
            let Some(domain) = narrower(own, written) else {
                continue;
            };
            if routing.api == RoutingApi::Gateway && is_isolated(server, own, written) {
                continue;
            }
            obstacle = Obstacle::Namespace;
            if is_allowed != Some(false) {
                let doubt: Option<String> = doubt(routing, is_allowed);
                attached.push(Attached {
                    domain,
                    written,
                    doubt,
                });
            }
        }
    }
    if attached.is_empty() {
        Err(obstacle)
    } else if routing.visibility(namespace).is_none() {
        Err(Obstacle::Export)
    } else if parent.is_refused {
        Err(Obstacle::Status)
    } else {
        Ok(attached)
    }
}

fn doubt(routing: &Routing, is_allowed: Option<bool>) -> Option<String> {
    let Routing {
        object, namespace, ..
    } = routing;
    if is_allowed.is_none() {
        Some(format!(
            "The Namespace {namespace} was not read, so the listener may not take {object}."
        ))
    } else if routing.kind == "GRPCRoute" {
        Some(format!(
            "{object} is for gRPC, which this page does not follow."
        ))
    } else {
        None
    }
}

fn is_chosen(listener: &Listener, routing: &Routing, parent: &Parent) -> bool {
    parent
        .section
        .as_ref()
        .is_none_or(|it| *it == listener.name)
        && parent.port.is_none_or(|it| it == listener.port)
        && (listener.kinds.is_empty() || listener.kinds.contains(&routing.kind))
        && routing
            .routes
            .iter()
            .any(|it| it.protocol == listener.takes)
}

/// Whether a listener takes routes from a namespace. `None` if its labels were not read.
fn allows(map: &Map<'_>, listener: &Listener, from: Option<&str>, name: &str) -> Option<bool> {
    if let Some(from) = from {
        return Some(from == "*" || from == name);
    }
    let Some(selector) = &listener.namespace_selector else {
        return Some(false);
    };
    let labels = map.namespaces.get(name)?.labels.as_ref()?;
    Some(selector.accepts(labels))
}

fn narrower<'a>(first: &'a str, second: &'a str) -> Option<&'a str> {
    let hosts: [Host<'_>; 2] = [Host::parse(first), Host::parse(second)];
    if hosts[0].covers(&hosts[1]) {
        Some(second)
    } else if hosts[1].covers(&hosts[0]) {
        Some(first)
    } else {
        None
    }
}

/// Whether a more specific listener of the same port has all of the host, which then is its alone.
fn is_isolated(server: Server<'_>, own: &str, written: &str) -> bool {
    if !own.starts_with('*') {
        return false;
    }
    let host = Host::parse(written);
    let others = server.gateway.listeners.iter().filter(|other| {
        other.port == server.listener.port && other.protocol == server.listener.protocol
    });
    let mut names = others.flat_map(|it| &it.hosts).map(|(_, name)| name);
    names.any(|name| name != own && name.len() >= own.len() && Host::parse(name).covers(&host))
}
