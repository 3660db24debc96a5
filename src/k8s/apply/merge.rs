//! Merges a manifest into a stored object, and prunes what its manager no longer declares.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::layout::Layout;
use crate::k8s::{Kind, Node};

/// What the stored object's managers own at one value, each in the form of `fieldsV1`.
pub struct ManagedSets<'a> {
    pub kind: Kind<'a>,
    /// The applying manager's set, from its last apply.
    pub own: Option<&'a Value>,
    pub others: Vec<&'a Value>,
}

impl ManagedSets<'_> {
    pub fn below(&self, key: &str) -> Self {
        let others = self.others.iter().filter_map(|set| set.get(key)).collect();
        Self {
            kind: self.kind,
            own: self.own.and_then(|set| set.get(key)),
            others,
        }
    }

    pub fn layout(&self, value: Node<'_>) -> Layout {
        Layout::of(
            self.kind,
            value,
            self.own.iter().chain(&self.others).copied(),
        )
    }

    /// Whether a stored value goes if the manifest leaves it out. To own a field of a list entry
    /// does not keep the entry.
    fn is_pruned(&self, stored: Node<'_>) -> bool {
        let is_kept = if stored.is_list_entry() {
            self.others
                .iter()
                .any(|set| set.get(".").is_some() || set.as_object().is_some_and(Map::is_empty))
        } else {
            !self.others.is_empty()
        };
        self.own.is_some() && !is_kept
    }
}

/// The value after the apply. Either `stored` or `manifest` may be absent.
pub fn merged(stored: Node<'_>, manifest: Node<'_>, managed: &ManagedSets<'_>) -> Value {
    if !manifest.exists() && managed.own.is_none() {
        return stored.to_json();
    }
    let value = if manifest.exists() { manifest } else { stored };
    let layout = managed.layout(value);
    if matches!(layout, Layout::Whole) {
        return value.to_json();
    }
    let parts = in_order(&layout.parts(stored), &layout.parts(manifest));
    let mut kept = Vec::new();
    for PairedChild { key, old, new } in parts {
        let below = managed.below(&key);
        if new.exists() || !below.is_pruned(old) {
            kept.push((
                if new.exists() { new.key() } else { old.key() },
                merged(old, new, &below),
            ));
        }
    }
    if value.is_map() {
        kept.into_iter().collect()
    } else {
        kept.into_iter().map(|(_, entry)| entry).collect()
    }
}

struct PairedChild<'a> {
    key: String,
    old: Node<'a>,
    new: Node<'a>,
}

/// The manifest's parts keep their order. A part that is only stored stays ahead of the stored
/// parts that followed it.
fn in_order<'a>(
    stored: &[(String, Node<'a>)],
    declared: &[(String, Node<'a>)],
) -> Vec<PairedChild<'a>> {
    let old_parts: HashMap<&str, Node<'a>> = stored
        .iter()
        .map(|(key, old)| (key.as_str(), *old))
        .collect();
    let new_parts: HashMap<&str, Node<'a>> = declared
        .iter()
        .map(|(key, new)| (key.as_str(), *new))
        .collect();
    let mut shared = declared
        .iter()
        .map(|(key, _)| key)
        .filter(|key| old_parts.contains_key(key.as_str()))
        .peekable();
    let mut waiting = declared.iter().map(|(key, new)| {
        let old = old_parts
            .get(key.as_str())
            .copied()
            .unwrap_or(new.absent(""));
        PairedChild {
            key: key.clone(),
            old,
            new: *new,
        }
    });
    let mut parts = Vec::new();
    for (key, old) in stored {
        if !new_parts.contains_key(key.as_str()) {
            parts.push(PairedChild {
                key: key.clone(),
                old: *old,
                new: old.absent(""),
            });
        } else if shared.next_if_eq(&key).is_some() {
            for part in waiting.by_ref() {
                let is_reached = part.key == *key;
                parts.push(part);
                if is_reached {
                    break;
                }
            }
        }
    }
    parts.extend(waiting);
    parts
}
