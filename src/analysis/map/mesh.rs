//! Each tenant's part of the mesh: hosts, routes, mutual TLS, authorization, identities and dependencies.

use crate::mesh::pod;
use std::collections::BTreeMap;
use std::collections::BTreeSet;

use serde::Serialize;

use crate::k8s::{Node, ObjectId, Resource, kinds};
use crate::mesh::route::{self, Route};
use crate::mesh::{authorization, gateway_api};
use crate::policy::{Policy, Team, Tenant};
use crate::text::{clipped, non_empty};

/// By namespace.
#[derive(Default)]
pub struct Mesh(BTreeMap<String, Contents>);

#[derive(Default)]
struct Contents {
    routes: Vec<RouteView>,
    authorization: Vec<Authorization>,
    mode: Option<String>,
    /// The PeerAuthentications that are for some workloads only.
    overrides: Vec<String>,
    /// By service account.
    workloads: BTreeMap<String, BTreeSet<String>>,
}

static NOTHING: Contents = Contents {
    routes: Vec::new(),
    authorization: Vec::new(),
    mode: None,
    overrides: Vec::new(),
    workloads: BTreeMap::new(),
};

/// An object's first route lists all its hosts, and the others at most this many, or the map would grow as their product.
const MAX_REPEATED_HOSTS: usize = 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RouteView {
    pub object: String,
    pub hosts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_hosts: Option<usize>,
    pub name: String,
    pub destinations: Vec<String>,
    pub timeout: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Authorization {
    pub object: String,
    pub action: String,
    pub scope: String,
    pub sources: Vec<String>,
    pub is_dry_run: bool,
}

#[derive(Serialize)]
pub struct Mtls<'a> {
    pub namespace: &'a str,
    pub mode: &'a str,
    /// `namespace`, `mesh`, or `Istio's default`.
    pub from: &'static str,
    pub overrides: &'a [String],
}

#[derive(Serialize)]
pub struct Dependency<'a> {
    pub service: String,
    /// `None` in a namespace of no zone.
    pub team: Option<&'a str>,
}

/// A SPIFFE id, with the workloads to which Istio gives it.
#[derive(Serialize)]
pub struct Identity<'a> {
    pub id: String,
    pub workloads: &'a BTreeSet<String>,
}

#[derive(Serialize)]
pub struct TenantView<'a> {
    pub name: &'a str,
    pub namespaces: Vec<&'a str>,
    pub hosts: Vec<String>,
    pub dependencies: Vec<Dependency<'a>>,
    pub mtls: Vec<Mtls<'a>>,
    pub routes: Vec<&'a RouteView>,
    pub authorization: Vec<&'a Authorization>,
    pub identities: Vec<Identity<'a>>,
}

impl Mesh {
    pub fn authorization_in(&self, namespace: &str) -> &[Authorization] {
        self.0.get(namespace).map_or(&[], |contents| &contents.authorization)
    }

    pub fn add(&mut self, resource: &Resource<'_>) {
        let (id, spec) = (&resource.id, resource.root().peek("spec"));
        if id.namespace.is_empty() {
            return;
        }
        let contents = self.0.entry(id.namespace.clone()).or_default();
        match id.kind() {
            kinds::VIRTUAL_SERVICE | kinds::HTTP_ROUTE | kinds::GRPC_ROUTE => contents.routes.extend(routes(id, spec)),
            kinds::AUTHORIZATION_POLICY => contents.authorization.push(authorization(id, resource.root())),
            kinds::PEER_AUTHENTICATION => contents.add_peer_authentication(spec),
            kind if kinds::WORKLOADS.contains(&kind) => contents.add_workload(id, resource.root()),
            _ => {}
        }
    }

    pub fn view<'a>(&'a self, policy: &'a Policy, team: &'a Team, tenant: &'a Tenant) -> TenantView<'a> {
        let starting =
            |prefix: &'a str| self.0.range(prefix.to_owned()..).take_while(move |(name, _)| name.starts_with(prefix));
        let own =
            tenant.namespaces.iter().flat_map(|glob| starting(glob.prefix()).filter(|(name, _)| glob.matches(name)));
        let mut own: BTreeMap<&str, &Contents> = own.map(|(name, contents)| (name.as_str(), contents)).collect();
        for glob in tenant.namespaces.iter().filter(|glob| glob.is_literal()) {
            own.entry(glob.as_str()).or_insert(&NOTHING);
        }
        let of_mesh = self.0.get(&policy.root_namespace).and_then(|root| root.mode.as_deref());
        let mtls = |(namespace, contents): (&&'a str, &&'a Contents)| {
            let inherited = of_mesh.map_or(("PERMISSIVE", "Istio's default"), |mode| (mode, "mesh"));
            let (mode, from) = contents.mode.as_deref().map_or(inherited, |mode| (mode, "namespace"));
            Mtls { namespace, mode, from, overrides: &contents.overrides }
        };
        let dependency = |(namespace, service): &(String, String)| Dependency {
            service: format!("{namespace}/{service}"),
            team: policy.zone_team(namespace).map(|team| team.name.as_str()),
        };
        TenantView {
            name: &team.name,
            namespaces: tenant.namespaces.iter().map(|glob| glob.as_str()).collect(),
            hosts: tenant.hosts.iter().map(ToString::to_string).collect(),
            dependencies: tenant.dependencies.iter().map(dependency).collect(),
            mtls: own.iter().map(mtls).collect(),
            routes: own.values().flat_map(|contents| &contents.routes).collect(),
            authorization: own.values().flat_map(|contents| &contents.authorization).collect(),
            identities: own.iter().flat_map(|(name, it)| it.identities(&policy.trust_domain, name)).collect(),
        }
    }
}

impl Contents {
    fn add_workload(&mut self, id: &ObjectId, workload: Node<'_>) {
        let name = |keys: &'static str| non_empty(pod::template(id.kind(), workload).text_at(keys));
        // The second is deprecated, but the API server still falls back on it.
        let account = name("spec.serviceAccountName").or(name("spec.serviceAccount")).unwrap_or("default");
        self.workloads.entry(account.to_owned()).or_default().insert(id.to_string());
    }

    fn identities<'a>(&'a self, trust_domain: &'a str, namespace: &'a str) -> impl Iterator<Item = Identity<'a>> {
        let id = move |account: &str| format!("spiffe://{trust_domain}/ns/{namespace}/sa/{account}");
        self.workloads.iter().map(move |(account, workloads)| Identity { id: id(account), workloads })
    }

    fn add_peer_authentication(&mut self, spec: Node<'_>) {
        let mode = non_empty(spec.text_at("mtls.mode")).filter(|mode| *mode != "UNSET").map(str::to_owned);
        let Some(selector) = selector(spec) else {
            self.mode = mode.or(self.mode.take());
            return;
        };
        let ports =
            spec.peek("portLevelMtls").children().map(|port| format!("port {} {}", port.key(), port.text_at("mode")));
        let modes = Vec::from_iter(mode.into_iter().chain(ports)).join(", ");
        self.overrides.push(format!("{selector}: {}", non_empty(&modes).unwrap_or("none")));
    }
}

/// The routes that send traffic on.
fn routes(id: &ObjectId, spec: Node<'_>) -> Vec<RouteView> {
    let services = gateway_api::parents(spec, &id.namespace).filter(|parent| parent.kind.name == "Service");
    let hosts = route::hosts(id.kind(), spec).filter_map(Node::peek_text).chain(services.map(|parent| parent.name));
    let hosts: Vec<&str> = hosts.collect();
    let view = |(position, route): (usize, Route<'_>)| RouteView {
        object: id.to_string(),
        hosts: hosts
            .iter()
            .take(if position == 0 { hosts.len() } else { MAX_REPEATED_HOSTS })
            .map(|host| clipped(host, 255).into_owned())
            .collect(),
        more_hosts: (position > 0 && hosts.len() > MAX_REPEATED_HOSTS).then(|| hosts.len() - MAX_REPEATED_HOSTS),
        name: route.name().map_or_else(|| route.node.path().to_string().replacen("spec.", "", 1), str::to_owned),
        destinations: route.backend_names().map(str::to_owned).collect(),
        timeout: route.timeout().plain(),
    };
    route::routes(id.kind(), spec)
        .filter(|route| route.backend_names().next().is_some())
        .enumerate()
        .map(view)
        .collect()
}

fn selector(spec: Node<'_>) -> Option<String> {
    let labels =
        spec.at("selector.matchLabels").children().filter_map(|it| Some(format!("{}={}", it.key(), it.plain()?)));
    let targets = authorization::targets(spec).map(|it| format!("{} {}", it.text_at("kind"), it.text_at("name")));
    let all: Vec<String> = labels.chain(targets).collect();
    (!all.is_empty()).then(|| all.join(", "))
}

fn authorization(id: &ObjectId, object: Node<'_>) -> Authorization {
    // All conditions of one source must hold, and any one source is enough.
    let source = |from: Node<'_>| {
        let values = |list: Node<'_>| Vec::from_iter(list.children().filter_map(Node::peek_text)).join(", ");
        let conditions = from.peek("source").children().map(|list| format!("{} {}", list.key(), values(list)));
        conditions.collect::<Vec<_>>().join(" and ")
    };
    let spec = object.peek("spec");
    let sources = spec.each("rules").flat_map(|rule| {
        let from = rule.peek("from");
        from.items().map(source).chain((!from.has_items()).then(String::new))
    });
    Authorization {
        object: id.to_string(),
        action: spec.peek("action").plain().unwrap_or_else(|| "ALLOW".to_owned()),
        scope: selector(spec).unwrap_or_else(|| "every workload".to_owned()),
        sources: sources.map(|source| if source.is_empty() { "anyone".to_owned() } else { source }).collect(),
        is_dry_run: authorization::is_dry_run(object),
    }
}
