//! What the baseline does to the platform's gateways and to the tenants' loops.

use serde_json::{Value, json};

use super::{allowing, assert_lines, audit, demarc, workload};
use crate::harness::{Cluster, Writer, run};
use crate::inventory::{self, POLICY, policy_with};
use crate::objects::{merged, namespace, object, with_metadata};
use crate::plant::{plant, plant_loop};
use crate::starter::{CONTROLLER, PLATFORM};
use crate::support::{assert_has, assert_lacks};

fn gateway_pods(name: &str) -> Value {
    let injected = json!({"annotations": {"inject.istio.io/templates": "gateway"}});
    merged(
        workload("istio-ingress", name, json!({"app": name})),
        json!({"spec": {"template": {"metadata": injected}}}),
    )
}

fn istio_gateway(namespace: &str, name: &str) -> Value {
    let spec = json!({"selector": {"app": name}});
    object("networking.istio.io/v1", "Gateway", namespace, name, spec)
}

/// A workload whose template has Istio's container in one of its roles.
fn proxy(name: &str, labels: Value, role: &str) -> Value {
    let container = json!({"name": "istio-proxy", "image": "proxy", "args": ["proxy", role]});
    let labels = merged(labels, json!({"sidecar.istio.io/inject": "false"}));
    merged(
        workload("istio-ingress", name, labels),
        json!({"spec": {"template": {"spec": {"containers": [container]}}}}),
    )
}

/// The gateways' policies in the baseline.
fn openings(cluster: &Cluster, policy: &str) -> Vec<Value> {
    let printed = demarc(cluster, "baseline --cluster", policy)
        .exits(0)
        .stdout;
    let mut all: Vec<Value> = serde_saphyr::from_multiple(&printed).unwrap();
    all.retain(|it| it["metadata"]["namespace"] == "istio-ingress");
    all
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn names_the_services_of_a_tenant_that_the_deny_all_would_close() {
    let cluster = inventory::exclusive();
    cluster
        .kubectl(CONTROLLER)
        .run("delete authorizationpolicies --all -n istio-system")
        .assert_succeeded();
    let injected = json!({"labels": {"istio-injection": "enabled"}});
    let mut objects = vec![with_metadata(namespace("shop-pr-1"), injected)];
    for (name, inject) in [("front", "true"), ("api", "true"), ("plain", "false")] {
        let labels = json!({"app": name, "tier": "web", "sidecar.istio.io/inject": inject});
        let spec = json!({"selector": {"app": name}, "ports": [{"port": 80}]});
        objects.push(workload("shop-pr-1", name, labels));
        objects.push(object("v1", "Service", "shop-pr-1", name, spec));
    }
    let wide = json!({"selector": {"tier": "web"}, "ports": [{"port": 80}]});
    objects.push(object("v1", "Service", "shop-pr-1", "both", wide));
    let callers = json!({"namespaces": ["shop-pr-1"]});
    objects.push(allowing("shop-pr-1", "api", "api", callers));
    plant(&cluster, objects);
    let mut found = audit(&cluster, POLICY, "baseline/cut-off");
    found.retain(|it| it.contains("shop-pr-1"));
    found.sort();
    assert_lines(
        &found,
        &[
            "Service shop-pr-1/both: the deny-all would",
            "Service shop-pr-1/front: the deny-all would",
        ],
    );
    demarc(&cluster, "baseline --cluster", POLICY).assert_says("Service shop-pr-1/front");

    // A rehearsal warns of it, whichever stage the rollout is at.
    let auditing = policy_with("  rootNamespace:", "  mode: audit\n  rootNamespace:");
    let rehearsal = demarc(
        &cluster,
        "audit --enforce",
        auditing.path().to_str().unwrap(),
    );
    assert_has(
        &rehearsal.stdout,
        "warn  [baseline/cut-off] the deny-all would",
    );

    let api = "security.istio.io/v1";
    plant(
        &cluster,
        [object(
            api,
            "AuthorizationPolicy",
            "istio-system",
            "none",
            json!({}),
        )],
    );
    assert_lacks(
        &audit(&cluster, POLICY, "baseline/cut-off").concat(),
        "shop-pr-1",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn keeps_open_gateways_open_and_names_what_the_deny_all_closes() {
    let cluster = inventory::exclusive();
    let policy = policy_with(
        "[istio-system/public]",
        "[istio-system/public, istio-ingress/guarded, istio-ingress/edge]",
    );
    let policy = policy.path().to_str().unwrap();
    let injected = json!({"labels": {"istio-injection": "enabled"}});
    let office = json!({"ipBlocks": ["192.0.2.0/24"]});
    let of_edge = json!({"gateway.networking.k8s.io/gateway-name": "edge"});
    plant(
        &cluster,
        [
            with_metadata(namespace("istio-ingress"), injected),
            istio_gateway("istio-system", "public"),
            gateway_pods("public"),
            istio_gateway("istio-ingress", "guarded"),
            gateway_pods("guarded"),
            allowing("istio-ingress", "office", "guarded", office.clone()),
            istio_gateway("istio-ingress", "ungranted"),
            gateway_pods("ungranted"),
            proxy("edge-istio", of_edge, "router"),
            proxy("ztunnel", json!({"app": "ztunnel"}), "ztunnel"),
            workload("istio-ingress", "login", json!({"app": "login"})),
            workload(
                "istio-system",
                "unmeshed",
                json!({"sidecar.istio.io/inject": "false"}),
            ),
        ],
    );
    let closed = || {
        let mut found = audit(&cluster, policy, "baseline/cut-off");
        found.retain(|it| it.starts_with("Deployment"));
        found
    };
    let others = [
        "login: no ALLOW policy holds for its pods, so the deny-all would refuse",
        r#"in istio-ingress that selects them by some of {"app":"ungranted"}"#,
    ];
    assert_lines(&closed(), &others);
    let blind = run(&format!("baseline --policy {policy}")).exits(0);
    assert_lacks(&blind.stdout, "demarc-gateway");
    assert_has(&blind.stderr, "the deny-all also closes the gateway");

    let printed = openings(&cluster, policy);
    let target = json!({"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "edge"});
    assert_eq!(
        Value::from_iter(printed.iter().map(|it| it["spec"].clone())),
        json!([
            {"targetRefs": [target], "rules": [{}]},
            {"selector": {"matchLabels": {"app": "public"}}, "rules": [{}]},
        ])
    );

    // The deny-all alone closes the gateways, and the baseline still opens them.
    let (version, kind) = ("security.istio.io/v1", "AuthorizationPolicy");
    plant(
        &cluster,
        [object(version, kind, "istio-system", "deny-all", json!({}))],
    );
    let opened = "refuses every call to them. Apply the output";
    assert_lines(&closed(), &[opened, "login", opened, "ungranted"]);
    assert_has(
        &demarc(&cluster, "doctor", policy).stdout,
        "which opens this gateway",
    );
    for manifest in &printed {
        let kubectl = cluster.kubectl(PLATFORM);
        kubectl.send("create", manifest).assert_admitted();
    }
    assert_lines(&closed(), &["login", "ungranted"]);
    assert_eq!(openings(&cluster, policy), printed);
    assert_lacks(
        &audit(&cluster, policy, "baseline/differs").concat(),
        "demarc-gateway",
    );

    plant(
        &cluster,
        [allowing("istio-ingress", "narrow", "public", office)],
    );
    assert_eq!(openings(&cluster, policy), printed[..1]);
    assert_has(
        &audit(&cluster, policy, "baseline/differs").concat(),
        "istio-system.public: it lets every caller in",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn names_the_kinds_that_a_loop_would_lose_with_the_baselines_role() {
    let cluster = inventory::exclusive();
    let inventory = [
        "_shop__Namespace",
        "shop_web_apps_Deployment",
        "shop_cart_networking.k8s.io_NetworkPolicy",
        "shop_web_monitoring.coreos.com_ServiceMonitor",
    ];
    plant_loop(&cluster, "shop", &inventory);
    plant_loop(&cluster, "platform", &["_istio-system__Namespace"]);
    let shared = audit(&cluster, POLICY, "baseline/rbac").concat();
    assert_has(
        &shared,
        "Role alone, Kustomization flux-system/shop would fail",
    );
    assert_has(
        &shared,
        "Keep this binding for Kustomization flux-system/platform,",
    );

    let admin = cluster.kubectl(Writer::Admin);
    let baseline = run(&format!("baseline --policy {POLICY}")).exits(0).stdout;
    let apply = ["apply", "-l", "demarc.dev/baseline=access", "-f", "-"];
    admin.exec(apply, &baseline).assert_succeeded();
    for command in [
        "delete clusterrolebinding loops",
        "create rolebinding wide -n shop --clusterrole=cluster-admin --serviceaccount=flux-system:shop",
    ] {
        admin.run(command).assert_succeeded();
    }
    let advice = "Kustomization flux-system/shop would fail. First move each Namespace, \
        NetworkPolicy.networking.k8s.io to the platform's repository, with pruning turned off for \
        it, and give the loop a further Role for ServiceMonitor.monitoring.coreos.com, and then";
    assert_lines(&audit(&cluster, POLICY, "baseline/rbac"), &[advice]);
    assert_lines(&audit(&cluster, POLICY, "baseline/cut-off"), &[]);

    admin
        .run("delete rolebinding wide -n shop")
        .assert_succeeded();
    let stranded = "flux-system/shop: it applies Namespace, NetworkPolicy.networking.k8s.io, \
        ServiceMonitor.monitoring.coreos.com, which";
    assert_lines(&audit(&cluster, POLICY, "baseline/cut-off"), &[stranded]);
    assert_has(&demarc(&cluster, "doctor", POLICY).stdout, stranded);
}
