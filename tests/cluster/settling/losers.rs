//! How a loop hears that it has lost.

use std::fs;

use serde_json::{Value, json};

use super::loops::{Loop, flux, settle};
use super::{POLICY, cluster, command, config_map, kubectl};
use crate::harness::{Exporter, Writer};
use crate::objects::{merged, namespace, object};
use crate::plant::plant;
use crate::starter::CONTROLLER;
use crate::support::browser::Browser;
use crate::support::{assert_has, assert_lacks, eventually};

fn quota(namespace: &str, hard: Value) -> Value {
    object(
        "v1",
        "ResourceQuota",
        namespace,
        "budget",
        json!({"hard": hard}),
    )
}

/// In a new namespace, data gives a quota 40 pods, and a loop of the shop's declares the same quota.
fn contested(name: &'static str, shops: Value) -> Loop<'static> {
    plant(cluster(), [namespace(name)]);
    let id = format!("{name}_budget__ResourceQuota");
    let [data, shop] = ["data", "shop"].map(|team| flux(team).named(name).created(&[&id]));
    settle(&[
        (data, &quota(name, json!({"pods": "40"}))),
        (shop, &quota(name, shops)),
    ]);
    shop
}

fn webhook() -> String {
    format!("--webhook http://{}", cluster().demarc.admin)
}

#[track_caller]
fn drift(namespace: &str, flags: &str, exit: i32) -> Value {
    command(&format!(
        "drift --objects-only --only {namespace} -o json {flags}"
    ))
    .exits(exit)
    .report()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn drift_reports_an_overruled_quota_until_the_next_commit() {
    let shop = contested("shop-loser", json!({"pods": "99"}));
    let report = drift("shop-loser", &format!("{} --commit 1111111", webhook()), 1);
    assert_eq!(report["obstacles"], json!(["objects: 1 overruled"]));
    assert_eq!(
        report["objects"][0]["object"],
        "ResourceQuota shop-loser/budget"
    );
    assert_eq!(
        report["objects"][0]["detail"],
        "Kustomization shop/shop-loser is overruled: spec.hard[pods] belongs to data, by claim quotas"
    );
    assert_lacks(&cluster().demarc.get("/conflicts").1, "\"99\"");

    // The mended manifest may go to another replica, and this one never hear of it.
    shop.has_applied("main@sha1:2222222", &["shop-loser_budget__ResourceQuota"]);
    assert_eq!(drift("shop-loser", &webhook(), 0)["objects"], json!([]));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_loss_ends_with_a_reconciliation_that_does_not_repeat_it() {
    let shop = contested("shop-yielded", json!({"pods": "99"}));
    let has_reconciled = |count: u32| {
        let time = "2026-01-05T09:00:00Z";
        let entry = json!({"digest": "sha256:0", "firstReconciled": time, "lastReconciled": time, "lastReconciledDuration": "1s",
            "lastReconciledStatus": "ReconciliationSucceeded", "totalReconciliations": count});
        let target = "kustomization shop-yielded -n shop --subresource=status";
        kubectl(CONTROLLER)
            .patch(target, &json!({"status": {"history": [entry]}}))
            .assert_succeeded();
    };
    has_reconciled(4);
    shop.dry_run(&quota("shop-yielded", json!({"pods": "99"})))
        .assert_says("put back");
    has_reconciled(5);
    assert_eq!(
        drift("shop-yielded", &webhook(), 1)["obstacles"],
        json!(["objects: 1 overruled"])
    );
    has_reconciled(6);
    assert_eq!(drift("shop-yielded", &webhook(), 0)["objects"], json!([]));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_loop_that_only_omits_a_field_is_no_loser() {
    contested("shop-omits", json!({"secrets": "5"}));
    assert_eq!(drift("shop-omits", &webhook(), 0)["objects"], json!([]));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn nobody_else_can_make_a_loop_look_like_a_loser() {
    let shop = contested("shop-framed", json!({"secrets": "5"}));
    Loop {
        account: ("shop", "other"),
        ..shop
    }
    .dry_run(&quota("shop-framed", json!({"pods": "99"})))
    .assert_says("put back");
    assert_eq!(drift("shop-framed", &webhook(), 0)["objects"], json!([]));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn drift_says_when_it_could_not_ask() {
    plant(cluster(), [namespace("shop-unasked")]);
    flux("shop")
        .named("unasked")
        .created(&["shop-unasked_budget__ResourceQuota"]);
    assert_has(
        &drift("shop-unasked", "", 0)["notes"].to_string(),
        "overruled values may be missing",
    );
    assert_has(
        &drift("shop-unasked", "--webhook-namespace shop", 2)["errors"].to_string(),
        "no pod of demarc is ready",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_repositories_show_the_same_without_the_webhook() {
    contested("shop-repos", json!({"requests.cpu": "0.5"}));
    let shared = |data: Value| config_map("shop-repos", "shared-settings", data);
    settle(&[
        (flux("shop"), &shared(json!({"mode": "shop"}))),
        (flux("data"), &shared(json!({"mode": "data"}))),
    ]);
    kubectl(flux("data").writer())
        .patch(
            "configmap shared-settings -n shop-repos",
            &json!({"data": {"fixed": "1"}}),
        )
        .assert_admitted();
    let details = |manifest: Value, exit: i32| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("all.json"), manifest.to_string()).unwrap();
        drift(
            "shop-repos",
            &format!("--repo shop={}", folder.path().display()),
            exit,
        )["objects"]
            .to_string()
    };
    let modest = quota("shop-repos", json!({"requests.cpu": "0.5", "pods": 40}));
    assert_eq!(details(modest.clone(), 0), "[]");
    assert_has(
        &details(merged(modest, json!({"spec": {"hard": {"pods": "99"}}})), 1),
        "spec.hard[pods] belongs to data",
    );
    assert_has(
        &details(shared(json!({"mode": "shop"})), 1),
        "data[mode] stays as data declares it",
    );
    assert_has(
        &details(shared(json!({"fixed": "2"})), 1),
        "data[fixed] belongs to data, by claim fixed",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_exporter_writes_one_event_on_the_losing_loop() {
    let shop = contested("shop-told", json!({"pods": "99"}));
    let flags = format!(
        "--policy {POLICY} {} {} --events --objects-only --only shop-told --interval 1s",
        cluster().kubeconfig_flag(),
        webhook()
    );
    let exporter = Exporter::start(tempfile::tempdir().unwrap(), &flags);
    let events = || {
        kubectl(Writer::Admin)
            .run("get events -A --field-selector involvedObject.name=shop-told -o json")
            .json()["items"]
            .take()
    };
    eventually("there is an Event", || events() != json!([]));
    let first = events();
    let [event] = first.as_array().unwrap().as_slice() else {
        panic!("{first}")
    };
    assert_eq!(
        [
            &event["type"],
            &event["reason"],
            &event["involvedObject"]["namespace"]
        ],
        ["Warning", "Overruled", "shop"]
    );
    assert_eq!(
        event["involvedObject"]["uid"],
        kubectl(Writer::Admin).get("kustomization shop-told -n shop")["metadata"]["uid"]
    );
    assert_has(
        event["message"].as_str().unwrap(),
        "ResourceQuota shop-told/budget is not as this loop declares it: spec.hard[pods] belongs to data, by claim quotas",
    );

    shop.dry_run(&quota("shop-told", json!({"pods": "99"})))
        .assert_says("put back");
    let last_round = || {
        exporter
            .series_with("demarc_drift_objects{status=\"overruled\"} 1")
            .into_iter()
            .find(|it| it.contains("last_success") && it.contains("\"drift\""))
    };
    for _ in 0..2 {
        let before = last_round();
        eventually("another round ends", || last_round() != before);
    }
    assert_eq!(events(), first);
}

#[test]
#[ignore = "needs a control plane and chromium: run `make test`"]
fn the_page_lists_a_loss_under_the_team_that_lost() {
    let name = "shop-outvoted";
    plant(cluster(), [namespace(name)]);
    let id = format!("{name}_budget__ResourceQuota");
    let [platform, data] = [("platform", "winning"), ("data", "losing")]
        .map(|(team, name)| flux(team).named(name).created(&[&id]));
    settle(&[
        (platform, &quota(name, json!({"secrets": "5"}))),
        (data, &quota(name, json!({"secrets": "9"}))),
    ]);
    let flags = format!(
        "--policy {POLICY} {} {} --objects-only --only {name} --interval 1s",
        cluster().kubeconfig_flag(),
        webhook()
    );
    let exporter = Exporter::start(tempfile::tempdir().unwrap(), &flags);
    exporter.series_with("demarc_drift_objects{status=\"overruled\"} 1");
    eventually("the map is served", || exporter.get("/").0 == 200);
    let mut browser = Browser::showing(&format!("http://{}/", exporter.address));
    let row = "ResourceQuota shop-outvoted/budget | overruled | data #data |";
    assert_has(&browser.rows("#overruled")[0], row);
    browser.open("team=data");
    assert_has(&browser.rows("#drifted")[0], row);
    browser.open("team=shop");
    assert_eq!(browser.count("#drifted"), 0);
}
