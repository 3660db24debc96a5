//! Endpoints, Flux's loops and the spared Namespaces: who is reviewed, and what passes an outage.

use serde_json::{Value, json};

use crate::harness::{Cluster, Writer};
use crate::objects::object;
use crate::starter::{self, PLATFORM, SHOP};
use crate::support::eventually;

const OUTSIDE_ITS_ZONE: &[(&str, &str)] = &[("zone/tenant", "")];

fn slice(name: &str) -> Value {
    json!({
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {"namespace": "shop", "name": name},
        "addressType": "IPv4",
        "endpoints": [{"addresses": ["10.244.0.9"]}],
    })
}

fn endpoints(name: &str, subsets: Value) -> Value {
    let metadata = json!({"namespace": "shop", "name": name});
    json!({"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata, "subsets": subsets})
}

fn subsets() -> Value {
    json!([{"addresses": [{"ip": "10.244.0.9"}], "ports": [{"port": 80}]}])
}

fn kustomization(namespace: &str, name: &str, account: &str) -> Value {
    let source = json!({"kind": "GitRepository", "name": name});
    let spec = json!({"interval": "10m", "prune": true, "sourceRef": source, "serviceAccountName": account});
    let version = "kustomize.toolkit.fluxcd.io/v1";
    object(version, "Kustomization", namespace, name, spec)
}

/// A cluster whose registration spares `guard`, as it would demarc's own namespace.
fn with_own_namespace() -> Cluster {
    let cluster = starter::exclusive(starter::OPTIONS);
    let admin = cluster.kubectl(Writer::Admin);
    admin.run("create namespace guard").assert_admitted();
    admin.run("create namespace flux-system").assert_admitted();
    for kind in ["mutating", "validating"] {
        let mut configuration = admin.get(&format!("{kind}webhookconfiguration demarc"));
        for webhook in configuration["webhooks"].as_array_mut().unwrap() {
            if let Some(values) =
                webhook.pointer_mut("/namespaceSelector/matchExpressions/0/values")
            {
                values.as_array_mut().unwrap().push(json!("guard"));
            }
        }
        admin.send("replace", &configuration).assert_succeeded();
    }
    eventually("the namespace is spared", || {
        let made = cluster
            .kubectl(SHOP)
            .run("create service clusterip web --tcp=80 -n guard --dry-run=server");
        made.stdout.contains("created")
    });
    cluster
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_tenants_endpoints_and_loops() {
    let shop = starter::kubectl(SHOP);
    shop.send("create", &slice("by-hand"))
        .assert_denied(&[("isolation/endpoints", "endpoints[0].addresses[0]")]);
    shop.send("create", &endpoints("by-hand", subsets()))
        .assert_denied(&[("isolation/endpoints", "subsets[0].addresses[0].ip")]);
    shop.send("create", &kustomization("shop", "unnamed", ""))
        .assert_denied(&[("isolation/loop", "spec.serviceAccountName")]);
    shop.send("create", &kustomization("shop", "named", "flux"))
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn keeps_a_tenant_from_what_repair_needs() {
    let cluster = with_own_namespace();
    let shop = cluster.kubectl(SHOP);
    shop.run("label namespace kube-system istio-injection=enabled")
        .assert_denied(OUTSIDE_ITS_ZONE);
    shop.run("delete namespace guard --wait=false")
        .assert_denied(OUTSIDE_ITS_ZONE);
    let label = json!({"metadata": {"labels": {"istio-injection": "enabled"}}});
    shop.patch("namespace guard --subresource=status", &label)
        .assert_denied(OUTSIDE_ITS_ZONE);
    shop.send("create", &kustomization("flux-system", "mine", "platform"))
        .assert_denied(OUTSIDE_ITS_ZONE);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_repair_and_the_controllers_endpoints_in_an_outage() {
    let mut cluster = with_own_namespace();
    cluster.demarc.kill();
    let platform = cluster.kubectl(PLATFORM);
    for command in [
        "label namespace guard team=platform",
        "label namespace kube-system team=platform",
        "delete namespace guard --wait=false",
    ] {
        platform.run(command).assert_admitted();
    }
    let finalized = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "guard"}});
    cluster
        .kubectl(Writer::Admin)
        .send(
            "replace --raw /api/v1/namespaces/guard/finalize",
            &finalized,
        )
        .assert_succeeded();
    platform.run("create namespace guard").assert_admitted();
    platform
        .send(
            "create",
            &kustomization("flux-system", "demarc", "platform"),
        )
        .assert_admitted();
    platform
        .run("create namespace other")
        .assert_failed_closed();

    for (account, object) in [
        ("endpointslice-controller", slice("selected")),
        ("endpointslicemirroring-controller", slice("mirrored")),
        ("endpoint-controller", endpoints("selected", subsets())),
    ] {
        let controller = cluster.kubectl(Writer::ServiceAccount("kube-system", account));
        controller.send("create", &object).assert_admitted();
    }
    let shop = cluster.kubectl(SHOP);
    shop.send("create", &endpoints("lock", json!([])))
        .assert_admitted();
    shop.patch("endpoints lock -n shop", &json!({"subsets": subsets()}))
        .assert_failed_closed();
    shop.send("create", &slice("by-hand"))
        .assert_failed_closed();
    shop.send("create", &kustomization("shop", "apps", "flux"))
        .assert_failed_closed();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn audits_only_the_slices_that_were_written_by_hand() {
    let cluster = starter::exclusive(starter::OPTIONS);
    let planter = cluster.kubectl(starter::CONTROLLER);
    planter
        .send(
            "create --field-manager=kube-controller-manager",
            &slice("selected"),
        )
        .assert_admitted();
    planter.send("create", &slice("by-hand")).assert_admitted();
    let command = format!(
        "audit --policy policies -o json {}",
        cluster.kubeconfig_flag()
    );
    let report = crate::harness::run(&command).exits(1).report();
    let found = crate::inventory::findings(&report, "isolation/endpoints");
    assert_eq!(found.len(), 1, "{found:?}");
    assert!(found[0].0.contains("shop/by-hand"), "{found:?}");
}
