//! Claims, on the policy in `claims/` and the kinds in `custom-crds.yaml`.

mod custom_kinds;
mod fights;
mod helm;
mod lifecycle;
mod mesh_labels;
mod records;
mod verbs;

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{Cluster, Kubectl, Options, Outcome, Writer};
use crate::objects::{deployment, merged, namespace, object};
use crate::starter::SHOP;

pub const SECURITY: Writer = Writer::ServiceAccount("flux-system", "security");
pub const DATA: Writer = Writer::ServiceAccount("flux-system", "data");
pub const ML: Writer = Writer::ServiceAccount("flux-system", "ml");

const FIELD: &str = "ownership/field";
const REPLICAS: &[(&str, &str)] = &[(FIELD, "spec.replicas")];
pub const LIFECYCLE: &[(&str, &str)] = &[("ownership/lifecycle", "")];

pub const OPTIONS: Options = Options {
    policy: "tests/cluster/claims/policy",
    discovery: true,
    registration: &[],
};

pub fn with_shop(cluster: Cluster) -> Cluster {
    cluster
        .kubectl(SHOP)
        .send("create", &namespace("shop"))
        .assert_admitted();
    cluster
}

/// The cluster that these tests share. No controller writes to it, so only a test moves a `resourceVersion`.
fn cluster() -> &'static Cluster {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| with_shop(Cluster::shared(OPTIONS)));
    &SHARED
}

fn kubectl(writer: Writer) -> Kubectl<'static> {
    cluster().kubectl(writer)
}

/// Applies as a GitOps loop does.
fn force(writer: Writer, manager: &str, object: &Value) -> Outcome {
    kubectl(writer).send(
        &format!("apply --server-side --force-conflicts --field-manager={manager}"),
        object,
    )
}

/// What the cluster holds under this object's kind and name.
#[track_caller]
fn stored(object: &Value) -> Value {
    let mut list = kubectl(Writer::Admin)
        .send(
            "get --ignore-not-found --show-managed-fields -o json",
            object,
        )
        .json();
    list["items"]
        .get_mut(0)
        .map(Value::take)
        .unwrap_or_default()
}

fn labelled(object: Value, labels: Value) -> Value {
    merged(object, json!({"metadata": {"labels": labels}}))
}

fn replicated(name: &str, replicas: u32) -> Value {
    merged(
        deployment("shop", name),
        json!({"spec": {"replicas": replicas}}),
    )
}

pub fn config_map(name: &str, limit: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"namespace": "shop", "name": name},
        "data": {"limit": limit},
    })
}

pub fn corpus(name: &str, spec: Value) -> Value {
    object("ml.example.com/v1", "Corpus", "shop", name, spec)
}
