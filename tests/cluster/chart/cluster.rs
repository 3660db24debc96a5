//! A cluster to install the chart in.

use serde_json::{Value, json};

use crate::harness::{Cluster, Writer};
use crate::starter;

pub const CONFIGURATIONS: &str = "mutatingwebhookconfigurations,validatingwebhookconfigurations";

/// A cluster with the starter's namespaces and one for demarc, but no registration, and RBAC that grants only what is bound.
pub fn cluster_without_demarc() -> Cluster {
    let mut cluster = starter::exclusive(starter::OPTIONS);
    for command in [
        &format!("delete {CONFIGURATIONS} demarc"),
        "apply -f manifests/flux/demarc/namespace.yaml",
        "delete clusterrolebinding everyone",
        "create rolebinding flux -n shop --clusterrole=cluster-admin --serviceaccount=shop:flux",
    ] {
        cluster
            .kubectl(Writer::Admin)
            .run(command)
            .assert_succeeded();
    }
    cluster.demarc.kill();
    cluster
}

/// The Pod of a template, since Pod Security refuses only Pods.
pub fn as_pod(template: &Value) -> Value {
    let metadata = json!({"name": "restricted", "labels": template["metadata"]["labels"]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]})
}
