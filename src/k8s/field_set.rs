//! A set of fields, in the form that `managedFields` has: `f:name` for a map's value, `k:{…}` for a
//! list's entry by its merge keys, and `v:…` for a member of a set. A value with nothing below it
//! in the set is owned whole.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::fields_v1::{FieldsV1, value_in_key};
use super::object::{Node, SlotId};
use super::{canonical, list};

type Entry = (Arc<str>, FieldSet);

/// A set of fields, as entries sorted by key. Most sets hold one or two, for which a tree would
/// take ten times the memory. A set shares its keys and whole branches with those that it is made
/// from, since settling one apply takes many sets that are much alike.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "FieldsV1")]
pub struct FieldSet(Arc<[Entry]>);

impl Serialize for FieldSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, below)| (&**key, below)))
    }
}

impl From<FieldsV1> for FieldSet {
    fn from(fields: FieldsV1) -> Self {
        Self::of(&fields)
    }
}

impl FieldSet {
    pub fn of(fields: &FieldsV1) -> Self {
        let mut entries: Vec<Entry> = Vec::with_capacity(fields.entries().len());
        for (key, below) in fields.entries() {
            if &**key != "." {
                entries.push((respelt(key), Self::of(below)));
            }
        }
        Self::sorted(entries)
    }

    fn sorted(mut entries: Vec<Entry>) -> Self {
        if entries.is_empty() {
            return Self::default();
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Self(entries.into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let position = self.0.binary_search_by(|(own, _)| (**own).cmp(key)).ok()?;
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
        let mut sets: Vec<&Self> = sets.into_iter().filter(|set| !set.is_empty()).collect();
        sets.dedup();
        if let [only] = sets[..] {
            return only.clone();
        }
        let mut all: Vec<&Entry> = sets.iter().flat_map(|set| set.0.iter()).collect();
        all.sort_by_key(|(key, _)| key);
        let same_keys = || all.chunk_by(|a, b| a.0 == b.0);
        let mut entries: Vec<Entry> = Vec::with_capacity(same_keys().count());
        for same in same_keys() {
            if let Some((key, _)) = same.first() {
                let below: Vec<&Self> = same.iter().map(|(_, below)| below).collect();
                entries.push((key.clone(), Self::union(below)));
            }
        }
        Self::sorted(entries)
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
        for (key, below) in self.0.iter() {
            let Some(others) = other.get(key) else {
                rest.push((key.clone(), below.clone()));
                continue;
            };
            let below = below.minus(others);
            if !below.is_empty() {
                rest.push((key.clone(), below));
            }
        }
        Self::sorted(rest)
    }

    /// This set, with the fields below one top-level key moved below another.
    pub fn renamed(self, from: &str, to: &str) -> Self {
        let from = format!("f:{from}");
        let Some(below) = self.get(&from) else {
            return self;
        };
        let moved = Self::sorted(vec![(format!("f:{to}").into(), below.clone())]);
        let rest = self.0.iter().filter(|(key, _)| **key != *from);
        Self::union([&Self::sorted(rest.cloned().collect()), &moved])
    }

    /// Whether a value of this set that `old` has is missing from `new`, or is another there.
    pub fn differs(&self, old: Node<'_>, new: Node<'_>) -> bool {
        let after: HashMap<String, SlotId> = self
            .keyed(new)
            .map(|(key, child)| (key, child.id()))
            .collect();
        self.keyed(old).any(|(key, before)| {
            match (self.get(&key), after.get(&key).map(|slot| new.other(*slot))) {
                (None, _) => false,
                (Some(_), None) => true,
                (Some(below), Some(after)) if below.is_empty() => !list::are_equal(before, after),
                (Some(below), Some(after)) => below.differs(before, after),
            }
        })
    }

    /// This set without the fields that `is_left_out` picks by their keys from the root. It is
    /// asked down to a label's depth.
    pub fn without(self, is_left_out: &dyn Fn(&[&str]) -> bool) -> Self {
        self.without_below(&[], is_left_out)
    }

    fn without_below(&self, above: &[&str], is_left_out: &dyn Fn(&[&str]) -> bool) -> Self {
        let mut kept: Vec<Entry> = Vec::with_capacity(self.0.len());
        for (key, below) in self.0.iter() {
            let keys = [above, &[key.trim_start_matches("f:")]].concat();
            if matches!(
                keys[..],
                ["metadata"] | ["metadata", "labels" | "annotations"]
            ) {
                let below = below.without_below(&keys, is_left_out);
                if !below.is_empty() {
                    kept.push((key.clone(), below));
                }
            } else if !is_left_out(&keys) {
                kept.push((key.clone(), below.clone()));
            }
        }
        Self::sorted(kept)
    }

    /// Each child of a map or list, with the key that it would have in this set.
    pub fn keyed<'a>(&self, node: Node<'a>) -> impl Iterator<Item = (String, Node<'a>)> + use<'a> {
        keyed(node, self.0.iter().find_map(|(key, _)| merge_keys(key)))
    }

    /// This set without the fields that the object lacks.
    pub fn within(&self, node: Node<'_>) -> Self {
        let present = self.keyed(node).filter_map(|(key, child)| {
            let below = self.get(&key)?;
            let rest = if below.is_empty() {
                Self::default()
            } else {
                below.within(child)
            };
            (below.is_empty() || !rest.is_empty()).then(|| (key.into(), rest))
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
pub(super) fn respelt(key: &Arc<str>) -> Arc<str> {
    if let Some((prefix @ ("k" | "v"), json)) = key.split_once(':')
        && let Some(value) = value_in_key(json)
    {
        let spelt: String = format!("{prefix}:{value}");
        if spelt != **key {
            return spelt.into();
        }
    }
    key.clone()
}

/// The merge keys that a key of a list's entry names, with that entry's values.
pub(super) fn merge_keys(key: &str) -> Option<Map<String, Value>> {
    match value_in_key(key.strip_prefix("k:")?)? {
        Value::Object(fields) => Some(fields),
        _ => None,
    }
}

/// Each child of a map or list, with its key in a set. `example` has the merge keys of a list that
/// has some.
pub(super) fn keyed(
    node: Node<'_>,
    example: Option<Map<String, Value>>,
) -> impl Iterator<Item = (String, Node<'_>)> {
    node.children()
        .map(move |child| (key_of(node, child, example.as_ref()), child))
}

fn collect_all(node: Node<'_>, slots: &mut HashSet<SlotId>) {
    slots.insert(node.id());
    node.children().for_each(|child| collect_all(child, slots));
}

fn key_of(parent: Node<'_>, child: Node<'_>, example: Option<&Map<String, Value>>) -> String {
    if parent.is_map() {
        return format!("f:{}", child.key());
    }
    let Some(example) = example else {
        return format!("v:{}", canonical::text(child));
    };
    let mut fields: Vec<Node> = child
        .children()
        .filter(|field| example.contains_key(field.key()))
        .collect();
    fields.sort_by_key(|field| field.key());
    let spelt =
        |field: &Node<'_>| format!("{}:{}", Value::from(field.key()), canonical::text(*field));
    format!(
        "k:{{{}}}",
        Vec::from_iter(fields.iter().map(spelt)).join(",")
    )
}
