//! Objects that are in a cluster before a test begins.

use serde_json::{Value, json};

use crate::harness::Cluster;
use crate::objects::object;
use crate::starter::CONTROLLER;

/// Stores objects without a review, as if they were older than the policy.
pub fn plant(cluster: &Cluster, objects: impl IntoIterator<Item = Value>) {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(objects)});
    cluster
        .kubectl(CONTROLLER)
        .send("create --validate=false", &list)
        .assert_succeeded();
}

/// A Kustomization in flux-system that writes as the account of the same name.
pub fn plant_loop(cluster: &Cluster, name: &str, inventory: &[&str]) {
    let source = json!({"kind": "GitRepository", "name": name});
    let spec =
        json!({"interval": "10m", "prune": true, "sourceRef": source, "serviceAccountName": name});
    plant(
        cluster,
        [object(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            "flux-system",
            name,
            spec,
        )],
    );
    let entries = Value::from_iter(inventory.iter().map(|id| json!({"id": id, "v": "v1"})));
    let target = format!("kustomization {name} -n flux-system --subresource=status");
    cluster
        .kubectl(CONTROLLER)
        .patch(
            &target,
            &json!({"status": {"inventory": {"entries": entries}}}),
        )
        .assert_succeeded();
}
