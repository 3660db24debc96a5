//! What a Rule is given beside the write: `params`, `namespaceObject`, and a manifest's defaults.

use serde_json::{Value, json};

use super::{check, named, with_spec};
use crate::Folder;
use crate::check::findings;

const IS_TRIAL: &str = "namespaceObject.metadata.?labels.?stage.orValue('') == 'trial'";

fn rule(kind: &str, expression: &str) -> Value {
    json!({"match": {"kinds": [kind]}, "validations": [{"expression": expression, "message": "Mend it."}]})
}

fn config_map() -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "shop"}, "data": {"size": "3"}})
}

fn shop(stage: &str) -> Value {
    let labels = json!({"stage": stage, "istio-injection": "enabled"});
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}})
}

/// The action of each finding of the Rule.
fn actions(folder: &Folder, objects: Value) -> Vec<String> {
    let run = folder
        .write("a.json", objects.to_string())
        .run("check --policy policy a.json -o json");
    let rows = findings(&run, &["rule", "action"]);
    let own = rows.iter().filter_map(|it| it.strip_prefix("custom/own "));
    own.map(str::to_owned).collect()
}

fn with_params(params: Value) -> Folder {
    let mut spec = rule("ConfigMap", "int(object.data.size) <= params.sizes[0].max");
    spec["params"] = params;
    with_spec(spec)
}

#[test]
fn params_are_the_written_value_or_null() {
    let limit = |max: u32| with_params(json!({"sizes": [{"max": max}]}));
    assert!(actions(&limit(3), config_map()).is_empty());
    assert_eq!(actions(&limit(2), config_map()), ["deny"]);
    check("params == null", json!({}), "").exits(0);
    limit(2)
        .run("explain --policy policy custom/own")
        .prints(r#"params: {"sizes":[{"max":2}]}"#);
}

#[test]
fn a_change_of_params_is_a_change_of_the_rule() {
    let [old, new] = [2, 3].map(|max| with_params(json!({"sizes": [{"max": max}]})));
    new.run(&format!(
        "diff --grants-only --base {} --policy policy",
        old.path("policy").display()
    ))
    .prints("Rule own");
}

#[test]
fn the_namespace_comes_from_the_files_and_without_it_a_rule_warns() {
    let quota = json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "a", "namespace": "shop"}});
    for (kind, object) in [("ConfigMap", config_map()), ("ResourceQuota", quota)] {
        let mut spec = rule(kind, "variables.trial");
        spec["variables"] = named(&[("trial", IS_TRIAL)]);
        let folder = with_spec(spec);
        assert!(actions(&folder, json!([object, shop("trial")])).is_empty());
        assert_eq!(actions(&folder, json!([object, shop("live")])), ["deny"]);
        assert_eq!(actions(&folder, object.clone()), ["warn"]);
        for (stage, count) in [("trial", 0), ("live", 1)] {
            let map = folder
                .write("repo/a.json", json!([object, shop(stage)]).to_string())
                .run("map --policy policy --repo shop=repo -o json");
            assert_eq!(map.stdout.matches("not checked in full").count(), 0);
            let is_found = map.stdout.contains(r#""message": "Mend it.""#);
            assert_eq!(usize::from(is_found), count, "{}", map.stdout);
        }
    }
}

#[test]
fn an_unknown_namespace_spares_only_what_needs_it() {
    let mut spec = rule("ConfigMap", IS_TRIAL);
    spec["matchConditions"] = named(&[("other", "object.metadata.name != 'a'")]);
    assert!(actions(&with_spec(spec), config_map()).is_empty());

    let mut spec = rule("ConfigMap", "namespaceObject.metadata.name != 'shop'");
    assert_eq!(actions(&with_spec(spec.clone()), config_map()), ["deny"]);
    let validations = spec["validations"].as_array_mut().unwrap();
    validations.push(json!({"expression": IS_TRIAL, "message": "Trial."}));
    let mut found = actions(&with_spec(spec), config_map());
    found.sort();
    assert_eq!(found, ["deny", "warn"]);
}

#[test]
fn a_namespace_has_no_namespace_object_and_a_case_takes_one_from_its_file() {
    let folder = with_spec(rule("Namespace", "namespaceObject == null"));
    assert!(actions(&folder, shop("live")).is_empty());
    let case = |file: &str| json!({"as": "shop/other", "kind": "ConfigMap", "file": file});
    let mut cases = [case("trial.json"), case("live.json")];
    cases[1]["deny"] = json!(["custom/own"]);
    with_spec(rule("ConfigMap", IS_TRIAL))
        .write(
            "trial.json",
            json!([config_map(), shop("trial")]).to_string(),
        )
        .write("live.json", json!([config_map(), shop("live")]).to_string())
        .write("cases.yaml", json!({"cases": cases}).to_string())
        .run("test --policy policy cases.yaml")
        .exits(0);
}

#[test]
fn a_manifest_has_the_api_servers_defaults() {
    let pod = |container: Value| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "shop"}, "spec": {"containers": [container]}});
    let always = with_spec(rule(
        "Pod",
        "object.spec.containers[0].imagePullPolicy == 'Always'",
    ));
    for (container, is_always) in [
        (json!({"image": "example.com:5000/app"}), true),
        (json!({"image": "app:latest"}), true),
        (
            json!({"image": "app:latest", "imagePullPolicy": "Never"}),
            false,
        ),
        (json!({"image": "app:1"}), false),
        (json!({"image": "app@sha256:00"}), false),
    ] {
        let found = actions(&always, pod(container.clone()));
        assert_eq!(found.is_empty(), is_always, "{container}");
    }
    let folder = with_spec(rule(
        "Pod",
        "object.spec.containers.all(c, !has(c.args) && !has(c.ports[0].hostPort) && c.resources == {})",
    ));
    assert!(
        actions(
            &folder,
            pod(json!({"args": [], "ports": [{"hostPort": 0}]}))
        )
        .is_empty()
    );
    assert_eq!(
        actions(&folder, pod(json!({"ports": [{"hostPort": 1}]}))),
        ["deny"]
    );
}

#[test]
fn or_value_gives_back_a_value_that_is_not_optional() {
    for expression in [
        "object.data.list.orValue([]) == [1]",
        "object.data.list.orValue(object.data.missing) == [1]",
        "object.data.?missing.orValue(object.data.list) == [1]",
    ] {
        check(expression, json!({"list": [1]}), "").exits(0);
    }
    check("object.data.missing.orValue(true)", json!({}), "").exits(1);
}
