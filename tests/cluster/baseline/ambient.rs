//! `audit`, `doctor`, `map` and `init` on a cluster in ambient mode.

use std::fs;

use serde_json::{Value, json};

use super::{assert_lines, audit, demarc, istiod, workload};
use crate::harness::{Cluster, Writer, run};
use crate::inventory::{self, POLICY, findings, policy_with};
use crate::objects::{deployment, merged, namespace, object, service, with_metadata};
use crate::plant::plant;
use crate::starter::{CONTROLLER, PLATFORM};
use crate::support::{assert_has, assert_lacks};

fn ambient_cluster() -> Cluster {
    let cluster = inventory::exclusive();
    cluster
        .kubectl(CONTROLLER)
        .run("label namespace istio-system flux-system shop payments istio-injection-")
        .assert_succeeded();
    cluster
        .kubectl(CONTROLLER)
        .run("label namespace shop payments istio.io/dataplane-mode=ambient")
        .assert_succeeded();
    cluster
}

fn apply_baseline(cluster: &Cluster, policy: &str, flags: &str) {
    // The policy leaves NetworkPolicies to security.
    let security = Writer::ServiceAccount("flux-system", "security");
    for (team, writer) in [("platform", PLATFORM), ("security", security)] {
        let command = format!("baseline --policy {policy} --authority {team} {flags}");
        let apply = ["apply", "--server-side", "--validate=strict", "-f", "-"];
        let manifests = run(&command).exits(0).stdout;
        cluster
            .kubectl(writer)
            .exec(apply, &manifests)
            .assert_succeeded();
    }
}

fn entry(name: &str, labels: Value, port: u16) -> Value {
    let ports = json!([{"number": port, "name": "tls", "protocol": "TLS"}]);
    let spec =
        json!({"hosts": ["a.example"], "exportTo": ["."], "resolution": "DNS", "ports": ports});
    let entry = object("networking.istio.io/v1", "ServiceEntry", "shop", name, spec);
    with_metadata(entry, json!({"labels": labels}))
}

fn gateway(namespace: &str, name: &str, class: &str) -> Value {
    let listeners = json!([{"name": "mesh", "port": 15008, "protocol": "HBONE"}]);
    let spec = json!({"gatewayClassName": class, "listeners": listeners});
    object(
        "gateway.networking.k8s.io/v1",
        "Gateway",
        namespace,
        name,
        spec,
    )
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn audit_and_doctor_fail_until_the_ambient_baseline_is_there() {
    let cluster = ambient_cluster();
    let folder = policy_with(
        "  gateways:",
        "  egress: [a.example, '*.b.example']\n  gateways:",
    );
    let policy = folder.path().to_str().unwrap();
    let values = demarc(&cluster, "baseline --cluster -o istio-values", policy).stdout;
    let values: Value = serde_saphyr::from_str(&values).unwrap();
    plant(
        &cluster,
        istiod(&merged(values.clone(), json!({"meshConfig": null}))),
    );
    let missing = || audit(&cluster, policy, "baseline/missing");
    assert_lines(
        &missing(),
        &[
            "Namespace payments: it is in ambient mode and no NetworkPolicy limits its egress",
            "no mesh-wide STRICT",
            "no mesh-wide deny-all",
            "no deny-all for waypoints",
            "ztunnel gives each ServiceEntry to every namespace",
            "Namespace shop: it is in ambient mode and no NetworkPolicy limits its egress",
        ],
    );

    // The policy enrols nothing, so without the cluster its baseline is that of sidecars.
    apply_baseline(&cluster, policy, "");
    let expected = [
        "no deny-all for waypoints",
        "ztunnel gives each ServiceEntry to every namespace",
        "NetworkPolicy shop/demarc-baseline: it opens every public address",
    ];
    assert_lines(&missing(), &expected);
    demarc(&cluster, "audit", policy).exits(1);
    let doctor = demarc(&cluster, "doctor", policy).exits(1).stdout;
    assert_eq!(
        doctor.matches("error[baseline/missing]").count(),
        expected.len()
    );

    apply_baseline(&cluster, policy, &cluster.kubeconfig_flag());
    let controller = cluster.kubectl(CONTROLLER);
    let config = merged(
        values["meshConfig"].clone(),
        json!({"outboundTrafficPolicy": null}),
    );
    let port = json!([{"op": "add", "path": "/spec/ports/-", "value": {"number": 5432, "name": "db", "protocol": "TCP"}}]);
    // A revision inherits what its own MeshConfig leaves out from the shared one.
    plant(
        &cluster,
        [json!({
            "apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {"namespace": "istio-system", "name": "istio-shared"},
            "data": {"mesh": config.to_string()},
        })],
    );
    controller
        .run("set env deployment/istiod -n istio-system SHARED_MESH_CONFIG=istio-shared")
        .assert_succeeded();
    let target = [
        "patch",
        "serviceentry",
        "demarc-egress.a.example",
        "-n",
        "istio-system",
    ];
    controller
        .exec(
            target
                .into_iter()
                .chain(["--type=json", "-p", &port.to_string()]),
            "",
        )
        .assert_succeeded();
    assert_lines(&missing(), &[]);
    assert_lines(&audit(&cluster, policy, "baseline/differs"), &[]);
    assert_lacks(&demarc(&cluster, "doctor", policy).stdout, "open-egress");

    let unallotted = json!({"networking.istio.io/enable-autoallocate-ip": "false"});
    plant(
        &cluster,
        [
            entry("a", json!({}), 443),
            entry("b", json!({}), 8443),
            entry("c", unallotted, 443),
        ],
    );
    assert_lines(
        &audit(&cluster, policy, "baseline/cut-off"),
        &[
            "shop/a: it takes calls to a.example past the egress waypoint",
            "Add port 8443 to the baseline's ServiceEntry",
        ],
    );

    let narrower = policy_with("  gateways:", "  egress: [a.example]\n  gateways:");
    controller
        .run("label serviceentry demarc-egress.a.example -n istio-system istio.io/use-waypoint-")
        .assert_succeeded();
    assert_lines(
        &audit(
            &cluster,
            narrower.path().to_str().unwrap(),
            "baseline/differs",
        ),
        &[
            "AuthorizationPolicy istio-system/demarc-egress-below.b.example: the baseline no longer has it",
            "ServiceEntry istio-system/demarc-egress-below.b.example: the baseline no longer has it",
            "ServiceEntry istio-system/demarc-egress.a.example: it is not the baseline's",
        ],
    );
    assert_lacks(
        &demarc(&cluster, "map --cluster --tenant payments -o html", policy).stdout,
        "a.example\"",
    );
}

/// The Deployment that istiod makes for a waypoint, in what a tenant may not write.
fn deployed(name: &str) -> Value {
    let owner = json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "Gateway", "name": name, "uid": "1"});
    let pod = json!({"containers": [{"name": "istio-proxy", "image": "proxyv2"}]});
    merged(
        deployment("shop", name),
        json!({"metadata": {"ownerReferences": [owner]}, "spec": {"template": {"spec": pod}}}),
    )
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_waypoints_deployment_has_no_findings_while_its_pods_are_istiods() {
    let cluster = ambient_cluster();
    let controller = cluster.kubectl(CONTROLLER);
    for name in ["restarted", "edited"] {
        controller
            .send(
                "apply --server-side --field-manager=istio.io/gateway-controller",
                &deployed(name),
            )
            .assert_succeeded();
    }
    plant(&cluster, [deployed("copied")]);
    for command in [
        "rollout restart deployment/restarted",
        "set env deployment/edited A=b",
    ] {
        controller
            .run(&format!("{command} -n shop"))
            .assert_succeeded();
    }
    for command in ["audit", "map --cluster"] {
        let report = demarc(&cluster, &format!("{command} -o json"), POLICY).report();
        let proxies = findings(&report, "baseline/proxy").into_iter();
        let objects = Vec::from_iter(proxies.map(|(object, _)| object));
        assert_eq!(
            objects,
            ["Deployment shop/copied", "Deployment shop/edited"]
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_draft_enrols_ambient_mode_and_finds_callers_at_waypoints() {
    let cluster = ambient_cluster();
    cluster
        .kubectl(CONTROLLER)
        .run("label namespace payments istio.io/use-waypoint=waypoint")
        .assert_succeeded();
    let allowing = |name: &str, kind: &str, target: &str, rule: Value| {
        let spec = json!({"targetRefs": [{"kind": kind, "name": target}], "rules": [rule]});
        object(
            "security.istio.io/v1",
            "AuthorizationPolicy",
            "payments",
            name,
            spec,
        )
    };
    let from_shop = json!({"from": [{"source": {"namespaces": ["shop"]}}]});
    let declining = json!({"labels": {"istio.io/use-waypoint": "none"}});
    let own = json!({"labels": {"app.kubernetes.io/name": "demarc"}});
    plant(
        &cluster,
        [
            namespace("guard"),
            with_metadata(workload("guard", "webhook", json!({"app": "webhook"})), own),
            gateway("shop", "waypoint", "istio-waypoint"),
            gateway("payments", "waypoint", "istio-waypoint"),
            gateway("payments", "edge", "istio"),
            service("payments", "api"),
            with_metadata(service("payments", "db"), declining),
            allowing("all", "Gateway", "waypoint", from_shop),
            allowing("edge", "Gateway", "edge", json!({})),
        ],
    );
    assert_lines(
        &audit(&cluster, POLICY, "baseline/cut-off"),
        &[
            "guard/webhook: no ALLOW policy",
            "it allows namespace shop to call payments/api, which",
        ],
    );

    let folder = tempfile::tempdir().unwrap();
    let draft = folder.path().to_str().unwrap();
    run(&format!(
        "init {draft} --cluster {}",
        cluster.kubeconfig_flag()
    ))
    .exits(0);
    let read = |file: &str| fs::read_to_string(folder.path().join(file)).unwrap();
    assert_has(
        &read("mesh.yaml"),
        "enrollment:\n    - {istio.io/dataplane-mode: \"ambient\"}\n",
    );
    assert_lacks(&read("mesh.yaml"), "istio-injection");
    let tenants: Vec<Value> = serde_saphyr::from_multiple(&read("tenants.yaml")).unwrap();
    let tenant = |name: &str| tenants.iter().find(|it| it["metadata"]["name"] == name);
    assert_eq!(tenant("guard"), None);
    let shop = &tenant("shop").unwrap()["spec"];
    assert_eq!(shop["dependencies"], json!(["payments/api"]));
    assert_eq!(shop["kinds"], Value::Null);
    assert_eq!(
        tenant("payments").unwrap()["spec"]["kinds"],
        json!(["Gateway.gateway.networking.k8s.io"])
    );
}
