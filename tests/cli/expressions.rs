//! Expressions that fail, that follow one release of Kubernetes, or that meet a large object.

use serde_json::{Value, json};

use crate::rules::check;

/// `tests/cluster/rules.rs` holds the API server to the same lines.
#[test]
fn expressions_that_fail_for_the_api_server_fail() {
    for line in include_str!("../expressions-that-fail.txt").lines() {
        check(line, json!({}), "")
            .exits(1)
            .prints("expression failed here");
    }
}

/// These follow the interpreter and the messages of one release, which others need not keep.
#[test]
fn odd_cases_are_as_in_kubernetes_1_34() {
    for expression in [
        "string(timestamp('2031-01-01T1:00:00,50+02:00') + duration('1h')) == '2031-01-01T02:00:00.5+02:00'",
        "{'a': 1, 'a': 2}.a == 2 && 'ab'.indexOf('', 5) == 5 && dyn(1).orValue(2) == 1",
        "'%f %e'.format(['-Infinity', 1.0 / 0.0]) == '-∞      ∞'",
        "format.qualifiedName().validate('a/').value().map(why, size(why)) == [27, 240]",
        "format.dns1123Subdomain().validate('_').value().map(why, size(why)) == [265]",
    ] {
        check(expression, json!({}), "").exits(0);
    }
}

#[test]
fn ordinary_policies_are_within_the_cost_limit_on_a_large_object() {
    let variable = |n| json!({"name": format!("VARIABLE_{n}"), "value": "some value"});
    let container =
        |n| json!({"name": format!("c{n}"), "env": Value::from_iter((0..100).map(variable))});
    let data = json!({"text": "lorem ipsum 12 dolor, ".repeat(11_000), "all": Value::from_iter((0..100).map(container))});
    for expression in [
        "!@text.matches('[A-Za-z0-9+/]{200,}|.{1000}x') && @text.findAll('[0-9]+').size() == 11000",
        "@all.all(c, @all.exists_one(d, d.name == c.name) && size(@text) > size(@all) && @text != c.name)",
        "@all.all(c, c.env.all(e, c.env.exists(f, f.name == 'VARIABLE_0') && object.?data.?text.hasValue()))",
        "@all.all(c, c.env.all(e, ['^AWS_', '(?i)secret|token'].all(p, !e.name.matches(p))))",
    ] {
        check(&expression.replace('@', "object.data."), data.clone(), "").exits(0);
    }
}

#[test]
fn what_is_shared_or_copied_unseen_is_paid_for() {
    let data = json!({"list": Vec::from_iter(0..2000)});
    for expression in [
        "object.data.list.map(a, object)",
        "object.data.list.map(a, object) == object.data.list.map(a, object)",
        "object.data.list.all(a, (object.data.list + object.data.list)[0] == 0)",
        "[dyn(optional.of({'a': lists.range(9000)}))].all(o, object.data.list.all(a, o.a != null))",
    ] {
        check(expression, data.clone(), "")
            .exits(1)
            .prints("it costs more than the limit");
    }
}
