//! The JSON Patch from one text to another. Whatever is spelt the same in both is not looked into.

use std::borrow::Cow;
use std::collections::BTreeMap;

use json_patch::jsonptr::PointerBuf;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{entries, items};

/// About what an operation takes beside its path and its value.
const OVERHEAD: usize = 40;

/// A value is written whole once the operations inside it would be this much longer, so no patch
/// outgrows its object.
const SLACK: usize = 4096;

/// Each level that is looked into is read again, so a value at this depth is written whole.
const MAX_DEPTH: usize = 24;

/// One operation of a JSON Patch. json-patch's own type holds a [`Value`], which can take over a
/// hundred times the memory of its text, and which would reorder the keys of `managedFields`.
#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Operation<'a> {
    Add {
        path: PointerBuf,
        value: &'a RawValue,
    },
    Replace {
        path: PointerBuf,
        value: &'a RawValue,
    },
    Remove {
        path: PointerBuf,
    },
}

impl<'a> Operation<'a> {
    /// Writes one field of `metadata` whole.
    pub fn set_metadata(key: &str, value: &'a RawValue) -> Self {
        Self::Add {
            path: PointerBuf::from_tokens(["metadata", key]),
            value,
        }
    }
}

enum Difference<'a> {
    Add(&'a str),
    Replace(&'a str),
    Remove,
    /// The differences in its children, each with its key or position.
    Within(Vec<(Cow<'a, str>, Difference<'a>)>),
}

pub fn between<'a>(before: &'a str, after: &'a str) -> serde_json::Result<Vec<Operation<'a>>> {
    let mut operations = Vec::new();
    if let Some((difference, _)) = compare(before, after, 0, 0) {
        difference.write(&mut PointerBuf::new(), &mut operations)?;
    }
    Ok(operations)
}

/// How two values differ, and the length of the operations that say so, where the path to here has
/// the length `above`.
fn compare<'a>(
    before: &'a str,
    after: &'a str,
    above: usize,
    depth: usize,
) -> Option<(Difference<'a>, usize)> {
    if before == after {
        return None;
    }
    let whole = OVERHEAD + above + after.len();
    let Some(pairs) = (depth < MAX_DEPTH).then(|| pairs(before, after)).flatten() else {
        // An escape can be spelt in several ways.
        let is_same_text = before.starts_with('"')
            && after.starts_with('"')
            && before.parse::<Value>().ok() == after.parse().ok();
        return (!is_same_text).then_some((Difference::Replace(after), whole));
    };
    let mut within = Vec::new();
    let mut length = 0;
    for ChangedChild {
        key,
        earlier,
        later,
    } in pairs
    {
        let above = above + 1 + key.len();
        let found = match (earlier, later) {
            (Some(before), Some(after)) => compare(before, after, above, depth + 1),
            (None, Some(after)) => Some((Difference::Add(after), OVERHEAD + above + after.len())),
            (_, None) => Some((Difference::Remove, OVERHEAD + above)),
        };
        if let Some((difference, own)) = found {
            within.push((key, difference));
            length += own;
        }
        if depth > 0 && length > whole + SLACK {
            return Some((Difference::Replace(after), whole));
        }
    }
    (!within.is_empty()).then_some((Difference::Within(within), length))
}

/// A child of a map or list, as JSON on each side that has it.
struct ChangedChild<'a> {
    key: Cow<'a, str>,
    earlier: Option<&'a str>,
    later: Option<&'a str>,
}

/// The children that are spelt differently, of two maps or of two lists of one length.
fn pairs<'a>(before: &'a str, after: &'a str) -> Option<Vec<ChangedChild<'a>>> {
    if before.starts_with('[') {
        let (before, after) = items(before)
            .zip(items(after))
            .filter(|(a, b)| a.len() == b.len())?;
        let differing = before.zip(after).enumerate().filter(|(_, (a, b))| a != b);
        return Some(
            differing
                .map(|(index, (a, b))| ChangedChild {
                    key: index.to_string().into(),
                    earlier: Some(a),
                    later: Some(b),
                })
                .collect(),
        );
    }
    if !before.starts_with('{') {
        return None;
    }
    let mut unpaired: BTreeMap<Cow<str>, &str> = entries(before)?.collect();
    let mut pairs = Vec::new();
    for (key, value) in entries(after)? {
        let earlier = unpaired.remove(&key);
        if earlier != Some(value) {
            pairs.push(ChangedChild {
                key,
                earlier,
                later: Some(value),
            });
        }
    }
    for (key, value) in unpaired {
        pairs.push(ChangedChild {
            key,
            earlier: Some(value),
            later: None,
        });
    }
    Some(pairs)
}

impl<'a> Difference<'a> {
    fn write(
        self,
        path: &mut PointerBuf,
        operations: &mut Vec<Operation<'a>>,
    ) -> serde_json::Result<()> {
        match self {
            Self::Add(json) => operations.push(Operation::Add {
                path: path.clone(),
                value: serde_json::from_str(json)?,
            }),
            Self::Replace(json) => operations.push(Operation::Replace {
                path: path.clone(),
                value: serde_json::from_str(json)?,
            }),
            Self::Remove => operations.push(Operation::Remove { path: path.clone() }),
            Self::Within(all) => {
                for (key, difference) in all {
                    path.push_back(&*key);
                    difference.write(path, operations)?;
                    path.pop_back();
                }
            }
        }
        Ok(())
    }
}
