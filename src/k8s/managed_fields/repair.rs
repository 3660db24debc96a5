//! Gives the fields that were restored back to the managers that had them.
//!
//! The webhook runs after the merge, when `managedFields` already credits the loser, and the server
//! does not work it out again. Left so, the two loops would write in turn for ever, and the owner
//! could not remove its field.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::{Manager, ManagerId, read};
use crate::k8s::field_set::respelt;
use crate::k8s::list::are_equal;
use crate::k8s::{Extent, FieldSet, Node, Object};

/// The `managedFields` that `after` should have, where they differ from those that the write came
/// with.
pub fn repaired(old: &str, before: &str, after: &str) -> Option<Vec<Manager>> {
    let had = read(old)?;
    let has = read(after)?;
    let parse = |json| Object::parse(json, Extent::WithStatus).ok();
    let old = parse(old)?;
    let before = parse(before)?;
    let after = parse(after)?;
    let mut versions = Versions::new(
        IndexedValue::new(old.root()),
        IndexedValue::new(before.root()),
        IndexedValue::new(after.root()),
    );
    let earlier: HashMap<ManagerId, &Value> = had
        .iter()
        .map(|manager| (manager.id(), &manager.fields_v1))
        .collect();
    let present: HashSet<ManagerId> = has.iter().map(Manager::id).collect();
    let dropped = had
        .iter()
        .filter(|manager| !present.contains(&manager.id()))
        .map(|manager| (manager, None));
    let mut managers: Vec<Manager> = Vec::new();
    for (manager, fields) in has
        .iter()
        .map(|now| (now, Some(&now.fields_v1)))
        .chain(dropped)
    {
        if let Some(fields_v1) = merge(earlier.get(&manager.id()).copied(), fields, &mut versions) {
            managers.push(manager.with(fields_v1));
        }
    }
    // The server skips the write only if the list is the old one exactly, with its times and order.
    let is_as_it_was = |now: &Manager| earlier.get(&now.id()) == Some(&&now.fields_v1);
    if managers.len() == had.len() && managers.iter().all(is_as_it_was) && versions.is_as_it_was {
        managers = had;
    } else {
        // The server sorts on each write, so any other order would cost one more.
        managers.sort_by_cached_key(|it| {
            (
                it.operation.clone(),
                it.time.clone(),
                it.manager.clone(),
                it.api_version.clone(),
                it.subresource.clone(),
            )
        });
    }
    (managers != has).then_some(managers)
}

/// One field in the old object, in the new one as it came, and in the new one as it was patched.
struct Versions<'a> {
    old: IndexedValue<'a>,
    before: IndexedValue<'a>,
    after: IndexedValue<'a>,
    is_patched: bool,
    is_as_it_was: bool,
    /// Kept, so that values are compared once and not once for each manager.
    below: HashMap<String, Versions<'a>>,
}

impl<'a> Versions<'a> {
    fn new(old: IndexedValue<'a>, before: IndexedValue<'a>, after: IndexedValue<'a>) -> Self {
        let is_patched = !are_equal(before.value, after.value);
        let is_as_it_was = are_equal(after.value, old.value);
        Self {
            old,
            before,
            after,
            is_patched,
            is_as_it_was,
            below: HashMap::new(),
        }
    }

    fn step(&mut self, key: &str) -> &mut Self {
        let Self {
            old,
            before,
            after,
            below,
            ..
        } = self;
        below
            .entry(key.to_owned())
            .or_insert_with(|| Self::new(old.step(key), before.step(key), after.step(key)))
    }
}

/// One manager's set of fields below a field. `{}` and the key `.` both say that the field itself
/// is in the set.
fn merge(had: Option<&Value>, has: Option<&Value>, at: &mut Versions<'_>) -> Option<Value> {
    if !at.is_patched {
        return has.cloned();
    }
    let sets = [had, has]
        .into_iter()
        .flatten()
        .filter_map(Value::as_object);
    let keys: BTreeSet<String> = sets
        .flat_map(Map::keys)
        .filter(|key| *key != ".")
        .cloned()
        .collect();
    // An atomic list that holds a change of the writer's own is the writer's now.
    let is_restored =
        at.before.value.exists() != at.after.value.exists() || (keys.is_empty() && at.is_as_it_was);

    let is_removed = at.old.value.exists() && !at.after.value.exists();
    let is_member = !is_removed && holds_itself(if is_restored { had } else { has });
    let mut set = Map::new();
    for key in keys {
        let had = had.and_then(|set| set.get(&key));
        let has = has.and_then(|set| set.get(&key));
        if let Some(below) = merge(had, has, at.step(&key)) {
            set.insert(key, below);
        }
    }
    if is_member && !set.is_empty() {
        set.insert(".".to_owned(), Map::new().into());
    }
    (is_member || !set.is_empty()).then(|| set.into())
}

/// Whether the field that this set lies below is itself in the set.
fn holds_itself(set: Option<&Value>) -> bool {
    set.and_then(Value::as_object)
        .is_some_and(|set| set.is_empty() || set.contains_key("."))
}

struct IndexedValue<'a> {
    value: Node<'a>,
    /// Its children by their keys in a set, so that finding each takes no scan.
    children: OnceCell<HashMap<String, Node<'a>>>,
}

impl<'a> IndexedValue<'a> {
    fn new(value: Node<'a>) -> Self {
        Self {
            value,
            children: OnceCell::new(),
        }
    }

    /// Follows `f:field`, `k:{"key":value}` or `v:value`.
    fn step(&self, key: &str) -> Self {
        let children = self.children.get_or_init(|| {
            let example = FieldSet::of(&json!({key: {}}));
            example.keyed(self.value).into_iter().collect()
        });
        Self::new(
            children
                .get(&respelt(key))
                .copied()
                .unwrap_or(self.value.absent("")),
        )
    }
}
