//! Whether an update changes anything. Values are compared as the API server spelt them, so it
//! also works on an object that is too large or too deep to parse.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// An object with more top-level keys or managers counts as changed, which bounds the memory.
const MAX_PARTS: usize = 64;

/// The JSON text of each value of a map, or of a list by its position.
type Parts<'a> = BTreeMap<String, &'a str>;

/// Whether the two objects differ at most in the times that the API server keeps. A server-side
/// apply moves its manager's time on whenever it leaves out a default inside an atomic list.
pub fn is_unchanged(old: &str, new: &str) -> bool {
    match (contents(old), contents(new)) {
        (Some(old), Some(new)) => old == new,
        _ => false,
    }
}

/// Whether both objects have managers, and each has the same fields in both.
pub fn has_same_managers(old: &str, new: &str) -> bool {
    match (contents(old), contents(new)) {
        (Some(old), Some(new)) => !old.managers.is_empty() && old.managers == new.managers,
        _ => false,
    }
}

#[derive(PartialEq)]
struct Contents<'a> {
    /// All but `metadata`.
    body: Parts<'a>,
    /// All but `managedFields` and `creationTimestamp`.
    metadata: Parts<'a>,
    /// Sorted, and without their times.
    managers: Vec<Parts<'a>>,
}

fn contents(object: &str) -> Option<Contents<'_>> {
    let mut body: Parts<'_> = parts(object)?;
    let mut metadata: Parts<'_> = parts(body.remove("metadata")?)?;
    // Flux applies null here. The API server puts the stored value back, but only after mutation.
    metadata.remove("creationTimestamp");
    let list: &str = metadata.remove("managedFields").unwrap_or("[]");
    let mut managers: Vec<Parts<'_>> = Vec::new();
    for entry in parts(list)?.into_values() {
        let mut manager: Parts<'_> = parts(entry)?;
        manager.remove("time");
        managers.push(manager);
    }
    managers.sort_unstable();
    Some(Contents {
        body,
        metadata,
        managers,
    })
}

fn parts(json: &str) -> Option<Parts<'_>> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.deserialize_any(PartsVisitor).ok()
}

struct PartsVisitor;

impl<'a> Visitor<'a> for PartsVisitor {
    type Value = Parts<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a map or list of at most {MAX_PARTS} values")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Parts<'a>, A::Error> {
        let mut parts = Parts::new();
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            if parts.insert(key, value.get()).is_some() || parts.len() > MAX_PARTS {
                return Err(Error::invalid_length(parts.len(), &self));
            }
        }
        Ok(parts)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Parts<'a>, A::Error> {
        let mut parts = Parts::new();
        while let Some(value) = list.next_element::<&RawValue>()? {
            parts.insert(parts.len().to_string(), value.get());
            if parts.len() > MAX_PARTS {
                return Err(Error::invalid_length(parts.len(), &self));
            }
        }
        Ok(parts)
    }
}

#[cfg(test)]
mod tests {
    use super::is_unchanged;

    #[test]
    fn only_the_times_and_the_order_of_managers_may_differ() {
        let object = |managers: &str, data: &str| {
            format!(r#"{{"metadata":{{"name":"a","managedFields":[{managers}]}},"data":{data}}}"#)
        };
        let old = object(
            r#"{"manager":"a","time":"1"},{"manager":"b","time":"2"}"#,
            "1",
        );
        let later = r#"{"manager":"b","time":"2"},{"manager":"a","time":"3"}"#;
        assert!(is_unchanged(&old, &object(later, "1")));
        assert!(!is_unchanged(&old, &object(later, "2")));
        assert!(!is_unchanged(&old, &object(r#"{"manager":"a"}"#, "1")));
        assert!(!is_unchanged(
            &old,
            &old.replace(r#""name":"a""#, r#""name":"a","finalizers":["x"]"#)
        ));
    }
}
