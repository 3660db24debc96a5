//! `demarc baseline`, without a cluster.

mod ambient;

use serde_json::{Value, json};

use crate::{Folder, MESH, assert_has, assert_lacks, items};

const TEAMS: &str = "\
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec: {subjects: [{kind: User, name: platform}]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  namespaces: [shop, shop-jobs, 'shop-pr-*']
  ownNamespaces: shared
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: shop}
    - {kind: ServiceAccount, namespace: ci, name: 'shop-*'}
    - {kind: Group, name: shop-developers}
  egress: [api.partner.example]
  dependencies: [payments/api, default/kubernetes]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: payments}
spec: {namespaces: [payments], egress: [192.0.2.7/24, '2001:db8::1']}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: '123'}
spec: {namespaces: ['123', 'no']}
";

fn estate() -> Folder {
    let folder = Folder::new();
    folder.write("policy/teams.yaml", TEAMS);
    folder
}

fn printed(folder: &Folder, flags: &str) -> Vec<Value> {
    let run = folder.run(&format!("baseline --policy policy {flags}"));
    serde_saphyr::from_multiple(&run.exits(0).stdout).unwrap()
}

fn find(objects: &[Value], kind: &str, namespace: &str) -> Value {
    let found = objects
        .iter()
        .find(|it| it["kind"] == kind && it["metadata"]["namespace"] == namespace);
    found.cloned().unwrap_or_default()
}

/// The namespaces and address ranges that the rules of a NetworkPolicy open on every port.
fn peers(objects: &[Value], namespace: &str, direction: &str, side: &str) -> Vec<String> {
    let policy = find(objects, "NetworkPolicy", namespace);
    let rules = items(&policy["spec"][direction]).iter();
    let mut names = Vec::new();
    for rule in rules.filter(|rule| rule["ports"].is_null()) {
        assert!(!items(&rule[side]).is_empty(), "{rule} opens everything");
        for peer in items(&rule[side]) {
            let selected = items(&peer["namespaceSelector"]["matchExpressions"][0]["values"]);
            let all = selected.iter().chain([&peer["ipBlock"]["cidr"]]);
            names.extend(all.filter_map(Value::as_str).map(str::to_owned));
        }
    }
    names
}

#[test]
fn a_sidecar_imports_only_what_its_namespace_may_call() {
    let objects = printed(&estate(), "");
    for (namespace, hosts) in [
        ("istio-system", json!(["./*", "istio-system/*"])),
        ("payments", json!(["./*", "istio-system/*"])),
        (
            "shop",
            json!([
                "./*",
                "default/kubernetes.default.svc.cluster.local",
                "istio-system/*",
                "payments/api.payments.svc.cluster.local",
                "shop-jobs/*"
            ]),
        ),
    ] {
        let spec = &find(&objects, "Sidecar", namespace)["spec"];
        assert_eq!(spec["egress"], json!([{"hosts": hosts}]));
        assert_eq!(spec["outboundTrafficPolicy"]["mode"], "REGISTRY_ONLY");
    }
}

#[test]
fn a_network_policy_opens_only_what_is_granted() {
    let objects = printed(&estate(), "");
    let out = |namespace| peers(&objects, namespace, "egress", "to");
    assert_eq!(out("123"), ["istio-system"]);
    assert_eq!(
        out("payments"),
        ["istio-system", "192.0.2.0/24", "2001:db8::1/128"]
    );
    assert_eq!(
        out("shop"),
        ["istio-system", "payments", "shop-jobs", "0.0.0.0/0", "::/0"]
    );
    let shop = find(&objects, "NetworkPolicy", "shop");
    let public = items(&shop["spec"]["egress"]).last().unwrap();
    assert_has(
        &public["to"][0]["ipBlock"]["except"].to_string(),
        "169.254.0.0/16",
    );

    let into = |namespace| peers(&objects, namespace, "ingress", "from");
    assert_eq!(into("no"), ["istio-ingress", "istio-system"]);
    assert_eq!(
        into("payments"),
        ["istio-ingress", "istio-system", "shop", "shop-jobs"]
    );
}

/// A cluster's resolver need not be a pod: it can listen on the node's own address.
#[test]
fn a_tenant_with_no_egress_reaches_a_resolver_on_the_node_and_none_outside() {
    let policy = find(&printed(&estate(), ""), "NetworkPolicy", "no");
    let rules = items(&policy["spec"]["egress"]);
    let dns = rules
        .iter()
        .find(|it| it["ports"][0]["port"] == 53)
        .unwrap();
    let ranges = items(&dns["to"])
        .iter()
        .filter_map(|it| it["ipBlock"]["cidr"].as_str());
    let ranges = Vec::from_iter(ranges.map(|range| range.parse::<ipnet::IpNet>().unwrap()));
    for (address, is_open) in [
        ("10.244.0.1", true),
        ("169.254.20.10", true),
        ("192.0.2.53", false),
    ] {
        let address: std::net::IpAddr = address.parse().unwrap();
        assert_eq!(
            ranges.iter().any(|it| it.contains(&address)),
            is_open,
            "{address}"
        );
    }
}

#[test]
fn the_role_is_bound_to_named_accounts_and_has_no_way_round_a_review() {
    let folder = estate();
    let objects = printed(&folder, "");
    assert_eq!(
        find(&objects, "RoleBinding", "shop-jobs")["subjects"],
        json!([{"kind": "ServiceAccount", "namespace": "flux-system", "name": "shop"}])
    );
    assert_eq!(
        find(&objects, "RoleBinding", "payments")["subjects"],
        json!([])
    );
    folder
        .run("baseline --policy policy")
        .complains("no RoleBinding is made for 123, payments.");

    let role = find(&objects, "Role", "shop");
    let writing = items(&role["rules"])
        .iter()
        .filter(|rule| items(&rule["verbs"]).contains(&json!("create")));
    let written = Value::from_iter(writing.map(|rule| rule["resources"].clone())).to_string();
    assert_has(&written, "\"virtualservices\"");
    for resource in [
        "\"pods\"",
        "endpoint",
        "networkpolicies",
        "quotas",
        "sidecars",
        "*",
    ] {
        assert_lacks(&written, resource);
    }
}

#[test]
fn the_order_of_the_documents_changes_nothing() {
    let (folder, other) = (estate(), Folder::new());
    let reversed = Vec::from_iter(TEAMS.rsplit("---\n")).join("---\n");
    other.write("policy/teams.yaml", reversed);
    assert_eq!(
        folder.run("baseline --policy policy").exits(0).stdout,
        other.run("baseline --policy policy").exits(0).stdout
    );
}

#[test]
fn each_authority_gets_the_part_that_it_may_apply() {
    let folder = estate();
    let data = "\
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: data}
spec: {subjects: [{kind: User, name: data}]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: quotas}
spec: {authority: data, match: {kinds: [ResourceQuota]}, mode: warn}
";
    folder.write("policy/data.yaml", data).write(
        "policy/mesh.yaml",
        MESH.replace("[platform]", "[platform, data]"),
    );
    folder
        .run("baseline --policy policy")
        .complains("Print that part with `--authority data`.");
    for (team, count) in [("platform", 30), ("data", 5)] {
        let run = folder.run(&format!("baseline --policy policy --authority {team}"));
        folder
            .pipe(&format!("check --policy policy --as {team} -"), run.stdout)
            .exits(0)
            .prints(&format!(
                "{count} objects: 0 refused, 0 patched, 0 with warnings"
            ));
    }
    folder
        .run("baseline --policy policy --authority shop")
        .exits(2)
        .complains("the policy has no Authority \"shop\"");
}

#[test]
fn istiods_values_scope_gateways_and_keep_the_platforms_entries_public() {
    let values = printed(&estate(), "--output istio-values").remove(0);
    assert_eq!(
        values["pilot"]["env"],
        json!({
            "PILOT_FILTER_GATEWAY_CLUSTER_CONFIG": "true",
            "PILOT_SCOPE_GATEWAY_TO_NAMESPACE": "true",
        })
    );
    let config = &values["meshConfig"];
    assert_eq!(config["outboundTrafficPolicy"]["mode"], "REGISTRY_ONLY");
    let visibility = &config["serviceEntryVisibility"];
    assert_eq!(visibility["defaultVisibility"], "NAMESPACE");
    let selector = &visibility["policies"][0]["matchingRules"][0]["namespaceSelector"];
    assert_eq!(
        selector["matchExpressions"][0]["values"],
        json!(["istio-ingress", "istio-system"])
    );
}
