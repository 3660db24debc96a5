//! Merges an apply into what the other loops declare, field by field as server-side apply knows
//! them.

use std::collections::HashMap;

use super::order;
use crate::engine::ownership::record::Declaration;
use crate::k8s::patch::{self, Edit, Entry};
use crate::k8s::{FieldSet, Node, Path, SlotId, Step, Trail, canonical, list};

/// Another loop, and what it declares below some value.
#[derive(Clone, Copy)]
pub struct Rival<'a> {
    /// `None` for a loop that the record does not describe, which never wins.
    pub entry: Option<&'a Declaration<'a>>,
    pub fields: &'a FieldSet,
    /// Its values stay, and not the writer's.
    pub wins: bool,
}

pub struct PrecedenceConflict<'a> {
    /// `None` once there have been too many.
    pub path: Option<Path>,
    /// The writer's value, or its list.
    pub node: Node<'a>,
    pub winner: &'a Declaration<'a>,
}

#[derive(Default)]
pub struct Merge<'a> {
    /// Those below a list come before the list's own, so positions are always the new object's.
    pub edits: Vec<(Path, Edit)>,
    pub conflicts: Vec<PrecedenceConflict<'a>>,
    trail: Trail,
}

/// The sets of fields below one value.
struct Sets<'a> {
    /// All that anyone has ever been credited with, which shows what is merged by key and what is
    /// one value.
    shape: &'a FieldSet,
    own: Option<&'a FieldSet>,
    /// What the API server takes out where the apply leaves it out.
    prunable: Option<&'a FieldSet>,
    /// Highest first.
    rivals: Vec<Rival<'a>>,
}

impl<'a> Sets<'a> {
    /// `None` where no rival declares anything.
    fn below(&self, key: &str) -> Option<Self> {
        let step = |rival: &Rival<'a>| {
            Some(Rival {
                fields: rival.fields.get(key)?,
                ..*rival
            })
        };
        let rivals: Vec<Rival> = self.rivals.iter().filter_map(step).collect();
        let [own, prunable] = [self.own, self.prunable].map(|set| set?.get(key));
        Some(Self {
            shape: self.shape.get(key)?,
            own,
            prunable,
            rivals,
        })
        .filter(|sets| !sets.rivals.is_empty())
    }

    /// The highest rival here whose values stay.
    fn winner(&self) -> Option<&'a Declaration<'a>> {
        self.rivals.iter().find(|rival| rival.wins)?.entry
    }

    /// Some values hold a choice, such as a volume's source or a probe's handler, so two teams'
    /// could not be merged.
    fn is_one_value(&self, node: Node<'_>) -> bool {
        let is_choice = matches!(
            node.key(),
            "livenessProbe"
                | "readinessProbe"
                | "startupProbe"
                | "postStart"
                | "preStop"
                | "strategy"
                | "updateStrategy"
        );
        self.shape.is_empty()
            || is_choice
            || node
                .parent()
                .is_some_and(|it| it.is_list() && matches!(it.key(), "env" | "volumes"))
    }

    /// As JSON, a stored value without what only the writer had declared in it. `None` if nothing
    /// of a rival's is in it.
    fn remainder(&self, old: Node<'_>) -> Option<String> {
        if self.is_one_value(old) {
            return Some(canonical::text(old));
        }
        let mut is_wanted = self.rivals.iter().any(|rival| rival.fields.is_empty());
        let mut kept = Vec::new();
        for (key, child) in self.shape.keyed(old) {
            if let Some(value) = self.below(&key).and_then(|below| below.remainder(child)) {
                is_wanted = true;
                kept.push((child.key(), value));
            } else if self.prunable.and_then(|set| set.get(&key)).is_none() {
                kept.push((child.key(), canonical::text(child)));
            }
        }
        let entry = |(key, json): (&str, String)| {
            if old.is_list() {
                json
            } else {
                format!("{}:{json}", serde_json::json!(key))
            }
        };
        let kept = Vec::from_iter(kept.into_iter().map(entry)).join(",");
        is_wanted.then(|| {
            if old.is_list() {
                format!("[{kept}]")
            } else {
                format!("{{{kept}}}")
            }
        })
    }
}

impl<'a> Merge<'a> {
    pub fn of(
        old: Node<'a>,
        new: Node<'a>,
        shape: &'a FieldSet,
        own: &'a FieldSet,
        prunable: Option<&'a FieldSet>,
        rivals: Vec<Rival<'a>>,
    ) -> Self {
        let mut merge = Self::default();
        merge.maps(
            old,
            new,
            &Sets {
                shape,
                own: Some(own),
                prunable,
                rivals,
            },
        );
        merge
    }

    fn descend(&mut self, step: Step, old: Node<'a>, new: Node<'a>, sets: &Sets<'a>) {
        let first_edit = self.edits.len();
        self.trail.enter(&step);
        if sets.is_one_value(if old.exists() { old } else { new }) {
            self.values(old, new, sets);
        } else if !new.exists() {
            self.edits.extend(
                sets.remainder(old)
                    .map(|value| (Path::default(), Edit::Set(value))),
            );
        } else if old.is_map() && new.is_map() {
            self.maps(old, new, sets);
        } else if old.is_list() && new.is_list() {
            self.lists(old, new, sets);
        }
        patch::nest(&mut self.edits, first_edit, step);
        self.trail.leave();
    }

    /// An absent value can be a declared one: the API server leaves out most that are false, zero
    /// or empty.
    fn values(&mut self, old: Node<'a>, new: Node<'a>, sets: &Sets<'a>) {
        if list::are_same(old, new) {
            return;
        }
        if sets.own.is_some() {
            let Some(winner) = sets.winner() else { return };
            self.conflicts.push(PrecedenceConflict {
                path: self.trail.path(),
                node: new,
                winner,
            });
        } else if !old.exists() {
            return;
        }
        self.edits.push((Path::default(), Edit::to(old)));
    }

    fn maps(&mut self, old: Node<'a>, new: Node<'a>, sets: &Sets<'a>) {
        for list::Pair { old, new, .. } in list::pair_keys(old, new) {
            let key = if old.exists() { old.key() } else { new.key() };
            if let Some(below) = sets.below(&format!("f:{key}")) {
                self.descend(Step::Key(key.to_owned()), old, new, &below);
            }
        }
    }

    fn lists(&mut self, old: Node<'a>, new: Node<'a>, sets: &Sets<'a>) {
        let (stored, written) = (keyed(sets.shape, old), keyed(sets.shape, new));
        // With two entries of one key, it is not clear which of them a team declares.
        if by_key(&stored).len() < stored.len() {
            return;
        }
        let mut present = by_key(&written);
        if present.len() < written.len() {
            return;
        }
        // Ports are merged by number, but no two may have one name.
        let name = |port: Node<'a>| {
            port.peek("name")
                .peek_text()
                .filter(|_| new.key() == "ports")
        };
        let by_name: HashMap<&str, &str> = written
            .iter()
            .filter_map(|(key, it)| Some((name(new.other(*it))?, &**key)))
            .collect();
        let mut restored: HashMap<&str, String> = HashMap::new();
        for (key, entry) in &stored {
            let entry = old.other(*entry);
            let Some(below) = sets.below(key) else {
                continue;
            };
            if let Some(now) = present.get(&**key) {
                let now = new.other(*now);
                self.descend(Step::Index(now.index()), entry, now, &below);
                continue;
            }
            if let Some(namesake) = name(entry).and_then(|name| by_name.get(name)) {
                let Some(winner) = below.winner() else {
                    continue;
                };
                present.remove(*namesake);
                self.conflicts.push(PrecedenceConflict {
                    path: self.trail.path(),
                    node: new,
                    winner,
                });
            }
            restored.extend(below.remainder(entry).map(|value| (&**key, value)));
        }
        let stays = |key: &&str| present.contains_key(*key) || restored.contains_key(key);
        let stored: Vec<&str> = stored.iter().map(|(key, _)| &**key).filter(stays).collect();
        let written: Vec<&str> = written
            .iter()
            .map(|(key, _)| &**key)
            .filter(stays)
            .collect();
        let winners: Vec<&Rival> = sets.rivals.iter().filter(|rival| rival.wins).collect();
        let (order, loses_to) = order::settled(
            &stored,
            &written,
            sets.own,
            winners.iter().map(|it| it.fields),
        );
        if let Some(winner) = loses_to.and_then(|position| winners.get(position)?.entry) {
            self.conflicts.push(PrecedenceConflict {
                path: self.trail.path(),
                node: new,
                winner,
            });
        }
        if order != written || present.len() < new.children().count() {
            let entry = |key: &str| match present.get(key) {
                Some(entry) => Some(Entry::Kept(new.other(*entry).index())),
                None => restored.remove(key).map(Entry::Restored),
            };
            self.edits.push((
                Path::default(),
                Edit::Rebuild(order.into_iter().filter_map(entry).collect()),
            ));
        }
    }
}

/// Each entry of a list, with the key that it has in `shape`.
fn keyed(shape: &FieldSet, list: Node<'_>) -> Vec<(Box<str>, SlotId)> {
    let mut entries = Vec::with_capacity(list.children().count());
    for (key, entry) in shape.keyed(list) {
        entries.push((key.into_boxed_str(), entry.id()));
    }
    entries
}

fn by_key(entries: &[(Box<str>, SlotId)]) -> HashMap<&str, SlotId> {
    entries.iter().map(|(key, slot)| (&**key, *slot)).collect()
}
