//! A tenant leaves, in either order. No Flux runs, so each loop's writes are made as its account.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Cluster, Options, Outcome, Writer, run};
use crate::inventory::findings;
use crate::objects::{merged, namespace, route, sidecar, with_metadata};
use crate::plant::{plant, plant_loop};
use crate::starter::{CONTROLLER, PLATFORM};
use crate::support::{assert_has, assert_lacks, eventually};

const SHOP: Writer = Writer::ServiceAccount("flux-system", "shop");
const PAYMENTS: Writer = Writer::ServiceAccount("flux-system", "payments");
const STRANGER: Writer = Writer::ServiceAccount("flux-system", "stranger");

fn document(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "demarc.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn write_policy(folder: &TempDir, has_shop: bool) {
    let subjects =
        |name| json!([{"kind": "ServiceAccount", "namespace": "flux-system", "name": name}]);
    let mesh = json!({"platform": {"authority": "platform"}, "precedence": ["platform"], "unclaimed": "precedence"});
    let tenant = |name, host: &str| json!({"namespaces": [name], "subjects": subjects(name), "hosts": [host], "gateways": ["istio-system/public"]});
    let host = if has_shop {
        "pay.example.com"
    } else {
        "shop.example.com"
    };
    let in_shop = json!({"kinds": ["Service"], "namespaces": ["shop"]});
    let mut documents = vec![
        document("Mesh", "mesh", mesh),
        document(
            "Authority",
            "platform",
            json!({"subjects": subjects("platform")}),
        ),
        document(
            "Tenant",
            "payments",
            merged(
                tenant("payments", host),
                json!({"dependencies": ["shop/web"]}),
            ),
        ),
        document(
            "Claim",
            "tier",
            json!({"authority": "platform", "match": in_shop, "labels": ["tier"]}),
        ),
        document(
            "Exception",
            "streams",
            json!({"rules": ["route/grpc"], "reason": "streams", "match": {"namespaces": ["shop"]}}),
        ),
    ];
    if has_shop {
        let kinds = json!({"kinds": ["Sidecar.networking.istio.io"]});
        documents.push(document(
            "Tenant",
            "shop",
            merged(tenant("shop", "shop.example.com"), kinds),
        ));
    }
    fs::write(
        folder.path().join("policy.yaml"),
        json!(documents).to_string(),
    )
    .unwrap();
}

fn applied_by(name: &str, object: Value) -> Value {
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": name, "kustomize.toolkit.fluxcd.io/namespace": "flux-system"});
    with_metadata(object, json!({"labels": labels}))
}

fn public_route() -> Value {
    let spec = json!({"hosts": ["shop.example.com"], "gateways": ["istio-system/public"]});
    applied_by("shop", merged(route("shop", "web"), json!({"spec": spec})))
}

const APPLY: &str = "apply --server-side --field-manager=kustomize-controller";

fn demarc(cluster: &Cluster, command: &str) -> Outcome {
    run(&format!("{command} --policy {}", cluster.demarc.policy))
}

fn baseline(cluster: &Cluster, flags: &str) -> Vec<Value> {
    let printed = demarc(cluster, &format!("baseline {flags}")).exits(0);
    serde_saphyr::from_multiple(&printed.stdout).unwrap()
}

fn as_fleet(cluster: &Cluster, command: &str, objects: &[Value]) -> Outcome {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    cluster.kubectl(PLATFORM).send(command, &list)
}

fn audit(cluster: &Cluster, rule: &str) -> String {
    let report = demarc(
        cluster,
        &format!("audit -o json {}", cluster.kubeconfig_flag()),
    )
    .report();
    let found = findings(&report, rule).into_iter();
    found
        .map(|(object, message)| format!("{object}: {message}\n"))
        .collect()
}

/// Two tenants under the baseline. Shop's loop has only the rights that the baseline gives it.
fn estate(folder: &TempDir) -> Cluster {
    write_policy(folder, true);
    let cluster = Cluster::exclusive(Options {
        policy: folder.path().to_str().unwrap(),
        discovery: false,
        registration: &[],
    });
    plant(
        &cluster,
        ["istio-system", "flux-system", "shop", "payments"].map(namespace),
    );
    let inventory = [
        "shop_web_networking.istio.io_VirtualService",
        "shop_own_networking.istio.io_Sidecar",
    ];
    plant_loop(&cluster, "shop", &inventory);
    plant_loop(
        &cluster,
        "platform",
        &["shop_guard_networking.istio.io_VirtualService"],
    );
    cluster
        .kubectl(SHOP)
        .send(APPLY, &public_route())
        .assert_succeeded();
    plant(
        &cluster,
        [
            applied_by("shop", sidecar("shop", "own")),
            applied_by("platform", route("shop", "guard")),
        ],
    );
    // With no controller to count what is used, a quota would refuse the other objects.
    let (quotas, others): (Vec<Value>, Vec<Value>) = baseline(&cluster, "")
        .into_iter()
        .partition(|it| it["kind"] == "ResourceQuota");
    as_fleet(&cluster, APPLY, &[others, quotas].concat()).assert_succeeded();
    for command in [
        "create clusterrolebinding wide --clusterrole=cluster-admin --user=system:kube-controller-manager \
         --serviceaccount=flux-system:platform --serviceaccount=flux-system:payments --serviceaccount=flux-system:stranger",
        "delete clusterrolebinding everyone",
    ] {
        cluster
            .kubectl(Writer::Admin)
            .run(command)
            .assert_succeeded();
    }
    cluster
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_loop_of_a_tenant_that_has_left_the_policy_prunes_its_own_objects_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let mut cluster = estate(&folder);
    let before = baseline(&cluster, "");
    write_policy(&folder, false);
    cluster.start_cache();
    let is_pruned = |it: &Value| {
        it["metadata"]["namespace"] == "shop"
            && it["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"] != "disabled"
    };
    as_fleet(&cluster, APPLY, &baseline(&cluster, "")).assert_succeeded();
    as_fleet(
        &cluster,
        "delete",
        &Vec::from_iter(before.into_iter().filter(is_pruned)),
    )
    .assert_succeeded();

    let left = audit(&cluster, "zone/leftover");
    for words in [
        "VirtualService shop/web: it is in a namespace of no zone, and still serves \"shop.example.com\" of tenant payments",
        "Sidecar shop/own: it is in a namespace of no zone",
        "Kustomization flux-system/shop: its account",
        "holds the baseline's Role demarc-tenant-prune, RoleBinding demarc-tenant-prune.",
    ] {
        assert_has(&left, words);
    }
    assert_lacks(&left, "shop/guard");
    let outside = audit(&cluster, "zone/outside");
    assert_has(&outside, "Namespace shop: it is in no zone");
    assert_lacks(&outside, "payments");
    assert_lacks(&outside, "kube-system");
    let lint = demarc(&cluster, "lint").exits(0).stdout;
    for words in [
        "claim tier names shop",
        "exception streams names shop",
        "dependency shop/web",
    ] {
        assert_has(&lint, words);
    }

    let shop = cluster.kubectl(SHOP);
    eventually("the loop may no longer write", || {
        shop.run("auth can-i patch virtualservices -n shop")
            .stdout
            .starts_with("no")
    });
    for (writer, name) in [(PAYMENTS, "web"), (STRANGER, "web"), (SHOP, "guard")] {
        let outcome = cluster
            .kubectl(writer)
            .run(&format!("delete virtualservice {name} -n shop"));
        outcome.assert_denied(&[("zone/unassigned", "")]);
    }
    let finalizers = |list: Value| json!({"metadata": {"finalizers": list}});
    let target = "virtualservice web -n shop";
    cluster
        .kubectl(CONTROLLER)
        .patch(target, &finalizers(json!(["example.com/dns"])))
        .assert_succeeded();
    shop.run("delete virtualservice/web sidecar/own -n shop --wait=false")
        .assert_admitted();
    let operator = cluster.kubectl(STRANGER);
    operator
        .patch(target, &json!({"spec": {"hosts": ["other"]}}))
        .assert_denied(&[("zone/unassigned", "")]);
    operator
        .patch(target, &finalizers(Value::Null))
        .assert_admitted();
    assert!(shop.get(target).is_null());
    cluster
        .kubectl(PLATFORM)
        .run("delete namespace shop --wait=false")
        .assert_succeeded();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_baseline_applies_once_a_tenants_namespace_has_gone() {
    let folder = tempfile::tempdir().unwrap();
    let cluster = estate(&folder);
    assert_eq!(audit(&cluster, "zone/leftover"), "");
    let (whole, prepared) = (baseline(&cluster, ""), baseline(&cluster, "--without shop"));
    cluster
        .kubectl(SHOP)
        .run("delete virtualservice/web sidecar/own -n shop")
        .assert_admitted();
    cluster
        .kubectl(PLATFORM)
        .run("delete namespace shop --wait=false")
        .assert_succeeded();
    // This is the namespace controller's work.
    let controller = cluster.kubectl(CONTROLLER);
    controller.run("delete virtualservices,sidecars,networkpolicies,resourcequotas,roles,rolebindings --all -n shop").assert_succeeded();
    let finalized = merged(
        controller.get("namespace shop"),
        json!({"spec": {"finalizers": []}}),
    );
    controller
        .send("replace --raw /api/v1/namespaces/shop/finalize", &finalized)
        .assert_succeeded();

    assert_ne!(as_fleet(&cluster, APPLY, &whole).code, Some(0));
    as_fleet(&cluster, APPLY, &prepared).assert_succeeded();
    assert_eq!(baseline(&cluster, &cluster.kubeconfig_flag()), prepared);
    demarc(&cluster, "baseline --without shpo")
        .exits(2)
        .assert_says("no Tenant has that namespace");
    let left = audit(&cluster, "zone/leftover");
    for words in [
        "shop: the cluster has no namespace shop",
        "payments: its dependency shop/web",
        "tier: it matches only in shop",
        "streams: it matches only in shop",
    ] {
        assert_has(&left, words);
    }
}
