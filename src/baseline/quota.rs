//! The ResourceQuota of a tenant's namespace. It bounds the number of objects that istiod reads,
//! which no review of one object can.

use serde_json::{Map, json};

use super::manifest::{Manifest, NAME, Part};
use super::scope::Scope;
use crate::k8s::Kind;
use crate::k8s::kinds::{GATEWAY, INGRESS, RESOURCE_QUOTA, SERVICE, TENANT_KINDS};
use crate::mesh::DataPlane;
use crate::policy::Tenant;

/// How many objects of each kind a namespace may hold.
pub const MAX_OBJECTS: usize = 200;

pub(super) fn quota(scope: &Scope<'_>) -> Manifest {
    let limits = counted(scope).map(|kind| (key(kind), MAX_OBJECTS.to_string().into()));
    let body = json!({"spec": {"hard": Map::from_iter(limits)}});
    Manifest::new(Part::Quota, RESOURCE_QUOTA, scope.namespace, NAME, body)
}

/// The kinds that the quota counts. Where ambient mode is enrolled, every tenant may write the
/// Gateways that are its waypoints.
pub fn counted<'p>(scope: &Scope<'p>) -> impl Iterator<Item = Kind<'p>> {
    let adds_waypoints =
        scope.policy.enrols(DataPlane::Ambient) && !scope.tenant.may_write(GATEWAY);
    kinds(scope.tenant).chain(adds_waypoints.then_some(GATEWAY))
}

/// The kinds that a tenant may write and that istiod turns into configuration.
fn kinds(tenant: &Tenant) -> impl Iterator<Item = Kind<'_>> {
    let granted = tenant.kinds.iter().map(|kind| Kind::parse(kind));
    [SERVICE, INGRESS]
        .into_iter()
        .chain(TENANT_KINDS)
        .chain(granted.filter(|kind| kind.is_platform_only() && !kind.is_cluster_scoped()))
}

fn key(kind: Kind<'_>) -> String {
    match kind.group {
        "" => format!("count/{}", kind.plural()),
        group => format!("count/{}.{group}", kind.plural()),
    }
}
