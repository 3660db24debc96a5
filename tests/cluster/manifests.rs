//! The objects under `manifests/` get the verdicts that their comments promise.

use crate::starter::{PAYMENTS, PLATFORM, SHOP, kubectl};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_the_baseline_from_the_platform() {
    let platform = kubectl(PLATFORM);
    platform
        .run("apply --server-side --dry-run=server -f manifests/baseline")
        .assert_admitted();
    let stored = platform.get("peerauthentication default -n istio-system");
    assert_eq!(stored["spec"]["mtls"]["mode"], "STRICT");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_each_tenants_objects_from_that_tenant() {
    kubectl(SHOP)
        .run("apply -f manifests/tenants/shop")
        .assert_admitted();
    kubectl(PAYMENTS)
        .run("apply -f manifests/tenants/payments")
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_the_refused_example() {
    let shop = kubectl(SHOP);
    shop.run("apply -f manifests/examples/refused.yaml")
        .assert_denied(&[
            ("isolation/host", "spec.hosts[0]"),
            ("route/timeout", "spec.http[0].timeout"),
        ])
        .assert_says("Error from server (Forbidden)");
    assert!(shop.get("-f manifests/examples/refused.yaml").is_null());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn patches_the_patched_example() {
    let payments = kubectl(PAYMENTS);
    payments
        .run("apply -f manifests/examples/patched.yaml")
        .assert_warned(&[("route/timeout", "spec.http[0].timeout")]);
    let stored = payments.get("-f manifests/examples/patched.yaml");
    assert_eq!(stored["spec"]["http"][0]["timeout"], "15s");
}
