//! What `audit` and the map make of the record of who declares what.

use serde_json::{Value, json};

use super::loops::{flux, settle};
use super::{cluster, command, config_map};
use crate::objects::namespace;
use crate::plant::plant;
use crate::support::{assert_has, assert_lacks};

/// Every map at any depth that `is_it` picks.
fn find(value: &Value, is_it: &dyn Fn(&Value) -> bool) -> Vec<Value> {
    match value {
        Value::Object(_) if is_it(value) => vec![value.clone()],
        Value::Object(map) => map.values().flat_map(|it| find(it, is_it)).collect(),
        Value::Array(all) => all.iter().flat_map(|it| find(it, is_it)).collect(),
        _ => Vec::new(),
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn audit_reports_what_a_loop_has_left_behind() {
    plant(cluster(), [namespace("shop-left")]);
    let id = "shop-left_shared-left__ConfigMap";
    let [shop, data] = ["shop", "data"].map(|team| flux(team).named("left").created(&[id]));
    let declared = |data: Value| config_map("shop-left", "shared-left", data);
    settle(&[
        (shop, &declared(json!({"mode": "shop"}))),
        (data, &declared(json!({"limit": "5", "mode": "data"}))),
    ]);
    let abandoned = || {
        let lines = command("audit").stdout;
        let of_object = lines
            .split("shop-left/shared-left")
            .skip(1)
            .flat_map(|rest| rest.lines().take(3));
        of_object
            .filter(|line| line.contains("ownership/abandoned"))
            .collect::<String>()
    };
    assert_eq!(abandoned(), "");
    assert_lacks(&command("audit").stdout, "other edits pass");

    data.has_applied("main@sha1:2222222", &[]);
    let message = abandoned();
    assert_has(
        &message,
        "owns data[limit] by claim limits, but no loop of theirs declares that any more",
    );
    assert_has(&message, "demarc.dev/release=data");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_map_offers_a_claim_for_what_precedence_decides() {
    plant(cluster(), [namespace("shop-offer")]);
    let [shop, data] = ["shop", "data"].map(|team| {
        flux(team)
            .named("offer")
            .created(&["shop-offer_shared-offer__ConfigMap"])
    });
    let declared = |data: Value| config_map("shop-offer", "shared-offer", data);
    settle(&[
        (shop, &declared(json!({"mode": "shop", "a": "1", "b": "1"}))),
        (data, &declared(json!({"mode": "data", "limit": "5"}))),
    ]);
    let map = command("map --cluster -o json").report();
    let entries = find(&map, &|it| {
        it["object"] == "ConfigMap shop-offer/shared-offer" && it["boundary"] == "assumed"
    });
    let claim = entries[0]["suggestedClaim"].as_str().unwrap();
    assert_has(claim, "authority: \"data\"");
    assert_has(claim, "$.data.mode");
    assert_lacks(claim, "$.data.limit");
    assert_has(&cluster().demarc.metrics(), "claim=\"(unclaimed)\"");
}
