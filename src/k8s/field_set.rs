//! A set of fields, in the form that `managedFields` has: `f:name` for a map's value, `k:{…}` for a
//! list's entry by its merge keys, and `v:…` for a member of a set. A value with nothing below it
//! in the set is owned whole.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::object::{Node, SlotId};
use super::{canonical, list};

/// A set of fields, as entries sorted by key. Most sets hold one or two, for which a tree would
/// take ten times the memory.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct FieldSet(Vec<(String, FieldSet)>);

impl Serialize for FieldSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, below)| (key, below)))
    }
}

impl From<Value> for FieldSet {
    fn from(fields: Value) -> Self {
        Self::of(&fields)
    }
}

impl FieldSet {
    pub fn of(fields: &Value) -> Self {
        let below = fields
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key != ".");
        Self::sorted(
            below
                .map(|(key, below)| (respelt(key), Self::of(below)))
                .collect(),
        )
    }

    fn sorted(mut entries: Vec<(String, Self)>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        entries.shrink_to_fit();
        Self(entries)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let position = self
            .0
            .binary_search_by(|(own, _)| own.as_str().cmp(key))
            .ok()?;
        self.0.get(position).map(|(_, below)| below)
    }

    /// The set below these keys of maps.
    pub fn at(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter()
            .try_fold(self, |set, key| set.get(&format!("f:{key}")))
    }

    /// The keys of a map that are in the set.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(key, _)| key.strip_prefix("f:"))
    }

    pub fn add(&mut self, other: &Self) {
        *self = Self::union([self, other]);
    }

    pub fn union<'s>(sets: impl IntoIterator<Item = &'s Self>) -> Self {
        Self::united(sets.into_iter().flat_map(|set| &set.0).collect())
    }

    fn united(mut all: Vec<&(String, Self)>) -> Self {
        all.sort_by_key(|(key, _)| key);
        let unite = |same: &[&(String, Self)]| {
            Some((
                same.first()?.0.clone(),
                Self::united(same.iter().flat_map(|(_, below)| &below.0).collect()),
            ))
        };
        Self::sorted(all.chunk_by(|a, b| a.0 == b.0).filter_map(unite).collect())
    }

    pub fn contains(&self, other: &Self) -> bool {
        other
            .0
            .iter()
            .all(|(key, below)| self.get(key).is_some_and(|own| own.contains(below)))
    }

    /// The fields of this set that are not in `other`.
    pub fn minus(&self, other: &Self) -> Self {
        let mut rest = Vec::new();
        for (key, below) in &self.0 {
            let Some(others) = other.get(key) else {
                rest.push((key.clone(), below.clone()));
                continue;
            };
            let below = below.minus(others);
            if !below.is_empty() {
                rest.push((key.clone(), below));
            }
        }
        Self(rest)
    }

    /// This set, with the fields below one top-level key moved below another.
    pub fn renamed(mut self, from: &str, to: &str) -> Self {
        let from = format!("f:{from}");
        let moved = self
            .0
            .extract_if(.., |(key, _)| *key == from)
            .map(|(_, below)| (format!("f:{to}"), below));
        let moved = Self(moved.collect());
        Self::union([&self, &moved])
    }

    /// Whether a value of this set that `old` has is missing from `new`, or is another there.
    pub fn differs(&self, old: Node<'_>, new: Node<'_>) -> bool {
        let after: HashMap<String, Node<'_>> = self.keyed(new).into_iter().collect();
        self.keyed(old)
            .into_iter()
            .any(|(key, before)| match (self.get(&key), after.get(&key)) {
                (None, _) => false,
                (Some(_), None) => true,
                (Some(below), Some(after)) if below.is_empty() => !list::are_equal(before, *after),
                (Some(below), Some(after)) => below.differs(before, *after),
            })
    }

    /// This set without the fields that `is_left_out` picks by their keys from the root. It is
    /// asked down to a label's depth.
    pub fn without(mut self, is_left_out: &dyn Fn(&[&str]) -> bool) -> Self {
        self.remove(&[], is_left_out);
        self
    }

    fn remove(&mut self, above: &[&str], is_left_out: &dyn Fn(&[&str]) -> bool) {
        self.0.retain_mut(|(key, below)| {
            let keys = [above, &[key.trim_start_matches("f:")]].concat();
            if matches!(
                keys[..],
                ["metadata"] | ["metadata", "labels" | "annotations"]
            ) {
                below.remove(&keys, is_left_out);
                return !below.is_empty();
            }
            !is_left_out(&keys)
        });
    }

    /// Each child of a map or list, with the key that it would have in this set.
    pub fn keyed<'a>(&self, node: Node<'a>) -> Vec<(String, Node<'a>)> {
        let example = self
            .0
            .iter()
            .find_map(|(key, _)| key.strip_prefix("k:")?.parse::<Map<String, Value>>().ok());
        node.children()
            .map(|child| (key_of(node, child, example.as_ref()), child))
            .collect()
    }

    /// This set without the fields that the object lacks.
    pub fn within(&self, node: Node<'_>) -> Self {
        let present = self.keyed(node).into_iter().filter_map(|(key, child)| {
            let below = self.get(&key)?;
            let rest = if below.is_empty() {
                Self::default()
            } else {
                below.within(child)
            };
            (below.is_empty() || !rest.is_empty()).then_some((key, rest))
        });
        Self::sorted(present.collect())
    }

    /// The values of an object that are in the set, with the maps and lists that hold them.
    pub fn slots(&self, object: Node<'_>) -> HashSet<SlotId> {
        let mut slots = HashSet::new();
        self.collect(object, &mut slots);
        slots
    }

    fn collect(&self, node: Node<'_>, slots: &mut HashSet<SlotId>) {
        for (key, child) in self.keyed(node) {
            match self.get(&key) {
                Some(below) if below.is_empty() => collect_all(child, slots),
                Some(below) => {
                    slots.insert(child.id());
                    below.collect(child, slots);
                }
                None => {}
            }
        }
    }
}

/// A key as a set holds it. JSON has several spellings for one.
pub(super) fn respelt(key: &str) -> String {
    match key.split_once(':') {
        Some((prefix @ ("k" | "v"), json)) => {
            format!("{prefix}:{}", json.parse::<Value>().unwrap_or_default())
        }
        _ => key.to_owned(),
    }
}

fn collect_all(node: Node<'_>, slots: &mut HashSet<SlotId>) {
    slots.insert(node.id());
    node.children().for_each(|child| collect_all(child, slots));
}

/// A child's key in a set. `example` has the merge keys of a list that has some.
fn key_of(parent: Node<'_>, child: Node<'_>, example: Option<&Map<String, Value>>) -> String {
    if parent.is_map() {
        return format!("f:{}", child.key());
    }
    let Some(example) = example else {
        return format!("v:{}", canonical::text(child));
    };
    let fields = child
        .children()
        .filter(|field| example.contains_key(field.key()))
        .map(|field| (field.key(), field.to_json()));
    format!("k:{}", Value::from_iter(fields))
}
