//! What each object of a tenant needs to be granted.

use std::collections::BTreeSet;

use super::Draft;
use super::groups::TENANT_LABEL;
use super::hosts::segments;
use crate::analysis::writers::Writers;
use crate::k8s::names::namespaced;
use crate::k8s::{Node, ObjectId, Resource, kinds};
use crate::mesh::gateway_api::{self, Reference};
use crate::mesh::path_match::PathMatch;
use crate::mesh::{Host, ingress, pod, route, virtual_service, waypoint};
use crate::policy::{self, Steering};
use crate::text::non_empty;

/// How an object uses a host.
#[derive(Clone, Copy, PartialEq)]
enum Use<'a> {
    /// Under paths that start with these segments.
    Serves(&'a [Vec<String>]),
    Routes,
    Calls,
}

const SERVES_ALL: Use = Use::Serves(&[Vec::new()]);

impl Draft {
    pub(super) fn add_grants(&mut self, resource: &Resource<'_>, writers: &Writers) {
        let id = &resource.id;
        let spec = resource.root().peek("spec");
        match id.kind() {
            kinds::NAMESPACE => self.visit_namespace(resource),
            kinds::VIRTUAL_SERVICE => self.visit_virtual_service(id, spec),
            kinds::HTTP_ROUTE | kinds::GRPC_ROUTE | kinds::TLS_ROUTE | kinds::TCP_ROUTE => {
                self.visit_route(id, spec)
            }
            kinds::DESTINATION_RULE => self.add_host(id, spec.text_at("host"), Use::Calls),
            kinds::SERVICE => self.add_host(id, spec.text_at("externalName"), Use::Calls),
            kinds::SERVICE_ENTRY => {
                let endpoints = spec
                    .each("endpoints")
                    .map(|endpoint| endpoint.peek("address"));
                self.add_hosts(
                    id,
                    spec.each("hosts")
                        .chain(spec.each("addresses"))
                        .chain(endpoints),
                    Use::Calls,
                );
            }
            kinds::ENDPOINTS | kinds::ENDPOINT_SLICE => self.visit_endpoints(id, resource.root()),
            kinds::INGRESS if ingress::class(resource.root()) == Some("istio") => {
                self.visit_ingress(id, spec)
            }
            kinds::ISTIO_GATEWAY => {
                let hosts = spec
                    .each("servers")
                    .flat_map(|server| server.each("hosts"))
                    .filter_map(Node::peek_text);
                let names = hosts
                    .filter_map(|host| host.rsplit('/').next())
                    .filter(|name| *name != "*");
                names.for_each(|name| self.add_host(id, name, Use::Serves(&[])));
            }
            kinds::GATEWAY | kinds::LISTENER_SET | kinds::X_LISTENER_SET => {
                self.add_hosts(
                    id,
                    spec.each("listeners").map(|it| it.peek("hostname")),
                    Use::Serves(&[]),
                );
                if let Some(parent) = gateway_api::parent(spec, &id.namespace) {
                    let ports = spec
                        .each("listeners")
                        .filter(|listener| !gateway_api::is_on_usual_port(*listener))
                        .filter_map(|listener| listener.peek("port").number())
                        .map(|port| port as u64);
                    self.add_gateway(id, parent.namespace, parent.name, true, ports.collect());
                }
            }
            _ => {}
        }
        if matches!(
            id.kind(),
            kinds::NAMESPACE | kinds::SERVICE | kinds::SERVICE_ENTRY
        ) {
            self.add_waypoints(id, resource.root());
        } else if kinds::WORKLOADS.contains(&id.kind()) {
            self.add_waypoints(id, pod::template(id.kind(), resource.root()));
        }
        for (integration, _) in &writers.operators {
            for steering in integration.steering(id.kind(), resource.root()) {
                self.add_operators_hosts(id, &steering);
            }
        }
    }

    fn add_operators_hosts(&mut self, id: &ObjectId, steering: &Steering<'_>) {
        let usage = match steering.input.usage {
            policy::Use::Dns | policy::Use::WholeRoute => SERVES_ALL,
            policy::Use::Route | policy::Use::Certificate => Use::Serves(&[]),
            _ => return,
        };
        let list = steering.node.peek_text().unwrap_or_default();
        let names = list
            .split(',')
            .filter_map(|it| it.trim().rsplit('/').next());
        for name in names.filter(|name| *name != "*") {
            self.add_host(id, name, usage);
        }
    }

    fn visit_namespace(&mut self, namespace: &Resource<'_>) {
        let name = &namespace.id.name;
        self.namespaces.insert(name.clone());
        if name.starts_with("istio-") || *name == self.root {
            self.platform_namespaces.insert(name.clone());
        } else if !name.starts_with("kube-") {
            let tenant = self.tenants.entry(name.clone()).or_default();
            tenant.namespaces.insert(name.clone());
        }
        if let Some(label) = namespace.root().label(TENANT_LABEL).and_then(non_empty) {
            self.labels.insert(name.clone(), label.to_owned());
        }
        if namespace.root().label("istio.io/rev") == Some("default") {
            self.enrollment
                .insert(("istio.io/rev", "default".to_owned()));
        }
    }

    fn visit_virtual_service(&mut self, id: &ObjectId, spec: Node<'_>) {
        let gateways = virtual_service::gateways(spec).filter_map(Node::peek_text);
        let gateways: Vec<&str> = gateways.filter(|gateway| *gateway != "mesh").collect();
        let ports = spec
            .each("tcp")
            .flat_map(|route| route.each("match"))
            .filter_map(port);
        let has_hosts = spec.get("http").has_items() || spec.get("tls").has_items();
        for gateway in &gateways {
            let (namespace, name) = virtual_service::resolve_gateway(gateway, &id.namespace);
            self.add_gateway(id, namespace, name, has_hosts, ports.clone().collect());
        }
        let matches = virtual_service::matches_on(spec, "http", |gateway| gateway != "mesh");
        let mut paths = Vec::from_iter(
            matches
                .into_iter()
                .map(|one| segments(&PathMatch::of_istio(one))),
        );
        paths.extend(spec.get("tls").has_items().then(Vec::new));
        let usage = if gateways.is_empty() {
            Use::Routes
        } else {
            Use::Serves(&paths)
        };
        self.add_hosts(
            id,
            virtual_service::hosts(spec).map(|(node, _)| node),
            usage,
        );
        self.add_hosts(
            id,
            virtual_service::destinations(spec).map(|it| it.peek("host")),
            Use::Calls,
        );
    }

    fn visit_route(&mut self, id: &ObjectId, spec: Node<'_>) {
        let taken = if id.kind() == kinds::GRPC_ROUTE {
            PathMatch::of_grpc
        } else {
            PathMatch::of_http
        };
        let mut paths = Vec::from_iter(
            spec.each("rules")
                .flat_map(|it| it.each("matches"))
                .map(|it| segments(&taken(it))),
        );
        paths.extend(
            spec.each("rules")
                .any(|rule| !rule.get("matches").has_items())
                .then(Vec::new),
        );
        for reference in gateway_api::parents(spec, &id.namespace)
            .chain(gateway_api::targets(spec, &id.namespace))
        {
            let Reference {
                node,
                kind,
                namespace,
                name,
            } = reference;
            match kind.name {
                "Service" => self.add_host(
                    id,
                    &format!("{name}.{namespace}.svc.{}", self.domain),
                    Use::Calls,
                ),
                "Hostname" => self.add_host(id, name, Use::Calls),
                _ if !reference.is_gateway() => {}
                _ if id.kind() == kinds::TCP_ROUTE => {
                    self.add_gateway(id, namespace, name, false, port(node).into_iter().collect())
                }
                _ => {
                    self.add_gateway(id, namespace, name, true, BTreeSet::new());
                    self.add_hosts(id, route::hosts(id.kind(), spec), Use::Serves(&paths));
                }
            }
        }
    }

    /// Grants the addresses of endpoints that are written by hand, and are no pod's.
    fn visit_endpoints(&mut self, id: &ObjectId, object: Node<'_>) {
        let is_outside = |endpoint: &Node<'_>| !endpoint.peek("targetRef").exists();
        let subsets = object.each("subsets");
        let listed =
            subsets.flat_map(|it| it.each("addresses").chain(it.each("notReadyAddresses")));
        self.add_hosts(
            id,
            listed.filter(is_outside).map(|it| it.peek("ip")),
            Use::Calls,
        );
        let of_slice = object.each("endpoints").filter(is_outside);
        self.add_hosts(id, of_slice.flat_map(|it| it.each("addresses")), Use::Calls);
    }

    fn visit_ingress(&mut self, id: &ObjectId, spec: Node<'_>) {
        for rule in spec.each("rules") {
            let paths = Vec::from_iter(
                rule.get("http")
                    .each("paths")
                    .map(|it| segments(&PathMatch::of_ingress(it))),
            );
            self.add_host(id, rule.text_at("host"), Use::Serves(&paths));
        }
        self.add_hosts(
            id,
            spec.each("tls").flat_map(|tls| tls.each("hosts")),
            SERVES_ALL,
        );
    }

    fn add_waypoints(&mut self, id: &ObjectId, labelled: Node<'_>) {
        let own = &id.namespace;
        let Some(tenant) = self.tenants.get_mut(own) else {
            return;
        };
        let outside = waypoint::named(labelled, own).filter(|waypoint| waypoint.namespace != own);
        let grants = outside.map(|waypoint| format!("{}/{}", waypoint.namespace, waypoint.name));
        tenant
            .waypoints
            .extend(grants.filter(|grant| namespaced(grant).is_ok()));
    }

    fn add_hosts<'a>(
        &mut self,
        id: &ObjectId,
        hosts: impl Iterator<Item = Node<'a>>,
        usage: Use<'_>,
    ) {
        hosts
            .filter_map(Node::peek_text)
            .for_each(|host| self.add_host(id, host, usage));
    }

    fn add_gateway(
        &mut self,
        id: &ObjectId,
        namespace: &str,
        name: &str,
        has_hosts: bool,
        ports: BTreeSet<u64>,
    ) {
        let gateway = format!("{namespace}/{name}");
        let Some(tenant) = self.tenants.get_mut(&id.namespace) else {
            return;
        };
        if namespace == id.namespace || namespaced(&gateway).is_err() {
            return;
        }
        if has_hosts {
            tenant.gateways.insert(gateway.clone());
        }
        if !ports.is_empty() {
            let valid = ports.into_iter().filter(|port| (1..=65_535).contains(port));
            tenant.ports.entry(gateway).or_default().extend(valid);
        }
    }

    /// Grants a host for this use. One that no grant can cover is left for the rehearsal to report.
    fn add_host(&mut self, id: &ObjectId, written: &str, usage: Use<'_>) {
        let host = Host::parse(written);
        let name = host.to_string();
        let service = name
            .strip_suffix(&format!(".svc.{}", self.domain))
            .and_then(|rest| rest.rsplit_once('.'));
        let is_short = name
            .split_once('.')
            .is_some_and(|(_, rest)| self.namespaces.contains(rest))
            || name.ends_with(".svc");
        let is_external =
            name.contains('.') && !is_short && !name.ends_with(&self.domain) && name != "*.local";
        let Some(tenant) = self.tenants.get_mut(&id.namespace) else {
            return;
        };
        match (service, &host, usage) {
            (Some((service, namespace)), Host::Name(_), _)
                if namespace != id.namespace && is_plain(service, namespace) =>
            {
                tenant.dependencies.insert(format!("{namespace}/{service}"));
            }
            (None, Host::Name(_), Use::Serves(paths)) if is_external || name == "*" => {
                tenant
                    .served
                    .entry(name)
                    .or_default()
                    .extend(paths.iter().cloned());
            }
            (None, Host::Name(_), Use::Routes) if is_external => {
                tenant.routed.insert(name);
            }
            (None, Host::Name(_), Use::Calls) if is_external => {
                tenant.egress.insert(name);
            }
            (None, Host::Addresses(_), Use::Routes | Use::Calls) => {
                tenant.egress.insert(name);
            }
            _ => {}
        }
    }
}

fn port(holder: Node<'_>) -> Option<u64> {
    Some(holder.peek("port").number()? as u64)
}

/// Whether these can be the names of one Service and its namespace.
fn is_plain(service: &str, namespace: &str) -> bool {
    !service.contains(['*', '.', '_']) && !namespace.contains('_')
}
