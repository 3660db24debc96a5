//! Gives the fields that were restored back to the managers that had them.
//!
//! The webhook runs after the merge, when `managedFields` already credits the loser, and the server
//! does not work it out again. Left so, the two loops would write in turn for ever, and the owner
//! could not remove its field.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Manager, ManagerId, read};
use crate::k8s::field_set::{keyed, merge_keys, respelt};
use crate::k8s::list::are_equal;
use crate::k8s::{Extent, FieldsV1, Node, Object, SlotId};

/// The `managedFields` that `after` should have, where they differ from those that the write came
/// with.
pub fn repaired(old: &str, before: &str, after: &str) -> Option<Vec<Manager>> {
    let had = read(old)?;
    let has = read(after)?;
    let parse = |json| Object::parse(json, Extent::WithStatus).ok();
    let old = parse(old)?;
    let before = parse(before)?;
    let after = parse(after)?;
    let versions = Versions::new(old.root(), before.root(), after.root());
    let earlier: HashMap<ManagerId, &FieldsV1> = had
        .iter()
        .map(|manager| (manager.id(), &manager.fields_v1))
        .collect();
    let present: HashSet<ManagerId> = has.iter().map(Manager::id).collect();
    let dropped = had
        .iter()
        .filter(|manager| !present.contains(&manager.id()))
        .map(|manager| (manager, None));
    let all: Vec<(&Manager, Option<&FieldsV1>)> = has
        .iter()
        .map(|now| (now, Some(&now.fields_v1)))
        .chain(dropped)
        .collect();
    let sets: Vec<Sets> = all
        .iter()
        .map(|(manager, has)| Sets {
            had: earlier.get(&manager.id()).copied(),
            has: *has,
        })
        .collect();
    let mut managers: Vec<Manager> = Vec::new();
    for ((manager, _), merged) in all.iter().zip(merge(&sets, &versions)) {
        managers.extend(merged.map(|fields_v1| manager.with(fields_v1)));
    }
    // The server skips the write only if the list is the old one exactly, with its times and order.
    let is_as_it_was = |now: &Manager| earlier.get(&now.id()) == Some(&&now.fields_v1);
    if managers.len() == had.len() && managers.iter().all(is_as_it_was) && versions.is_as_it_was() {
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
}

impl<'a> Versions<'a> {
    fn new(old: Node<'a>, before: Node<'a>, after: Node<'a>) -> Self {
        Self {
            old: IndexedValue::new(old),
            before: IndexedValue::new(before),
            after: IndexedValue::new(after),
        }
    }

    fn step(&self, key: &Arc<str>) -> Self {
        let key: Arc<str> = respelt(key);
        Self::new(
            self.old.step(&key),
            self.before.step(&key),
            self.after.step(&key),
        )
    }

    fn is_patched(&self) -> bool {
        !are_equal(self.before.value, self.after.value)
    }

    fn is_as_it_was(&self) -> bool {
        are_equal(self.after.value, self.old.value)
    }
}

/// One manager's fields below a field, in the old object and in the write. `{}` and the key `.`
/// both say that the field itself is in the set.
#[derive(Clone, Copy)]
struct Sets<'a> {
    had: Option<&'a FieldsV1>,
    has: Option<&'a FieldsV1>,
}

impl<'a> Sets<'a> {
    fn keys(self) -> impl Iterator<Item = &'a Arc<str>> {
        let both = self.had.into_iter().chain(self.has);
        both.flat_map(FieldsV1::entries)
            .map(|(key, _)| key)
            .filter(|key| &***key != ".")
    }

    fn below(self, key: &str) -> Self {
        Self {
            had: self.had.and_then(|set| set.get(key)),
            has: self.has.and_then(|set| set.get(key)),
        }
    }
}

/// The set that each of these managers is to have below a field. It takes all managers at once, so
/// that each value is compared once and nothing need be remembered of it.
fn merge(managers: &[Sets<'_>], at: &Versions<'_>) -> Vec<Option<FieldsV1>> {
    if !at.is_patched() {
        return managers.iter().map(|sets| sets.has.cloned()).collect();
    }
    let is_as_it_was: bool = at.is_as_it_was();
    let comes_or_goes: bool = at.before.value.exists() != at.after.value.exists();
    let is_removed: bool = at.old.value.exists() && !at.after.value.exists();
    let mut merged: Vec<Option<FieldsV1>> = Vec::with_capacity(managers.len());
    for (sets, mut entries) in managers.iter().zip(merge_children(managers, at)) {
        // An atomic list that holds a change of the writer's own is the writer's now.
        let is_restored = comes_or_goes || (sets.keys().next().is_none() && is_as_it_was);
        let is_member = !is_removed && holds_itself(if is_restored { sets.had } else { sets.has });
        if is_member && !entries.is_empty() {
            entries.push((".".into(), FieldsV1::default()));
        }
        merged.push((is_member || !entries.is_empty()).then(|| FieldsV1::new(entries)));
    }
    merged
}

/// For each manager, the entries of its set below a field.
fn merge_children(managers: &[Sets<'_>], at: &Versions<'_>) -> Vec<Vec<(Arc<str>, FieldsV1)>> {
    let mut holders: Vec<(&Arc<str>, usize)> = Vec::new();
    for (position, sets) in managers.iter().enumerate() {
        holders.extend(sets.keys().map(|key| (key, position)));
    }
    holders.sort_unstable();
    holders.dedup();
    let mut all = vec![Vec::new(); managers.len()];
    for of_key in holders.chunk_by(|a, b| a.0 == b.0) {
        let Some((key, _)) = of_key.first() else {
            continue;
        };
        let below: Vec<Sets> = of_key
            .iter()
            .filter_map(|(_, position)| Some(managers.get(*position)?.below(key)))
            .collect();
        for ((_, position), merged) in of_key.iter().zip(merge(&below, &at.step(key))) {
            if let (Some(entries), Some(merged)) = (all.get_mut(*position), merged) {
                entries.push((Arc::clone(key), merged));
            }
        }
    }
    all
}

/// Whether the field that this set lies below is itself in the set.
fn holds_itself(set: Option<&FieldsV1>) -> bool {
    set.is_some_and(|set| set.is_empty() || set.get(".").is_some())
}

struct IndexedValue<'a> {
    value: Node<'a>,
    /// Its children, sorted by their keys in a set, so that finding each takes no scan.
    children: OnceCell<Vec<(Box<str>, SlotId)>>,
}

impl<'a> IndexedValue<'a> {
    fn new(value: Node<'a>) -> Self {
        Self {
            value,
            children: OnceCell::new(),
        }
    }

    /// Follows `f:field`, `k:{"key":value}` or `v:value`, to the last child that has the key.
    fn step(&self, key: &str) -> Node<'a> {
        let children = self.children.get_or_init(|| {
            let mut children = Vec::with_capacity(self.value.children().count());
            for (key, child) in keyed(self.value, merge_keys(key)) {
                children.push((key.into_boxed_str(), child.id()));
            }
            children.sort_by(|a, b| a.0.cmp(&b.0));
            children
        });
        let end: usize = children.partition_point(|(own, _)| &**own <= key);
        match children.get(..end).and_then(<[_]>::last) {
            Some((own, slot)) if &**own == key => self.value.other(*slot),
            _ => self.value.absent(""),
        }
    }
}
