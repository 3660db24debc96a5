//! Fields that no Claim covers.

use std::fs;

use serde_json::{Value, json};

use super::loops::{self, Loop, Tool, flux, settle};
use super::{
    DECLARED, OPTIONS, PERSON, POLICY, UNCLAIMED, config_map, kubectl, labelled_namespace,
    prepared, stored, stored_in, with_env,
};
use crate::harness::Cluster;
use crate::objects::{merged, with_metadata};
use crate::support::committed;

const ENROLLED: &str = "istio-injection";

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_label_that_one_loop_declares_stays_until_that_loop_drops_it() {
    let platforms = labelled_namespace("shop-scan", json!({ENROLLED: "enabled"}));
    let securitys = labelled_namespace("shop-scan", json!({"scan": "weekly"}));
    let labels = &settle(&[
        (flux("platform"), &platforms),
        (flux("security"), &securitys),
    ])["metadata"]["labels"];
    assert_eq!(
        [
            &labels["scan"],
            &labels[ENROLLED],
            &labels["kustomize.toolkit.fluxcd.io/name"]
        ],
        ["weekly", "enabled", "security"]
    );

    let without = labelled_namespace("shop-scan", json!({}));
    let labels = &settle(&[(flux("security"), &without), (flux("platform"), &platforms)])["metadata"]
        ["labels"];
    assert_eq!(
        [&labels["scan"], &labels[ENROLLED]],
        [&Value::Null, &json!("enabled")]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn of_three_loops_the_highest_has_its_value_and_the_others_are_warned() {
    let declared =
        |team: &str| config_map("shop", "shared-three", json!({"mode": team, team: "own"}));
    let [shops, datas, securitys] = ["shop", "data", "security"].map(declared);
    let settled = settle(&[
        (flux("shop"), &shops),
        (flux("security"), &securitys),
        (flux("data"), &datas),
    ]);
    assert_eq!(
        settled["data"],
        json!({"mode": "security", "shop": "own", "data": "own", "security": "own"})
    );
    flux("shop")
        .dry_run(&shops)
        .assert_warned(&[(UNCLAIMED, "data[mode]")])
        .assert_says("security");
    flux("security").dry_run(&securitys).assert_admitted();

    // The next team gets the value once the highest has let go of it.
    let securitys = merged(securitys, json!({"data": {"mode": null}}));
    let settled = settle(&[
        (flux("security"), &securitys),
        (flux("shop"), &shops),
        (flux("data"), &datas),
    ]);
    assert_eq!(settled["data"]["mode"], "data");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn two_orders_of_a_list_roll_a_deployment_once() {
    let (shops, datas) = (
        with_env("ordered", &["A", "B", "C"]),
        with_env("ordered", &["C", "A", "D"]),
    );
    let settled = settle(&[(flux("shop"), &shops), (flux("data"), &datas)]);
    let env = settled["spec"]["template"]["spec"]["containers"][0]["env"]
        .as_array()
        .unwrap();
    let position = |name: &str| env.iter().position(|it| it["name"] == name).unwrap();
    assert!(
        env.len() == 4 && position("C") < position("A") && position("A") < position("D"),
        "{env:?}"
    );
    assert_eq!(settled["metadata"]["generation"], 2);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn loops_of_different_tools_settle_too() {
    let declared =
        |team: &str| config_map("shop", "shared-tools", json!({"mode": team, team: "own"}));
    let (helm, [shops, datas]) = (
        Loop {
            tool: Tool::HelmRelease,
            ..flux("shop")
        },
        ["shop", "data"].map(declared),
    );
    let settled = settle(&[(helm, &shops), (flux("data"), &datas)]);
    assert_eq!(
        settled["data"],
        json!({"mode": "data", "shop": "own", "data": "own"})
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_hand_edit_pins_nothing_and_cannot_change_the_record() {
    let shops = config_map("shop", "shared-edited", json!({"mode": "shop"}));
    let settled = settle(&[
        (flux("shop"), &shops),
        (
            flux("data"),
            &config_map("shop", "shared-edited", json!({"other": "1"})),
        ),
    ]);
    let forged = json!([{"team": "security", "loop": "Kustomization a/b", "fields": {"f:data": {"f:mode": {}}}}]);
    let edit = json!({"data": {"mode": "by hand"}, "metadata": {"annotations": {DECLARED: forged.to_string()}}});
    kubectl(flux("security").writer())
        .patch("configmap shared-edited -n shop", &edit)
        .assert_admitted();
    assert_eq!(
        stored(&shops)["metadata"]["annotations"][DECLARED],
        settled["metadata"]["annotations"][DECLARED]
    );

    assert!(flux("shop").reconcile(&shops));
    assert_eq!(stored(&shops)["data"]["mode"], "shop");
    assert!(!flux("shop").sees_drift(&with_metadata(
        shops,
        json!({"annotations": {DECLARED: forged.to_string()}})
    )));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_fields_of_a_loop_that_has_gone_can_be_released() {
    let declared = |team: &str| config_map("shop", "shared-gone", json!({"mode": team}));
    settle(&[
        (flux("shop"), &declared("shop")),
        (flux("data"), &declared("data")),
    ]);
    let releasing = with_metadata(
        declared("shop"),
        json!({"annotations": {"demarc.dev/release": "data"}}),
    );
    assert!(
        !flux("shop").sees_drift(&releasing),
        "a manifest releases nothing"
    );

    kubectl(PERSON)
        .run("annotate configmap shared-gone -n shop demarc.dev/release=data")
        .assert_admitted();
    let settled = settle(&[(flux("shop"), &declared("shop"))]);
    assert_eq!(
        [
            &settled["data"]["mode"],
            &settled["metadata"]["annotations"]["demarc.dev/release"]
        ],
        [&json!("shop"), &Value::Null]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn it_needs_no_state_in_the_webhook_and_can_be_switched_off() {
    let mut cluster = prepared(Cluster::exclusive(OPTIONS));
    loops::plant_one_of_each(&cluster);
    let declared = |team: &str| config_map("shop", "shared-off", json!({"mode": team}));
    let [shops, datas] = ["shop", "data"].map(declared);
    settle(&[
        (loops::on(&cluster, "shop"), &shops),
        (loops::on(&cluster, "data"), &datas),
    ]);
    cluster.start_cache();
    assert!(!loops::on(&cluster, "shop").sees_drift(&shops));

    let folder = tempfile::tempdir().unwrap();
    let policy = committed(&format!("{POLICY}/policy.yaml"))
        .replace("unclaimed: precedence", "unclaimed: last-write");
    fs::write(folder.path().join("policy.yaml"), policy).unwrap();
    cluster.demarc.policy = folder.path().display().to_string();
    cluster.demarc.restart("");
    loops::on(&cluster, "shop").apply(&shops).assert_admitted();
    assert_eq!(stored_in(&cluster, &shops)["data"]["mode"], "shop");
}
