//! The integration `velero`, on the writes of a Velero restore (`pkg/restore` in its source).

use serde_json::{Value, json};

use crate::harness::Writer;
use crate::objects::{bare_route, merged, namespace, object, pod, route, sidecar};
use crate::starter::{SHOP, kubectl};

const VELERO: Writer = Writer::ServiceAccount("velero", "velero");

fn restored(object: Value) -> Value {
    let labels = json!({"velero.io/backup-name": "nightly", "velero.io/restore-name": "recovery"});
    merged(object, json!({"metadata": {"labels": labels}}))
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_namespace_and_the_platforms_objects_in_it() {
    let velero = kubectl(VELERO);
    let mut namespace = namespace("shop-pr-2");
    namespace["metadata"]["labels"]["topology.istio.io/network"] = json!("east");
    velero.send("create", &namespace).assert_admitted();
    velero
        .send("create", &restored(sidecar("shop-pr-2", "default")))
        .assert_admitted();
}

/// Velero follows each CREATE with an UPDATE that puts `managedFields` back.
#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_platform_object_and_then_its_managed_fields() {
    let velero = kubectl(VELERO);
    velero
        .send("create", &restored(sidecar("istio-egress", "restored")))
        .assert_admitted();
    let managed = json!([{
        "manager": "kustomize-controller",
        "operation": "Apply",
        "apiVersion": "networking.istio.io/v1",
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:spec": {"f:egress": {}}},
    }]);
    let target = "sidecar restored -n istio-egress";
    velero
        .patch(target, &json!({"metadata": {"managedFields": managed}}))
        .assert_admitted();
    let stored = velero.get(target);
    assert_eq!(
        stored["metadata"]["managedFields"][0]["manager"],
        "kustomize-controller"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_route_older_than_the_policy_as_it_was() {
    for namespace in ["shop", "payments"] {
        let route = restored(bare_route(namespace, "restored"));
        let stored = kubectl(VELERO)
            .send("create -o json", &route)
            .assert_admitted()
            .json();
        assert_eq!(stored["spec"], route["spec"]);
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_changing_or_deleting_what_is_there() {
    let velero = kubectl(VELERO);
    let target = "peerauthentication default -n istio-system";
    velero
        .patch(target, &json!({"spec": {"mtls": {"mode": "PERMISSIVE"}}}))
        .assert_denied(&[("zone/platform", "spec.mtls.mode")]);
    velero
        .run(&format!("delete {target}"))
        .assert_denied(&[("zone/platform", "")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_restore_that_takes_a_neighbours_host() {
    let mut route = restored(route("shop", "remapped"));
    route["spec"]["hosts"] = json!(["pay.example.com"]);
    kubectl(VELERO)
        .send("create", &route)
        .assert_denied(&[("isolation/host", "spec.hosts[0]")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_restore_that_leaves_the_mesh() {
    let mut pod = restored(pod("shop", "restored"));
    pod["spec"]["hostNetwork"] = json!(true);
    kubectl(VELERO)
        .send("create", &pod)
        .assert_denied(&[("baseline/injection", "spec.hostNetwork")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_tenant_that_imitates_a_restore() {
    kubectl(SHOP)
        .send("create", &restored(sidecar("shop", "imitated")))
        .assert_denied(&[("zone/platform", "")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_claimed_object_but_not_its_deletion() {
    let velero = kubectl(VELERO);
    let quota = restored(object(
        "v1",
        "ResourceQuota",
        "shop",
        "restored",
        json!({"hard": {"secrets": "100"}}),
    ));
    velero.send("create", &quota).assert_admitted();
    velero
        .send("delete", &quota)
        .assert_denied(&[("ownership/lifecycle", "")]);
}
