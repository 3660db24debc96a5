//! Puts the parts of a plan's baseline together.

use super::gateways::OpenGateway;
use super::manifest::Manifest;
use super::plan::Plan;
use super::{access, egress, mesh, network, quota};
use crate::mesh::DataPlane;

impl Plan<'_> {
    /// Every object: the gateways' policies, those of the root namespace, and then each tenant namespace's by name.
    pub fn manifests(&self) -> Vec<Manifest> {
        let mut all = Vec::from_iter(self.open_gateways.iter().map(OpenGateway::manifest));
        all.extend(mesh::mesh_wide(self));
        all.extend(egress::manifests(self));
        for scope in self.scopes.values() {
            if scope.may_have_sidecars {
                all.push(mesh::sidecar(scope));
            }
            all.push(network::policy(self, scope));
            if scope.may_have_sidecars {
                all.extend(network::for_sidecars(self, scope));
            }
            all.push(quota::quota(scope));
            all.extend(access::manifests(scope));
        }
        all
    }

    /// The NetworkPolicies that an ambient namespace does not need, and gets where its mode is not
    /// known.
    pub fn spare_manifests(&self) -> impl Iterator<Item = Manifest> {
        self.scopes
            .values()
            .filter(|scope| !scope.may_have_sidecars && self.policy.enrols(DataPlane::Sidecar))
            .filter_map(|scope| network::for_sidecars(self, scope))
    }
}
