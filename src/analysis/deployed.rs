//! The Deployments that istiod makes for waypoints and gateways. The webhook reviews the Gateway
//! and admits istiod's writes, so a finding on one would be of a write that is never refused.

use crate::k8s::managed_fields::{self, Manager};
use crate::k8s::{FieldsV1, Resource, kinds};

/// The field managers under which istiod applies what a Gateway needs.
const MANAGERS: [&str; 2] = ["istio.io/gateway-controller", "istio.io/mesh-controller"];

/// Whether istiod has deployed this for a Gateway, and nobody else has changed its pods.
pub fn is_istiods(resource: &Resource<'_>) -> bool {
    if !resource.is_stored
        || resource.id.kind() != kinds::DEPLOYMENT
        || !resource.has_gateway_owner()
    {
        return false;
    }
    let managers = managed_fields::read(resource.json).unwrap_or_default();
    let (own, others): (Vec<_>, Vec<_>) = managers
        .iter()
        .partition(|it| MANAGERS.contains(&it.manager.as_str()));
    !own.is_empty() && !others.into_iter().any(has_changed_pods)
}

/// A restart does not count.
fn has_changed_pods(manager: &Manager) -> bool {
    const RESTART: [&str; 4] = [
        ".",
        "f:metadata",
        "f:annotations",
        "f:kubectl.kubernetes.io/restartedAt",
    ];
    let template = manager.fields_v1.at(&["f:spec", "f:template"]);
    template.is_some_and(|fields| !has_only(fields, &RESTART))
}

/// Whether these are all the keys, at any depth.
fn has_only(fields: &FieldsV1, keys: &[&str]) -> bool {
    let mut entries = fields.entries().iter();
    entries.all(|(key, inner)| keys.contains(&&**key) && has_only(inner, keys))
}
