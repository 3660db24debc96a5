//! Grants that match what a cluster does today. They describe it, and do not judge it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::cluster::Access;
use crate::inventory::{Live, Loops, ObjectId, Resource};
use crate::json::{items, text, texts};
use crate::k8s::kinds;
use crate::mesh::Host;
use crate::policy::service_account;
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

    pub async fn fill(&mut self, access: &Access) -> anyhow::Result<()> {
        let mut live = Live::connect(access).await?;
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
        let (id, object) = (&resource.id, resource.value());
        match id.kind() {
            kinds::NAMESPACE if id.name.starts_with("kube-") => {}
            kinds::NAMESPACE if id.name.starts_with("istio-") || id.name == self.root => {
                self.platform_namespaces.extend([id.name.clone()])
            }
            kinds::NAMESPACE => drop(self.tenants.entry(id.name.clone()).or_default()),
            kinds::VIRTUAL_SERVICE => self.see_virtual_service(id, object),
            kinds::HTTP_ROUTE | kinds::GRPC_ROUTE | kinds::TLS_ROUTE | kinds::TCP_ROUTE => self.see_route(id, object),
            kinds::DESTINATION_RULE => self.add_host(id, text(object, "/spec/host"), Use::Calls),
            kinds::SERVICE => self.add_host(id, text(object, "/spec/externalName"), Use::Calls),
            kinds::SERVICE_ENTRY => {
                let endpoints = items(object, "/spec/endpoints").iter().map(|endpoint| text(endpoint, "/address"));
                let hosts = texts(object, "/spec/hosts").chain(texts(object, "/spec/addresses")).chain(endpoints);
                hosts.for_each(|host| self.add_host(id, host, Use::Calls));
            }
            kinds::INGRESS => {
                let class = object
                    .pointer("/metadata/annotations/kubernetes.io~1ingress.class")
                    .or(object.pointer("/spec/ingressClassName"));
                let rules = items(object, "/spec/rules").iter().filter(|_| class.is_some_and(|class| class == "istio"));
                rules.for_each(|rule| self.add_host(id, text(rule, "/host"), Use::Serves));
            }
            _ => {}
        }
    }

    fn see_virtual_service(&mut self, id: &ObjectId, object: &Value) {
        let routes = || ["/spec/http", "/spec/tcp", "/spec/tls"].into_iter().flat_map(|list| items(object, list));
        let matches = || routes().flat_map(|route| items(route, "/match"));
        let gateways = texts(object, "/spec/gateways").chain(matches().flat_map(|one| texts(one, "/gateways")));
        let gateways: Vec<&str> = gateways.filter(|gateway| *gateway != "mesh").collect();
        let ports = items(object, "/spec/tcp")
            .iter()
            .flat_map(|route| items(route, "/match"))
            .filter_map(|one| one.get("port")?.as_u64());
        let has_hosts = !items(object, "/spec/http").is_empty() || !items(object, "/spec/tls").is_empty();
        for gateway in &gateways {
            let (namespace, name) = crate::engine::resolve_gateway(gateway, &id.namespace);
            self.add_gateway(id, namespace, name, has_hosts, ports.clone().collect());
        }
        let usage = if gateways.is_empty() { Use::Routes } else { Use::Serves };
        texts(object, "/spec/hosts")
            .chain(matches().flat_map(|one| texts(one, "/sniHosts")))
            .for_each(|host| self.add_host(id, host, usage));
        let destinations = routes().flat_map(|route| items(route, "/route").iter().chain(items(route, "/mirrors")));
        let hosts = destinations
            .map(|entry| text(entry, "/destination/host"))
            .chain(routes().map(|route| text(route, "/mirror/host")));
        hosts.for_each(|host| self.add_host(id, host, Use::Calls));
    }

    fn see_route(&mut self, id: &ObjectId, object: &Value) {
        let rules = items(object, "/spec/rules");
        let backends = rules.iter().flat_map(|rule| items(rule, "/backendRefs"));
        let filters = rules.iter().chain(backends.clone()).flat_map(|holder| items(holder, "/filters"));
        let of_filters =
            filters.flat_map(|it| ["/requestMirror/backendRef", "/externalAuth/backendRef"].map(|at| it.pointer(at)));
        let backends = backends.chain(of_filters.flatten());
        for (reference, default) in
            items(object, "/spec/parentRefs").iter().map(|it| (it, "Gateway")).chain(backends.map(|it| (it, "Service")))
        {
            let namespace = reference.get("namespace").and_then(Value::as_str).unwrap_or(&id.namespace);
            let name = text(reference, "/name");
            match reference.get("kind").and_then(Value::as_str).unwrap_or(default) {
                "Service" => self.add_host(id, &format!("{name}.{namespace}.svc.{}", self.domain), Use::Calls),
                "Hostname" => self.add_host(id, name, Use::Calls),
                "Gateway" | "ListenerSet" | "XListenerSet" => {
                    let is_tcp = id.kind() == kinds::TCP_ROUTE;
                    self.add_gateway(
                        id,
                        namespace,
                        name,
                        !is_tcp,
                        reference.get("port").and_then(Value::as_u64).filter(|_| is_tcp).into_iter().collect(),
                    );
                    if !is_tcp && items(object, "/spec/hostnames").is_empty() {
                        self.add_host(id, "*", Use::Serves);
                    }
                    texts(object, "/spec/hostnames").for_each(|host| self.add_host(id, host, Use::Serves));
                }
                _ => {}
            }
        }
    }

    fn add_gateway(&mut self, id: &ObjectId, namespace: &str, name: &str, has_hosts: bool, ports: BTreeSet<u64>) {
        let gateway = format!("{namespace}/{name}");
        if let Some(tenant) = self
            .tenants
            .get_mut(&id.namespace)
            .filter(|_| namespace != id.namespace && crate::k8s::names::namespaced(&gateway).is_ok())
        {
            tenant.gateways.extend(has_hosts.then(|| gateway.clone()));
            if !ports.is_empty() {
                tenant
                    .ports
                    .entry(gateway)
                    .or_default()
                    .extend(ports.into_iter().filter(|port| (1..=65_535).contains(port)));
            }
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
        // As a tenant's it would make every account in it that tenant's too. It may serve a webhook receiver.
        for name in ["flux-system", "argocd"].into_iter().filter(|_| !loops.all.is_empty()) {
            if self.tenants.remove(name).is_some_and(|tenant| !is_idle(&tenant)) {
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
            let only = namespaces.first().copied().filter(|_| namespaces.len() == 1);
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
