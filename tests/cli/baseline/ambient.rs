//! The baseline of a mesh that enrols ambient mode.

use serde_json::{Value, json};

use super::{estate, find, peers, printed};
use crate::{Folder, MESH, assert_has, items};

const AMBIENT: &str = "{istio.io/dataplane-mode: ambient}";

const TENANTS: &str = "\
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: bank}
spec:
  namespaces: [bank, 'bank-?-test']
  egress: ['*.partner.example', '*.local', api.payments, a_b.example, 10.1.0.0/16]
  waypoints: [istio-ingress/shared, blog/waypoint]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: blog}
spec: {namespaces: [blog], egress: ['*']}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: audit}
spec: {namespaces: [audit], dependencies: [bank/ledger]}
";

fn enrolling(sets: &str) -> Folder {
    let folder = estate();
    let mesh = MESH.replace(
        "  precedence:",
        &format!("  enrollment: [{sets}]\n  precedence:"),
    );
    folder
        .write("policy/mesh.yaml", mesh)
        .write("policy/more.yaml", TENANTS);
    folder
}

fn named<'a>(objects: &'a [Value], kind: &str, name: &str) -> Vec<&'a Value> {
    let is_it = |it: &&Value| it["kind"] == kind && it["metadata"]["name"] == name;
    objects.iter().filter(is_it).collect()
}

/// The namespaces that the rules of a NetworkPolicy open for HBONE alone.
fn tunnels(objects: &[Value], namespace: &str, direction: &str, side: &str) -> Value {
    let policy = find(objects, "NetworkPolicy", namespace);
    let mut rules = items(&policy["spec"][direction]).iter();
    let rule = rules.find(|it| it["ports"][0]["port"] == 15008).unwrap();
    rule[side][0]["namespaceSelector"]["matchExpressions"][0]["values"].clone()
}

#[test]
fn it_has_the_waypoints_deny_all_and_no_sidecar_and_the_platform_may_apply_it() {
    let folder = enrolling(AMBIENT);
    let objects = printed(&folder, "");
    assert_eq!(
        named(&objects, "AuthorizationPolicy", "deny-all-waypoints")[0]["spec"],
        json!({"targetRefs": [
            {"group": "gateway.networking.k8s.io", "kind": "GatewayClass", "name": "istio-waypoint"}
        ]})
    );
    assert!(objects.iter().all(|it| it["kind"] != "Sidecar"));
    assert!(named(&objects, "NetworkPolicy", "demarc-baseline-sidecars").is_empty());
    let quota = find(&objects, "ResourceQuota", "shop");
    assert_has(
        &quota.to_string(),
        "count/gateways.gateway.networking.k8s.io",
    );
    assert_has(&find(&objects, "Role", "shop").to_string(), "\"gateways\"");
    let manifests = folder.run("baseline --policy policy").stdout;
    folder
        .pipe("check --policy policy --as platform -", manifests)
        .exits(0)
        .prints("0 refused, 0 patched, 0 with warnings");
}

#[test]
fn a_pod_gets_its_probes_and_no_public_address_unless_every_name_is_granted() {
    let objects = printed(&enrolling(AMBIENT), "");
    let out = |namespace| peers(&objects, namespace, "egress", "to");
    assert_eq!(out("shop"), ["istio-system", "payments", "shop-jobs"]);
    assert_eq!(out("bank"), ["istio-system", "10.1.0.0/16"]);
    assert_eq!(out("blog"), ["istio-system", "0.0.0.0/0", "::/0"]);
    assert_has(
        &peers(&objects, "no", "ingress", "from").join(" "),
        "169.254.7.127/32",
    );
}

#[test]
fn a_caller_reaches_the_waypoints_that_its_dependency_may_use() {
    let objects = printed(&enrolling(AMBIENT), "");
    assert_eq!(
        tunnels(&objects, "audit", "egress", "to"),
        json!(["blog", "istio-ingress"])
    );
    // The waypoint in blog takes calls for bank, and passes them on.
    assert_eq!(
        tunnels(&objects, "blog", "ingress", "from"),
        json!(["audit", "bank"])
    );
    assert_eq!(tunnels(&objects, "blog", "egress", "to"), json!(["bank"]));
}

#[test]
fn the_egress_waypoint_serves_each_outside_name_to_its_grantees() {
    let objects = printed(&enrolling(AMBIENT), "");
    let entries = Vec::from_iter(objects.iter().filter(|it| it["kind"] == "ServiceEntry"));
    assert_eq!(
        Value::from_iter(entries.iter().map(|it| it["spec"]["hosts"][0].clone())),
        json!(["*.partner.example", "api.partner.example"])
    );
    for entry in entries {
        assert_eq!(
            entry["metadata"]["labels"]["istio.io/use-waypoint"],
            "demarc-egress"
        );
        assert_eq!(entry["spec"]["exportTo"], json!(["."]));
    }
    let rules = |name| &named(&objects, "AuthorizationPolicy", name)[0]["spec"]["rules"];
    assert_eq!(
        rules("demarc-egress.api.partner.example")[0]["from"][0]["source"]["namespaces"],
        json!([
            "bank",
            "blog",
            "istio-ingress",
            "istio-system",
            "shop",
            "shop-jobs",
            "shop-pr-*"
        ])
    );
    let from =
        json!([{"source": {"namespaces": ["bank", "blog", "istio-ingress", "istio-system"]}}]);
    assert_eq!(
        *rules("demarc-egress-below.partner.example"),
        json!([
            {"from": from, "to": [{"operation": {"hosts": ["*.partner.example"]}}]},
            {"from": from, "when": [{"key": "connection.sni", "values": ["*.partner.example"]}]},
        ])
    );
    // Only payments is granted 192.0.2.0/24, and it is granted no name.
    assert_eq!(
        peers(&objects, "istio-system", "egress", "to"),
        ["10.1.0.0/16", "0.0.0.0/0", "::/0"]
    );
    let values = printed(&enrolling(AMBIENT), "--output istio-values").remove(0);
    assert_eq!(
        values["pilot"]["env"]["ENABLE_WILDCARD_HOST_SERVICE_ENTRIES_FOR_TLS"],
        "true"
    );
}

#[test]
fn with_both_modes_only_a_pod_with_a_sidecar_gets_public_addresses() {
    let objects = printed(
        &enrolling(&format!("{AMBIENT}, {{istio-injection: enabled}}")),
        "",
    );
    assert!(find(&objects, "Sidecar", "shop").is_object());
    assert_eq!(
        peers(&objects, "shop", "egress", "to"),
        ["istio-system", "payments", "shop-jobs"]
    );
    let policies = named(&objects, "NetworkPolicy", "demarc-baseline-sidecars");
    assert_eq!(
        Value::from_iter(
            policies
                .iter()
                .map(|it| it["metadata"]["namespace"].clone())
        ),
        json!(["bank", "shop", "shop-jobs"])
    );
    assert_eq!(
        policies[0]["spec"]["podSelector"],
        json!({"matchLabels": {"security.istio.io/tlsMode": "istio"}})
    );
}
