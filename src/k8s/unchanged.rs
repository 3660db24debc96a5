//! Whether an update changes anything. Values are compared as the API server spelt them, so it
//! also works on an object that is too large or too deep to parse.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// The JSON text of each value of a map.
type Parts<'a> = BTreeMap<String, &'a str>;

/// Whether the two objects differ at most in the times of their managers. A server-side apply
/// moves its manager's time on whenever it leaves out a default inside an atomic list.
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
    /// All but `managedFields`.
    metadata: Parts<'a>,
    /// Sorted, and without their times.
    managers: Vec<Parts<'a>>,
}

fn contents(object: &str) -> Option<Contents<'_>> {
    let mut body: Parts<'_> = parts(object)?;
    let mut metadata: Parts<'_> = parts(body.remove("metadata")?)?;
    let list: &str = metadata.remove("managedFields").unwrap_or("[]");
    let mut managers: Vec<Parts<'_>> = Vec::new();
    for entry in serde_json::from_str::<Vec<&RawValue>>(list).ok()? {
        let mut manager: Parts<'_> = parts(entry.get())?;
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

fn parts(map: &str) -> Option<Parts<'_>> {
    let values: BTreeMap<String, &RawValue> = serde_json::from_str(map).ok()?;
    Some(
        values
            .into_iter()
            .map(|(key, it)| (key, it.get()))
            .collect(),
    )
}
