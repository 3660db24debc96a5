//! The memory of a Rule, which may hold copies of what it reads, and whatever its cost limit lets it build.

use std::fs;

use demarc::Webhook;
use serde_json::{Value, json};

use crate::{allowed_cost, cost, shapes};

fn with_rule(variable: &str, expression: &str) -> Webhook {
    let folder = tempfile::tempdir().unwrap();
    let base = include_str!("policy/policy.yaml");
    fs::write(folder.path().join("policy.yaml"), base).unwrap();
    let spec = json!({
        "match": {"kinds": ["Pod"]}, "variables": [{"name": "it", "expression": variable}],
        "validations": [{"expression": expression, "message": "no"}],
    });
    let rule = json!({"apiVersion": "demarc.dev/v1", "kind": "Rule", "metadata": {"name": "own"}, "spec": spec});
    fs::write(folder.path().join("rule.yaml"), rule.to_string()).unwrap();
    Webhook::load(folder.path()).unwrap()
}

fn deployment(containers: usize) -> Vec<u8> {
    let container = |number: usize| json!({"name": format!("c{number}"), "image": "a", "ports": [{"containerPort": 80}]});
    let spec = json!({"containers": Value::from_iter((0..containers).map(container))});
    let object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"template": {"spec": spec}}});
    let text = object.to_string();
    shapes::review("shop", &object, Some(&text.replace("80", "81")), &text)
}

#[test]
fn a_rule_that_copies_the_containers_stays_within_the_allowance() {
    let webhook = with_rule(
        "object.spec.containers + object.spec.?initContainers.orValue([])",
        "variables.it.all(c, c.image != 'a')",
    );
    cost(&webhook, &deployment(1));
    for containers in [1, 30, 1000] {
        allowed_cost(&webhook, "containers", &deployment(containers));
    }
}

#[test]
fn a_rule_that_builds_values_up_to_its_cost_limit_takes_a_bounded_amount() {
    let review = deployment(1);
    for list in [
        "lists.range(240000)",
        "lists.range(490000)",
        "lists.range(2900000)",
        "lists.range(200000).map(a, {a: {a: a}})",
        "lists.range(40000).map(a, {a: {a: a}})",
        "lists.range(40000).map(a, object.spec)",
        "lists.range(20000).map(a, {a: {a: a}})",
        "lists.range(40000).map(a, [[[a]]])",
        "lists.range(5000).map(a, {1: {1: {1: {1: {1: {1: a}}}}}})",
    ] {
        let [peak, _] = cost(&with_rule("0", &format!("size({list}) > 0")), &review);
        assert!(peak < 16 << 20, "{list}: {peak}");
    }
}
