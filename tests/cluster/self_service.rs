//! What a tenant learns with no rights outside its namespaces. A neighbour's things have `zzz` in their names.

mod commands;
mod events;
mod reports;

use serde_json::{Value, json};

use crate::harness::{Cluster, Exporter, Options, Writer};
use crate::objects::{namespace, object};
use crate::plant::plant;
use crate::starter::CONTROLLER;
use crate::support::eventually;

const POLICY: &str = "tests/cluster/self_service/policy";

fn cluster() -> Cluster {
    let cluster = Cluster::exclusive(Options {
        policy: POLICY,
        discovery: true,
        registration: &[],
    });
    let names = [
        "istio-system",
        "flux-system",
        "argocd",
        "shop",
        "books-a",
        "books-b",
        "zzzvault",
    ];
    plant(&cluster, names.map(namespace));
    cluster
}

#[track_caller]
fn admin(cluster: &Cluster, command: &str) {
    cluster
        .kubectl(Writer::Admin)
        .run(command)
        .assert_succeeded();
}

/// The Kustomization `apps`, which has applied these routes. Each is `NAMESPACE_NAME`.
fn plant_loop(cluster: &Cluster, namespace: &str, account: Option<&str>, routes: &[&str]) {
    let source = json!({"kind": "GitRepository", "name": "apps"});
    let mut spec = json!({"interval": "10m", "prune": true, "sourceRef": source});
    if let Some(account) = account {
        spec["serviceAccountName"] = json!(account);
    }
    let version = "kustomize.toolkit.fluxcd.io/v1";
    plant(
        cluster,
        [object(version, "Kustomization", namespace, "apps", spec)],
    );
    let entry = |id| json!({"id": format!("{id}_networking.istio.io_VirtualService"), "v": "v1"});
    let status = json!({
        "lastAppliedRevision": "main@sha1:1111111",
        "inventory": {"entries": Value::from_iter(routes.iter().map(entry))},
    });
    let target = format!("kustomization apps -n {namespace} --subresource=status");
    cluster
        .kubectl(CONTROLLER)
        .patch(&target, &json!({"status": status}))
        .assert_succeeded();
}

fn exporter(cluster: &Cluster, flags: &str) -> Exporter {
    let flags = format!(
        "--policy {POLICY} {} --webhook http://{} --objects-only {flags}",
        cluster.kubeconfig_flag(),
        cluster.demarc.admin
    );
    Exporter::start(tempfile::tempdir().unwrap(), &flags)
}

/// Waits until a whole round of this part has begun and ended.
fn await_round(exporter: &Exporter, part: &str) {
    let start = format!("demarc_export_last_success_timestamp_seconds{{part=\"{part}\"}} 1");
    let last = || {
        exporter
            .series_with(&start)
            .into_iter()
            .find(|it| it.starts_with(&start))
    };
    for _ in 0..2 {
        let before = last();
        eventually("another round ends", || last() != before);
    }
}
