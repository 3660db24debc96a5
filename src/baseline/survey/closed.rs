//! What the mesh-wide deny-all closes. Istio lets every caller reach a pod until an ALLOW policy
//! holds for it, so the deny-all changes only the pods that have none.

use std::collections::BTreeSet;

use super::Survey;
use super::workloads::{Labels, Server, selects};
use crate::baseline::gateways::OpenGateway;
use crate::baseline::manifest::opens_gateway;
use crate::k8s::{ObjectId, kinds};
use crate::mesh::waypoint::GATEWAY_NAME_LABEL;
use crate::policy::{Policy, Zone};

/// A workload with a proxy, for which no ALLOW policy holds but the deny-all.
pub struct Closed<'a> {
    pub id: &'a ObjectId,
    pub labels: &'a Labels,
    /// Whether the baseline has a policy that opens it.
    pub is_opened_by_baseline: bool,
}

impl Survey {
    /// Whether every kind was listed that shows a gateway's pods and their policies.
    pub fn has_read_gateways(&self) -> bool {
        let needed = [
            kinds::NAMESPACE,
            kinds::AUTHORIZATION_POLICY,
            kinds::ISTIO_GATEWAY,
            kinds::GATEWAY,
            kinds::DEPLOYMENT,
            kinds::DAEMON_SET,
        ];
        needed.into_iter().all(|kind| self.has_read(kind))
    }

    /// The granted gateways that the baseline keeps open. ALLOW policies add up, so it leaves out
    /// one with a pod that has a policy of its own.
    pub fn open_gateways(&self, policy: &Policy) -> Vec<OpenGateway> {
        if !self.has_read_gateways() {
            return Vec::new();
        }
        let servers = Vec::from_iter(self.shared_servers(policy));
        let mut open: Vec<OpenGateway> = Vec::new();
        for (namespace, name) in granted_gateways(policy) {
            let mut candidates = vec![OpenGateway {
                namespace: namespace.to_owned(),
                name: name.to_owned(),
                selector: None,
            }];
            let id = ObjectId::new(kinds::ISTIO_GATEWAY, namespace, name);
            if let Some(selector) = self.workloads.selector_of(&id) {
                // An Istio Gateway need not be beside its pods.
                let homes = BTreeSet::from_iter(servers.iter().map(|it| &it.id.namespace));
                candidates.extend(homes.into_iter().map(|home| OpenGateway {
                    namespace: home.clone(),
                    name: if home == namespace {
                        name.to_owned()
                    } else {
                        format!("{namespace}.{name}")
                    },
                    selector: Some(selector.clone()),
                }));
            }
            open.extend(candidates.into_iter().filter(|it| self.is_open(policy, it)));
        }
        open
    }

    /// Whether the gateway has pods, and a policy that opens them would widen nothing.
    fn is_open(&self, policy: &Policy, gateway: &OpenGateway) -> bool {
        let root = &policy.root_namespace;
        let mut shared = self.shared_servers(policy);
        shared.any(|it| it.id.namespace == gateway.namespace && opens(gateway, it, root))
            && self
                .workloads
                .servers(&self.namespaces)
                .filter(|it| opens(gateway, it, root))
                .all(|it| self.calls.policies_for(it, root).all(opens_gateway))
    }

    /// The tenants' Services that the deny-all would close. Once it is there, a closed Service is
    /// what its tenant has to expect, so there are none.
    pub fn services_to_be_closed(&self, policy: &Policy) -> Vec<ObjectId> {
        let root: &str = &policy.root_namespace;
        if !self.has_read(kinds::AUTHORIZATION_POLICY) || self.denying_all.contains(root) {
            return Vec::new();
        }
        let mut closed = self.calls.closed(root, &self.namespaces, &self.workloads);
        closed.retain(|it| matches!(policy.zone(&it.namespace), Zone::Tenant(..)));
        closed
    }

    /// The workloads outside the tenants' namespaces that the deny-all closes.
    pub fn closed_workloads<'a>(&'a self, policy: &'a Policy) -> Vec<Closed<'a>> {
        if !self.has_read(kinds::AUTHORIZATION_POLICY) {
            return Vec::new();
        }
        let root = &policy.root_namespace;
        let gateways = self.open_gateways(policy);
        self.shared_servers(policy)
            .filter(|it| self.calls.policies_for(it, root).next().is_none())
            .map(|server| Closed {
                id: &server.id,
                labels: &server.labels,
                is_opened_by_baseline: gateways.iter().any(|it| opens(it, server, root)),
            })
            .collect()
    }

    fn shared_servers<'a>(&'a self, policy: &'a Policy) -> impl Iterator<Item = &'a Server> {
        let servers = self.workloads.servers(&self.namespaces);
        servers.filter(|it| !matches!(policy.zone(&it.id.namespace), Zone::Tenant(..)))
    }
}

/// The namespace and name of each Gateway that a tenant is granted.
pub fn granted_gateways(policy: &Policy) -> BTreeSet<(&str, &str)> {
    let tenants = policy.teams().iter().filter_map(|it| it.tenant.as_ref());
    let grants = tenants.flat_map(|tenant| &tenant.gateways);
    grants
        .map(|it| (it.namespace.as_str(), it.name.as_str()))
        .collect()
}

/// Whether the gateway's policy would hold for the workload. A selector in the root namespace holds
/// in every namespace.
fn opens(gateway: &OpenGateway, server: &Server, root: &str) -> bool {
    let is_beside = server.id.namespace == gateway.namespace;
    match &gateway.selector {
        Some(selector) => {
            (is_beside || gateway.namespace == root) && selects(selector, &server.labels)
        }
        None => is_beside && server.labels.get(GATEWAY_NAME_LABEL) == Some(&gateway.name),
    }
}
