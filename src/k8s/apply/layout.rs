//! Says how the API server merges a value: whole, or part by part.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::k8s::kinds::{self, Kind};
use crate::k8s::{Node, canonical, list};

pub enum Layout {
    /// It is replaced whole, and has one owner.
    Whole,
    Map,
    /// A list of plain values, each with its own owners.
    Set,
    /// A list whose entries are known by these fields.
    Keyed(Vec<String>),
}

impl Layout {
    /// `sets` holds what the stored object's managers own at this value. For a custom kind, those
    /// show what its CRD says.
    pub fn of<'s>(kind: Kind<'_>, value: Node<'_>, sets: impl Iterator<Item = &'s Value>) -> Self {
        let is_typed = kind.is_built_in() || is_in_metadata(value);
        if value.is_map() {
            return if is_typed && is_atomic_map(value) {
                Self::Whole
            } else {
                Self::Map
            };
        }
        if !value.is_list() {
            return Self::Whole;
        }
        let layout = if is_typed {
            Self::of_built_in_list(value)
        } else {
            sets.filter_map(Self::shown_by)
                .next()
                .unwrap_or_else(|| Self::of_custom_list(kind, value))
        };
        // The API server would refuse such a list. It is kept as written, so that the rules see all
        // of it.
        if layout.tells_apart(value) {
            layout
        } else {
            Self::Whole
        }
    }

    fn of_built_in_list(value: Node<'_>) -> Self {
        match list::merge_keys(value) {
            Some(keys) => Self::Keyed(keys.iter().map(|key| (*key).to_owned()).collect()),
            None if value.key() == "finalizers" && is_in_metadata(value) => Self::Set,
            None => Self::Whole,
        }
    }

    /// The Gateway API's CRDs merge listeners by name. Istio's merge no list.
    fn of_custom_list(kind: Kind<'_>, value: Node<'_>) -> Self {
        let has_listeners =
            [kinds::GATEWAY, kinds::LISTENER_SET, kinds::X_LISTENER_SET].contains(&kind);
        if has_listeners && value.key() == "listeners" {
            Self::Keyed(vec!["name".to_owned()])
        } else {
            Self::Whole
        }
    }

    fn shown_by(set: &Value) -> Option<Self> {
        let Some(key) = set.as_object()?.keys().find(|key| *key != ".") else {
            return Some(Self::Whole);
        };
        match key.split_once(':')? {
            ("k", fields) => Some(Self::Keyed(
                fields
                    .parse::<Map<String, Value>>()
                    .ok()?
                    .keys()
                    .cloned()
                    .collect(),
            )),
            ("v", _) => Some(Self::Set),
            _ => None,
        }
    }

    fn tells_apart(&self, list: Node<'_>) -> bool {
        let mut seen = HashSet::new();
        let are_maps = !matches!(self, Self::Keyed(_)) || list.children().all(Node::is_map);
        are_maps
            && self
                .parts(list)
                .into_iter()
                .all(|(key, _)| seen.insert(key))
    }

    /// The parts of a value, each with its key in `managedFields`.
    pub fn parts<'a>(&self, value: Node<'a>) -> Vec<(String, Node<'a>)> {
        match self {
            Self::Map if value.is_map() => value
                .children()
                .map(|it| (format!("f:{}", it.key()), it))
                .collect(),
            Self::Set if value.is_list() => value
                .children()
                .map(|it| (format!("v:{}", canonical::text(it)), it))
                .collect(),
            Self::Keyed(keys) if value.is_list() => value
                .children()
                .map(|it| (entry_key(it, keys), it))
                .collect(),
            _ => Vec::new(),
        }
    }
}

fn entry_key(entry: Node<'_>, keys: &[String]) -> String {
    let fields: Vec<String> = keys
        .iter()
        .map(|key| format!("{}:{}", json!(key), list::key_value(entry, key)))
        .collect();
    format!("k:{{{}}}", fields.join(","))
}

/// The object's own metadata has one type in every kind.
fn is_in_metadata(value: Node<'_>) -> bool {
    value
        .lineage()
        .last()
        .is_some_and(|top| top.key() == "metadata")
}

/// Selectors and references mean something only as a whole.
fn is_atomic_map(map: Node<'_>) -> bool {
    if map.is_list_entry() {
        return map.parent().is_some_and(|it| {
            matches!(it.key(), "ownerReferences" | "imagePullSecrets" | "secrets")
        });
    }
    matches!(
        map.key(),
        "selector"
            | "nodeSelector"
            | "podSelector"
            | "namespaceSelector"
            | "objectSelector"
            | "labelSelector"
            | "scopeSelector"
            | "requiredDuringSchedulingIgnoredDuringExecution"
            | "configMapKeyRef"
            | "secretKeyRef"
            | "fileKeyRef"
            | "fieldRef"
            | "resourceFieldRef"
            | "secretRef"
            | "roleRef"
            | "dataSource"
    )
}
