//! An incident in the platform zone: who gets in, and what it leaves on record.

use serde_json::{Value, json};

use crate::harness::{Writer, run};
use crate::objects::deployment;
use crate::starter::{self, PLATFORM};
use crate::support::{assert_has, eventually};

const RESPONDER: Writer = Writer::User("responder", &["on-call"]);
const STRANGER: Writer = Writer::User("stranger", &[]);

/// The objects of a `drift` but the starter's mesh objects, which have no stamps to compare.
fn edited(report: &Value) -> Vec<&Value> {
    let objects = report["objects"].as_array().unwrap().iter();
    objects.filter(|it| it["digest"].is_null()).collect()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn each_edit_by_whoever_is_on_call_is_warned_of_recorded_counted_and_listed() {
    let cluster = starter::exclusive(starter::OPTIONS);
    let metadata = json!({"namespace": "istio-system", "name": "istio"});
    let data = json!({"mesh": "accessLogFile: /dev/stdout", "meshNetworks": "networks: {}"});
    let config =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    let workloads = ["istiod", "gateway", "restarted"].map(|name| deployment("istio-system", name));
    for object in workloads.iter().chain([&config]) {
        cluster
            .kubectl(PLATFORM)
            .send("apply --server-side --field-manager=helm", object)
            .assert_admitted();
    }
    let edits = [
        "set image deployment/istiod *=pilot:2",
        "scale deployment/gateway --replicas=7",
        r#"patch configmap/istio -p={"data":{"mesh":"{}"}}"#,
        "rollout restart deployment/restarted",
    ];
    for edit in edits.map(|edit| format!("{edit} -n istio-system")) {
        cluster.kubectl(STRANGER).run(&edit).exits(1);
        let outcome = cluster.kubectl(RESPONDER).run(&edit);
        outcome
            .assert_succeeded()
            .assert_says("admitted by breakGlass")
            .assert_says("commit the change or undo it");
    }

    let changes = |actor: &str| {
        let mut lines: Vec<Value> = cluster.demarc.logged("change");
        lines.retain(|line| line["actor"] == actor && line["break_glass"] == true);
        lines.len()
    };
    eventually("each edit is in the log", || {
        changes("responder") == edits.len()
    });
    assert_eq!(cluster.demarc.metric("demarc_break_glass_writes_total"), 4);
    let mut created: Vec<Value> = cluster.demarc.logged("change");
    created.retain(|line| line["operation"] == "CREATE" && line["authority"] == "platform");
    let created = Value::from(created).to_string();
    for name in ["istiod", "gateway", "restarted", "ConfigMap"] {
        assert_has(&created, name);
    }

    let flags = format!(
        "--policy policies --objects-only -o json {}",
        cluster.kubeconfig_flag()
    );
    let report = run(&format!("drift {flags}")).exits(1).report();
    let objects = edited(&report);
    assert_eq!(objects.len(), 3, "{report}");
    for (state, (name, field)) in objects.iter().zip([
        ("ConfigMap istio-system/istio", "data[mesh]"),
        ("Deployment istio-system/gateway", "spec.replicas"),
        ("Deployment istio-system/istiod", ".image"),
    ]) {
        assert_eq!([&state["object"], &state["status"]], [name, "edited"]);
        assert_has(state["detail"].as_str().unwrap(), field);
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_claimed_value_is_not_put_back_for_whoever_is_on_call() {
    let cluster = starter::exclusive(starter::OPTIONS);
    let label = "label --overwrite namespace/shop pod-security.kubernetes.io/enforce=privileged";
    let level = || {
        let namespace = cluster.kubectl(Writer::Admin).get("namespace/shop");
        namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"].clone()
    };
    cluster.kubectl(STRANGER).run(label);
    assert_ne!(level(), "privileged");
    cluster.kubectl(RESPONDER).run(label).assert_succeeded();
    assert_eq!(level(), "privileged");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_scale_of_a_gateway_whose_chart_sets_no_replicas_is_listed_unless_it_is_autoscaled() {
    let cluster = starter::exclusive(starter::OPTIONS);
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "automatic"});
    let autoscaler = json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
        "metadata": {"namespace": "istio-system", "name": "automatic"},
        "spec": {"scaleTargetRef": target, "maxReplicas": 5},
    });
    let apply = "apply --server-side --field-manager=helm";
    cluster
        .kubectl(PLATFORM)
        .send(apply, &autoscaler)
        .assert_admitted();
    for name in ["automatic", "manual"] {
        let mut object = deployment("istio-system", name);
        object["spec"].as_object_mut().unwrap().remove("replicas");
        cluster
            .kubectl(PLATFORM)
            .send(apply, &object)
            .assert_admitted();
        let scale = format!("scale deployment/{name} --replicas=3 -n istio-system");
        cluster.kubectl(RESPONDER).run(&scale).assert_succeeded();
    }
    let flags = cluster.kubeconfig_flag();
    let command = format!("drift --policy policies --objects-only -o json {flags}");
    let report = run(&command).exits(1).report();
    let objects = edited(&report);
    assert_eq!(objects.len(), 1, "{report}");
    assert_eq!(objects[0]["object"], "Deployment istio-system/manual");
    assert_has(objects[0]["detail"].as_str().unwrap(), "scaled to 3");
}
