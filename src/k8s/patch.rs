//! Edits an object as JSON text. Only the maps and lists on the way to an edit are opened, so the
//! rest costs nothing.

pub mod operations;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::canonical;
use super::object::Node;
use super::parse::Text;
use super::path::{Path, Step};

pub enum Edit {
    /// Writes this JSON, and makes the maps above it where they are missing.
    Set(String),
    Remove,
    /// Replaces a list with these entries.
    Rebuild(Vec<Entry>),
    /// Edits with paths from here, so that a long path is not repeated for each.
    Below(Vec<(Path, Edit)>),
}

impl Edit {
    pub fn set(value: impl Into<Value>) -> Self {
        Self::Set(value.into().to_string())
    }

    /// Writes this value, or its absence.
    pub fn to(value: Node<'_>) -> Self {
        if value.exists() {
            Self::Set(canonical::text(value))
        } else {
            Self::Remove
        }
    }
}

pub enum Entry {
    /// The list's own entry at this position.
    Kept(usize),
    /// An entry that is put back, as JSON.
    Restored(String),
}

/// Makes one edit at `step` of those from `first` on, whose paths start there.
pub fn nest(edits: &mut Vec<(Path, Edit)>, first: usize, step: Step) {
    if edits.len() <= first {
        return;
    }
    let edit = match edits.pop_if(|(path, _)| path.is_empty()) {
        Some((_, own)) if edits.len() == first => own,
        own => Edit::Below(edits.drain(first..).chain(own).collect()),
    };
    edits.push((Path(vec![step]), edit));
}

/// The object's JSON after the edits, or `None` if one does not fit it.
pub fn edited(json: &str, edits: &[(Path, Edit)]) -> Option<String> {
    let mut object = Editable::Closed(json);
    let mut text = String::with_capacity(json.len() + 256);
    object.apply_all(edits)?;
    object.write(&mut text);
    // A large value that is put back can leave as much room again.
    if text.len() > json.len() + (64 << 10) {
        text.shrink_to_fit();
    }
    Some(text)
}

enum Editable<'a> {
    /// JSON text.
    Closed(&'a str),
    Map(BTreeMap<Cow<'a, str>, Editable<'a>>),
    List(Vec<Editable<'a>>),
}

const NULL: Editable = Editable::Closed("null");

fn entries(map: &str) -> Option<impl Iterator<Item = (Cow<'_, str>, &str)>> {
    let entries: BTreeMap<Text, &RawValue> = serde_json::from_str(map).ok()?;
    Some(entries.into_iter().map(|(key, value)| (key.0, value.get())))
}

fn items(list: &str) -> Option<impl ExactSizeIterator<Item = &str>> {
    Some(
        serde_json::from_str::<Vec<&RawValue>>(list)
            .ok()?
            .into_iter()
            .map(RawValue::get),
    )
}

impl<'a> Editable<'a> {
    fn apply_all(&mut self, edits: &'a [(Path, Edit)]) -> Option<()> {
        edits
            .iter()
            .try_for_each(|(path, edit)| self.apply(&path.0, edit))
    }

    fn apply(&mut self, path: &'a [Step], edit: &'a Edit) -> Option<()> {
        match (path, edit) {
            ([Step::Key(key)], Edit::Remove) => drop(self.map()?.remove(key.as_str())),
            ([Step::Key(key), rest @ ..], _) => self
                .map()?
                .entry(key.into())
                .or_insert(NULL)
                .apply(rest, edit)?,
            ([Step::Index(index), rest @ ..], _) => {
                self.list()?.get_mut(*index)?.apply(rest, edit)?
            }
            ([], Edit::Remove) => return None,
            ([], Edit::Set(json)) => *self = Self::Closed(json),
            ([], Edit::Below(edits)) => self.apply_all(edits)?,
            ([], Edit::Rebuild(entries)) => {
                let list = self.list()?;
                let entries = entries.iter().map(|entry| match entry {
                    Entry::Kept(index) => Some(std::mem::replace(list.get_mut(*index)?, NULL)),
                    Entry::Restored(json) => Some(Self::Closed(json)),
                });
                *list = entries.collect::<Option<_>>()?;
            }
        }
        Some(())
    }

    fn map(&mut self) -> Option<&mut BTreeMap<Cow<'a, str>, Self>> {
        match *self {
            Self::Closed("null") => *self = Self::Map(BTreeMap::new()),
            Self::Closed(json) => {
                *self = Self::Map(
                    entries(json)?
                        .map(|(key, it)| (key, Self::Closed(it)))
                        .collect(),
                )
            }
            _ => {}
        }
        if let Self::Map(map) = self {
            Some(map)
        } else {
            None
        }
    }

    fn list(&mut self) -> Option<&mut Vec<Self>> {
        match *self {
            Self::Closed("null") => *self = Self::List(Vec::new()),
            Self::Closed(json) => *self = Self::List(items(json)?.map(Self::Closed).collect()),
            _ => {}
        }
        if let Self::List(list) = self {
            Some(list)
        } else {
            None
        }
    }

    fn write(&self, text: &mut String) {
        match self {
            Self::Closed(json) => text.push_str(json),
            Self::Map(map) => {
                text.push('{');
                for (position, (key, value)) in map.iter().enumerate() {
                    text.extend([if position > 0 { "," } else { "" }, &as_json(key), ":"]);
                    value.write(text);
                }
                text.push('}');
            }
            Self::List(list) => {
                text.push('[');
                for (position, value) in list.iter().enumerate() {
                    text.push_str(if position > 0 { "," } else { "" });
                    value.write(text);
                }
                text.push(']');
            }
        }
    }
}

fn as_json(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}
