//! Objects with several writers: loops that take turns, and edits by hand.

use serde_json::json;

use crate::harness::run;
use crate::inventory::{self, POLICY, policy_with};
use crate::objects::{deployment, namespace, with_metadata};
use crate::plant::plant_loop;
use crate::starter::CONTROLLER;
use crate::support::{assert_has, assert_lacks};

const AS_LOOP: &str = "apply --server-side --field-manager=kustomize-controller";

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_rehearsal_is_the_same_whichever_loop_applied_last() {
    let cluster = inventory::exclusive();
    let policy = policy_with(
        "  precedence:",
        "  enrollment: [{istio-injection: enabled}]\n  precedence:",
    );
    for name in ["platform", "shop"] {
        plant_loop(&cluster, name, &["_shop-a__Namespace"]);
    }
    let (policy, access) = (policy.path().display(), cluster.kubeconfig_flag());
    let rehearse = || {
        run(&format!(
            "audit --enforce --policy {policy} {access} --tenant shop --writer manager/*=system:serviceaccount:flux-system:platform"
        ))
    };
    let kubectl = cluster.kubectl(CONTROLLER);
    let bare = with_metadata(namespace("shop-a"), json!({"labels": null}));
    for (manifest, is_enrolled) in [(namespace("shop-a"), true), (bare, false)] {
        kubectl.send(AS_LOOP, &manifest).assert_succeeded();
        let text = rehearse().exits(0).stdout;
        assert_has(
            &text,
            "Kustomization flux-system/shop each apply this object",
        );
        assert_eq!(text.contains("that label stays"), !is_enrolled, "{text}");
        assert_lacks(&text, "kind: Exception");
    }

    // A tenant is not told the name of another tenant's loop.
    plant_loop(&cluster, "payments", &["_shop-a__Namespace"]);
    let text = rehearse().stdout;
    assert_has(&text, "another team's loop, ");
    assert_lacks(&text, "payments");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_restart_by_hand_only_warns() {
    let cluster = inventory::exclusive();
    let kubectl = cluster.kubectl(CONTROLLER);
    kubectl
        .send(AS_LOOP, &deployment("istio-system", "edge"))
        .assert_succeeded();
    plant_loop(&cluster, "platform", &["istio-system_edge_apps_Deployment"]);
    for command in [
        "rollout restart deployment/edge",
        "set env deployment/edge A=b",
    ] {
        kubectl
            .run(&format!("{command} -n istio-system"))
            .assert_succeeded();
    }
    let access = cluster.kubeconfig_flag();
    let text = run(&format!("audit --enforce --policy {POLICY} {access}")).stdout;
    for (manager, action) in [("kubectl-rollout", "warn"), ("kubectl-set", "deny")] {
        assert_has(
            text.lines().find(|it| it.contains(manager)).unwrap(),
            action,
        );
    }
}
