//! The policies that keep the shared gateways open. The mesh-wide deny-all holds for a gateway's pods
//! too, and their callers have no identity in the mesh.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::manifest::{GATEWAY_PREFIX, Manifest, Part};
use crate::k8s::kinds::{AUTHORIZATION_POLICY, GATEWAY};

/// A granted Gateway whose pods have no ALLOW policy of their own, and so take every caller until
/// there is a deny-all.
pub struct OpenGateway {
    /// The namespace of its pods.
    pub namespace: String,
    pub name: String,
    /// The selector of an Istio Gateway. `None` for one of the Gateway API.
    pub selector: Option<BTreeMap<String, String>>,
}

impl OpenGateway {
    pub(super) fn manifest(&self) -> Manifest {
        let (name, spec): (String, Value) = match &self.selector {
            Some(labels) => (
                format!("{GATEWAY_PREFIX}istio.{}", self.name),
                json!({"selector": {"matchLabels": labels}, "rules": [{}]}),
            ),
            None => {
                let target =
                    json!({"group": GATEWAY.group, "kind": GATEWAY.name, "name": self.name});
                (
                    format!("{GATEWAY_PREFIX}api.{}", self.name),
                    json!({"targetRefs": [target], "rules": [{}]}),
                )
            }
        };
        let body = json!({"spec": spec});
        Manifest::new(
            Part::Mesh,
            AUTHORIZATION_POLICY,
            &self.namespace,
            &name,
            body,
        )
    }
}
