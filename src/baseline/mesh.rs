//! The baseline's objects of Istio.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::manifest::{Manifest, Part};
use super::plan::Plan;
use super::scope::Scope;
use crate::k8s::kinds::{AUTHORIZATION_POLICY, GATEWAY_CLASS, PEER_AUTHENTICATION, SIDECAR};
use crate::mesh::waypoint;

/// STRICT mutual TLS, the deny-alls, and the Sidecar of every namespace that has none of its own.
pub fn mesh_wide(plan: &Plan<'_>) -> Vec<Manifest> {
    let root = &plan.policy.root_namespace;
    let manifest = |kind, name, body| Manifest::new(Part::Mesh, kind, root, name, body);
    let strict = json!({"spec": {"mtls": {"mode": "STRICT"}}});
    let mut all = vec![
        manifest(PEER_AUTHENTICATION, "default", strict),
        // An ALLOW policy with no rules matches no request.
        manifest(AUTHORIZATION_POLICY, "deny-all", json!({"spec": {}})),
    ];
    if plan.has_ambient {
        // A waypoint reads only the policies that have a target.
        let (group, kind) = (GATEWAY_CLASS.group, GATEWAY_CLASS.name);
        let class = json!({"group": group, "kind": kind, "name": waypoint::CLASS});
        let body = json!({"spec": {"targetRefs": [class]}});
        all.push(manifest(AUTHORIZATION_POLICY, "deny-all-waypoints", body));
    }
    if plan.has_sidecars {
        let body = importing([format!("{root}/*")].into());
        all.push(manifest(SIDECAR, "default", body));
    }
    all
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
