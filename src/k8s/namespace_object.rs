//! A Namespace as the API server shows it to an admission policy.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::kinds;
use super::object::Node;
use super::resource::Resource;

const METADATA: [&str; 10] = [
    "generateName",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "labels",
    "annotations",
    "finalizers",
];

/// The API server puts this label on every Namespace, whatever its manifest says.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// The value of `namespaceObject` as JSON, or `None` if the object is no Namespace.
pub fn of(resource: &Resource<'_>) -> Option<Arc<str>> {
    if resource.id.kind() != kinds::NAMESPACE {
        return None;
    }
    let (root, name): (Node<'_>, &str) = (resource.root(), &resource.id.name);
    let mut metadata: Value = picked(root.peek("metadata"), &METADATA);
    let identity: Value = json!({"name": name, "labels": {NAME_LABEL: name}});
    json_patch::merge(&mut metadata, &identity);
    let mut object: Value = picked(root, &["spec", "status"]);
    json_patch::merge(&mut object, &json!({"metadata": metadata}));
    Some(object.to_string().into())
}

fn picked(map: Node<'_>, keys: &[&str]) -> Value {
    let fields = map.children().filter(|field| keys.contains(&field.key()));
    let fields: Map<String, Value> = fields
        .map(|field| (field.key().to_owned(), field.to_json()))
        .collect();
    Value::Object(fields)
}
