//! The baseline's objects of Istio.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::manifest::{Manifest, Part};
use super::scope::Scope;
use crate::k8s::kinds::{AUTHORIZATION_POLICY, PEER_AUTHENTICATION, SIDECAR};
use crate::policy::Policy;

/// STRICT mutual TLS, the deny-all, and the Sidecar of every namespace that has none of its own.
pub fn mesh_wide(policy: &Policy) -> [Manifest; 3] {
    let root = &policy.root_namespace;
    let strict = json!({"spec": {"mtls": {"mode": "STRICT"}}});
    // An ALLOW policy with no rules matches no request.
    let deny_all = json!({"spec": {}});
    let sidecar = importing([format!("{root}/*")].into());
    [
        Manifest::new(Part::Mesh, PEER_AUTHENTICATION, root, "default", strict),
        Manifest::new(Part::Mesh, AUTHORIZATION_POLICY, root, "deny-all", deny_all),
        Manifest::new(Part::Mesh, SIDECAR, root, "default", sidecar),
    ]
}

pub fn sidecar(scope: &Scope<'_>) -> Manifest {
    let domain = &scope.policy.cluster_domain;
    let mut hosts = BTreeSet::from_iter(scope.imported.iter().map(|it| format!("{it}/*")));
    for (namespace, service) in &scope.tenant.dependencies {
        if namespace != scope.namespace && !scope.imported.contains(namespace.as_str()) {
            hosts.insert(format!("{namespace}/{service}.{namespace}.svc.{domain}"));
        }
    }
    let body = importing(hosts);
    Manifest::new(Part::Sidecar, SIDECAR, scope.namespace, "default", body)
}

/// A Sidecar that imports its own namespace and these hosts. It repeats REGISTRY_ONLY, because a
/// namespace's Sidecar inherits nothing from the mesh-wide one.
fn importing(mut hosts: BTreeSet<String>) -> Value {
    hosts.insert("./*".to_owned());
    json!({"spec": {
        "egress": [{"hosts": hosts}],
        "outboundTrafficPolicy": {"mode": "REGISTRY_ONLY"},
    }})
}
