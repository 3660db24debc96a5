//! Grants that match what a cluster does today. They describe it, whether or not it is sound.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::gitops::{self, Loops};
use crate::inventory::ClusterInventory;
use crate::k8s::names::{namespaced, service_account};
use crate::k8s::{Node, ObjectId, Resource, kinds};
use crate::mesh::gateway_api::{self, Reference};
use crate::mesh::{Host, ingress, route, virtual_service, waypoint};
use crate::text::{listed, quoted};

pub const PLATFORM: &str = "platform";

type Accounts = BTreeSet<(String, String)>;

#[derive(Default)]
pub struct Draft {
    pub root: String,
    pub domain: String,
    pub platform_namespaces: BTreeSet<String>,
    pub authorities: BTreeMap<String, Accounts>,
    /// By namespace.
    pub tenants: BTreeMap<String, TenantDraft>,
    /// What only a person can settle.
    pub doubts: BTreeSet<String>,
}

#[derive(Default)]
pub struct TenantDraft {
    pub accounts: Accounts,
    pub hosts: BTreeSet<String>,
    pub gateways: BTreeSet<String>,
    pub ports: BTreeMap<String, BTreeSet<u64>>,
    pub egress: BTreeSet<String>,
    pub dependencies: BTreeSet<String>,
    pub waypoints: BTreeSet<String>,
    /// External hosts that it routes for sidecars only. Those that it does not also serve at a gateway become egress.
    routed: BTreeSet<String>,
}

/// How an object uses a host.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Serves,
    Routes,
    Calls,
}

impl Draft {
    pub fn new(root: &str, domain: &str) -> Self {
        Self {
            root: root.to_owned(),
            domain: domain.to_lowercase(),
            platform_namespaces: [root.to_owned()].into(),
            authorities: [(PLATFORM.to_owned(), Accounts::new())].into(),
            ..Self::default()
        }
    }

    /// A Tenant cannot have the name of an Authority.
    pub fn tenant_name(&self, namespace: &str) -> String {
        if self.authorities.contains_key(namespace) { format!("{namespace}.tenant") } else { namespace.to_owned() }
    }

    pub async fn fill(&mut self, mut cluster: ClusterInventory) -> anyhow::Result<()> {
        let loops = cluster.loops().await;
        let mut kinds = cluster.kinds(&[], &[]).await;
        kinds.retain(|served| !kinds::WORKLOADS.contains(&served.kind()));
        // The namespaces must be known before a host can be told from `name.namespace`.
        kinds.sort_by_key(|served| served.kind() != kinds::NAMESPACE);
        cluster.each(&kinds, |resource| self.visit(&resource)).await;
        if let Some(error) = cluster.errors.first() {
            anyhow::bail!("a draft from part of the cluster would leave grants out: {}", error.message);
        }
        self.settle_zones(&loops);
        self.settle_hosts();
        self.add_accounts(&loops);
        Ok(())
    }

    fn visit(&mut self, resource: &Resource<'_>) {
        let (id, spec) = (&resource.id, resource.root().peek("spec"));
        match id.kind() {
            kinds::NAMESPACE if id.name.starts_with("kube-") => {}
            kinds::NAMESPACE if id.name.starts_with("istio-") || id.name == self.root => {
                self.platform_namespaces.insert(id.name.clone());
            }
            kinds::NAMESPACE => {
                self.tenants.entry(id.name.clone()).or_default();
            }
            kinds::VIRTUAL_SERVICE => self.visit_virtual_service(id, spec),
            kinds::HTTP_ROUTE | kinds::GRPC_ROUTE | kinds::TLS_ROUTE | kinds::TCP_ROUTE => self.visit_route(id, spec),
            kinds::DESTINATION_RULE => self.add_host(id, spec.text_at("host"), Use::Calls),
            kinds::SERVICE => self.add_host(id, spec.text_at("externalName"), Use::Calls),
            kinds::SERVICE_ENTRY => {
                let endpoints = spec.each("endpoints").map(|endpoint| endpoint.peek("address"));
                self.add_hosts(id, spec.each("hosts").chain(spec.each("addresses")).chain(endpoints), Use::Calls);
            }
            kinds::INGRESS if ingress::class(resource.root()) == Some("istio") => {
                let certified = spec.each("tls").flat_map(|tls| tls.each("hosts"));
                self.add_hosts(id, ingress::rule_hosts(spec).chain(certified), Use::Serves);
            }
            _ => {}
        }
        if matches!(id.kind(), kinds::NAMESPACE | kinds::SERVICE | kinds::SERVICE_ENTRY) {
            self.add_waypoints(resource);
        }
    }

    fn visit_virtual_service(&mut self, id: &ObjectId, spec: Node<'_>) {
        let gateways = virtual_service::gateways(spec).filter_map(Node::peek_text);
        let gateways: Vec<&str> = gateways.filter(|gateway| *gateway != "mesh").collect();
        let ports = spec.each("tcp").flat_map(|route| route.each("match")).filter_map(port);
        let has_hosts = spec.get("http").has_items() || spec.get("tls").has_items();
        for gateway in &gateways {
            let (namespace, name) = virtual_service::resolve_gateway(gateway, &id.namespace);
            self.add_gateway(id, namespace, name, has_hosts, ports.clone().collect());
        }
        let usage = if gateways.is_empty() { Use::Routes } else { Use::Serves };
        self.add_hosts(id, virtual_service::hosts(spec).map(|(node, _)| node), usage);
        self.add_hosts(id, virtual_service::destinations(spec).map(|it| it.peek("host")), Use::Calls);
    }

    fn visit_route(&mut self, id: &ObjectId, spec: Node<'_>) {
        for reference in gateway_api::parents(spec, &id.namespace).chain(gateway_api::targets(spec, &id.namespace)) {
            let Reference { node, kind, namespace, name } = reference;
            match kind.name {
                "Service" => self.add_host(id, &format!("{name}.{namespace}.svc.{}", self.domain), Use::Calls),
                "Hostname" => self.add_host(id, name, Use::Calls),
                _ if !reference.is_gateway() => {}
                _ if id.kind() == kinds::TCP_ROUTE => {
                    self.add_gateway(id, namespace, name, false, port(node).into_iter().collect())
                }
                _ => {
                    self.add_gateway(id, namespace, name, true, BTreeSet::new());
                    if route::hosts(id.kind(), spec).next().is_none() {
                        self.add_host(id, "*", Use::Serves);
                    }
                    self.add_hosts(id, route::hosts(id.kind(), spec), Use::Serves);
                }
            }
        }
    }

    fn add_waypoints(&mut self, resource: &Resource<'_>) {
        let own = &resource.id.namespace;
        let Some(tenant) = self.tenants.get_mut(own) else { return };
        let outside = waypoint::named(resource.root(), own).filter(|waypoint| waypoint.namespace != own);
        let grants = outside.map(|waypoint| format!("{}/{}", waypoint.namespace, waypoint.name));
        tenant.waypoints.extend(grants.filter(|grant| namespaced(grant).is_ok()));
    }

    fn add_hosts<'a>(&mut self, id: &ObjectId, hosts: impl Iterator<Item = Node<'a>>, usage: Use) {
        hosts.filter_map(Node::peek_text).for_each(|host| self.add_host(id, host, usage));
    }

    fn add_gateway(&mut self, id: &ObjectId, namespace: &str, name: &str, has_hosts: bool, ports: BTreeSet<u64>) {
        let gateway = format!("{namespace}/{name}");
        let Some(tenant) = self.tenants.get_mut(&id.namespace) else { return };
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

    fn add_host(&mut self, id: &ObjectId, written: &str, usage: Use) {
        let host = Host::parse(written);
        let name = host.to_string();
        let service = name.strip_suffix(&format!(".svc.{}", self.domain)).and_then(|rest| rest.rsplit_once('.'));
        let is_short =
            name.split_once('.').is_some_and(|(_, rest)| self.tenants.contains_key(rest)) || name.ends_with(".svc");
        let is_external = name.contains('.') && !is_short && !name.ends_with(&self.domain) && name != "*.local";
        let is_plain = |service: &str, namespace: &str| !service.contains(['*', '.', '_']) && !namespace.contains('_');
        let Some(tenant) = self.tenants.get_mut(&id.namespace) else { return };
        match (service, &host) {
            (Some((_, namespace)), _) if namespace == id.namespace => return,
            (Some((service, namespace)), Host::Name(_)) if is_plain(service, namespace) => {
                tenant.dependencies.insert(format!("{namespace}/{service}"))
            }
            (None, Host::Addresses(_)) if usage != Use::Serves => tenant.egress.insert(name),
            (None, Host::Name(_)) if is_external => match usage {
                Use::Serves => tenant.hosts.insert(name),
                Use::Routes => tenant.routed.insert(name),
                Use::Calls => tenant.egress.insert(name),
            },
            _ if !name.contains(['.', '*']) => return,
            _ => {
                let (object, host) = (quoted(&id.to_string()), quoted(written));
                let doubt = format!("{object} takes {host}, which no grant can cover. Have it name a host in full.");
                self.doubts.insert(doubt)
            }
        };
    }

    /// Drafts no Tenant for the loops' own namespaces, nor for an unused `default`.
    fn settle_zones(&mut self, loops: &Loops) {
        let is_idle = |tenant: &TenantDraft| {
            let grants = [&tenant.hosts, &tenant.gateways, &tenant.egress, &tenant.routed, &tenant.dependencies];
            grants.iter().all(|grant| grant.is_empty()) && tenant.ports.is_empty() && tenant.waypoints.is_empty()
        };
        if self.tenants.get("default").is_some_and(is_idle) {
            self.tenants.remove("default");
        }
        // If a Tenant had the loops' namespace, every loop would act as that tenant. It goes to the platform if it has
        // routes, as for a webhook receiver.
        for name in gitops::TOOLS.iter().filter_map(|tool| tool.namespace) {
            if !loops.all.is_empty() && self.tenants.remove(name).is_some_and(|tenant| !is_idle(&tenant)) {
                self.platform_namespaces.insert(name.to_owned());
            }
        }
    }

    fn settle_hosts(&mut self) {
        let mut servers: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (namespace, tenant) in &mut self.tenants {
            tenant.egress.extend(tenant.routed.difference(&tenant.hosts).cloned().collect::<Vec<_>>());
            tenant.hosts.iter().for_each(|host| servers.entry(host.clone()).or_default().push(namespace.clone()));
        }
        for (host, namespaces) in servers.into_iter().filter(|(_, namespaces)| namespaces.len() > 1) {
            for namespace in &namespaces {
                self.tenants.entry(namespace.clone()).or_default().hosts.remove(&host);
            }
            let names = listed(namespaces);
            self.doubts.insert(format!("{host} is served from {names}. Grant it to one, or make them one Tenant."));
        }
    }

    /// An account whose loops keep to one tenant's namespace is that tenant's. Any other is an Authority's.
    fn add_accounts(&mut self, loops: &Loops) {
        let mut reach: BTreeMap<(String, String), BTreeSet<&str>> = BTreeMap::new();
        for one in &loops.all {
            if let Some((namespace, name)) = one.account.as_deref().and_then(service_account) {
                let namespaces = one.inventory.iter().flatten().map(|id| id.namespace.as_str());
                reach.entry((namespace.to_owned(), name.to_owned())).or_default().extend(namespaces);
            } else {
                let doubt = "has no service account of its own, so its writes cannot be told from other loops'.";
                self.doubts.insert(format!("{} {doubt}", quoted(&one.label)));
            }
        }
        for (account, namespaces) in reach {
            let only = if namespaces.len() == 1 { namespaces.first().copied() } else { None };
            let home = if self.tenants.contains_key(&account.0) { Some(account.0.as_str()) } else { only };
            if let Some(tenant) = home.and_then(|namespace| self.tenants.get_mut(namespace)) {
                tenant.accounts.insert(account);
                continue;
            }
            let is_platforms = namespaces.contains(self.root.as_str())
                && self.authorities.get(PLATFORM).is_some_and(Accounts::is_empty);
            let authority = if is_platforms { PLATFORM } else { &account.1 };
            self.authorities.entry(authority.to_owned()).or_default().insert(account);
        }
    }
}

fn port(holder: Node<'_>) -> Option<u64> {
    Some(holder.peek("port").number()? as u64)
}

/// A policy document as YAML. `spec` is already indented.
pub fn document(kind: &str, name: &str, spec: &str) -> String {
    format!("---\napiVersion: demarc.dev/v1\nkind: {kind}\nmetadata:\n  name: {}\nspec:\n{spec}", json!(name))
}
