//! The mesh by namespace, and each tenant's part of it: hosts, routes, mutual TLS, authorization,
//! identities and dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Serialize;

use super::gateways::GatewayView;
use super::routes::{RouteReader, RouteView};
use super::routing::Routing;
use super::security::{Authorization, Labels, PeerAuthentication, labels};
use super::settings::Settings;
use super::workloads::{NamespaceProxy, Service, WorkloadView, proxy_of_namespace, waypoint_of};
use crate::k8s::{Resource, kinds};
use crate::policy::{Policy, Team, Tenant};

/// Where a namespace's mode of mutual TLS comes from.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MtlsOrigin {
    /// A PeerAuthentication of its own.
    Namespace,
    /// The root namespace's PeerAuthentication.
    Mesh,
    /// No PeerAuthentication sets one.
    #[serde(rename = "Istio's default")]
    IstioDefault,
}

#[derive(Default)]
pub struct MeshView(pub BTreeMap<String, NamespaceView>);

#[derive(Default, Serialize)]
pub struct NamespaceView {
    /// The proxy that its pods get. `None` if the Namespace itself was not read.
    #[serde(skip)]
    pub(super) proxy: Option<NamespaceProxy>,
    /// The labels of the Namespace, if it was read.
    #[serde(skip)]
    pub(super) labels: Option<Labels>,
    waypoint: Option<String>,
    pub(super) routing: Vec<Routing>,
    #[serde(skip)]
    pub(super) gateways: Vec<GatewayView>,
    pub(super) authorization: Vec<Authorization>,
    pub(super) peers: Vec<PeerAuthentication>,
    pub(super) services: Vec<Service>,
    pub(super) workloads: Vec<WorkloadView>,
    #[serde(flatten)]
    pub(super) settings: Settings,
    /// The teams whose loops declare each of the objects above.
    pub(super) authors: BTreeMap<String, Vec<String>>,
}

static NOTHING: LazyLock<NamespaceView> = LazyLock::new(NamespaceView::default);

#[derive(Serialize)]
pub struct Mtls<'a> {
    pub namespace: &'a str,
    pub mode: &'a str,
    pub from: MtlsOrigin,
    pub overrides: Vec<String>,
}

#[derive(Serialize)]
pub struct Dependency<'a> {
    pub service: String,
    /// The team whose zone has the service. `None` in a namespace of no zone.
    pub team: Option<&'a str>,
}

/// A SPIFFE id, with the workloads to which Istio gives it.
#[derive(Serialize)]
pub struct SpiffeIdentity<'a> {
    pub id: String,
    pub workloads: BTreeSet<&'a str>,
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
    pub identities: Vec<SpiffeIdentity<'a>>,
}

impl MeshView {
    pub fn authorization_in(&self, namespace: &str) -> &[Authorization] {
        self.0
            .get(namespace)
            .map_or(&[], |contents| &contents.authorization)
    }

    pub(super) fn routing(&self) -> impl Iterator<Item = &Routing> {
        self.0.values().flat_map(|contents| &contents.routing)
    }

    pub(super) fn gateways(&self) -> impl Iterator<Item = &GatewayView> {
        self.0.values().flat_map(|contents| &contents.gateways)
    }

    /// `authors` are the teams whose loops declare the object.
    pub fn add(&mut self, policy: &Policy, resource: &Resource<'_>, authors: Vec<String>) {
        let id = &resource.id;
        let object = resource.root();
        if id.namespace.is_empty() {
            return;
        }
        let reader = RouteReader {
            id,
            cluster_domain: &policy.cluster_domain,
        };
        let contents = self.0.entry(id.namespace.clone()).or_default();
        match id.kind() {
            kind if Routing::KINDS.contains(&kind) => {
                contents.routing.extend(Routing::all_of(&reader, object))
            }
            kinds::AUTHORIZATION_POLICY => {
                let authorization = Authorization::of(id, object, &policy.trust_domain);
                contents.authorization.push(authorization);
            }
            kinds::PEER_AUTHENTICATION => contents.peers.push(PeerAuthentication::of(id, object)),
            kinds::SERVICE => contents.services.push(Service::of(&reader, object)),
            kind if kinds::WORKLOADS.contains(&kind) || is_rollout(resource) => {
                contents.workloads.push(WorkloadView::of(id, object))
            }
            kinds::ISTIO_GATEWAY | kinds::GATEWAY => {
                return contents.gateways.push(GatewayView::of(id, object));
            }
            kinds::NAMESPACE => return contents.read_namespace(resource),
            _ => return contents.settings.add(policy, &reader, object),
        }
        if !authors.is_empty() {
            contents.authors.insert(id.to_string(), authors);
        }
    }

    pub fn view<'a>(
        &'a self,
        policy: &'a Policy,
        team: &'a Team,
        tenant: &'a Tenant,
    ) -> TenantView<'a> {
        let starting = |prefix: &'a str| {
            self.0
                .range(prefix.to_owned()..)
                .take_while(move |(name, _)| name.starts_with(prefix))
        };
        let own = tenant
            .namespaces
            .iter()
            .flat_map(|glob| starting(glob.prefix()).filter(|(name, _)| glob.matches(name)));
        let mut own: BTreeMap<&str, &NamespaceView> = own
            .map(|(name, contents)| (name.as_str(), contents))
            .collect();
        for glob in tenant.namespaces.iter().filter(|glob| glob.is_literal()) {
            own.entry(glob.as_str()).or_insert(&NOTHING);
        }
        let of_mesh = self
            .0
            .get(&policy.root_namespace)
            .and_then(NamespaceView::mode);
        let dependency = |(namespace, service): &(String, String)| Dependency {
            service: format!("{namespace}/{service}"),
            team: policy.zone_team(namespace).map(|team| team.name.as_str()),
        };
        TenantView {
            name: &team.name,
            namespaces: tenant.namespaces.iter().map(|glob| glob.as_str()).collect(),
            hosts: tenant.hosts.iter().map(ToString::to_string).collect(),
            dependencies: tenant.dependencies.iter().map(dependency).collect(),
            mtls: own
                .iter()
                .map(|(name, it)| it.mtls(name, of_mesh))
                .collect(),
            routes: own
                .values()
                .flat_map(|contents| &contents.routing)
                .flat_map(|it| &it.routes)
                .collect(),
            authorization: own
                .values()
                .flat_map(|contents| &contents.authorization)
                .collect(),
            identities: own
                .iter()
                .flat_map(|(name, it)| it.identities(&policy.trust_domain, name))
                .collect(),
        }
    }
}

/// Whether it is an Argo Rollout with a pod template of its own.
fn is_rollout(resource: &Resource<'_>) -> bool {
    let kind = resource.id.kind();
    (kind.name, kind.group) == ("Rollout", "argoproj.io")
        && resource.root().at("spec.template").exists()
}

impl NamespaceView {
    fn read_namespace(&mut self, resource: &Resource<'_>) {
        let object = resource.root();
        let mut own: Labels = labels(object.at("metadata.labels"));
        own.insert(
            "kubernetes.io/metadata.name".to_owned(),
            resource.id.name.clone(),
        );
        self.labels = Some(own);
        self.proxy = Some(proxy_of_namespace(object));
        self.waypoint = waypoint_of(&resource.id, object);
    }

    fn mode(&self) -> Option<&str> {
        self.peers
            .iter()
            .filter(|peer| peer.selector.is_empty())
            .min_by_key(|peer| &peer.age)?
            .mode
            .as_deref()
    }

    /// The namespace's mutual TLS. `of_mesh` is the root namespace's mode, which holds where this
    /// one has none.
    fn mtls<'a>(&'a self, namespace: &'a str, of_mesh: Option<&'a str>) -> Mtls<'a> {
        let (mode, from) = match (self.mode(), of_mesh) {
            (Some(own), _) => (own, MtlsOrigin::Namespace),
            (None, Some(inherited)) => (inherited, MtlsOrigin::Mesh),
            (None, None) => ("PERMISSIVE", MtlsOrigin::IstioDefault),
        };
        let selective = self.peers.iter().filter(|peer| !peer.selector.is_empty());
        Mtls {
            namespace,
            mode,
            from,
            overrides: selective.map(PeerAuthentication::as_override).collect(),
        }
    }

    fn identities(&self, trust_domain: &str, namespace: &str) -> Vec<SpiffeIdentity<'_>> {
        let mut by_account: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for workload in &self.workloads {
            by_account
                .entry(&workload.account)
                .or_default()
                .insert(&workload.object);
        }
        let id = |account: &str| format!("spiffe://{trust_domain}/ns/{namespace}/sa/{account}");
        by_account
            .into_iter()
            .map(|(account, workloads)| SpiffeIdentity {
                id: id(account),
                workloads,
            })
            .collect()
    }
}
