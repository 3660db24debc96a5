//! Loops that share objects, under `unclaimed: precedence`, held claims and defaults.

mod argo;
mod choices;
mod commits;
mod defaults;
mod generated;
mod held;
mod leftovers;
mod loops;
mod losers;
mod model;
mod moves;
mod pins;
mod record;
mod reports;
mod strangers;
mod unclaimed;
mod world;

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{Cluster, Kubectl, Options, Outcome, Writer, run};
use crate::objects::{deployment, merged, namespace};
use crate::plant::plant;

const POLICY: &str = "tests/cluster/settling/policy";
const OPTIONS: Options = Options {
    policy: POLICY,
    discovery: true,
    registration: &[],
};
const FIELD: &str = "ownership/field";
const UNCLAIMED: &str = "ownership/unclaimed";
const DECLARED: &str = "demarc.dev/declared";
const PERSON: Writer = Writer::ServiceAccount("shop", "developer");

fn prepared(mut cluster: Cluster) -> Cluster {
    cluster.start_cache();
    plant(&cluster, ["shop", "argocd"].map(namespace));
    cluster
        .kubectl(Writer::Admin)
        .send("apply", &namespace("flux-system"))
        .assert_succeeded();
    cluster
}

fn cluster() -> &'static Cluster {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
        let cluster = prepared(Cluster::shared(OPTIONS));
        loops::plant_one_of_each(&cluster);
        cluster
    });
    &SHARED
}

fn kubectl(writer: Writer) -> Kubectl<'static> {
    cluster().kubectl(writer)
}

/// What the cluster holds under this object's kind and name.
#[track_caller]
fn stored_in(cluster: &Cluster, object: &Value) -> Value {
    let mut list = cluster
        .kubectl(Writer::Admin)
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

#[track_caller]
fn stored(object: &Value) -> Value {
    stored_in(cluster(), object)
}

fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": name}, "data": data})
}

fn labelled_namespace(name: &str, labels: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
}

/// A Deployment whose container has these variables, in this order.
fn with_env(name: &str, variables: &[&str]) -> Value {
    let env = Value::from_iter(
        variables
            .iter()
            .map(|name| json!({"name": name, "value": "1"})),
    );
    let container = json!({"name": "app", "image": "example.com/app:1", "env": env});
    merged(
        deployment("shop", name),
        json!({"spec": {"template": {"spec": {"containers": [container]}}}}),
    )
}

/// Runs a command of demarc's on the shared cluster.
fn command(arguments: &str) -> Outcome {
    run(&format!(
        "{arguments} --policy {POLICY} {}",
        cluster().kubeconfig_flag()
    ))
}
