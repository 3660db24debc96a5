//! `audit`, `map` and `drift` with the ClusterRole `admin` in the tenant's namespaces.

use serde_json::json;

use super::{POLICY, admin, cluster, plant_loop};
use crate::harness::{Outcome, Writer, run};
use crate::objects::{bare_route, route};
use crate::plant::plant;
use crate::support::{assert_has, assert_lacks, eventually};

/// The one line on what was not seen.
#[track_caller]
fn unseen(outcome: &Outcome) -> &str {
    for word in ["cannot list", "is forbidden: ", "zzz"] {
        assert_lacks(&format!("{}{}", outcome.stdout, outcome.stderr), word);
    }
    let lines = outcome.stderr.lines();
    let lines = Vec::from_iter(lines.filter(|line| !line.contains("has no CRD")));
    assert_eq!(lines.len(), 1, "{}", outcome.stderr);
    assert_has(lines[0], "this account could not see: ");
    lines[0]
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_namespace_admin_gets_answers_and_one_line_on_the_rest() {
    let cluster = cluster();
    let routes = [
        ("shop", "bare"),
        ("books-a", "web"),
        ("books-b", "web"),
        ("zzzvault", "web"),
    ];
    plant(
        &cluster,
        routes.map(|(namespace, name)| bare_route(namespace, name)),
    );
    plant_loop(&cluster, "shop", Some("flux"), &["shop_bare"]);
    plant_loop(
        &cluster,
        "books-a",
        Some("flux"),
        &["books-a_web", "books-b_web"],
    );
    // It aggregates the rules of `admin`.
    let controllers = cluster.start_controller_manager();
    admin(
        &cluster,
        "create clusterrolebinding planter --clusterrole=cluster-admin --user=system:kube-controller-manager",
    );
    admin(&cluster, "delete clusterrolebinding everyone");
    let bind = |role: &str| {
        for namespace in ["shop", "books-a", "books-b"] {
            admin(
                &cluster,
                &format!(
                    "create rolebinding {role} -n {namespace} --clusterrole={role} --user=alice"
                ),
            );
        }
    };
    let may_list = |what: &str| {
        let alice = cluster.kubectl(Writer::User("alice", &[]));
        alice.run(&format!("auth can-i list {what}")).stdout == "yes\n"
    };
    bind("admin");
    eventually("the role is in force", || {
        may_list("limitranges -n books-b") && !may_list("pods -A")
    });
    drop(controllers);
    let account = cluster.kubeconfig_flag_of("alice");
    let alice = |command: &str| run(&format!("{command} --policy {POLICY} {account}"));

    // Without rights on Istio's and Flux's kinds, nothing is all clear and nothing is missing.
    for command in [
        "audit --tenant shop",
        "map --tenant shop",
        "drift --only shop --objects-only",
    ] {
        let outcome = alice(command).exits(2);
        assert_has(unseen(&outcome), "kinds of networking.istio.io");
        assert_lacks(&outcome.stdout, "there is nothing");
    }

    let groups = [
        "networking.istio.io",
        "security.istio.io",
        "telemetry.istio.io",
        "extensions.istio.io",
        "gateway.networking.k8s.io",
        "gateway.networking.x-k8s.io",
        "install.istio.io",
        "kustomize.toolkit.fluxcd.io",
        "helm.toolkit.fluxcd.io",
    ];
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "mesh"},
        "rules": [{"apiGroups": groups, "resources": ["*"], "verbs": ["list"]}],
    });
    plant(&cluster, [role]);
    bind("mesh");
    eventually("the wider role is in force", || {
        may_list("virtualservices -n books-b")
    });
    let audit = alice("audit --tenant shop").exits(0);
    assert_eq!(
        unseen(&audit),
        "warning: this account could not see: objects and loops outside shop"
    );
    let of_platform = run(&format!(
        "audit --tenant shop --policy {POLICY} {}",
        cluster.kubeconfig_flag()
    ));
    assert_has(&audit.stdout, "[route/timeout]");
    assert_eq!(audit.stdout, of_platform.stdout);
    let page = alice("map --tenant shop -o html").exits(0);
    unseen(&page);
    assert_has(&page.stdout, "A part of the estate could not be read.");
    let drift = alice("drift --only shop --objects-only").exits(0);
    unseen(&drift);
    assert_has(&drift.stdout, "Kustomization shop/apps");
    assert_has(
        unseen(&alice("drift --only shop").exits(2)),
        "istiod and the proxies",
    );
    alice("audit --tenant shop --enforce")
        .exits(2)
        .assert_says("Leave it out");

    // A wildcard's namespaces are found from the one that is named, and there may be more.
    let audit = alice("audit --tenant books-a").exits(2);
    assert_has(
        unseen(&audit),
        "outside books-a, books-b; which namespaces match books-*",
    );
    assert_has(&audit.stdout, "VirtualService books-b/web");

    // A loop that the account cannot see keeps this route, which is therefore no orphan.
    plant(&cluster, [route("shop", "guest")]);
    plant_loop(&cluster, "flux-system", None, &["shop_guest"]);
    assert_lacks(&alice("audit --tenant shop").exits(0).stdout, "orphan");
    let drift = alice("drift --only shop --objects-only").exits(2);
    assert_has(unseen(&drift), "the loops that apply these objects");
    assert_lacks(&drift.stdout, "orphaned");
    let repo = tempfile::tempdir().unwrap();
    for object in [bare_route("shop", "bare"), route("shop", "guest")] {
        let file = format!("{}.yaml", object["metadata"]["name"].as_str().unwrap());
        std::fs::write(repo.path().join(file), object.to_string()).unwrap();
    }
    let command = format!(
        "drift --only shop --objects-only --repo shop={}",
        repo.path().display()
    );
    let drift = alice(&command).exits(0);
    unseen(&drift);
    assert_has(&drift.stdout, "2 in-sync");

    admin(
        &cluster,
        "create clusterrole namespaces --verb=list --resource=namespaces",
    );
    admin(
        &cluster,
        "create clusterrolebinding namespaces --clusterrole=namespaces --user=alice",
    );
    eventually("Namespaces may be listed", || may_list("namespaces"));
    assert_lacks(
        unseen(&alice("audit --tenant books").exits(0)),
        "which namespaces",
    );
}
