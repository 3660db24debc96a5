//! An estimate of what one tenant's objects together make another team's proxy hold.
//!
//! Most of it is products: a proxy has a cluster for each port of a service and each subset of its
//! DestinationRule, and a copy of a service's routes for each of its ports.

use std::collections::{HashMap, HashSet};

use crate::k8s::ObjectId;
use crate::mesh::footprint::CLUSTER_BYTES;
use crate::mesh::relative::{DestinationRule, Port, Protocol, Relative, Routes, Shape, Target};

#[derive(Clone, Default)]
pub struct Estimate {
    pub bytes: u64,
    /// The objects that add to it, largest first.
    pub parts: Vec<Part>,
}

#[derive(Clone)]
pub struct Part {
    pub id: ObjectId,
    pub bytes: u64,
    /// The clusters, or the copies of routes, that those bytes are for.
    pub copies: u64,
}

impl Estimate {
    pub fn of<'a>(all: impl IntoIterator<Item = &'a Relative>) -> Self {
        let all: Vec<&Relative> = all.into_iter().collect();
        let on_shared = on_shared_waypoints(&all);
        let is_held = |it: &&Relative| it.is_exported || on_shared.contains_key(&it.id);
        let services = Services::of(all.iter().copied().filter(is_held));
        let mut route_bytes = HashMap::new();
        for relative in &all {
            if let Shape::Routes(routes) = &relative.shape {
                route_bytes.insert(&relative.id, routes.bytes);
            }
        }
        let mut estimate = Self::default();
        for relative in &all {
            let (bytes, copies) = match &relative.shape {
                Shape::Access(access) => {
                    let targets = access.targets.iter();
                    let ports: u64 = targets.filter_map(|(id, _)| on_shared.get(id)).sum();
                    (access.bytes.saturating_mul(ports), ports)
                }
                _ if !is_held(relative) => continue,
                Shape::Service(ports) => clusters(proxied(ports)),
                Shape::Entry(entry) => clusters(entry.hosts.len() as u64 * proxied(&entry.ports)),
                Shape::Rule(rule) => of_rule(rule, services.named_by(&rule.target)),
                Shape::Routes(routes) => of_routes(routes, &services, &route_bytes),
                _ => (0, 0),
            };
            if bytes > 0 {
                estimate.bytes = estimate.bytes.saturating_add(bytes);
                estimate.parts.push(Part {
                    id: relative.id.clone(),
                    bytes,
                    copies,
                });
            }
        }
        estimate
            .parts
            .sort_by(|a, b| (b.bytes, &a.id).cmp(&(a.bytes, &b.id)));
        estimate
    }
}

/// The Services that are behind a waypoint of another namespace, each with its number of ports. Such
/// a waypoint holds them whatever their `exportTo`.
fn on_shared_waypoints<'a>(all: &[&'a Relative]) -> HashMap<&'a ObjectId, u64> {
    let is_shared = |it: &Relative| {
        let mut waypoints = it.binding.waypoints.iter();
        waypoints.any(|name| name.namespace != it.id.namespace)
    };
    let namespaces: HashSet<&str> = all
        .iter()
        .filter(|it| matches!(it.shape, Shape::Namespace(_)) && is_shared(it))
        .map(|it| it.id.name.as_str())
        .collect();
    let mut services = HashMap::new();
    for relative in all {
        let follows =
            !relative.binding.is_own && namespaces.contains(relative.id.namespace.as_str());
        if let Shape::Service(ports) = &relative.shape
            && (follows || is_shared(relative))
        {
            services.insert(&relative.id, proxied(ports));
        }
    }
    services
}

/// How many services there are, and how many ports they have.
#[derive(Clone, Copy, Default)]
struct Count {
    services: u64,
    ports: u64,
}

/// The Services that another team's proxy holds, by namespace and name. Either may be `*`.
struct Services<'a>(HashMap<(&'a str, &'a str), Count>);

impl<'a> Services<'a> {
    fn of(all: impl Iterator<Item = &'a Relative>) -> Self {
        let mut counts: HashMap<(&str, &str), Count> = HashMap::new();
        for relative in all {
            let Shape::Service(ports) = &relative.shape else {
                continue;
            };
            let ObjectId {
                namespace, name, ..
            } = &relative.id;
            for key in [
                (namespace.as_str(), name.as_str()),
                (namespace, "*"),
                ("*", "*"),
            ] {
                let count = counts.entry(key).or_default();
                count.services += 1;
                count.ports += proxied(ports);
            }
        }
        Self(counts)
    }

    fn named_by(&self, target: &'a Target) -> Count {
        target
            .service()
            .and_then(|key| self.0.get(&key))
            .copied()
            .unwrap_or_default()
    }
}

fn proxied(ports: &[Port]) -> u64 {
    ports
        .iter()
        .filter(|port| port.protocol != Protocol::Udp)
        .count() as u64
}

fn clusters(count: u64) -> (u64, u64) {
    (count.saturating_mul(CLUSTER_BYTES), count)
}

fn of_rule(rule: &DestinationRule, count: Count) -> (u64, u64) {
    let of_one_port = rule
        .subsets
        .saturating_mul(CLUSTER_BYTES)
        .saturating_add(rule.hash_bytes);
    let of_single_ports = rule.port_hash_bytes.saturating_mul(count.services);
    let bytes = of_one_port
        .saturating_mul(count.ports)
        .saturating_add(of_single_ports);
    (bytes, count.ports * (rule.subsets + 1))
}

/// A sidecar and a gateway each hold their own copies, so the one with more counts.
fn of_routes<'a>(
    routes: &'a Routes,
    services: &Services<'a>,
    route_bytes: &HashMap<&ObjectId, u64>,
) -> (u64, u64) {
    let on_sidecars: u64 = routes
        .targets
        .iter()
        .map(|target| services.named_by(target).ports.max(1))
        .sum();
    let copies = on_sidecars.max(routes.gateway_hosts);
    let mut bytes = routes.bytes;
    for (delegate, matches) in &routes.delegates {
        let of_delegate = route_bytes.get(delegate).copied().unwrap_or_default();
        bytes = bytes.saturating_add(of_delegate.saturating_mul(*matches));
    }
    (bytes.saturating_mul(copies), copies)
}
