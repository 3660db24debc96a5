//! Content rules and patches, by each way of writing an object.

use serde_json::json;

use crate::objects::{bare_route, deployment, merged, object, route};
use crate::starter::{CONTROLLER, PAYMENTS, SHOP, kubectl};

const NO_TIMEOUT: &[(&str, &str)] = &[("route/timeout", "spec.http[0].timeout")];

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_an_update_that_drops_the_timeout() {
    let shop = kubectl(SHOP);
    shop.send("apply", &route("shop", "dropped"))
        .assert_admitted();
    shop.send("apply", &bare_route("shop", "dropped"))
        .assert_denied(NO_TIMEOUT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_an_older_api_version_alike() {
    let old_version = json!({"apiVersion": "networking.istio.io/v1alpha3"});
    let route = merged(bare_route("shop", "alpha"), old_version);
    kubectl(SHOP)
        .send("create", &route)
        .assert_denied(NO_TIMEOUT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_dry_run() {
    kubectl(SHOP)
        .send(
            "apply --server-side --dry-run=server",
            &bare_route("shop", "dry"),
        )
        .assert_denied(NO_TIMEOUT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn patches_a_dry_run_and_stores_nothing() {
    let payments = kubectl(PAYMENTS);
    let answer = payments
        .send(
            "create --dry-run=server -o json",
            &bare_route("payments", "dry"),
        )
        .assert_warned(NO_TIMEOUT)
        .json();
    assert_eq!(answer["spec"]["http"][0]["timeout"], "15s");
    assert!(payments.get("virtualservice dry -n payments").is_null());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_server_side_apply() {
    kubectl(SHOP)
        .send(
            "apply --server-side --force-conflicts",
            &bare_route("shop", "applied"),
        )
        .assert_denied(NO_TIMEOUT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn patches_a_repeated_server_side_apply_to_the_same_spec() {
    let route = bare_route("payments", "applied");
    let apply = || {
        kubectl(PAYMENTS)
            .send("apply --server-side --force-conflicts -o json", &route)
            .assert_warned(NO_TIMEOUT)
            .json()
    };
    let (first, second) = (apply(), apply());
    assert_eq!(first["spec"]["http"][0]["timeout"], "15s");
    assert_eq!(second["spec"], first["spec"]);
    assert_eq!(second["metadata"]["generation"], 1);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn patches_an_http_route_with_a_generated_name() {
    let spec = json!({
        "parentRefs": [{"group": "", "kind": "Service", "name": "api"}],
        "rules": [{"backendRefs": [{"name": "api", "port": 80}]}],
    });
    let mut route = object(
        "gateway.networking.k8s.io/v1",
        "HTTPRoute",
        "payments",
        "",
        spec,
    );
    route["metadata"]["generateName"] = json!("generated-");
    let stored = kubectl(PAYMENTS)
        .send("create -o json", &route)
        .assert_warned(&[("route/timeout", "spec.rules[0].timeouts.request")])
        .json();
    assert_eq!(stored["spec"]["rules"][0]["timeouts"]["request"], "15s");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn patches_a_service_entry_to_be_private() {
    let spec = json!({
        "hosts": ["api.bank.example"],
        "resolution": "DNS",
        "ports": [{"number": 443, "name": "tls", "protocol": "TLS"}],
    });
    let entry = object(
        "networking.istio.io/v1",
        "ServiceEntry",
        "payments",
        "bank",
        spec,
    );
    let stored = kubectl(PAYMENTS)
        .send("create -o json", &entry)
        .assert_warned(&[("isolation/export", "spec.exportTo")])
        .json();
    assert_eq!(stored["spec"]["exportTo"], json!(["."]));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_an_old_object_reapplied_with_no_patch_and_warns_once_it_is_labelled() {
    for (tenant, namespace) in [(SHOP, "shop"), (PAYMENTS, "payments")] {
        let old = bare_route(namespace, "old");
        kubectl(CONTROLLER)
            .send("apply --server-side", &old)
            .assert_admitted();
        kubectl(tenant)
            .send("apply --server-side", &old)
            .assert_admitted();
        let labelled = merged(
            old.clone(),
            json!({"metadata": {"labels": {"tier": "gold"}}}),
        );
        let stored = kubectl(tenant)
            .send("apply --server-side -o json", &labelled)
            .assert_warned(NO_TIMEOUT)
            .json();
        assert_eq!(stored["spec"], old["spec"]);
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_change_to_an_old_route_but_lets_it_be_deleted() {
    let mut old = bare_route("shop", "old-changed");
    kubectl(CONTROLLER).send("apply", &old).assert_admitted();
    old["spec"]["http"][0]["route"][0]["destination"]["host"] = json!("web-v2");
    kubectl(SHOP).send("apply", &old).assert_denied(NO_TIMEOUT);
    kubectl(SHOP).send("delete", &old).assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_restarting_an_old_workload_that_could_not_be_created_today() {
    let finding = [("baseline/injection", "spec.template.spec.hostNetwork")];
    let host_network = json!({"spec": {"template": {"spec": {"hostNetwork": true}}}});
    let old = merged(deployment("shop", "old"), host_network);
    kubectl(SHOP).send("create", &old).assert_denied(&finding);
    kubectl(CONTROLLER).send("create", &old).assert_admitted();
    kubectl(SHOP)
        .run("rollout restart deployment/old -n shop")
        .assert_warned(&finding);
}
