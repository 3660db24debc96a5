//! Edits to an object, which become a JSON Patch.

use serde_json::{Map, Value};

use super::object::Node;
use super::parse::MAX_VALUES;
use super::path::{Path, Step};

#[derive(Clone)]
pub enum Edit {
    /// Makes the maps above it where they are missing.
    Set(Value),
    Remove,
    /// Replaces a list with these entries.
    Rebuild(Vec<Entry>),
}

impl Edit {
    /// Writes this value, or its absence.
    pub fn to(value: Node<'_>) -> Self {
        if value.exists() { Self::Set(value.to_json()) } else { Self::Remove }
    }
}

#[derive(Clone)]
pub enum Entry {
    /// The list's own entry at this position.
    Kept(usize),
    Restored(Value),
}

/// The object as a tree that can be edited. It includes `status` and `managedFields`, so the limit on values is
/// applied again.
pub fn editable(json: &str) -> Option<Value> {
    // A map takes about three times the memory of another value.
    let weigh = |byte: u8| match byte {
        b'{' => 3,
        b',' | b'[' => 1,
        _ => 0,
    };
    let weight: usize = json.bytes().map(weigh).sum();
    (weight <= MAX_VALUES).then(|| serde_json::from_str(json).ok())?
}

pub fn apply(object: &mut Value, path: &Path, edit: Edit) -> Option<()> {
    let (last, above) = path.0.split_last()?;
    let parent = above.iter().try_fold(object, descend)?;
    match (edit, last) {
        (Edit::Remove, Step::Key(key)) => drop(parent.as_object_mut()?.remove(key)),
        (Edit::Remove, Step::Index(_)) => return None,
        (Edit::Set(value), _) => *descend(parent, last)? = value,
        (Edit::Rebuild(entries), _) => {
            let list = descend(parent, last)?;
            let entries = entries.into_iter().map(|entry| match entry {
                Entry::Kept(index) => list.get_mut(index).map(Value::take),
                Entry::Restored(value) => Some(value),
            });
            *list = entries.collect::<Option<_>>()?;
        }
    }
    Some(())
}

fn descend<'v>(value: &'v mut Value, step: &Step) -> Option<&'v mut Value> {
    match step {
        Step::Index(index) => value.get_mut(*index),
        Step::Key(key) => {
            if value.is_null() {
                *value = Value::Object(Map::new());
            }
            Some(value.as_object_mut()?.entry(key).or_insert(Value::Null))
        }
    }
}
