//! What the API server adds to an object, and what it drops.
//!
//! Of a built-in kind's defaults, only those are written that decide a comparison: the ones in a
//! merge key, in a value that is replaced whole, or in a label that a selector can read. The others
//! stay on a stored object through any apply.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

use crate::k8s::kinds::{self, Kind};

const RBAC: &str = "rbac.authorization.k8s.io";

/// The fields of built-in kinds that are not stored while they are false, zero or empty text.
const DROPPED_AT_ZERO: [&str; 22] = [
    "apiGroup",
    "host",
    "hostIP",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPort",
    "initialDelaySeconds",
    "minReadySeconds",
    "nodeName",
    "nodePort",
    "paused",
    "priorityClassName",
    "publishNotReadyAddresses",
    "readOnly",
    "serviceAccountName",
    "stdin",
    "stdinOnce",
    "subPath",
    "tty",
    "value",
    "workingDir",
];

/// A manifest as a loop sends it: without what the API server keeps, and with a Secret's
/// `stringData` in its `data`.
pub fn as_sent(kind: Kind<'_>, manifest: &Value) -> Value {
    let mut sent = manifest.clone();
    if let Some(metadata) = sent.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| {
            !matches!(
                key.as_str(),
                "uid" | "resourceVersion" | "generation" | "creationTimestamp"
            )
        });
    }
    if kind == kinds::SECRET
        && let Some(texts) = manifest.get("stringData").and_then(Value::as_object)
    {
        let data: Map<String, Value> = texts
            .iter()
            .map(|(key, text)| (key.clone(), encoded(text)))
            .collect();
        json_patch::merge(&mut sent, &json!({"stringData": null, "data": data}));
    }
    sent
}

fn encoded(value: &Value) -> Value {
    value
        .as_str()
        .map_or_else(|| value.clone(), |text| STANDARD.encode(text).into())
}

pub fn fill_built_in(kind: Kind<'_>, object: &mut Value) {
    // A CRD's schema holds the names of another kind's fields.
    if kind.is_built_in() && kind.name != "CustomResourceDefinition" {
        fill_below("", object);
    }
    if kind == kinds::NAMESPACE {
        let labels = json!({"kubernetes.io/metadata.name": object.pointer("/metadata/name")});
        json_patch::merge(object, &json!({"metadata": {"labels": labels}}));
    }
}

/// `key` is that of the value or, for an entry, that of its list.
fn fill_below(key: &str, value: &mut Value) {
    match value {
        Value::Array(entries) => entries.iter_mut().for_each(|entry| fill_below(key, entry)),
        Value::Object(map) if !kinds::is_map_of_text(key) => {
            map.retain(|key, value| !is_dropped(key, value));
            if let Value::Object(defaults) = defaults_of(key, map) {
                for (key, default) in defaults {
                    map.entry(key).or_insert(default);
                }
            }
            map.iter_mut()
                .for_each(|(key, value)| fill_below(key, value));
        }
        _ => {}
    }
}

fn is_dropped(key: &str, value: &Value) -> bool {
    let is_zero = *value == false || *value == 0 || *value == "";
    (is_zero && DROPPED_AT_ZERO.contains(&key)) || value.as_array().is_some_and(Vec::is_empty)
}

fn defaults_of(key: &str, map: &Map<String, Value>) -> Value {
    match key {
        "ports" => json!({"protocol": "TCP"}),
        "fieldRef" => json!({"apiVersion": "v1"}),
        "resourceFieldRef" => json!({"divisor": "0"}),
        "serviceAccountToken" => json!({"expirationSeconds": 3600}),
        "roleRef" => json!({"apiGroup": RBAC}),
        "subjects" if map.get("kind").is_some_and(|kind| kind != "ServiceAccount") => {
            json!({"apiGroup": RBAC})
        }
        "volumeClaimTemplates" => {
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Pending"}})
        }
        // Of all specs, only that of a claim on a volume has these.
        "spec" if map.contains_key("accessModes") => json!({"volumeMode": "Filesystem"}),
        _ => Value::Null,
    }
}

/// Writes a CRD's defaults as the API server does: into the maps that are there, and into those
/// that it has just made.
pub fn fill_from_schema(value: &mut Value, schema: &Value) {
    match value {
        _ if schema.is_null() => {}
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| fill_from_schema(item, child(schema, "items"))),
        Value::Object(map) => {
            let properties = child(schema, "properties")
                .as_object()
                .into_iter()
                .flatten();
            for (key, default) in properties.filter_map(|(key, it)| Some((key, it.get("default")?)))
            {
                if map.get(key).is_none_or(Value::is_null) {
                    map.insert(key.clone(), default.clone());
                }
            }
            for (key, value) in map {
                let below = child(schema, "properties")
                    .get(key)
                    .unwrap_or(child(schema, "additionalProperties"));
                fill_from_schema(value, below);
            }
        }
        _ => {}
    }
}

fn child<'v>(value: &'v Value, key: &str) -> &'v Value {
    value.get(key).unwrap_or(&Value::Null)
}
