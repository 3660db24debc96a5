//! Reads the objects that the chart renders.

use serde_json::Value;

pub fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

#[track_caller]
pub fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let found = objects
        .iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("there is no {kind} {name}"))
}

pub fn pod(objects: &[Value]) -> &Value {
    &find(objects, "Deployment", "demarc")["spec"]["template"]
}

/// One for each webhook; `null` where it has none.
pub fn ca_bundles(objects: &[Value]) -> Vec<Value> {
    let webhooks = objects
        .iter()
        .filter_map(|object| object["webhooks"].as_array())
        .flatten();
    let bundles: Vec<Value> = webhooks
        .map(|webhook| webhook["clientConfig"]["caBundle"].clone())
        .collect();
    assert!(!bundles.is_empty(), "there is no webhook");
    bundles
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
