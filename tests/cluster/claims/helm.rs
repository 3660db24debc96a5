//! `helm upgrade`, on a release of the tenant's whose replicas are the platform's.

use serde_json::json;

use super::{kubectl, replicated, stored};
use crate::harness::Outcome;
use crate::starter::{PLATFORM, SHOP};

/// Upgrades in each way that this Helm has, and hands on the outcome and whether the new image is in.
fn assert_cannot_change_replicas(prefix: &str, verdict: impl Fn(&Outcome, bool)) {
    let shop = kubectl(SHOP);
    let is_server_side = shop
        .helm("upgrade --help")
        .stdout
        .contains("--force-conflicts");
    let ways = if is_server_side {
        vec![
            "--force-conflicts",
            "--server-side=false",
            "--server-side=false --force-replace",
        ]
    } else {
        vec!["", "--force"]
    };
    for (index, flags) in ways.into_iter().enumerate() {
        let name = format!("{prefix}-helm-{index}");
        let release = format!("{name} tests/cluster/claims/chart -n shop");
        shop.helm(&format!("install {release} --set replicas=1,tag=1"))
            .assert_succeeded();
        let target = format!("deployment {name} -n shop");
        kubectl(PLATFORM)
            .patch(&target, &json!({"spec": {"replicas": 3}}))
            .assert_admitted();

        let outcome = shop.helm(&format!("upgrade {release} --set replicas=9,tag=2 {flags}"));
        let spec = &stored(&replicated(&name, 3))["spec"];
        assert_eq!(spec["replicas"], 3, "{outcome}");
        verdict(
            &outcome,
            spec["template"]["spec"]["containers"][0]["image"] == "example.com/app:2",
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_an_upgrade_that_changes_a_claimed_value() {
    assert_cannot_change_replicas("denied", |outcome, is_upgraded| {
        outcome
            .assert_says("UPGRADE FAILED")
            .assert_says("[ownership/field] spec.replicas: platform owns this");
        assert!(!is_upgraded, "{outcome}");
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn restores_a_claimed_value_and_lets_the_rest_of_an_upgrade_land() {
    assert_cannot_change_replicas("restored", |outcome, is_upgraded| {
        outcome
            .assert_succeeded()
            .assert_says("[ownership/field] spec.replicas: put back");
        assert!(is_upgraded, "{outcome}");
    });
}
