//! Each tenant's part of the mesh: hosts, routes, mutual TLS, authorization, identities and dependencies.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::identity::{Accounts, Identity};
use crate::inventory::Resource;
use crate::json::{entries, items, plain, text, texts};
use crate::k8s::kinds;
use crate::policy::{Policy, Team, Tenant};

/// By namespace.
#[derive(Default)]
pub struct Mesh(BTreeMap<String, Contents>);

#[derive(Default)]
struct Contents {
    routes: Vec<Route>,
    authorization: Vec<Authorization>,
    mode: Option<String>,
    /// The PeerAuthentications that are for some workloads only.
    overrides: Vec<String>,
    accounts: Accounts,
}

static NOTHING: Contents = Contents {
    routes: Vec::new(),
    authorization: Vec::new(),
    mode: None,
    overrides: Vec::new(),
    accounts: Accounts::NONE,
};

#[derive(Serialize)]
pub struct Route {
    pub object: String,
    pub hosts: Vec<String>,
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

#[derive(Serialize)]
pub struct TenantView<'a> {
    pub name: &'a str,
    pub namespaces: Vec<&'a str>,
    pub hosts: Vec<String>,
    pub dependencies: Vec<Dependency<'a>>,
    pub mtls: Vec<Mtls<'a>>,
    pub routes: Vec<&'a Route>,
    pub authorization: Vec<&'a Authorization>,
    pub identities: Vec<Identity<'a>>,
}

impl Mesh {
    pub fn see_namespace(&mut self, namespace: &str) {
        if !namespace.is_empty() && !self.0.contains_key(namespace) {
            self.0.insert(namespace.to_owned(), Contents::default());
        }
    }

    pub fn authorization_in(&self, namespace: &str) -> &[Authorization] {
        self.0.get(namespace).map_or(&[], |contents| &contents.authorization)
    }

    /// `object` is `resource` with its defaults.
    pub fn see(&mut self, resource: &Resource<'_>, object: &Value) {
        let id = &resource.id;
        self.see_namespace(&id.namespace);
        let Some(contents) = self.0.get_mut(&id.namespace) else { return };
        let name = id.to_string();
        match id.kind() {
            kinds::VIRTUAL_SERVICE => {
                contents.routes.extend(routes(&name, object, ["hosts", "http", "route", "destination/host", "timeout"]))
            }
            kinds::HTTP_ROUTE | kinds::GRPC_ROUTE => {
                contents.routes.extend(routes(
                    &name,
                    object,
                    ["hostnames", "rules", "backendRefs", "name", "timeouts/request"],
                ));
            }
            kinds::AUTHORIZATION_POLICY => {
                contents.authorization.push(authorization(name, object, resource.metadata.is_dry_run()))
            }
            kinds::PEER_AUTHENTICATION => {
                let mode = Some(text(object, "/spec/mtls/mode")).filter(|mode| !matches!(*mode, "" | "UNSET"));
                let ports = entries(object, "/spec/portLevelMtls")
                    .map(|(port, mtls)| format!("port {port} {}", text(mtls, "/mode")));
                match selector(object) {
                    Some(selector) => {
                        let modes = Vec::from_iter(mode.map(str::to_owned).into_iter().chain(ports)).join(", ");
                        contents
                            .overrides
                            .push(format!("{selector}: {}", if modes.is_empty() { "none" } else { &modes }));
                    }
                    None => contents.mode = mode.map(str::to_owned).or(contents.mode.take()),
                }
            }
            kind if kinds::WORKLOADS.contains(&kind) => contents.accounts.see(id, object),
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
            identities: own.iter().flat_map(|(name, it)| it.accounts.identities(&policy.trust_domain, name)).collect(),
        }
    }
}

/// The routes that send traffic on. The keys lead to the hosts, routes, destinations, a destination's name and the timeout.
fn routes(name: &str, object: &Value, [hosts, routes, destinations, destination, timeout]: [&str; 5]) -> Vec<Route> {
    let mut hosts: Vec<String> = texts(object, &format!("/spec/{hosts}")).map(str::to_owned).collect();
    let services = items(object, "/spec/parentRefs").iter().filter(|parent| text(parent, "/kind") == "Service");
    hosts.extend(services.map(|parent| text(parent, "/name").to_owned()));
    let route = |(index, route): (usize, &Value)| Route {
        object: name.to_owned(),
        hosts: hosts.clone(),
        name: route.get("name").map_or_else(|| format!("{routes}[{index}]"), plain),
        destinations: items(route, &format!("/{destinations}"))
            .iter()
            .map(|it| text(it, &format!("/{destination}")).to_owned())
            .collect(),
        timeout: route.pointer(&format!("/{timeout}")).map(plain),
    };
    items(object, &format!("/spec/{routes}"))
        .iter()
        .enumerate()
        .map(route)
        .filter(|route| !route.destinations.is_empty())
        .collect()
}

fn selector(object: &Value) -> Option<String> {
    let labels = entries(object, "/spec/selector/matchLabels").map(|(key, value)| format!("{key}={}", plain(value)));
    let targets = items(object, "/spec/targetRefs").iter().chain(object.pointer("/spec/targetRef"));
    let all: Vec<String> =
        labels.chain(targets.map(|it| format!("{} {}", text(it, "/kind"), text(it, "/name")))).collect();
    (!all.is_empty()).then(|| all.join(", "))
}

fn authorization(name: String, object: &Value, is_dry_run: bool) -> Authorization {
    // All conditions of one source must hold, and any one source is enough.
    let source = |from: &Value| {
        let conditions = entries(from, "/source")
            .map(|(key, values)| format!("{key} {}", Vec::from_iter(texts(values, "")).join(", ")));
        conditions.collect::<Vec<_>>().join(" and ")
    };
    let sources = items(object, "/spec/rules").iter().flat_map(|rule| {
        let from = items(rule, "/from");
        from.iter().map(source).chain(from.is_empty().then(String::new))
    });
    Authorization {
        object: name,
        action: object.pointer("/spec/action").map_or("ALLOW".to_owned(), plain),
        scope: selector(object).unwrap_or_else(|| "every workload".to_owned()),
        sources: sources.map(|source| if source.is_empty() { "anyone".to_owned() } else { source }).collect(),
        is_dry_run,
    }
}
