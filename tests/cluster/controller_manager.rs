//! The real controllers, under the names that they really write with.
//!
//! `scripts/test` leaves this module out, by name, where there is no kube-controller-manager.

use serde_json::json;

use crate::claims::{self, DATA, LIFECYCLE, ML};
use crate::harness::Cluster;
use crate::objects::{deployment, merged, namespace, sidecar};
use crate::starter::{self, PLATFORM, SHOP};
use crate::support::eventually;

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_the_controllers_work_while_demarc_is_down() {
    let mut cluster = starter::exclusive(starter::OPTIONS);
    let _controllers = cluster.start_controller_manager();
    let (shop, platform) = (cluster.kubectl(SHOP), cluster.kubectl(PLATFORM));
    shop.send("create", &deployment("shop", "web"))
        .assert_admitted();
    shop.send("create", &namespace("shop-pr-1"))
        .assert_admitted();
    platform
        .send("create", &sidecar("shop-pr-1", "default"))
        .assert_admitted();
    let pods = "get pods -n shop -o name";
    let mut first = String::new();
    eventually("the Deployment has a Pod", || {
        first = shop.run(pods).stdout;
        !first.is_empty()
    });
    // The namespace controller waits some seconds before it empties a Namespace.
    shop.run("delete namespace shop-pr-1 --wait=false")
        .assert_admitted();

    cluster.demarc.kill();
    let shop = cluster.kubectl(SHOP);
    cluster
        .kubectl(starter::CONTROLLER)
        .run(&format!("delete -n shop {first}"))
        .assert_admitted();
    eventually("the Pod is replaced", || {
        let now = shop.run(pods).stdout;
        !now.is_empty() && now != first
    });
    eventually(
        "the Namespace is gone, with the platform's Sidecar in it",
        || shop.get("namespace shop-pr-1").is_null(),
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_deleted_namespace_with_claimed_objects_finishes_terminating() {
    let cluster = claims::with_shop(Cluster::exclusive(claims::OPTIONS));
    let _controllers = cluster.start_controller_manager();
    let shop = cluster.kubectl(SHOP);
    let in_preview = |object| merged(object, json!({"metadata": {"namespace": "shop-pr-1"}}));
    shop.send("create", &namespace("shop-pr-1"))
        .assert_admitted();
    for (owner, object) in [
        (DATA, claims::config_map("locked-settings", "1")),
        (ML, claims::corpus("locked-texts", json!({"replicas": 1}))),
        (PLATFORM, deployment("shop", "locked-web")),
    ] {
        let object = in_preview(object);
        cluster
            .kubectl(owner)
            .send("create", &object)
            .assert_admitted();
        shop.send("delete", &object).assert_denied(LIFECYCLE);
    }
    eventually("the Deployment has a Pod", || {
        !shop.run("get pods -n shop-pr-1 -o name").stdout.is_empty()
    });

    shop.run("delete namespace shop-pr-1 --wait=false")
        .assert_admitted();
    eventually("the Namespace is gone", || {
        shop.get("namespace shop-pr-1").is_null()
    });
    let left = shop.run("get configmaps,corpora,deployments,pods -n shop-pr-1 -o name");
    assert_eq!(left.assert_succeeded().stdout, "");
}
