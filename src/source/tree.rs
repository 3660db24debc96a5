//! A parsed document that remembers where each value was written.

mod deserialize;
mod list_edits;
mod lists;
mod merge;

use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;
use serde_saphyr::{Location as YamlLocation, Spanned};

use crate::k8s::{Path, Step};

pub struct Tree {
    pub at: YamlLocation,
    pub shape: Shape,
    /// Which of the documents that were merged into one it comes from.
    pub layer: usize,
    /// The positions of a map's entries in the order of their keys, once one has been located.
    sorted: OnceCell<Box<[usize]>>,
}

pub enum Shape {
    Scalar(Value),
    List(Vec<Tree>),
    Map(Vec<(Spanned<String>, Tree)>),
}

impl Tree {
    /// A tree of a value that no file holds, all of which is said to be written `at` one place.
    pub fn of(value: &Value, at: YamlLocation) -> Self {
        let shape = match value {
            Value::Array(items) => Shape::List(items.iter().map(|it| Self::of(it, at)).collect()),
            Value::Object(map) => Shape::Map(
                map.iter()
                    .map(|(key, it)| (Spanned::new(key.clone(), at, at), Self::of(it, at)))
                    .collect(),
            ),
            scalar => Shape::Scalar(scalar.clone()),
        };
        Self {
            at,
            shape,
            layer: 0,
            sorted: OnceCell::new(),
        }
    }

    /// The value at `path` or the nearest one above it, and whether it is the one at `path`.
    pub fn nearest(&self, path: &Path) -> (&Self, bool) {
        let mut tree = self;
        for step in &path.0 {
            let child = match (step, &tree.shape) {
                (Step::Index(index), Shape::List(items)) => items.get(*index),
                (Step::Key(key), Shape::Map(_)) => tree.search(key).map(|(_, value)| value),
                _ => None,
            };
            let Some(child) = child else {
                return (tree, false);
            };
            tree = child;
        }
        (tree, true)
    }

    pub fn entries(&self) -> &[(Spanned<String>, Self)] {
        match &self.shape {
            Shape::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()
            .iter()
            .find(|(name, _)| name.value == key)
            .map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        match &self.get(key)?.shape {
            Shape::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Scalar(Value::Null))
    }

    pub fn to_json(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::List(items) => items.iter().map(Self::to_json).collect(),
            Shape::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.value.clone(), value.to_json()))
                .collect(),
        }
    }

    /// Where `path` is written or, if it is not, the nearest thing above it.
    pub fn locate(&self, path: &Path) -> YamlLocation {
        self.locate_in_layer(path).0
    }

    /// Where `path` or the nearest thing above it is written, and in which layer.
    pub fn locate_in_layer(&self, path: &Path) -> (YamlLocation, usize) {
        let mut tree = self;
        let mut at = self.start_in_layer();
        for step in &path.0 {
            let child = match (step, &tree.shape) {
                (Step::Index(index), Shape::List(items)) => {
                    items.get(*index).map(|item| (item, item.start_in_layer()))
                }
                (Step::Key(key), Shape::Map(_)) => tree
                    .search(key)
                    .map(|(name, value)| (value, (name.referenced, value.layer))),
                _ => None,
            };
            let Some(child) = child else { return at };
            (tree, at) = child;
        }
        if matches!(tree.shape, Shape::Scalar(_)) && !tree.is_null() {
            (tree.at, tree.layer)
        } else {
            at
        }
    }

    /// Finds a map's entry by binary search. A map can have a finding for each of its entries, so a
    /// scan for each would be quadratic.
    fn search(&self, key: &str) -> Option<&(Spanned<String>, Self)> {
        let key_at = |position: &usize| {
            self.entries()
                .get(*position)
                .map(|(name, _)| name.value.as_str())
        };
        let sorted = self.sorted.get_or_init(|| {
            let mut positions: Box<[usize]> = (0..self.entries().len()).collect();
            positions.sort_by_key(key_at);
            positions
        });
        self.entries()
            .get(*sorted.get(sorted.binary_search_by_key(&Some(key), key_at).ok()?)?)
    }

    /// A key that one of its maps has twice, at the second place.
    pub fn repeated_key(&self) -> Option<&Spanned<String>> {
        let mut seen = HashSet::new();
        match &self.shape {
            Shape::Scalar(_) => None,
            Shape::List(items) => items.iter().find_map(Self::repeated_key),
            Shape::Map(entries) => entries.iter().find_map(|(key, value)| {
                if seen.insert(&key.value) {
                    value.repeated_key()
                } else {
                    Some(key)
                }
            }),
        }
    }

    /// Where the value starts, and in which layer. A map starts at its first key.
    fn start_in_layer(&self) -> (YamlLocation, usize) {
        let first = self.entries().first();
        (
            self.start(),
            first.map_or(self.layer, |(_, value)| value.layer),
        )
    }

    fn start(&self) -> YamlLocation {
        self.entries()
            .first()
            .map_or(self.at, |(key, _)| key.referenced)
    }
}
