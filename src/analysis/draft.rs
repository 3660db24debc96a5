//! Grants that match what a cluster does today. They describe it, whether or not it is sound.

use std::collections::{BTreeMap, BTreeSet};

use crate::gitops::Loops;
use crate::inventory::ClusterInventory;
use crate::k8s::names::service_account;
use crate::k8s::{Node, ObjectId, Resource, kinds};
use crate::mesh::gateway_api::{self, Reference};
use crate::mesh::{Host, ingress, route, virtual_service};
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
    /// Outside names that it routes for sidecars only: its own if a gateway has them too, else ones that it calls.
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
        let (platform_namespaces, authorities) =
            ([root.to_owned()].into(), [(PLATFORM.to_owned(), Accounts::new())].into());
        Self {
            root: root.to_owned(),
            domain: domain.to_lowercase(),
            platform_namespaces,
            authorities,
            ..Self::default()
        }
    }

    /// Teams share one set of names.
    pub fn tenant_name(&self, namespace: &str) -> String {
        if self.authorities.contains_key(namespace) { format!("{namespace}.tenant") } else { namespace.to_owned() }
    }

    pub async fn fill(&mut self, mut live: ClusterInventory) -> anyhow::Result<()> {
        let loops = live.loops().await;
        let mut kinds = live.kinds(&[], &[]).await;
        kinds.retain(|served| !kinds::WORKLOADS.contains(&served.kind()));
        // The namespaces must be known before a host can be told from `name.namespace`.
        kinds.sort_by_key(|served| served.kind() != kinds::NAMESPACE);
        live.each(&kinds, |resource| self.see(&resource)).await;
        if let Some(error) = live.errors.first() {
            anyhow::bail!("a draft from part of the cluster would leave grants out: {}", error.message);
        }
        self.settle_zones(&loops);
        self.settle_hosts();
        self.add_accounts(&loops);
        Ok(())
    }

    fn see(&mut self, resource: &Resource<'_>) {
        let (id, spec) = (&resource.id, resource.root().peek("spec"));
        match id.kind() {
            kinds::NAMESPACE if id.name.starts_with("kube-") => {}
            kinds::NAMESPACE if id.name.starts_with("istio-") || id.name == self.root => {
                self.platform_namespaces.extend([id.name.clone()])
            }
            kinds::NAMESPACE => drop(self.tenants.entry(id.name.clone()).or_default()),
            kinds::VIRTUAL_SERVICE => self.see_virtual_service(id, spec),
            kinds::HTTP_ROUTE | kinds::GRPC_ROUTE | kinds::TLS_ROUTE | kinds::TCP_ROUTE => self.see_route(id, spec),
            kinds::DESTINATION_RULE => self.add_host(id, spec.text_at("host"), Use::Calls),
            kinds::SERVICE => self.add_host(id, spec.text_at("externalName"), Use::Calls),
            kinds::SERVICE_ENTRY => {
                let endpoints = spec.each("endpoints").map(|endpoint| endpoint.peek("address"));
                self.add_hosts(id, spec.each("hosts").chain(spec.each("addresses")).chain(endpoints), Use::Calls);
            }
            kinds::INGRESS if ingress::class(resource.root()) == Some("istio") => {
                self.add_hosts(id, ingress::rule_hosts(spec), Use::Serves);
            }
            _ => {}
        }
    }

    fn see_virtual_service(&mut self, id: &ObjectId, spec: Node<'_>) {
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

    fn see_route(&mut self, id: &ObjectId, spec: Node<'_>) {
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

    fn add_hosts<'a>(&mut self, id: &ObjectId, hosts: impl Iterator<Item = Node<'a>>, usage: Use) {
        hosts.filter_map(Node::peek_text).for_each(|host| self.add_host(id, host, usage));
    }

    fn add_gateway(&mut self, id: &ObjectId, namespace: &str, name: &str, has_hosts: bool, ports: BTreeSet<u64>) {
        let gateway = format!("{namespace}/{name}");
        let Some(tenant) = self.tenants.get_mut(&id.namespace) else { return };
        if namespace == id.namespace || crate::k8s::names::namespaced(&gateway).is_err() {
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
        let Some(tenant) = self.tenants.get_mut(&id.namespace) else { return };
        match (service, &host) {
            (Some((_, namespace)), _) if namespace == id.namespace => {}
            (Some((service, namespace)), Host::Name(_))
                if !service.contains(['*', '.', '_']) && !namespace.contains('_') =>
            {
                tenant.dependencies.insert(format!("{namespace}/{service}"));
            }
            (None, Host::Addresses(_)) if usage != Use::Serves => drop(tenant.egress.insert(name)),
            (None, Host::Name(_))
                if name.contains('.') && !is_short && !name.ends_with(&self.domain) && name != "*.local" =>
            {
                match usage {
                    Use::Serves => &mut tenant.hosts,
                    Use::Routes => &mut tenant.routed,
                    Use::Calls => &mut tenant.egress,
                }
                .insert(name);
            }
            _ if !name.contains(['.', '*']) => {}
            _ => drop(self.doubts.insert(format!(
                "{} takes {}, which no grant can cover. Have it name a host in full.",
                quoted(&id.to_string()),
                quoted(written)
            ))),
        }
    }

    /// A namespace in which loops live, or that Kubernetes made and nobody routes in, is no team's.
    fn settle_zones(&mut self, loops: &Loops) {
        let is_idle = |tenant: &TenantDraft| {
            [&tenant.hosts, &tenant.gateways, &tenant.egress, &tenant.routed, &tenant.dependencies]
                .iter()
                .all(|it| it.is_empty())
        };
        if self.tenants.get("default").is_some_and(is_idle) {
            self.tenants.remove("default");
        }
        // If a Tenant had the loops' namespace, every loop would act as that tenant. It goes to the platform if it has
        // routes, as for a webhook receiver.
        for name in ["flux-system", "argocd"] {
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
            self.doubts.insert(format!(
                "{host} is served from {}. Grant it to one, or make them one Tenant.",
                listed(namespaces)
            ));
        }
    }

    /// An account whose loops keep to one tenant's namespace is that tenant's. Any other is an Authority's.
    fn add_accounts(&mut self, loops: &Loops) {
        let mut reach: BTreeMap<(String, String), BTreeSet<&str>> = BTreeMap::new();
        for one in &loops.all {
            match one.account.as_deref().and_then(service_account) {
                Some((namespace, name)) => reach
                    .entry((namespace.to_owned(), name.to_owned()))
                    .or_default()
                    .extend(one.inventory.iter().flatten().map(|id| id.namespace.as_str())),
                None => drop(self.doubts.insert(format!(
                    "{} has no service account of its own, so its writes cannot be told from other loops'.",
                    quoted(&one.label)
                ))),
            }
        }
        for (account, namespaces) in reach {
            let only = if namespaces.len() == 1 { namespaces.first().copied() } else { None };
            let home = [Some(account.0.as_str()), only]
                .into_iter()
                .flatten()
                .find(|namespace| self.tenants.contains_key(*namespace));
            let is_platforms = namespaces.contains(self.root.as_str())
                && self.authorities.get(PLATFORM).is_some_and(Accounts::is_empty);
            match home.and_then(|namespace| self.tenants.get_mut(namespace)) {
                Some(tenant) => tenant.accounts.insert(account),
                None => self
                    .authorities
                    .entry(if is_platforms { PLATFORM.to_owned() } else { account.1.clone() })
                    .or_default()
                    .insert(account),
            };
        }
    }
}

fn port(holder: Node<'_>) -> Option<u64> {
    Some(holder.peek("port").number()? as u64)
}
