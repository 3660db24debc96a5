//! A parsed document that remembers where each value was written.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fmt::{self, Formatter};

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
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

    /// The same, and in which layer.
    pub fn locate_in_layer(&self, path: &Path) -> (YamlLocation, usize) {
        let start = |tree: &Self| {
            (
                tree.start(),
                tree.entries()
                    .first()
                    .map_or(tree.layer, |(_, value)| value.layer),
            )
        };
        let (mut tree, mut at) = (self, start(self));
        for step in &path.0 {
            let child = match (step, &tree.shape) {
                (Step::Index(index), Shape::List(items)) => {
                    items.get(*index).map(|item| (item, start(item)))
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

    /// A map can have a finding for each of its entries, so a scan for each would be quadratic.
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

    /// Applies a JSON merge patch, whose values are then of this layer.
    pub fn merge(&mut self, mut patch: Self, layer: usize) {
        let (Shape::Map(entries), Shape::Map(changes)) = (&mut self.shape, &mut patch.shape) else {
            patch.adopt(layer, true);
            return *self = patch;
        };
        self.sorted.take();
        for (key, mut change) in changes.drain(..) {
            let position = entries.iter().position(|(own, _)| own.value == key.value);
            match position.and_then(|position| entries.get_mut(position)) {
                _ if change.is_null() => entries.retain(|(own, _)| own.value != key.value),
                Some((own, value)) => {
                    value.merge(change, layer);
                    if value.layer == layer {
                        *own = key;
                    }
                }
                None => {
                    change.adopt(layer, true);
                    entries.push((key, change));
                }
            }
        }
    }

    /// A patch's null removes, except inside a list.
    fn adopt(&mut self, layer: usize, drops_nulls: bool) {
        self.layer = layer;
        match &mut self.shape {
            Shape::Scalar(_) => {}
            Shape::List(items) => items.iter_mut().for_each(|item| item.adopt(layer, false)),
            Shape::Map(entries) => {
                entries.retain(|(_, value)| !(drops_nulls && value.is_null()));
                entries
                    .iter_mut()
                    .for_each(|(_, value)| value.adopt(layer, drops_nulls));
            }
        }
    }

    fn start(&self) -> YamlLocation {
        self.entries()
            .first()
            .map_or(self.at, |(key, _)| key.referenced)
    }

    fn set_if_absent(&mut self, key: &str, text: &str) {
        let (at, is_absent) = (self.start(), self.get(key).is_none());
        if is_absent && let Shape::Map(entries) = &mut self.shape {
            entries.push((
                Spanned::new(key.to_owned(), at, at),
                Self {
                    at,
                    shape: Shape::Scalar(text.into()),
                    layer: 0,
                    sorted: OnceCell::new(),
                },
            ));
            self.sorted.take();
        }
    }

    pub(super) fn open_lists(self, documents: &mut Vec<Self>) {
        // A custom kind may be called AllowList too, but an object has a name and a list has none.
        let is_named = self
            .get("metadata")
            .is_some_and(|metadata| metadata.get("name").is_some());
        let of_kind = self
            .text("kind")
            .and_then(|kind| kind.strip_suffix("List"))
            .filter(|kind| kind.is_empty() || !is_named);
        let inherited = of_kind
            .filter(|kind| !kind.is_empty())
            .zip(self.text("apiVersion"));
        let inherited = inherited.map(|(kind, version)| {
            [
                ("kind", kind.to_owned()),
                ("apiVersion", version.to_owned()),
            ]
        });
        let is_list = of_kind.is_some() && self.get("items").is_some();
        match self.shape {
            Shape::Scalar(Value::Null) => {}
            Shape::List(items) => items
                .into_iter()
                .for_each(|item| item.open_lists(documents)),
            Shape::Map(entries) if is_list => {
                let first = documents.len();
                let items = entries.into_iter().filter(|(key, _)| key.value == "items");
                items.for_each(|(_, items)| items.open_lists(documents));
                // The API server leaves these out of the items of a typed list.
                for item in documents.iter_mut().skip(first) {
                    inherited
                        .iter()
                        .flatten()
                        .for_each(|(key, value)| item.set_if_absent(key, value));
                }
            }
            _ => documents.push(self),
        }
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<Shape>::deserialize(deserializer)?;
        Ok(Self {
            at: spanned.referenced,
            shape: spanned.value,
            layer: 0,
            sorted: OnceCell::new(),
        })
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

/// Written by hand, since an untagged enum would buffer the values and lose their locations.
struct ShapeVisitor;

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| seq.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(fitted)
            .map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(fitted)
            .map(Shape::Map)
    }
}

/// Saves memory: most vectors here hold one or two large entries but have room for four, which `shrink_to_fit` keeps.
fn fitted<T>(entries: Vec<T>) -> Vec<T> {
    let mut fitted = Vec::with_capacity(entries.len());
    fitted.extend(entries);
    fitted
}
