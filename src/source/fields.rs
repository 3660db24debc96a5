//! Reads and sets the fields of a JSON value, where an absent field is an empty one.

use serde_json::{Map, Value};

pub fn at<'v>(value: &'v Value, pointer: &str) -> &'v Value {
    value.pointer(pointer).unwrap_or(&Value::Null)
}

pub fn text<'v>(value: &'v Value, pointer: &str) -> &'v str {
    at(value, pointer).as_str().unwrap_or_default()
}

pub fn is_true(value: &Value, pointer: &str) -> bool {
    at(value, pointer).as_bool() == Some(true)
}

pub fn items<'v>(value: &'v Value, pointer: &str) -> &'v [Value] {
    at(value, pointer).as_array().map_or(&[], Vec::as_slice)
}

pub fn texts<'v>(value: &'v Value, pointer: &str) -> impl Iterator<Item = &'v str> + use<'v> {
    items(value, pointer).iter().filter_map(Value::as_str)
}

/// The entries of a map whose values are text.
pub fn pairs<'v>(value: &'v Value, pointer: &str) -> Vec<(&'v str, &'v str)> {
    let entries = at(value, pointer).as_object().into_iter().flatten();
    entries
        .filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
        .collect()
}

pub fn set(value: &mut Value, key: &str, new: impl Into<Value>) {
    if !value.is_object() {
        *value = Value::Object(Map::new());
    }
    if let Value::Object(map) = value {
        map.insert(key.to_owned(), new.into());
    }
}

pub fn append(value: &mut Value, key: &str, more: &[Value]) {
    let all = [items(value, &format!("/{key}")), more].concat();
    set(value, key, all);
}

/// Merges maps as Helm merges files of values: unlike in a merge patch, a null is kept.
pub fn merge(value: &mut Value, later: Value) {
    match (value, later) {
        (Value::Object(map), Value::Object(later)) => {
            for (key, entry) in later {
                merge(map.entry(key).or_insert(Value::Null), entry);
            }
        }
        (value, later) => *value = later,
    }
}
