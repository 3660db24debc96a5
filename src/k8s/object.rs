//! A parsed object: one flat list of values that borrows its text from the review.
//!
//! A rule reads it through [`Node`]. Asking for the wrong type yields nothing and is remembered,
//! and the engine reports it as a finding of that rule. So no rule can admit a value by failing to
//! read it.

use std::borrow::Cow;
use std::cell::RefCell;

use serde_json::{Number, Value};

use super::path::{Path, Step};

#[derive(Default)]
pub struct Object<'a> {
    /// In document order, so that a value's descendants directly follow it.
    pub(super) slots: Vec<Slot<'a>>,
    pub(super) mistyped: RefCell<Vec<(SlotId, &'static str)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotId(u32);

pub(super) struct Slot<'a> {
    /// Its key in a map. An entry of a list has the empty key.
    pub key: Cow<'a, str>,
    /// The position among its siblings.
    pub index: u32,
    pub parent: u32,
    /// The first slot after its descendants.
    pub end: u32,
    pub content: Content<'a>,
}

#[derive(PartialEq)]
pub enum Content<'a> {
    /// Only in a list. In a map, null is absent.
    Null,
    Flag(bool),
    Number(Number),
    Text(Cow<'a, str>),
    List,
    Map,
}

impl Content<'_> {
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Flag(_) => "true or false",
            Self::Number(_) => "a number",
            Self::Text(_) => "text",
            Self::List => "a list",
            Self::Map => "a map",
        }
    }
}

impl Object<'_> {
    /// The value at the top, which is absent in an empty object.
    pub fn root(&self) -> Node<'_> {
        self.node(SlotId(0))
    }

    pub fn node(&self, slot: SlotId) -> Node<'_> {
        Node {
            object: self,
            slot: slot.0,
            missing: [None; 2],
        }
    }

    /// The values that were read as another type since the last call, and the type that was wanted.
    pub fn take_mistyped(&self) -> Vec<(SlotId, &'static str)> {
        self.mistyped.take()
    }
}

/// A value, or the position where one would be.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    object: &'a Object<'a>,
    /// The value itself or, if it is absent, its nearest ancestor.
    slot: u32,
    /// The first keys from there to an absent value. No rule reports deeper than two.
    missing: [Option<&'a str>; 2],
}

impl<'a> Node<'a> {
    fn slot(self) -> Option<&'a Slot<'a>> {
        if let [None, _] = self.missing {
            self.object.slots.get(self.slot as usize)
        } else {
            None
        }
    }

    /// The value's own slot or, if it is absent, its nearest ancestor's.
    pub fn id(self) -> SlotId {
        SlotId(self.slot)
    }

    /// Another value of the same object.
    pub fn other(self, slot: SlotId) -> Self {
        self.object.node(slot)
    }

    pub fn content(self) -> Option<&'a Content<'a>> {
        self.slot().map(|slot| &slot.content)
    }

    pub fn exists(self) -> bool {
        self.slot().is_some()
    }

    pub fn is_map(self) -> bool {
        matches!(self.content(), Some(Content::Map))
    }

    pub fn is_list(self) -> bool {
        matches!(self.content(), Some(Content::List))
    }

    pub fn key(self) -> &'a str {
        self.slot().map_or("", |slot| &slot.key)
    }

    pub fn index(self) -> usize {
        self.slot().map_or(0, |slot| slot.index as usize)
    }

    pub fn parent(self) -> Option<Self> {
        if self.slot == 0 {
            None
        } else {
            Some(self.object.node(SlotId(self.slot()?.parent)))
        }
    }

    /// An absent value below this one.
    pub fn absent(self, key: &'a str) -> Self {
        let [first, second] = self.missing;
        Self {
            missing: if first.is_none() {
                [Some(key), None]
            } else {
                [first, second.or(Some(key))]
            },
            ..self
        }
    }

    /// The keys from its nearest ancestor to an absent value.
    pub fn missing_keys(self) -> impl Iterator<Item = &'a str> {
        self.missing.into_iter().flatten()
    }

    /// The value one step below, without regard to type.
    pub fn step(self, step: &'a Step) -> Self {
        match step {
            Step::Key(key) => self.peek(key),
            Step::Index(index) => self.children().nth(*index).unwrap_or(self.absent("")),
        }
    }

    /// The entries of a list or map, without regard to type.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let object = self.object;
        let end = self.slot().map_or(0, |slot| slot.end);
        let next = move |slot: &u32| {
            object
                .slots
                .get(*slot as usize)
                .map(|slot| slot.end)
                .filter(|next| *next < end)
        };
        std::iter::successors(Some(self.slot + 1).filter(|first| *first < end), next)
            .map(|id| object.node(SlotId(id)))
    }

    /// Like [`Self::get`], but without regard to type.
    pub fn peek(self, key: &'a str) -> Self {
        // Rules ask for many keys that are not there, so this loop is the engine's hottest.
        let mut id = self.slot + 1;
        let end = self.slot().map_or(0, |slot| slot.end);
        while let Some(child) = self.object.slots.get(id as usize).filter(|_| id < end) {
            if child.key == key {
                return self.object.node(SlotId(id));
            }
            id = child.end;
        }
        self.absent(key)
    }

    pub fn peek_text(self) -> Option<&'a str> {
        if let Content::Text(text) = self.content()? {
            Some(text)
        } else {
            None
        }
    }

    /// The value at dotted keys, such as `spec.sourceRef.name`, without regard to type.
    pub fn at(self, keys: &'a str) -> Self {
        keys.split('.').fold(self, Self::peek)
    }

    /// The text at dotted keys, or the empty text where there is none.
    pub fn text_at(self, keys: &'a str) -> &'a str {
        self.at(keys).peek_text().unwrap_or_default()
    }

    /// Text as it is, and anything else as JSON.
    pub fn plain(self) -> Option<String> {
        self.exists().then(|| {
            self.peek_text()
                .map_or_else(|| self.to_json().to_string(), str::to_owned)
        })
    }

    #[inline]
    fn expect(self, wanted: &'static Content<'static>) -> bool {
        let Some(content) = self.content() else {
            return false;
        };
        let fits = std::mem::discriminant(content) == std::mem::discriminant(wanted);
        if !fits {
            self.note_mistyped(wanted.describe());
        }
        fits
    }

    #[cold]
    fn note_mistyped(self, wanted: &'static str) {
        let mut mistyped = self.object.mistyped.borrow_mut();
        if mistyped.last().is_none_or(|(slot, _)| *slot != self.id()) {
            mistyped.push((self.id(), wanted));
        }
    }

    #[inline]
    pub fn get(self, key: &'a str) -> Self {
        if self.expect(&Content::Map) {
            self.peek(key)
        } else {
            self.absent(key)
        }
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        if self.expect(&Content::List) {
            self
        } else {
            self.absent("")
        }
        .children()
    }

    pub fn entries(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        if self.expect(&Content::Map) {
            self
        } else {
            self.absent("")
        }
        .children()
    }

    /// The items of the list under `key`.
    pub fn each(self, key: &'a str) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.get(key).items()
    }

    pub fn has_items(self) -> bool {
        self.items().next().is_some()
    }

    pub fn text(self) -> Option<&'a str> {
        self.expect(&Content::Text(Cow::Borrowed("")))
            .then(|| self.peek_text())?
    }

    pub fn number(self) -> Option<f64> {
        if let Content::Number(number) = self.content()? {
            return number.as_f64();
        }
        self.note_mistyped(Content::Number(0.into()).describe());
        None
    }

    pub fn is_true(self) -> bool {
        self.expect(&Content::Flag(true)) && self.content() == Some(&Content::Flag(true))
    }

    /// This value and its ancestors, up to but without the root.
    pub fn lineage(self) -> impl Iterator<Item = Self> + use<'a> {
        let nearest = self.object.node(self.id());
        std::iter::successors(Some(nearest), |node| node.parent()).filter(|node| node.slot > 0)
    }

    pub fn is_list_entry(self) -> bool {
        self.parent().is_some_and(Self::is_list)
    }

    /// The path to this value, for a report: a key that is longer than any of Kubernetes' own is
    /// cut.
    pub fn path(self) -> Path {
        let step = |node: Self| {
            if node.is_list_entry() {
                Step::Index(node.index())
            } else {
                Step::reported(node.key())
            }
        };
        let mut steps: Vec<Step> = Vec::with_capacity(self.lineage().count());
        steps.extend(self.lineage().map(step));
        steps.reverse();
        steps.extend(self.missing_keys().map(|key| Step::Key(key.to_owned())));
        Path(steps)
    }

    /// The label of an object or pod template, without regard to type.
    pub fn label(self, key: &str) -> Option<&'a str> {
        self.peek("metadata")
            .peek("labels")
            .children()
            .find(|label| label.key() == key)?
            .peek_text()
    }

    /// The labels, then the annotations, of an object or pod template.
    pub fn marks(self) -> impl Iterator<Item = Self> + use<'a> {
        let metadata = self.get("metadata");
        metadata
            .get("labels")
            .entries()
            .chain(metadata.get("annotations").entries())
    }

    pub fn annotation(self, key: &'a str) -> Node<'a> {
        self.at("metadata.annotations").peek(key)
    }

    /// The entry of `ownerReferences` that controls the object.
    pub fn controlling_owner(self) -> Option<Self> {
        self.get("metadata")
            .each("ownerReferences")
            .find(|owner| owner.get("controller").is_true())
    }

    /// A text, number or flag as JSON, and null for anything else. [`Self::to_json`] would build all
    /// that a writer has put in its place, at some 700 bytes for each map.
    pub fn to_scalar(self) -> Value {
        if self.is_map() || self.is_list() {
            return Value::Null;
        }
        self.to_json()
    }

    pub fn to_json(self) -> Value {
        match self.content() {
            None | Some(Content::Null) => Value::Null,
            Some(Content::Flag(flag)) => (*flag).into(),
            Some(Content::Number(number)) => number.clone().into(),
            Some(Content::Text(text)) => text.as_ref().into(),
            Some(Content::List) => self.children().map(Self::to_json).collect(),
            Some(Content::Map) => self
                .children()
                .map(|child| (child.key(), child.to_json()))
                .collect(),
        }
    }
}
