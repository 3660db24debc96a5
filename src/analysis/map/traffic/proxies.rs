//! The pods of each gateway, and their listeners. Gateways that select the same pods share them.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::pods::{Proxy, Roster};
use super::virtual_hosts::{Bound, Builder, Server, VirtualHost};
use crate::analysis::map::Map;
use crate::analysis::map::gateways::{GATEWAY_NAME, GatewayView, Listener};
use crate::analysis::map::routes::RouteProtocol;
use crate::analysis::map::routing::RoutingApi;
use crate::analysis::map::security::{Labels, selects};
use crate::policy::Zone;

#[derive(Serialize)]
pub struct GatewayProxy<'a> {
    /// The Gateways that configure it.
    names: Vec<&'a str>,
    api: RoutingApi,
    pods: usize,
    chains: Vec<Chain<'a>>,
    doubts: Vec<String>,
}

/// The servers that share one table of routes: all of a plain port, or one with TLS.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Chain<'a> {
    /// The ports that a client connects to.
    ports: Vec<u32>,
    /// The port of the pods. `None` if their Service was not read.
    target_port: Option<u32>,
    protocol: &'a str,
    has_tls: bool,
    takes: RouteProtocol,
    /// The hosts of its servers. With TLS, the most specific one picks the chain.
    server_names: Vec<&'a str>,
    hosts: Vec<VirtualHost<'a>>,
    doubts: Vec<String>,
}

/// A gateway that an object names, and that has none of its routes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unserved<'a> {
    object: &'a str,
    gateway: &'a str,
    /// Why not. `None` if the gateway was not read.
    why: Option<String>,
}

/// Each port of the Services of a gateway's pods, with the pods' port for it.
type Exposure = Option<BTreeMap<u32, u32>>;

pub fn all<'a>(
    map: &Map<'a>,
    roster: &mut Roster<'_, 'a>,
) -> (Vec<GatewayProxy<'a>>, Vec<Unserved<'a>>) {
    let mut builder = Builder::of(map);
    let mut proxies: Vec<GatewayProxy<'a>> = Vec::new();
    for (position, gateways) in by_pods(map, roster) {
        proxies.extend(proxy(map, roster, &mut builder, position, gateways));
    }
    let gateways = map.namespaces.values().flat_map(|it| &it.gateways);
    let known: HashSet<(RoutingApi, &str)> =
        gateways.map(|it| (it.api, it.name.as_str())).collect();
    let mut unserved: Vec<Unserved<'a>> = Vec::new();
    for (Bound { routing, parent }, why) in builder.into_unserved() {
        let is_known: bool = known.contains(&(routing.api, parent.gateway.as_str()));
        unserved.push(Unserved {
            object: &routing.object,
            gateway: &parent.gateway,
            why: is_known.then_some(why),
        });
    }
    (proxies, unserved)
}

/// The Gateways of each workload. Pods that were not read are taken to be beside their Gateway.
fn by_pods<'a>(
    map: &Map<'a>,
    roster: &mut Roster<'_, 'a>,
) -> BTreeMap<usize, Vec<&'a GatewayView>> {
    let mut groups: BTreeMap<usize, Vec<&GatewayView>> = BTreeMap::new();
    let mut assumed: HashMap<&Labels, usize> = HashMap::new();
    let mut gateways = Vec::from_iter(map.namespaces.values().flat_map(|it| &it.gateways));
    gateways.retain(|it| it.class != "istio-waypoint");
    // The platform's Gateways come first, since pods are seldom beside a tenant's.
    gateways.sort_by_key(|it| !is_platforms(map, it.namespace()));
    for gateway in gateways {
        let (namespace, selector) = (gateway.namespace(), &gateway.selector);
        let within: Option<&str> = gateway.account.as_ref().map(|_| namespace);
        let mut positions: Vec<usize> = roster.selected(selector, within);
        positions.retain(|it| roster.get(*it).is_some_and(|it| it.proxy == Proxy::Gateway));
        if let Some(account) = &gateway.account {
            positions.truncate(1);
            if positions.is_empty() {
                positions.push(roster.deploy(namespace, selector, account));
            }
        } else if positions.is_empty() {
            let entry = assumed.entry(selector);
            positions.push(*entry.or_insert_with(|| roster.assume(namespace, selector, true)));
        }
        for position in positions {
            groups.entry(position).or_default().push(gateway);
        }
    }
    groups
}

fn is_platforms(map: &Map<'_>, namespace: &str) -> bool {
    matches!(map.audience.policy.zone(namespace), Zone::Platform)
}

fn proxy<'a>(
    map: &Map<'a>,
    roster: &Roster<'_, 'a>,
    builder: &mut Builder<'_, 'a>,
    position: usize,
    mut gateways: Vec<&'a GatewayView>,
) -> Option<GatewayProxy<'a>> {
    let pods = roster.get(position)?;
    gateways.sort_by_key(|it| &it.age);
    let api: RoutingApi = gateways.first()?.api;
    let mut doubts: Vec<String> = Vec::new();
    for gateway in &gateways {
        if let Some(what) = gateway.unknown {
            doubts.push(format!("The Gateway {} has {what}.", gateway.name));
        }
    }
    let is_assumed: bool = api == RoutingApi::Istio && pods.named_ports.is_none();
    if is_assumed && (!is_platforms(map, pods.namespace) || builder.has_private_routes(&gateways)) {
        doubts.push("The gateway's pods were not read, and may have other routes.".to_owned());
    }
    let mut exposure: Exposure = None;
    if !pods.labels.contains_key(GATEWAY_NAME) {
        let services = map.namespaces.get(pods.namespace).map(|it| &it.services);
        for service in services.into_iter().flatten() {
            if !service.selector.is_empty() && selects(&service.selector, pods.labels) {
                let ports = service.ports.iter();
                let ports = ports.filter_map(|it| Some((it.port, it.target_on(pods.named_ports)?)));
                exposure.get_or_insert_default().extend(ports);
            }
        }
    }
    let mut chains: Vec<Chain<'a>> = Vec::new();
    for (target, servers) in by_port(&gateways, &exposure) {
        let (with_tls, plain): (Vec<Server<'a>>, Vec<Server<'a>>) =
            servers.iter().partition(|it| it.listener.has_tls());
        let is_mixed: bool = !with_tls.is_empty() && !plain.is_empty();
        for shared in with_tls.chunks(1).chain([plain.as_slice()]) {
            let Some(mut chain) = Chain::of(builder, pods.namespace, shared) else {
                continue;
            };
            chain.expose(target, &exposure, api);
            if is_mixed || shared.iter().any(|it| it.listener.takes != chain.takes) {
                chain
                    .doubts
                    .push("Servers of different protocols share this port.".to_owned());
            }
            chains.push(chain);
        }
    }
    Some(GatewayProxy {
        names: gateways.iter().map(|it| it.name.as_str()).collect(),
        api,
        pods: position,
        chains,
        doubts,
    })
}

/// A server's number is a port of the gateway's Service if that has one, and else of its pods.
fn by_port<'a>(
    gateways: &[&'a GatewayView],
    exposure: &Exposure,
) -> BTreeMap<u32, Vec<Server<'a>>> {
    let mut ports: BTreeMap<u32, Vec<Server<'a>>> = BTreeMap::new();
    for gateway in gateways {
        for listener in &gateway.listeners {
            let target = exposure.as_ref().and_then(|it| it.get(&listener.port));
            let servers = ports.entry(*target.unwrap_or(&listener.port)).or_default();
            servers.push(Server { gateway, listener });
        }
    }
    ports
}

impl<'a> Chain<'a> {
    fn of(builder: &mut Builder<'_, 'a>, namespace: &str, servers: &[Server<'a>]) -> Option<Self> {
        let first: &Listener = servers.first()?.listener;
        let mut doubts: Vec<String> = Vec::new();
        for Server { gateway, listener } in servers {
            if let Some(what) = listener.unknown {
                doubts.push(format!("A server of {} has {what}.", gateway.name));
            }
        }
        let names = servers.iter().flat_map(|it| &it.listener.hosts);
        Some(Self {
            ports: Vec::new(),
            target_port: None,
            protocol: &first.protocol,
            has_tls: first.has_tls(),
            takes: first.takes,
            server_names: names.map(|(_, host)| host.as_str()).collect(),
            hosts: builder.virtual_hosts(namespace, servers, &mut doubts),
            doubts,
        })
    }

    fn expose(&mut self, target: u32, exposure: &Exposure, api: RoutingApi) {
        if exposure.is_some() || api == RoutingApi::Gateway {
            self.target_port = Some(target);
        }
        let leading = exposure.iter().flatten().filter(|(_, it)| **it == target);
        self.ports = leading.map(|(port, _)| *port).collect();
        if self.ports.is_empty() {
            self.ports.push(target);
            if exposure.is_some() {
                self.doubts
                    .push(format!("The gateway's Service has no port {target}."));
            }
        }
    }
}
