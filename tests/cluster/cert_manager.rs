//! The integration `cert-manager`, on objects shaped like those of cert-manager's HTTP-01 solver
//! (`pkg/issuer/acme/http` in its source).

use serde_json::{Value, json};

use crate::harness::Writer;
use crate::objects::{self, merged, object};
use crate::starter::{PLATFORM, SHOP, kubectl};

const CERT_MANAGER: Writer = Writer::ServiceAccount("cert-manager", "cert-manager");
const SOLVER_LABEL: &str = "acme.cert-manager.io/http01-solver";
const SERVICE: &str = "cm-acme-http-solver-x7k2p";
const CHALLENGE_PATH: &str = "/.well-known/acme-challenge/token";

const NO_PROXY: &[(&str, &str)] = &[(
    "baseline/injection",
    "metadata.annotations[sidecar.istio.io/inject]",
)];
const NO_TIMEOUT: &[(&str, &str)] = &[("route/timeout", "spec.rules[0].timeouts.request")];

fn solver(object: Value, annotations: Value) -> Value {
    let metadata = json!({
        "name": null,
        "generateName": "cm-acme-http-solver-",
        "labels": {
            SOLVER_LABEL: "true",
            "acme.cert-manager.io/http-domain": "1",
            "acme.cert-manager.io/http-token": "2",
        },
        "annotations": annotations,
        "ownerReferences": [{
            "apiVersion": "acme.cert-manager.io/v1",
            "kind": "Challenge",
            "name": "challenge",
            "uid": "00000000-0000-4000-8000-000000000001",
            "controller": true,
        }],
    });
    merged(object, json!({"metadata": metadata}))
}

fn pod(namespace: &str) -> Value {
    solver(
        objects::pod(namespace, ""),
        json!({"sidecar.istio.io/inject": "false"}),
    )
}

fn service(namespace: &str) -> Value {
    let spec = json!({
        "type": "NodePort",
        "selector": {SOLVER_LABEL: "true"},
        "ports": [{"name": "http", "port": 8089}],
    });
    solver(
        object("v1", "Service", namespace, "", spec),
        json!({"auth.istio.io/8089": "NONE"}),
    )
}

fn ingress(namespace: &str, host: &str) -> Value {
    let backend = json!({"service": {"name": SERVICE, "port": {"number": 8089}}});
    let path = json!({"path": CHALLENGE_PATH, "pathType": "Exact", "backend": backend});
    let spec = json!({
        "ingressClassName": "istio",
        "rules": [{"host": host, "http": {"paths": [path]}}],
    });
    solver(
        object("networking.k8s.io/v1", "Ingress", namespace, "", spec),
        json!({"nginx.ingress.kubernetes.io/whitelist-source-range": "0.0.0.0/0,::/0"}),
    )
}

fn route(namespace: &str, host: &str) -> Value {
    let backend = json!({
        "group": "",
        "kind": "Service",
        "namespace": namespace,
        "name": SERVICE,
        "port": 8089,
        "weight": 1,
    });
    let spec = json!({
        "parentRefs": [{"kind": "Gateway", "namespace": "istio-ingress", "name": "public"}],
        "hostnames": [host],
        "rules": [{
            "matches": [{"path": {"type": "Exact", "value": CHALLENGE_PATH}}],
            "backendRefs": [backend],
        }],
    });
    solver(
        object(
            "gateway.networking.k8s.io/v1",
            "HTTPRoute",
            namespace,
            "",
            spec,
        ),
        Value::Null,
    )
}

fn unlabelled(object: Value) -> Value {
    merged(
        object,
        json!({"metadata": {"labels": {SOLVER_LABEL: null}}}),
    )
}

fn assert_solves(namespace: &str, host: &str) {
    let cert_manager = kubectl(CERT_MANAGER);
    for object in [
        pod(namespace),
        service(namespace),
        ingress(namespace, host),
        route(namespace, host),
    ] {
        let stored = cert_manager
            .send("create -o json", &object)
            .assert_admitted()
            .json();
        cert_manager.send("delete", &stored).assert_admitted();
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_challenge_for_a_tenants_host() {
    assert_solves("shop", "shop.example.com");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_challenge_beside_the_shared_gateway() {
    assert_solves("istio-ingress", "www.example.com");
}

/// cert-manager rewrites a route that differs from the one it made.
#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_the_route_unpatched_where_there_is_a_default_timeout() {
    let stored = kubectl(CERT_MANAGER)
        .send("create -o json", &route("payments", "pay.example.com"))
        .assert_admitted()
        .json();
    assert!(stored["spec"]["rules"][0]["timeouts"].is_null());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_challenge_for_a_neighbours_host() {
    let cert_manager = kubectl(CERT_MANAGER);
    cert_manager
        .send("create", &route("shop", "pay.example.com"))
        .assert_denied(&[("isolation/host", "spec.hostnames[0]")]);
    cert_manager
        .send("create", &ingress("shop", "pay.example.com"))
        .assert_denied(&[("isolation/host", "spec.rules[0].host")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_tenant_that_imitates_the_solver() {
    let shop = kubectl(SHOP);
    shop.send("create", &pod("shop")).assert_denied(NO_PROXY);
    shop.send("create", &route("shop", "shop.example.com"))
        .assert_denied(NO_TIMEOUT);
    shop.send("create", &service("istio-ingress"))
        .assert_denied(&[("zone/platform", "")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_cert_managers_other_objects() {
    let create = |object| kubectl(CERT_MANAGER).send("create", &unlabelled(object));
    create(pod("shop")).assert_denied(NO_PROXY);
    create(route("shop", "shop.example.com")).assert_denied(NO_TIMEOUT);
    create(service("istio-ingress")).assert_denied(&[("zone/platform", "")]);
}

/// A tenant's Issuer can set the solver Pod's annotations.
#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_solver_pod_that_brings_its_own_proxy() {
    let pod = solver(
        pod("shop"),
        json!({"sidecar.istio.io/proxyImage": "example.com/proxy:1"}),
    );
    kubectl(CERT_MANAGER).send("create", &pod).assert_denied(&[(
        "baseline/proxy",
        "metadata.annotations[sidecar.istio.io/proxyImage]",
    )]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn admits_only_a_solver_in_the_root_namespace() {
    kubectl(CERT_MANAGER)
        .send("create", &service("istio-system"))
        .assert_admitted();
    kubectl(CERT_MANAGER)
        .send("create", &objects::service("istio-system", "other"))
        .assert_denied(&[("zone/platform", "")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_labelling_a_platform_service_as_a_solver() {
    kubectl(PLATFORM)
        .send("create", &objects::service("istio-ingress", "gateway"))
        .assert_admitted();
    kubectl(CERT_MANAGER)
        .run(&format!(
            "label service gateway -n istio-ingress {SOLVER_LABEL}=true"
        ))
        .assert_denied(&[("zone/platform", &format!("metadata.labels[{SOLVER_LABEL}]"))]);
}
