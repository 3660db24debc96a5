//! Rule documents: what is refused at load, their cost, and the commands that know them.

mod given;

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

pub fn check(expression: &str, data: Value, flags: &str) -> Run {
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "shop"}, "data": data});
    with_rule(expression)
        .write("a.json", object.to_string())
        .run(&format!("check --policy policy a.json {flags}"))
}

#[test]
fn what_a_rule_lacks_is_an_error_at_load() {
    for (expression, words) in [
        ("object.data.a ==", "not valid CEL at 1:"),
        ("math.abs(1) == 1", "unknown function \"abs\""),
        ("authorizer == null", "unknown variable \"authorizer\""),
        ("variables.a", "is not among the `variables`"),
        ("size(variables) > 0", "is read as `variables.NAME`"),
        ("has(request.dryRun)", "is not given"),
        ("request.options['fieldManager'] == 'a'", "is not given"),
        ("object.metadata.?managedFields.hasValue()", "is not given"),
        ("[1].all(x, y > 0)", "unknown variable \"y\""),
        ("[1].all(x, true) && x > 0", "unknown variable \"x\""),
        ("object.data.a.startsWith()", "not called in this form"),
        ("{1.5: true}[1.5]", "the key of a map is"),
        ("object.data.a.find()", "takes a text and a pattern"),
        ("object.data.a.matches('(?x)a b')", "is no pattern"),
        ("object.data.a.matches('a++')", "is no pattern"),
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
    let noise = String::from_iter((0..8000).map(|n| format!("{n:b}")));
    let data =
        json!({"list": Vec::from_iter(0..2000), "text": "a".repeat(100_000), "noise": noise});
    for expression in [
        "object.data.list.all(a, object.data.list.all(b, a + b >= 0))",
        "object.data.list.all(a, object.data.list.all(b, true)) || true",
        "object.data.list.all(a, !object.data.text.contains('b'))",
        "object.data.list.all(a, !object.data.text.matches('b'))",
        "!object.data.noise.matches('1[01]{2000}c')",
        "object.data.list.map(a, object.data.list + [a]).size() > 0",
        "object.data.list.all(a, a in object.data.list)",
        "object.data.text.replace('a', object.data.text) != ''",
        "object.data.list.map(a, '').join(object.data.text) != ''",
        "sets.contains(object.data.list, object.data.list)",
        "object.data.list.distinct().size() > 0",
        "object.data.list.all(a, object.data.list.sum() > 0)",
        "object.data.list.all(a, object.data.list.sortBy(b, -b)[0] > 0)",
        "lists.range(9000000000).size() > 0",
        "object.data.text.findAll('a.*b|a').size() > 0",
        "object.data.list.all(a, !'b'.matches(string(a) + '{1000}'))",
        "'a'.matches('((a{1000}){1000})' + '{1000}')",
        "!object.data.noise.matches('^.*1[01]{1000}c')",
        "[url('/' + object.data.text)].all(u, object.data.list.all(a, u == u))",
        "[semver('1.0.0-' + object.data.text)].all(v, object.data.list.all(a, v == v))",
    ] {
        check(expression, data.clone(), "")
            .exits(1)
            .prints("it costs more than the limit");
    }
    for expression in [
        "object.data.list.filter(a, a % 2 == 0).map(a, a + 1).all(a, a > 0)",
        "object.data.text.replace('a', 'b').matches('^b+$')",
        "!object.data.text.matches('^.{1,1000}$')",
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
        "[request].all(it, it.userInfo.username == 'alice')",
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

fn with_spec(spec: Value) -> Folder {
    let folder = Folder::new();
    let rule = json!({"apiVersion": "demarc.dev/v1", "kind": "Rule", "metadata": {"name": "own"}, "spec": spec});
    folder.write("policy/rule.yaml", rule.to_string());
    folder
}

fn named(pairs: &[(&str, &str)]) -> Value {
    Value::from_iter(
        pairs
            .iter()
            .map(|(name, text)| json!({"name": name, "expression": text})),
    )
}

fn on_config_maps(
    conditions: &[(&str, &str)],
    variables: &[(&str, &str)],
    expression: &str,
) -> Folder {
    let folder = with_spec(json!({
        "match": {"kinds": ["ConfigMap"]}, "matchConditions": named(conditions), "variables": named(variables),
        "validations": [{"expression": expression, "message": "Mend it."}],
    }));
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "shop"}});
    folder.write("a.json", object.to_string());
    folder
}

const CHECK: &str = "check --policy policy a.json";

#[test]
fn expressions_that_hold_for_the_api_server_hold() {
    let lines = include_str!("../expressions.txt").lines();
    let validations = Value::from_iter(lines.map(|it| json!({"expression": it, "message": it})));
    let folder = on_config_maps(&[], &[], "true");
    let spec = json!({"match": {"kinds": ["ConfigMap"]}, "validations": validations});
    let rule = json!({"apiVersion": "demarc.dev/v1", "kind": "Rule", "metadata": {"name": "own"}, "spec": spec});
    folder
        .write("policy/rule.yaml", format!("{rule:#}"))
        .run(CHECK)
        .exits(0);
}

/// An API server takes these in a new policy only from 1.35 on.
#[test]
fn lists_are_sorted_and_cut() {
    for expression in [
        "[3, 1, 3].distinct().sort().reverse() == [3, 1] && [[1], [2, 3]].flatten().slice(1, 3) == [2, 3] && lists.range(2) == [0, 1]",
        "['ccc', 'a'].sortBy(word, word.size()) == ['a', 'ccc']",
    ] {
        check(expression, json!({}), "").exits(0);
    }
}

/// Releases of Kubernetes differ in the spaces around the sign.
#[test]
fn an_exponent_is_raised_as_in_kubernetes_1_34() {
    check("'%e'.format([1234.5]) == '1.234500×10⁰³'", json!({}), "").exits(0);
}

#[test]
fn a_quantity_also_serves_as_a_number() {
    let expression = "quantity('1') < quantity('2') && 0.5 == quantity('500m') && quantity('2') * 2.0 == 4.0 \
        && quantity('1').isLessThan(1.5) && int(quantity('1k')) == 1000";
    check(expression, json!({}), "").exits(0);
}

#[test]
fn a_variable_is_evaluated_once_if_it_is_read_and_is_paid_for() {
    let variables = [
        ("broken", "object.nothing"),
        ("dear", "lists.range(200000).size()"),
        ("twice", "variables.dear + variables.dear"),
        ("endless", "lists.range(9000000)"),
    ];
    let run = |expression| on_config_maps(&[], &variables, expression).run(CHECK);
    run("lists.range(9).all(n, variables.twice == 2 * variables.dear)").exits(0);
    run("has(variables.dear)").exits(0);
    run("variables.broken || true").exits(0);
    run("variables.broken != 1")
        .exits(1)
        .prints("broken: ")
        .prints("nothing");
    run("variables.endless == [] || true")
        .exits(1)
        .prints("costs more");
}

#[test]
fn variables_are_distinct_in_order_and_of_bounded_depth() {
    let chain = |count: usize| {
        let texts = Vec::from_iter(
            (1..count).map(|n| (format!("v{n}"), format!("variables.v{} + 1", n - 1))),
        );
        let links = texts
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str()));
        let all = Vec::from_iter([("v0", "0")].into_iter().chain(links));
        on_config_maps(&[], &all, &format!("variables.v{0} == {0}", count - 1))
    };
    chain(30).run(CHECK).exits(0);
    for (folder, words) in [
        (chain(60), "nests at most"),
        (
            on_config_maps(&[], &[("a", "variables.a")], "true"),
            "is not among",
        ),
        (
            on_config_maps(&[("c", "variables.a")], &[("a", "true")], "true"),
            "is not among",
        ),
        (
            on_config_maps(&[], &[("a", "1"), ("a", "2")], "true"),
            "has this name",
        ),
        (
            on_config_maps(&[], &[("a-b", "1")], "true"),
            "a variable's name",
        ),
    ] {
        folder.run("lint --policy policy").exits(1).prints(words);
    }
}

#[test]
fn a_false_condition_skips_a_rule_and_one_that_fails_does_not() {
    let broken = ("broken", "object.nothing");
    on_config_maps(&[("yes", "true")], &[], "false")
        .run(CHECK)
        .exits(1);
    on_config_maps(&[broken, ("no", "false")], &[], "false")
        .run(CHECK)
        .exits(0);
    on_config_maps(&[broken], &[], "true")
        .run(CHECK)
        .exits(1)
        .prints("in its condition broken");
}

#[test]
fn the_writer_is_followed_through_variables_and_conditions() {
    let register = |folder: &Folder| {
        folder
            .run("registration --policy policy --url https://127.0.0.1")
            .exits(0)
            .stdout
    };
    let is_bob = "request.userInfo.username == 'bob'";
    let direct = register(&on_config_maps(&[], &[], is_bob));
    assert_ne!(
        direct,
        register(&on_config_maps(&[], &[("unread", is_bob)], "false"))
    );
    for folder in [
        on_config_maps(&[("bob", is_bob)], &[], "false"),
        on_config_maps(&[], &[("a", is_bob), ("b", "variables.a")], "!variables.b"),
        on_config_maps(
            &[],
            &[("all", "request")],
            "variables.all.userInfo.username == 'al'",
        ),
    ] {
        assert_eq!(register(&folder), direct);
        folder.run(CHECK).exits(0);
        folder
            .run(&format!("{CHECK} --as bob"))
            .exits(1)
            .prints("custom/own");
    }
}

#[test]
fn a_rule_on_pods_holds_for_templates_and_lets_them_be_scaled() {
    let folder = with_spec(json!({
        "match": {"kinds": ["Pod"], "selector": {"matchLabels": {"app": "web"}}},
        "matchConditions": named(&[("pod", "object.kind == 'Pod' && request.operation == 'CREATE' && has(object.metadata.ownerReferences)")]),
        "validations": [{"expression": "object.spec.containers[0].resources.limits.cpu == '500m'", "message": "Half.", "path": "spec.containers"}],
    }));
    let spec = |app: &str, cpu: f64| {
        let container = json!({"name": "a", "image": "a:1", "resources": {"limits": {"cpu": cpu}}});
        json!({"template": {"metadata": {"labels": {"app": app}}, "spec": {"containers": [container]}}})
    };
    let (bad, own) = (json!({"spec": spec("web", 2.0)}), ["custom/own"]);
    let cases = json!({"defaults": {"as": "shop/other", "in": "shop"}, "cases": [
        {"kind": "StatefulSet", "spec": spec("web", 2.0), "deny": own},
        {"kind": "StatefulSet", "spec": spec("web", 0.5)},
        {"kind": "StatefulSet", "spec": spec("db", 2.0)},
        {"kind": "StatefulSet", "old": bad, "change": {"spec": {"replicas": 3}}, "warn": own},
        {"kind": "StatefulSet", "old": bad, "change": {"spec": spec("web", 3.0)}, "deny": own},
    ]});
    folder
        .write("cases.yaml", cases.to_string())
        .run("test --policy policy cases.yaml")
        .exits(0);
    let job = json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "a", "namespace": "shop"}, "spec": {"jobTemplate": bad}});
    folder
        .write("a.json", job.to_string())
        .run(&format!("{CHECK} -o json"))
        .exits(1)
        .prints("spec.jobTemplate.spec.template.spec.containers");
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
