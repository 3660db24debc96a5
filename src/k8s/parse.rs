//! From JSON text to an [`Object`], skipping what no rule reads.
//!
//! It uses sonic-rs, which reads a usual review in two thirds of serde_json's time, and one of long
//! strings in a third.

use crate::text::first_line;
use std::borrow::Cow;
use std::fmt::{self, Formatter};

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::object::{Content, Object, Slot};
use super::size::Size;

/// Bounds the memory of one parsed object at 16 MB.
pub const MAX_VALUES: usize = 250_000;

const MAX_DEPTH: u8 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Metadata,
    /// `metadata` and `spec`, which is all that content rules read.
    Content,
    /// All that can be claimed.
    Claimable,
    WithStatus,
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str, extent: Extent) -> Result<Self, String> {
        // A large object gets room for all that it holds, since growing would copy.
        let is_large: bool = json.len() >= 32 << 10;
        let mut slots = Vec::with_capacity(if is_large {
            Size::of(json.as_bytes()).values.min(MAX_VALUES)
        } else {
            json.len() / 16
        });
        let seed = Seed {
            slots: &mut slots,
            extent,
            level: Level::Root,
            depth: 0,
            key: None,
            index: 0,
            parent: 0,
        };
        seed.deserialize(&mut sonic_rs::Deserializer::from_str(json))
            .map_err(|error| first_line(&error))?;
        if is_large && slots.len() < slots.capacity() / 2 {
            slots.shrink_to_fit();
        }
        Ok(Self {
            slots,
            mistyped: Default::default(),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Root,
    Metadata,
    Deeper,
}

struct Seed<'s, 'a> {
    slots: &'s mut Vec<Slot<'a>>,
    extent: Extent,
    level: Level,
    depth: u8,
    /// The key of the value that is being read. An entry of a list has none.
    key: Option<Cow<'a, str>>,
    index: u32,
    parent: u32,
}

/// Borrows from the input where it can. serde does that for a `Cow` only where it is a field of its
/// own.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'a> Seed<'_, 'a> {
    fn push<E: Error>(&mut self, content: Content<'a>) -> Result<u32, E> {
        if self.slots.len() >= MAX_VALUES {
            return Err(E::custom(format_args!(
                "it holds more than the limit of {MAX_VALUES} values"
            )));
        }
        if self.depth >= MAX_DEPTH {
            return Err(E::custom(format_args!(
                "it is nested past the recursion limit of {MAX_DEPTH}"
            )));
        }
        let id = self.slots.len() as u32;
        let key = self.key.take().unwrap_or_default();
        self.slots.push(Slot {
            key,
            index: self.index,
            parent: self.parent,
            end: id + 1,
            content,
        });
        Ok(id)
    }

    fn scalar<E: Error>(mut self, content: Content<'a>) -> Result<(), E> {
        self.push(content).map(drop)
    }

    fn child(&mut self, parent: u32, index: u32, key: Option<Cow<'a, str>>) -> Seed<'_, 'a> {
        let is_metadata = self.level == Level::Root && key.as_deref() == Some("metadata");
        let level = if is_metadata {
            Level::Metadata
        } else {
            Level::Deeper
        };
        Seed {
            slots: self.slots,
            extent: self.extent,
            level,
            depth: self.depth + 1,
            key,
            index,
            parent,
        }
    }

    fn skips(&self, key: &str) -> bool {
        match (self.level, self.extent) {
            (Level::Root, Extent::Metadata) => key != "metadata",
            (Level::Root, Extent::Content) => key != "metadata" && key != "spec",
            (Level::Root, Extent::Claimable) => key == "status",
            (Level::Metadata, _) => key == "managedFields",
            (Level::Root, Extent::WithStatus) | (Level::Deeper, _) => false,
        }
    }

    fn close(self, id: u32) {
        let end = self.slots.len() as u32;
        if let Some(slot) = self.slots.get_mut(id as usize) {
            slot.end = end;
        }
    }
}

impl<'a> DeserializeSeed<'a> for Seed<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Seed<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        if self.key.is_some() {
            Ok(())
        } else {
            self.scalar(Content::Null)
        }
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.scalar(Content::Flag(value))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.scalar(Content::Number(value.into()))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.scalar(Content::Number(value.into()))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        // The API server writes 1.0 as 1.
        let whole: i64 = value as i64;
        let number: Option<Number> = if whole as f64 == value {
            Some(whole.into())
        } else {
            Number::from_f64(value)
        };
        self.scalar(number.map_or(Content::Null, Content::Number))
    }

    fn visit_borrowed_str<E: Error>(self, value: &'a str) -> Result<(), E> {
        self.scalar(Content::Text(Cow::Borrowed(value)))
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        self.scalar(Content::Text(Cow::Owned(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut seq: A) -> Result<(), A::Error> {
        let id = self.push(Content::List)?;
        let mut index = 0;
        while seq
            .next_element_seed(self.child(id, index, None))?
            .is_some()
        {
            index += 1;
        }
        self.close(id);
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        let id = self.push(Content::Map)?;
        while let Some(Text(key)) = map.next_key()? {
            if self.skips(&key) {
                map.next_value::<IgnoredAny>()?;
            } else {
                map.next_value_seed(self.child(id, 0, Some(key)))?;
            }
        }
        self.close(id);
        Ok(())
    }
}
