//! What `init` and `doctor` read of how Istio and Flux are installed.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Cluster, run};
use crate::objects::{deployment, merged};
use crate::plant::plant;
use crate::starter;
use crate::support::assert_has;

fn config_map(name: &str, data: Value) -> Value {
    let metadata = json!({"namespace": "istio-system", "name": name});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
}

fn program(name: &str, container: Value) -> Value {
    let container = merged(
        json!({"name": name, "image": format!("example.com/{name}:1")}),
        container,
    );
    let patch = json!({
        "metadata": {"labels": {"app": name}},
        "spec": {"template": {"spec": {"containers": [container]}}},
    });
    merged(deployment("istio-system", name), patch)
}

/// The problems that `doctor` finds with the installation.
fn problems(cluster: &Cluster, policy: &str) -> Vec<String> {
    let report = run(&format!(
        "doctor --policy {policy} {}",
        cluster.kubeconfig_flag()
    ));
    let lines = report
        .stdout
        .lines()
        .filter(|line| line.contains("[installation]"));
    lines.map(str::to_owned).collect()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn doctor_names_each_difference_and_init_drafts_none() {
    let cluster = starter::exclusive(starter::OPTIONS);
    let mesh = "{trustDomain: corp.example, ingressControllerMode: DEFAULT, \
        outboundTrafficPolicy: {mode: REGISTRY_ONLY}}";
    let values = json!({"pilot": {"cni": {"enabled": true}}}).to_string();
    let scoped = json!({"env": [{"name": "PILOT_SCOPE_GATEWAY_TO_NAMESPACE", "value": "true"}]});
    let locked_down = json!({"args": ["--default-service-account", "tenant"]});
    plant(
        &cluster,
        [
            config_map("istio", json!({"mesh": mesh})),
            config_map("istio-sidecar-injector", json!({"values": values})),
            program("istiod", scoped),
            program("kustomize-controller", locked_down),
        ],
    );
    let found = problems(&cluster, "policies");
    let expected = [
        (
            "error",
            "trustDomain is cluster.local, and Istio's is corp.example",
        ),
        (
            "error",
            "ingressControllerMode: STRICT, and the cluster has DEFAULT",
        ),
        ("error", "Ingresses of the classes [\"*\"]"),
        (
            "warning",
            "selectorScope: mesh, and the cluster has namespace",
        ),
        (
            "warning",
            "meshConfigMode: ALLOW_ANY, and the cluster has REGISTRY_ONLY",
        ),
        ("warning", "cni: absent, and the cluster has installed"),
        (
            "warning",
            "Kustomization with no account as the account tenant",
        ),
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (line, (severity, words)) in found.iter().zip(expected) {
        assert_has(line, &format!("{severity}["));
        assert_has(line, words);
    }

    let folder = tempfile::tempdir().unwrap();
    let draft = folder.path().display().to_string();
    run(&format!("init {draft} {}", cluster.kubeconfig_flag())).exits(0);
    let drafted = fs::read_to_string(folder.path().join("mesh.yaml")).unwrap();
    assert_has(&drafted, "trustDomain: \"corp.example\"");
    assert_eq!(problems(&cluster, &draft), [""; 0]);

    plant(&cluster, [program("helm-controller", json!({}))]);
    let found = problems(&cluster, &draft).concat();
    assert_has(
        &found,
        "error[installation]: Flux applies a HelmRelease with no account as its own",
    );
}
