//! The `fieldsV1` of one entry of `managedFields`, key for key as it was written.
//!
//! A general JSON value takes some 700 bytes for each map that has something in it. This takes 64
//! for a field, and a copy shares all of it.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::parse::Text;
use super::size::Size;

/// No list has more merge keys than this.
const MAX_VALUES_IN_KEY: usize = 64;

/// The entries of a map, sorted by key. Anything but a map is read as an empty one.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FieldsV1(Arc<[(Arc<str>, FieldsV1)]>);

impl FieldsV1 {
    pub fn new(mut entries: Vec<(Arc<str>, Self)>) -> Self {
        if entries.is_empty() {
            return Self::default();
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Self(entries.into())
    }

    /// The one field that these keys lead to.
    pub fn only(keys: &[&str]) -> Self {
        let mut fields = Self::default();
        for key in keys.iter().rev() {
            fields = Self::new(vec![(Arc::from(*key), fields)]);
        }
        fields
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn entries(&self) -> &[(Arc<str>, Self)] {
        &self.0
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let position: usize = self.0.binary_search_by(|(own, _)| (**own).cmp(key)).ok()?;
        self.0.get(position).map(|(_, below)| below)
    }

    pub fn at(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |fields, key| fields.get(key))
    }
}

/// The JSON that follows the prefix of a key such as `k:{"name":"app"}`. `None` if it is no JSON, or
/// holds more than any real key.
pub(super) fn value_in_key(json: &str) -> Option<Value> {
    if Size::of(json.as_bytes()).values > MAX_VALUES_IN_KEY {
        return None;
    }
    json.parse().ok()
}

impl<'de> Deserialize<'de> for FieldsV1 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = FieldsV1;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a set of fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<FieldsV1, A::Error> {
        let mut entries: Vec<(Arc<str>, FieldsV1)> = Vec::new();
        while let Some((Text(key), below)) = map.next_entry()? {
            entries.push((Arc::from(&*key), below));
        }
        Ok(FieldsV1::new(entries))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<FieldsV1, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| FieldsV1::default())
    }

    fn visit_unit<E>(self) -> Result<FieldsV1, E> {
        Ok(FieldsV1::default())
    }

    fn visit_bool<E>(self, _: bool) -> Result<FieldsV1, E> {
        Ok(FieldsV1::default())
    }

    fn visit_i64<E>(self, _: i64) -> Result<FieldsV1, E> {
        Ok(FieldsV1::default())
    }

    fn visit_u64<E>(self, _: u64) -> Result<FieldsV1, E> {
        Ok(FieldsV1::default())
    }

    fn visit_f64<E>(self, _: f64) -> Result<FieldsV1, E> {
        Ok(FieldsV1::default())
    }

    fn visit_str<E>(self, _: &str) -> Result<FieldsV1, E> {
        Ok(FieldsV1::default())
    }
}

/// The server compares `fieldsV1` as bytes, and orders keys by value: port 80 comes before port
/// 443.
impl Serialize for FieldsV1 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries: Vec<&(Arc<str>, Self)> = self.0.iter().collect();
        // The keys of a map are in the server's order already.
        if !self.0.iter().all(|(key, _)| is_of_map(key)) {
            entries.sort_by_cached_key(|(key, _)| server_order(key));
        }
        serializer.collect_map(entries.into_iter().map(|(key, below)| (&**key, below)))
    }
}

fn is_of_map(key: &str) -> bool {
    key == "." || key.starts_with("f:")
}

/// One field of a key in `fieldsV1`, in the form that the server sorts by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeyField {
    name: Box<str>,
    number: Option<i64>,
    text: Option<Box<str>>,
}

impl KeyField {
    fn new(name: &str, value: &Value) -> Self {
        Self {
            name: name.into(),
            number: value.as_i64(),
            text: value.as_str().map(Box::from),
        }
    }
}

/// What the server sorts a key of `fieldsV1` by: its prefix, and then its fields.
fn server_order(key: &str) -> (Option<usize>, Box<[KeyField]>) {
    let (prefix, rest) = key.split_once(':').unwrap_or_default();
    let rank = ["", "f", "k", "v", "i"]
        .iter()
        .position(|known| *known == prefix);
    let fields: Vec<KeyField> = match value_in_key(rest) {
        Some(Value::Object(fields)) if prefix != "f" => fields
            .iter()
            .map(|(name, value)| KeyField::new(name, value))
            .collect(),
        Some(value) if prefix != "f" => vec![KeyField::new("", &value)],
        _ => vec![KeyField::new(rest, &Value::Null)],
    };
    (rank, fields.into())
}
