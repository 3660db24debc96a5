//! One object of the baseline.

use serde_json::{Value, json};

use crate::k8s::{Kind, ObjectId, kinds};

/// The name of each NetworkPolicy and ResourceQuota.
pub const NAME: &str = "demarc-baseline";
/// The name of the NetworkPolicy for the pods that have a sidecar, in a mesh with both modes.
pub const SIDECARS_NAME: &str = "demarc-baseline-sidecars";
/// The name of the egress waypoint, and the start of the name of each object that goes with it.
pub const WAYPOINT: &str = "demarc-egress";
/// The name of the Role and RoleBinding that only delete. They outlast the Tenant, so that its loop
/// can still prune, and go with the Namespace.
pub(super) const PRUNE_NAME: &str = "demarc-tenant-prune";
/// The start of the name of each policy that keeps a shared gateway open.
pub(super) const GATEWAY_PREFIX: &str = "demarc-gateway-";
/// The label whose value is an object's [`Part`].
const LABEL: &str = "demarc.dev/baseline";

/// The parts of the baseline, which can be applied one after another.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Part {
    /// STRICT mutual TLS, the deny-alls, the shared gateways' policies and the mesh-wide Sidecar.
    Mesh,
    /// The egress waypoint, and the names that it serves.
    Egress,
    /// The Sidecar of a tenant's namespace.
    Sidecar,
    /// The NetworkPolicies of a tenant's namespace.
    Network,
    /// The ResourceQuota of a tenant's namespace.
    Quota,
    /// The Role and RoleBinding for a tenant's loop.
    Access,
}

/// Whether the object has a name that the baseline gives to its NetworkPolicies, quotas, egress or
/// gateways.
pub(super) fn is_baselines(id: &ObjectId) -> bool {
    let is_entry = id.name.strip_prefix(WAYPOINT);
    [NAME, SIDECARS_NAME, WAYPOINT].contains(&id.name.as_str())
        || opens_gateway(id)
        || is_entry.is_some_and(|rest| rest.starts_with('.') || rest.starts_with("-below."))
}

/// Whether it is one of the baseline's policies that keep a shared gateway open.
pub fn opens_gateway(id: &ObjectId) -> bool {
    id.kind() == kinds::AUTHORIZATION_POLICY && id.name.starts_with(GATEWAY_PREFIX)
}

pub struct Manifest {
    pub id: ObjectId,
    pub part: Part,
    /// The fields beside `apiVersion`, `kind`, the name and the label of its part.
    pub body: Value,
}

impl Manifest {
    pub(super) fn new(
        part: Part,
        kind: Kind<'_>,
        namespace: &str,
        name: &str,
        body: Value,
    ) -> Self {
        Self {
            id: ObjectId::new(kind, namespace, name),
            part,
            body,
        }
    }

    /// The whole object. Every kind of the baseline is served as `v1`.
    pub fn to_json(&self) -> Value {
        let kind = self.id.kind();
        let api_version = match kind.group {
            "" => "v1".to_owned(),
            group => format!("{group}/v1"),
        };
        let mut object = json!({
            "apiVersion": api_version,
            "kind": kind.name,
            "metadata": {
                "name": self.id.name,
                "namespace": self.id.namespace,
                "labels": {LABEL: <&str>::from(self.part)},
            },
        });
        // A baseline that is printed without the cluster has no gateway's policy, and must not close
        // the gateway.
        if self.id.name == PRUNE_NAME || opens_gateway(&self.id) {
            let kept = json!({
                "kustomize.toolkit.fluxcd.io/prune": "disabled",
                "argocd.argoproj.io/sync-options": "Prune=false",
                "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
            });
            json_patch::merge(&mut object, &json!({"metadata": {"annotations": kept}}));
        }
        json_patch::merge(&mut object, &self.body);
        object
    }
}
