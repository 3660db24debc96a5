//! Who may write where, with the identities that the API server really sends.

use serde_json::json;

use crate::harness::Writer;
use crate::objects::{namespace, route};
use crate::starter::{PLATFORM, SHOP, kubectl};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_tenant_in_a_neighbours_namespace() {
    kubectl(SHOP)
        .send("create", &route("payments", "intruder"))
        .assert_denied(&[("zone/tenant", "")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_tenants_group_in_its_own_zone_only() {
    let developer = kubectl(Writer::User("developer", &["shop-developers"]));
    developer
        .send("create", &route("shop", "by-group"))
        .assert_admitted();
    developer
        .send("create", &route("payments", "by-group"))
        .assert_denied(&[("zone/tenant", "")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_mesh_kind_in_a_namespace_of_no_zone() {
    for namespace in ["default", "kube-system"] {
        kubectl(Writer::Admin)
            .send("create", &route(namespace, "stray"))
            .assert_denied(&[("zone/unassigned", "")]);
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_cluster_admin_who_weakens_the_baseline() {
    let permissive = json!({"spec": {"mtls": {"mode": "PERMISSIVE"}}});
    kubectl(Writer::Admin)
        .patch("peerauthentication default -n istio-system", &permissive)
        .assert_denied(&[("zone/platform", "spec.mtls.mode")])
        .assert_says("#platform-help");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_deleting_the_deny_all_as_part_of_a_collection() {
    let admin = kubectl(Writer::Admin);
    admin
        .run(
            "delete --raw /apis/security.istio.io/v1/namespaces/istio-system/authorizationpolicies",
        )
        .assert_denied(&[("zone/platform", "")])
        .assert_says("deny-all");
    assert!(
        !admin
            .get("authorizationpolicy deny-all -n istio-system")
            .is_null()
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_tenant_deleting_a_collection_of_its_own() {
    let shop = kubectl(SHOP);
    shop.send("create", &namespace("shop-pr-1"))
        .assert_admitted();
    shop.send("create", &route("shop-pr-1", "web"))
        .assert_admitted();
    shop.run("delete --raw /apis/networking.istio.io/v1/namespaces/shop-pr-1/virtualservices")
        .assert_admitted();
    assert!(shop.get("virtualservice web -n shop-pr-1").is_null());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_deleting_a_platform_namespace() {
    kubectl(Writer::Admin)
        .run("delete namespace istio-egress --wait=false")
        .assert_denied(&[("zone/platform", "")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_istios_config_maps_and_no_others() {
    let admin = kubectl(Writer::Admin);
    for name in ["istio", "istio-sidecar-injector"] {
        let create = format!("create configmap {name} -n istio-system");
        admin.run(&create).assert_denied(&[("zone/platform", "")]);
        kubectl(PLATFORM).run(&create).assert_admitted();
        admin
            .run(&format!("delete configmap {name} -n istio-system"))
            .assert_denied(&[("zone/platform", "")]);
    }
    admin
        .run("create configmap dashboards -n istio-system")
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_config_map_of_any_name_that_patches_gateways() {
    let (admin, target) = (
        kubectl(Writer::Admin),
        "configmap gateway-defaults -n istio-system",
    );
    let labelled =
        json!({"metadata": {"labels": {"gateway.istio.io/defaults-for-class": "istio"}}});
    let at_label = [(
        "zone/platform",
        "metadata.labels[gateway.istio.io/defaults-for-class]",
    )];
    admin.run(&format!("create {target}")).assert_admitted();
    admin.patch(target, &labelled).assert_denied(&at_label);
    kubectl(PLATFORM).patch(target, &labelled).assert_admitted();
    admin
        .patch(target, &json!({"metadata": {"labels": null}}))
        .assert_denied(&at_label);
    admin
        .run(&format!("delete {target}"))
        .assert_denied(&[("zone/platform", "")]);
}
