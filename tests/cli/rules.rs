//! Rule documents: what is refused at load, their cost, and the commands that know them.

use serde_json::{Value, json};

use crate::check::findings;
use crate::{Folder, Run};

fn with_rule(expression: &str) -> Folder {
    let spec = json!({"match": {"kinds": ["ConfigMap"], "namespaces": ["shop"]}, "validations": [{"expression": expression, "message": "Mend it."}]});
    let folder = Folder::new();
    folder.write(
        "policy/rule.yaml",
        json!({"apiVersion": "demarc.dev/v1", "kind": "Rule", "metadata": {"name": "own"}, "spec": spec}).to_string(),
    );
    folder
}

fn check(expression: &str, data: Value, flags: &str) -> Run {
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "shop"}, "data": data});
    with_rule(expression)
        .write("a.json", object.to_string())
        .run(&format!("check --policy policy a.json {flags}"))
}

#[test]
fn what_a_rule_lacks_is_an_error_at_load() {
    for (expression, words) in [
        ("object.data.a ==", "not valid CEL at 1:"),
        ("url(object.data.a).getHost() == 'a'", "unknown function"),
        (
            "object.data.a.find('b') == 'b'",
            "unknown function \"find\"",
        ),
        ("params.max > 1", "unknown variable \"params\""),
        ("[1].all(x, y > 0)", "unknown variable \"y\""),
        ("[1].all(x, true) && x > 0", "unknown variable \"x\""),
        ("object.data.a.startsWith()", "not called in this form"),
        (
            "object.data.a.matches(object.data.b)",
            "must be written out",
        ),
        ("object.data.a.matches('(')", "is no pattern"),
        (
            &format!("{}1{}", "(".repeat(500), ")".repeat(500)),
            "nests at most",
        ),
        (&["1"; 1000].join("+"), "nests at most"),
    ] {
        with_rule(expression)
            .run("lint --policy policy")
            .exits(1)
            .prints(words)
            .prints("policy/rule.yaml:1:");
    }
}

#[test]
fn no_expression_gets_past_the_cost_limit() {
    let data = json!({"list": Vec::from_iter(0..2000), "text": "a".repeat(100_000)});
    for expression in [
        "object.data.list.all(a, object.data.list.all(b, a + b >= 0))",
        "object.data.list.all(a, object.data.list.all(b, true)) || true",
        "object.data.list.all(a, !object.data.text.contains('b'))",
        "object.data.list.all(a, !object.data.text.matches('b'))",
        "!object.data.text.matches('a[ab]{2000}c')",
        "object.data.list.map(a, object.data.list).size() > 0",
        "object.data.list.all(a, object.?data.hasValue())",
        "object.data.list.all(a, a in object.data.list)",
        "object.data.text.replace('a', object.data.text) != ''",
        "object.data.list.map(a, '').join(object.data.text) != ''",
        "sets.contains(object.data.list, object.data.list)",
    ] {
        check(expression, data.clone(), "")
            .exits(1)
            .prints("it costs more than the limit");
    }
    for expression in [
        "object.data.list.filter(a, a % 2 == 0).map(a, a + 1).all(a, a > 0)",
        "object.data.text.replace('a', 'b').matches('^b+$')",
        "object.data.list.all(i, a, object.data.list[i] == a)",
    ] {
        check(expression, data.clone(), "").exits(0);
    }
}

#[test]
fn a_key_is_found_in_a_map_at_no_cost_for_its_size() {
    let data = Value::from_iter((0..10_000).map(|number| (format!("k{number}"), "a")));
    check("object.data.all(key, key in object.data)", data, "").exits(0);
}

#[test]
fn an_old_fault_spares_no_change_of_what_the_rule_reads() {
    let case = json!({
        "as": "shop/other", "kind": "ConfigMap", "in": "shop", "deny": ["custom/own"],
        "old": {"metadata": {"labels": {"tier": "bad"}}}, "change": {"metadata": {"labels": {"tier": "worse"}}},
    });
    for expression in [
        "object.metadata.?labels.?tier.orValue('') == 'ok'",
        "object['metadata']['labels'].tier == 'ok'",
        "request.userInfo.username == 'alice'",
        "request.?userInfo.?username.orValue('') == 'alice'",
    ] {
        let folder = with_rule(expression);
        folder
            .write("cases.yaml", json!({"cases": [case]}).to_string())
            .run("test --policy policy cases.yaml")
            .exits(0);
    }
}

#[test]
fn a_value_that_is_no_verdict_is_a_finding() {
    check("object.data.a", json!({"a": "b"}), "")
        .exits(1)
        .prints("and not true or false");
}

#[test]
fn a_rule_about_the_writer_needs_one() {
    let expression = "request.userInfo.username == 'alice'";
    check(expression, json!({}), "").exits(0);
    check("!has(object.data.userInfo)", json!({"userInfo": "a"}), "").exits(1);
    assert_eq!(
        findings(
            &check(expression, json!({}), "--as bob -o json").exits(1),
            &["rule"]
        ),
        ["custom/own"]
    );
}

#[test]
fn explain_the_registration_and_sarif_know_it() {
    let folder = with_rule("has(object.data)");
    folder
        .run("explain --policy policy custom/own")
        .exits(0)
        .prints("Mend it.\n    has(object.data)");
    folder
        .run("explain --policy policy")
        .exits(0)
        .prints("custom/own");
    folder
        .run("explain custom/own")
        .exits(2)
        .complains("Pass --policy");
    let register = |folder: &Folder| {
        folder
            .run("registration --policy policy --url https://127.0.0.1")
            .exits(0)
    };
    let mentions = |folder: &Folder| register(folder).stdout.matches("shop").count();
    assert!(mentions(&folder) > mentions(&Folder::new()));
    check("false", json!({}), "-o sarif")
        .exits(1)
        .prints("\"id\": \"custom/own\"");
}
