//! Verdicts on values that are too long to write into a file of cases. Envoy 1.40 gave each.

use serde_json::{Value, json};

use crate::Folder;
use crate::support::ROOT;

/// Reviews one object under the policy of a folder of cases.
fn holds(policy: &str, kind: &str, spec: &Value, is_valid: bool) {
    let deny = if is_valid {
        vec![]
    } else {
        vec!["route/valid"]
    };
    let case = json!({"name": "one", "as": "books/ci", "in": "books", "kind": kind, "spec": spec, "deny": deny});
    Folder::new()
        .write("cases.yaml", json!({"cases": [case]}).to_string())
        .run(&format!(
            "test cases.yaml --policy {ROOT}/tests/cases/{policy}/policy"
        ))
        .exits(0);
}

fn response(body: &Value, gateways: &[&str]) -> Value {
    let route = json!({"directResponse": {"status": 200, "body": body}});
    json!({"hosts": ["web"], "exportTo": ["."], "gateways": gateways, "http": [route]})
}

#[test]
fn a_waypoint_takes_a_body_of_4096_bytes() {
    for (body, is_valid) in [
        (json!({"string": "a".repeat(4096)}), true),
        (json!({"string": "a".repeat(4097)}), false),
        (json!({"bytes": "YWFh".repeat(1365) + "YQ=="}), true),
        (json!({"bytes": "YWFh".repeat(1365) + "YWE="}), false),
    ] {
        let spec = response(&body, &[]);
        holds("shared-waypoint", "VirtualService", &spec, is_valid);
    }
}

#[test]
fn a_gateway_and_a_sidecar_take_a_longer_body() {
    let body = json!({"string": "a".repeat(4097)});
    for (policy, gateways, is_valid) in [
        ("shared-waypoint", &["edge/web"][..], true),
        ("shared-waypoint", &["edge/web", "mesh"], false),
        ("cost", &["mesh"], true),
    ] {
        let spec = response(&body, gateways);
        holds(policy, "VirtualService", &spec, is_valid);
    }
}

#[test]
fn a_value_that_becomes_a_regex_is_within_the_size_of_a_program() {
    let source = |field: &str, value: String| json!({"from": [{"source": {field: [value]}}]});
    let when = |key: &str, value: String| json!({"when": [{"key": key, "notValues": [value]}]});
    let long = "a".repeat(33_000);
    for (rule, is_valid) in [
        (source("namespaces", "a".repeat(32_000)), true),
        (source("namespaces", long.clone()), false),
        (source("notNamespaces", "a*".repeat(11_000)), false),
        (source("principals", format!("{long}*")), true),
        (source("principals", format!("*{long}")), false),
        (source("trustDomains", long.clone()), true),
        (source("trustDomains", format!("{long}*")), false),
        (when("source.namespace", long.clone()), false),
        (when("source.principal", format!("*{long}")), false),
        (when("connection.sni", format!("*{long}")), true),
    ] {
        let spec = json!({"rules": [rule]});
        holds("shared-waypoint", "AuthorizationPolicy", &spec, is_valid);
    }
}
