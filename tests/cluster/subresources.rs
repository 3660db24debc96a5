//! Guarded fields stay guarded when they are written through a subresource.

use serde_json::{Value, json};

use crate::harness::Writer;
use crate::objects::{deployment, merged, object, pod, service};
use crate::starter::{PLATFORM, SHOP, kubectl};

const INJECTION_LABEL: &[(&str, &str)] = &[("zone/platform", "metadata.labels[istio-injection]")];

fn label(key: &str, value: &str) -> Value {
    json!({"metadata": {"labels": {key: value}}})
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn undoes_switching_injection_off_through_namespace_status() {
    kubectl(SHOP)
        .patch(
            "namespace shop --subresource=status",
            &label("istio-injection", "disabled"),
        )
        .assert_warned(INJECTION_LABEL);
    assert_eq!(
        kubectl(SHOP).get("namespace shop")["metadata"]["labels"]["istio-injection"],
        "enabled"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn undoes_switching_injection_off_through_namespace_finalize() {
    let shop = kubectl(SHOP);
    let mut namespace = merged(
        shop.get("namespace shop"),
        label("istio-injection", "disabled"),
    );
    // Another test's write in between must not turn this into a conflict.
    namespace["metadata"]["resourceVersion"].take();
    shop.send("replace --raw /api/v1/namespaces/shop/finalize", &namespace)
        .assert_warned(INJECTION_LABEL);
    assert_eq!(
        kubectl(SHOP).get("namespace shop")["metadata"]["labels"]["istio-injection"],
        "enabled"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_tenants_own_label_through_namespace_status() {
    let shop = kubectl(SHOP);
    shop.patch(
        "namespace shop --subresource=status",
        &label("cost-centre", "retail"),
    )
    .assert_admitted();
    assert_eq!(
        shop.get("namespace shop")["metadata"]["labels"]["cost-centre"],
        "retail"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_network_label_through_service_status() {
    let shop = kubectl(SHOP);
    shop.send("create", &service("shop", "relabelled"))
        .assert_admitted();
    let network = label("topology.istio.io/network", "other");
    shop.patch("service relabelled -n shop --subresource=status", &network)
        .assert_denied(&[(
            "isolation/service",
            "metadata.labels[topology.istio.io/network]",
        )]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_handing_an_ingress_to_istio_through_its_status() {
    let shop = kubectl(SHOP);
    let spec = json!({"ingressClassName": "other", "rules": [{"host": "pay.example.com"}]});
    shop.send(
        "create",
        &object("networking.k8s.io/v1", "Ingress", "shop", "reclassed", spec),
    )
    .assert_admitted();
    let target = "ingress reclassed -n shop --subresource=status";
    shop.patch(
        target,
        &json!({"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}),
    )
    .assert_admitted();
    shop.patch(
        target,
        &json!({"metadata": {"annotations": {"kubernetes.io/ingress.class": "istio"}}}),
    )
    .assert_denied(&[("isolation/host", "spec.rules[0].host")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_platform_services_status_but_not_a_label_sent_with_it() {
    kubectl(PLATFORM)
        .send("create", &service("istio-ingress", "balanced"))
        .assert_admitted();
    let balancer = kubectl(Writer::ServiceAccount("load-balancer", "controller"));
    let target = "service balanced -n istio-ingress --subresource=status";
    let condition = json!({
        "type": "Ready",
        "status": "True",
        "reason": "Provisioned",
        "message": "",
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    balancer
        .patch(target, &json!({"status": {"conditions": [condition]}}))
        .assert_admitted();
    balancer
        .patch(target, &label("team", "other"))
        .assert_denied(&[("zone/platform", "metadata.labels[team]")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_leaving_the_mesh_through_pod_status() {
    let shop = kubectl(SHOP);
    shop.send("create", &pod("shop", "relabelled"))
        .assert_admitted();
    let leave = label("istio.io/dataplane-mode", "none");
    shop.patch("pod relabelled -n shop --subresource=status", &leave)
        .assert_denied(&[(
            "baseline/injection",
            "metadata.labels[istio.io/dataplane-mode]",
        )]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_an_ephemeral_container_that_runs_as_the_proxys_user() {
    let shop = kubectl(SHOP);
    let stored = shop
        .send("create -o json", &pod("shop", "debugged"))
        .assert_admitted()
        .json();
    let debug_as = |user: u32| {
        let container = json!({
            "name": "debug",
            "image": "example.com/debug:1",
            "securityContext": {"runAsUser": user},
        });
        shop.send(
            "replace --raw /api/v1/namespaces/shop/pods/debugged/ephemeralcontainers",
            &merged(
                stored.clone(),
                json!({"spec": {"ephemeralContainers": [container]}}),
            ),
        )
    };
    let path = "spec.ephemeralContainers[0].securityContext.runAsUser";
    debug_as(1337).assert_denied(&[("baseline/capture", path)]);
    debug_as(1000).assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_scaling_in_the_platform_zone_but_for_the_platform_and_the_autoscaler() {
    kubectl(PLATFORM)
        .send("create", &deployment("istio-system", "istiod"))
        .assert_admitted();
    let scale = |writer, replicas: u32| {
        kubectl(writer).run(&format!(
            "scale deployment/istiod -n istio-system --replicas={replicas}"
        ))
    };
    scale(Writer::Admin, 0).assert_denied(&[("zone/platform", "spec.replicas")]);
    scale(PLATFORM, 2).assert_admitted();
    let autoscaler = Writer::ServiceAccount("kube-system", "horizontal-pod-autoscaler");
    scale(autoscaler, 3).assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_tenant_scaling_its_own_deployment() {
    let shop = kubectl(SHOP);
    shop.send("create", &deployment("shop", "scaled"))
        .assert_admitted();
    shop.run("scale deployment/scaled -n shop --replicas=0")
        .assert_admitted();
}
