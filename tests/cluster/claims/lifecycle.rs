//! Who creates, deletes and adopts a claimed object.

use serde_json::json;

use super::{DATA, FIELD, LIFECYCLE, config_map, force, kubectl, labelled, stored};
use crate::harness::Writer;
use crate::objects::{merged, namespace};
use crate::starter::{PLATFORM, SHOP};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_deleting_all_but_lets_the_unclaimed_go() {
    let shop = kubectl(SHOP);
    shop.send("create", &namespace("shop-pr-all"))
        .assert_admitted();
    let [claimed, free] = ["locked-all", "free"].map(|name| {
        merged(
            config_map(name, "1"),
            json!({"metadata": {"namespace": "shop-pr-all"}}),
        )
    });
    kubectl(DATA).send("create", &claimed).assert_admitted();
    shop.send("create", &free).assert_admitted();

    shop.run("delete configmaps --all -n shop-pr-all")
        .assert_denied(LIFECYCLE);
    assert!(stored(&free).is_null());
    // kubectl deletes one by one. This is deletecollection, whose reviews have no name.
    let collection = "delete --raw /api/v1/namespaces/shop-pr-all/configmaps";
    shop.run(collection).assert_denied(LIFECYCLE);
    assert_eq!(stored(&claimed)["data"]["limit"], "1");

    kubectl(DATA).run(collection).assert_admitted();
    assert!(stored(&claimed).is_null());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_recreating_a_claimed_object() {
    let shop = kubectl(SHOP);
    let (owners, other) = (
        config_map("locked-again", "1"),
        config_map("locked-again", "9"),
    );
    shop.send("create", &other).assert_denied(LIFECYCLE);
    kubectl(DATA).send("create", &owners).assert_admitted();
    shop.send("replace --force", &other)
        .assert_denied(LIFECYCLE);
    assert_eq!(stored(&owners)["data"]["limit"], "1");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_an_owner_reference_but_accepts_a_finalizer() {
    let shop = kubectl(SHOP);
    kubectl(DATA)
        .send("create", &config_map("tracked-child", "1"))
        .assert_admitted();
    let parent = shop
        .send("create -o json", &config_map("parent", "1"))
        .json();
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "parent", "uid": parent["metadata"]["uid"]});
    let (target, adoption) = (
        "configmap tracked-child -n shop",
        json!({"metadata": {"ownerReferences": [reference]}}),
    );
    shop.patch(target, &adoption)
        .assert_denied(&[("ownership/lifecycle", "metadata.ownerReferences")]);
    shop.patch(
        target,
        &json!({"metadata": {"finalizers": ["example.com/backup"]}}),
    )
    .assert_admitted();
    kubectl(DATA).patch(target, &adoption).assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_an_owner_reference_sent_through_status() {
    let shop = kubectl(SHOP);
    let deployment = super::replicated("locked-status", 1);
    kubectl(PLATFORM)
        .send("create", &deployment)
        .assert_admitted();
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "0"});
    let adoption = json!({"metadata": {"ownerReferences": [reference]}});
    shop.patch(
        "deployment locked-status -n shop --subresource=status",
        &adoption,
    )
    .assert_denied(&[("ownership/lifecycle", "metadata.ownerReferences")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn keeps_the_tracking_marks_of_the_lifecycles_owner() {
    let (label, annotation) = (
        "kustomize.toolkit.fluxcd.io/name",
        "argocd.argoproj.io/tracking-id",
    );
    for (name, [owner, guest]) in [
        ("tracked-apart", ["data", "shop"]),
        ("tracked-as-one", ["kustomize-controller"; 2]),
    ] {
        let owners = labelled(config_map(name, "1"), json!({label: "data"}));
        force(DATA, owner, &owners).assert_admitted();
        let marks =
            json!({"metadata": {"labels": {label: "shop"}, "annotations": {annotation: "shop"}}});
        force(SHOP, guest, &merged(config_map(name, "2"), marks)).assert_warned(&[
            (FIELD, &format!("metadata.labels[{label}]")),
            (FIELD, &format!("metadata.annotations[{annotation}]")),
        ]);
        let now = stored(&owners);
        assert_eq!(
            [&now["metadata"]["labels"][label], &now["data"]["limit"]],
            ["data", "2"]
        );
        assert!(now["metadata"]["annotations"][annotation].is_null());
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn guards_a_cluster_scoped_built_in_kind() {
    let (admin, create) = (
        kubectl(Writer::Admin),
        "create priorityclass locked-high --value=1000",
    );
    admin.run(create).assert_denied(LIFECYCLE);
    kubectl(PLATFORM).run(create).assert_admitted();
    admin
        .patch("priorityclass locked-high", &json!({"globalDefault": true}))
        .assert_denied(&[(FIELD, "globalDefault")]);
    admin
        .run("delete priorityclass locked-high")
        .assert_denied(LIFECYCLE);
    kubectl(PLATFORM)
        .run("delete priorityclass locked-high")
        .assert_admitted();
}
