//! Works out each manager's `fieldsV1` after an apply.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::layout::Layout;
use super::merge::ManagedSets;
use crate::k8s::{Node, list};

/// All that a manifest declares. The fields that name the object have no owner.
pub fn declared(manifest: Node<'_>, managed: &ManagedSets<'_>) -> Value {
    let mut set = members(manifest, managed);
    json_patch::merge(
        &mut set,
        &json!({"f:apiVersion": null, "f:kind": null, "f:metadata": {"f:name": null, "f:namespace": null}}),
    );
    if set.get("f:metadata") == Some(&json!({})) {
        json_patch::merge(&mut set, &json!({"f:metadata": null}));
    }
    set
}

fn members(value: Node<'_>, managed: &ManagedSets<'_>) -> Value {
    let mut set = Map::new();
    for (key, part) in managed.layout(value).parts(value) {
        let below = managed.below(&key);
        let is_empty_list = part.is_list() && part.children().next().is_none();
        if !is_empty_list || matches!(below.layout(part), Layout::Whole) {
            set.insert(key, members(part, &below));
        }
    }
    if value.is_list_entry() && !set.is_empty() {
        set.insert(".".to_owned(), json!({}));
    }
    set.into()
}

/// Another manager's set, without the values that the manifest changes. `None` if that leaves
/// nothing.
pub fn uncontested(
    set: &Value,
    stored: Node<'_>,
    manifest: Node<'_>,
    managed: &ManagedSets<'_>,
) -> Option<Value> {
    if !manifest.exists() {
        return Some(set.clone());
    }
    let layout = managed.layout(manifest);
    if matches!(layout, Layout::Whole) {
        return list::are_equal(stored, manifest).then(|| set.clone());
    }
    let old_parts: HashMap<String, Node<'_>> = layout.parts(stored).into_iter().collect();
    let new_parts: HashMap<String, Node<'_>> = layout.parts(manifest).into_iter().collect();
    let had = set.as_object()?;
    let mut kept = Map::new();
    for (key, below) in had {
        let old = old_parts.get(key).copied().unwrap_or(stored.absent(""));
        let new = new_parts.get(key).copied().unwrap_or(manifest.absent(""));
        kept.extend(
            uncontested(below, old, new, &managed.below(key)).map(|below| (key.clone(), below)),
        );
    }
    if kept.len() == 1 && kept.contains_key(".") {
        return Some(json!({}));
    }
    (had.is_empty() || !kept.is_empty()).then(|| kept.into())
}
