//! Argo CD, which diffs as its own account and applies as the team's.

use serde_json::{Value, json};

use super::loops::{ARGO, Loop, Tool, flux, settle};
use super::{FIELD, OPTIONS, POLICY, config_map, kubectl, prepared, stored};
use crate::harness::{Cluster, Writer, run};
use crate::objects::{bare_route, merged, object};

fn application(team: &'static str) -> Loop<'static> {
    Loop {
        tool: Tool::Application,
        ..flux(team)
    }
}

fn quota(name: &str, hard: Value) -> Value {
    object(
        "v1",
        "ResourceQuota",
        "shop",
        name,
        json!({"hard": hard, "scopes": ["Terminating"]}),
    )
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_owners_change_shows_in_the_diff_and_lands() {
    settle(&[(application("data"), &quota("owned", json!({"pods": "40"})))]);
    let changed = quota("owned", json!({"pods": "50"}));
    assert_eq!(
        settle(&[(application("data"), &changed)])["spec"]["hard"]["pods"],
        "50"
    );

    let fixed = |value: &str| config_map("shop", "shared-denying", json!({"fixed": value}));
    settle(&[(application("data"), &fixed("1"))]);
    assert_eq!(
        settle(&[(application("data"), &fixed("2"))])["data"]["fixed"],
        "2"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_defaulted_route_is_synced() {
    let settled = settle(&[(application("shop"), &bare_route("shop", "defaulted"))]);
    assert_eq!(settled["spec"]["http"][0]["timeout"], "15s");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_loser_is_out_of_sync_and_one_that_only_omits_is_not() {
    let (datas, shops) = (
        quota("shared", json!({"pods": "40"})),
        quota("shared", json!({"requests.cpu": "1"})),
    );
    settle(&[(application("data"), &datas), (application("shop"), &shops)]);

    let greedy = merged(shops, json!({"spec": {"hard": {"pods": "99"}}}));
    application("shop")
        .apply(&greedy)
        .assert_warned(&[(FIELD, "spec.hard[pods]")]);
    assert_eq!(stored(&greedy)["spec"]["hard"]["pods"], "40");
    assert!(application("shop").sees_drift(&greedy));
    assert!(!application("data").sees_drift(&datas));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_diff_account_gains_nothing_on_a_real_write() {
    let fixed = config_map("shop", "shared-real", json!({"fixed": "1"}));
    application("data").apply(&fixed).assert_admitted();
    let (target, change) = (
        "configmap shared-real -n shop",
        json!({"data": {"fixed": "2"}}),
    );
    kubectl(ARGO)
        .patch(&format!("{target} --dry-run=server"), &change)
        .assert_admitted();
    kubectl(ARGO)
        .patch(target, &change)
        .assert_denied(&[(FIELD, "data[fixed]")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn doctor_names_each_other_setup() {
    let cluster = prepared(Cluster::exclusive(OPTIONS));
    let findings = |policy: &str, options: &str, sync: &[&str]| {
        let spec = json!({"source": {"repoURL": "https://example.com/a"}, "syncPolicy": {"syncOptions": sync}});
        let annotations =
            json!({"metadata": {"annotations": {"argocd.argoproj.io/compare-options": options}}});
        let application = merged(
            object("argoproj.io/v1alpha1", "Application", "argocd", "web", spec),
            annotations,
        );
        cluster
            .kubectl(Writer::Admin)
            .send("apply", &application)
            .assert_succeeded();
        let report = run(&format!(
            "doctor --policy {policy} {}",
            cluster.kubeconfig_flag()
        ))
        .stdout;
        report
            .lines()
            .filter(|line| line.contains("[argo-setup]"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let (diff, apply) = (
        "ServerSideDiff=true,IncludeMutationWebhook=true",
        &["ServerSideApply=true"][..],
    );
    assert!(findings(POLICY, diff, apply).contains("no periodic hard refresh"));
    let refresh = json!({"timeout.hard.reconciliation": "2m"});
    let settings = config_map("argocd", "argocd-cm", refresh);
    cluster
        .kubectl(Writer::Admin)
        .send("apply", &settings)
        .assert_succeeded();
    assert_eq!(findings(POLICY, diff, apply), "");
    for (policy, diff, apply, words) in [
        (
            POLICY,
            "ServerSideDiff=true",
            apply,
            "leaves out demarc's patches",
        ),
        (
            POLICY,
            "IncludeMutationWebhook=true",
            apply,
            "leaves out demarc's patches",
        ),
        (POLICY, diff, &[], "applies on the client"),
        ("policies", diff, apply, "takes them for writes"),
    ] {
        let found = findings(policy, diff, apply);
        assert!(
            found.contains(words) && found.lines().count() == 1,
            "{found}"
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_application_that_loses_later_is_listed_from_its_diff() {
    let declared = |team: &str| config_map("shop", "shared-displaced", json!({"a": team}));
    settle(&[(application("shop"), &declared("shop"))]);
    flux("security")
        .apply(&declared("security"))
        .assert_admitted();
    assert!(application("shop").sees_drift(&declared("shop")));
    let listed: Value = super::cluster().demarc.get("/conflicts").1.parse().unwrap();
    let loss = listed["conflicts"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["object"]["name"] == "shared-displaced")
        .unwrap();
    assert_eq!(
        [&loss["loop"]["name"], &loss["fields"][0]["owner"]],
        ["shop", "security"]
    );
}
