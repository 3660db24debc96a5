//! What lies outside a tenant's namespaces, of which its map takes only the parts that bear on it.

mod contest;
mod gateways;
mod policies;
mod routes;
mod settings;

use std::collections::BTreeSet;

use serde_json::Value;

use self::policies::Callers;
use super::gateways::{GATEWAY_NAME, GatewayView};
use super::mesh::MeshView;
use super::routes::RouteReader;
use super::routing::{Routing, RoutingApi};
use super::security::{Authorization, selects};
use super::workloads::WorkloadView;
use crate::analysis::audience::{Audience, Place};
use crate::k8s::{ObjectId, Resource, kinds};
use crate::policy::Tenant;

/// The objects that may bear on the tenant. Which of them do can be told only once its own are
/// known.
#[derive(Default)]
pub struct Outside {
    candidates: MeshView,
    /// The platform's AuthorizationPolicies, each with its authors.
    policies: Vec<(ObjectId, Value, Vec<String>)>,
    /// Istio's Gateways in other tenants' namespaces, which can select the pods of a shared one.
    foreign_gateways: Vec<GatewayView>,
    /// The tenant's hosts on which a withheld object bears.
    pub contested_hosts: BTreeSet<String>,
}

impl Outside {
    /// Whether [`Self::add`] reads an object of another tenant's, or of no zone.
    pub fn reads_foreign(id: &ObjectId) -> bool {
        Routing::KINDS.contains(&id.kind()) || is_gateway(id)
    }

    pub fn add(&mut self, audience: &Audience<'_>, resource: &Resource<'_>, authors: Vec<String>) {
        let (id, Some((_, tenant))) = (&resource.id, audience.only()) else {
            return;
        };
        let is_platforms = audience.place(&id.namespace) == Place::Platform;
        if is_platforms && id.kind() == kinds::AUTHORIZATION_POLICY {
            self.policies
                .push((id.clone(), resource.root().to_json(), authors));
        } else if is_platforms
            || (is_gateway(id) && tenant.gateway(&id.namespace, &id.name).is_some())
        {
            self.candidates.add(audience.policy, resource, authors);
        } else if Routing::KINDS.contains(&id.kind()) {
            let reader = RouteReader {
                id,
                cluster_domain: &audience.policy.cluster_domain,
            };
            for routing in Routing::all_of(&reader, resource.root()) {
                let contested = contest::by_routing(audience, tenant, &routing);
                self.contested_hosts.extend(contested);
            }
        } else if id.kind() == kinds::ISTIO_GATEWAY {
            self.foreign_gateways
                .push(GatewayView::of(id, resource.root()));
        }
    }

    /// Adds the parts that bear on the tenant to `mesh`, which so far holds only its own
    /// namespaces.
    pub fn share_with(&mut self, audience: &Audience<'_>, mesh: &mut MeshView) {
        let Some((_, tenant)) = audience.only() else {
            return;
        };
        let callers = Callers::named_in(mesh, tenant);
        let mut used = self.used_gateways(audience, tenant, mesh);
        self.add_gateways_of_same_pods(audience, tenant, &mut used);
        routes::share(audience, &used, &mut self.candidates, mesh);
        gateways::share(audience, tenant, &used, &mut self.candidates, mesh);
        self.share_workloads(audience, mesh);
        self.share_policies(audience, &callers, mesh);
        settings::share(audience, &mut self.candidates, mesh);
        self.share_mutual_tls(audience, mesh);
        hide_names_in_ages(mesh);
    }

    /// The gateways that the tenant is granted or names, and those on which the platform serves its
    /// hosts.
    fn used_gateways(
        &self,
        audience: &Audience<'_>,
        tenant: &Tenant,
        own: &MeshView,
    ) -> BTreeSet<String> {
        let mut used: BTreeSet<String> = tenant.gateways.iter().map(ToString::to_string).collect();
        used.extend(
            tenant
                .waypoints
                .iter()
                .map(|(namespace, name)| format!("{namespace}/{name}")),
        );
        used.extend(
            own.routing()
                .flat_map(|routing| &routing.parents)
                .map(|parent| parent.gateway.clone()),
        );
        for routing in self.candidates.routing() {
            if routing.hosts.iter().any(|host| audience.has_host(host)) {
                let names = routing.parents.iter().map(|parent| &parent.gateway);
                used.extend(
                    names
                        .filter(|name| audience.sees_gateway_name(name))
                        .cloned(),
                );
            }
        }
        used
    }

    /// The servers of Gateways that select the same pods are merged. One that the tenant may not see
    /// contests its hosts instead.
    fn add_gateways_of_same_pods(
        &mut self,
        audience: &Audience<'_>,
        tenant: &Tenant,
        used: &mut BTreeSet<String>,
    ) {
        let mut own = Vec::from_iter(self.candidates.gateways());
        own.retain(|it| it.api == RoutingApi::Istio && used.contains(&it.name));
        let workloads = self.candidates.0.values().flat_map(|it| &it.workloads);
        let pods = workloads.map(|it| &it.labels);
        let pods = pods.filter(|labels| own.iter().any(|it| selects(&it.selector, labels)));
        let all_labels = Vec::from_iter(pods.chain(own.iter().map(|it| &it.selector)));
        for gateway in self.candidates.gateways().chain(&self.foreign_gateways) {
            let is_beside: bool = gateway.api == RoutingApi::Istio
                && !gateway.selector.is_empty()
                && all_labels.iter().any(|it| selects(&gateway.selector, it));
            let hosts = contest::by_gateway(tenant, gateway);
            if !is_beside || hosts.is_empty() || used.contains(&gateway.name) {
                continue;
            }
            if audience.sees_gateway_name(&gateway.name) {
                used.insert(gateway.name.clone());
            } else {
                self.contested_hosts.extend(hosts);
            }
        }
    }

    /// The pods of the shared gateways call the tenant's workloads.
    fn share_workloads(&mut self, audience: &Audience<'_>, mesh: &mut MeshView) {
        for (namespace, contents) in &mut self.candidates.0 {
            for mut workload in std::mem::take(&mut contents.workloads) {
                let is_gateway = mesh
                    .gateways()
                    .any(|gateway| runs(&workload, namespace, gateway));
                if is_gateway
                    && !audience.names_another(&workload.object)
                    && !audience.names_another(&workload.account)
                {
                    let shared = mesh.0.entry(namespace.clone()).or_default();
                    shared.proxy = contents.proxy;
                    shared
                        .authors
                        .extend(contents.authors.remove_entry(&workload.object));
                    let services = contents.services.extract_if(.., |service| {
                        !service.selector.is_empty()
                            && selects(&service.selector, &workload.labels)
                            && !audience.names_another(&service.object)
                    });
                    for mut service in services {
                        (service.export_to, service.waypoint) = (None, None);
                        shared.services.push(service);
                    }
                    workload.labels.retain(|key, value| {
                        !audience.names_another(key) && !audience.names_another(value)
                    });
                    shared.workloads.push(workload);
                }
            }
        }
    }

    fn share_policies(&mut self, audience: &Audience<'_>, callers: &Callers, mesh: &mut MeshView) {
        for (id, object, authors) in std::mem::take(&mut self.policies) {
            let is_of_root = id.namespace == audience.policy.root_namespace;
            let Some(mut policy) = policies::narrowed(audience, callers, &id, object, is_of_root)
            else {
                continue;
            };
            if applies(&policy, &id.namespace, is_of_root, mesh) {
                let shared = mesh.0.entry(id.namespace).or_default();
                policy.object = policies::name(audience, &policy, shared.authorization.len());
                shared.authors.insert(policy.object.clone(), authors);
                shared.authorization.push(policy);
            }
        }
    }

    /// Istio ignores a PeerAuthentication of the root namespace that has a selector.
    fn share_mutual_tls(&mut self, audience: &Audience<'_>, mesh: &mut MeshView) {
        let root = &audience.policy.root_namespace;
        let mut contents = self.candidates.0.remove(root).unwrap_or_default();
        for (position, mut peer) in contents
            .peers
            .into_iter()
            .filter(|peer| peer.selector.is_empty())
            .enumerate()
        {
            let authors = contents.authors.remove(&peer.object).unwrap_or_default();
            peer.object = audience.name_of_object(&peer.object, position);
            let shared = mesh.0.entry(root.clone()).or_default();
            shared.authors.insert(peer.object.clone(), authors);
            shared.peers.push(peer);
        }
    }
}

/// An age ends in the object's name, of which only the order matters.
fn hide_names_in_ages(mesh: &mut MeshView) {
    let mut routings = Vec::from_iter(mesh.0.values_mut().flat_map(|it| &mut it.routing));
    routings.sort_by(|a, b| a.age.cmp(&b.age));
    for (position, routing) in routings.into_iter().enumerate() {
        if let Some((time, _)) = routing.age.split_once(' ') {
            routing.age = format!("{time} {position:09}");
        }
    }
}

fn is_gateway(id: &ObjectId) -> bool {
    [kinds::ISTIO_GATEWAY, kinds::GATEWAY].contains(&id.kind())
}

fn runs(workload: &WorkloadView, namespace: &str, gateway: &GatewayView) -> bool {
    if gateway.api == RoutingApi::Gateway {
        let name = workload.labels.get(GATEWAY_NAME);
        return name.is_some_and(|name| gateway.name == format!("{namespace}/{name}"));
    }
    !gateway.selector.is_empty() && selects(&gateway.selector, &workload.labels)
}

/// Whether a policy of a platform namespace holds for a workload or a gateway of the map.
fn applies(policy: &Authorization, namespace: &str, is_of_root: bool, mesh: &MeshView) -> bool {
    let mut within = mesh
        .0
        .iter()
        .filter(|(name, _)| is_of_root || *name == namespace)
        .map(|(_, contents)| contents);
    if !policy.targets.is_empty() {
        return policy
            .targets
            .iter()
            .any(|target| match target.split_once(' ') {
                Some(("Gateway", name)) => mesh
                    .gateways()
                    .any(|gateway| gateway.name == format!("{namespace}/{name}")),
                _ => is_of_root && target.starts_with("GatewayClass "),
            });
    }
    (is_of_root && policy.selector.is_empty())
        || within.any(|contents| {
            contents
                .workloads
                .iter()
                .any(|workload| selects(&policy.selector, &workload.labels))
                || contents
                    .gateways
                    .iter()
                    .any(|gateway| selects(&policy.selector, &gateway.selector))
        })
}
