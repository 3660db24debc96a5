//! A stored object with a manifest's values laid over it, as near to an apply as can be had without its schema.

use serde_json::Value;

use super::object::Node;
use super::resource::Resource;
use super::{list, quantity};

pub fn overlaid(stored: &Resource<'_>, manifest: Node<'_>) -> Option<Value> {
    let mut object = serde_json::from_str(stored.json).ok()?;
    lay(&mut object, stored.root(), manifest);
    Some(object)
}

/// `value` starts as the stored one. A list gets the manifest's entries, each with what the server added to it.
fn lay(value: &mut Value, stored: Node<'_>, manifest: Node<'_>) {
    if let Some(map) = value.as_object_mut().filter(|_| manifest.is_map()) {
        for pair in list::pair_keys(stored, manifest) {
            // The server drops most zero values, so their absence is no difference.
            if pair.new.exists() && (pair.old.exists() || !is_zero(&pair.new.to_json())) {
                lay(map.entry(pair.new.key()).or_insert(Value::Null), pair.old, pair.new);
            }
        }
    } else if stored.is_list() && manifest.is_list() {
        let entry = |pair: list::Pair<'_>| {
            let mut entry = pair.old.to_json();
            lay(&mut entry, pair.old, pair.new);
            entry
        };
        *value = list::pair(stored, manifest).filter(|pair| pair.new.exists()).map(entry).collect();
    } else if !quantity::is_same(stored, manifest) {
        *value = manifest.to_json();
    }
}

fn is_zero(value: &Value) -> bool {
    matches!(value.to_string().as_str(), "false" | "0" | "\"\"" | "[]" | "{}")
}
