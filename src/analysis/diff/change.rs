//! One difference between two policies, and whether it may allow more.

use std::fmt::Display;

use serde_json::Value;

use crate::policy::Policy;

/// What happens to a grant. Rows are sorted by it, so the variants are in alphabetical order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Verb {
    /// A value or a document differs.
    Changes,
    /// A list has a new entry.
    Gains,
    /// Only the new policy has the document.
    #[strum(to_string = "is new")]
    IsNew,
    /// Only the old policy has the document.
    #[strum(to_string = "is removed")]
    IsRemoved,
    /// A list has lost an entry.
    Loses,
}

/// How much more a change allows. The widest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    /// Every rule, host or address, or the platform's own rights.
    Everything,
    /// A wildcard, a range, a kind or a whole rule.
    Wide,
    Narrow,
    /// It is proved to allow less than before, or only what was allowed already.
    Nothing,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct GrantChange {
    pub width: Width,
    pub who: String,
    pub verb: Verb,
    pub what: String,
    /// How it may allow more, where that is not plain from the change itself.
    pub risk: Option<String>,
}

/// Why a change could not be proved harmless.
#[derive(Clone, PartialEq)]
pub enum Doubt {
    /// It grants something, or nothing is known that would make it harmless.
    Unproved,
    /// It seems to restrict, but has this side effect.
    SideEffect(String),
}

/// The proof that a change is harmless. `Ok` means that no write which the old policy refuses is
/// admitted because of the change.
pub type Proof = Result<(), Doubt>;

pub fn proved_if(holds: bool) -> Proof {
    if holds { Ok(()) } else { Err(Doubt::Unproved) }
}

pub fn side_effect(text: impl Into<String>) -> Proof {
    Err(Doubt::SideEffect(text.into()))
}

/// A policy, and its merged documents.
pub type Side<'a> = (&'a Policy, &'a [Value]);

/// Two policies, and the changes found so far.
pub struct Comparison<'a> {
    pub old: &'a Policy,
    pub new: &'a Policy,
    pub changes: Vec<GrantChange>,
    documents: [&'a [Value]; 2],
}

impl<'a> Comparison<'a> {
    pub fn new(old: Side<'a>, new: Side<'a>) -> Self {
        Self {
            old: old.0,
            new: new.0,
            changes: Vec::new(),
            documents: [old.1, new.1],
        }
    }

    /// Adds a change. It counts as `width` unless it comes with a proof.
    pub fn add(&mut self, who: &str, verb: Verb, what: String, width: Width, proof: Proof) {
        let (width, risk) = match proof {
            Ok(()) => (Width::Nothing, None),
            Err(Doubt::Unproved) => (width, None),
            Err(Doubt::SideEffect(risk)) => (width, Some(risk)),
        };
        self.changes.push(GrantChange {
            width,
            who: who.to_owned(),
            verb,
            what,
            risk,
        });
    }

    /// Adds the change of a value for which no change is known to be harmless.
    pub fn value<T: PartialEq + Display>(
        &mut self,
        who: &str,
        key: &str,
        [was, is]: [T; 2],
        width: Width,
    ) {
        if was != is {
            self.add(
                who,
                Verb::Changes,
                format!("{key}: {was} → {is}"),
                width,
                Err(Doubt::Unproved),
            );
        }
    }

    pub fn gains(
        &mut self,
        who: &str,
        list: &str,
        entry: impl Display,
        width: Width,
        proof: Proof,
    ) {
        self.add(who, Verb::Gains, format!("{list}: {entry}"), width, proof);
    }

    pub fn loses(&mut self, who: &str, list: &str, entry: impl Display, proof: Proof) {
        self.add(
            who,
            Verb::Loses,
            format!("{list}: {entry}"),
            Width::Narrow,
            proof,
        );
    }

    /// Adds the change of a document, which may be new or removed, and quotes what differs in its
    /// `spec`.
    pub fn document(&mut self, kind: &str, name: &str, width: Width, proof: Proof) {
        let [was, is] = self.documents.map(|documents| spec(documents, kind, name));
        let (verb, what) = match (was, is) {
            (Some(was), Some(is)) => (Verb::Changes, differences(was, is)),
            (None, Some(is)) if kind == "Exception" && is.get("expires").is_none() => {
                (Verb::IsNew, format!("{is}, with no expiry"))
            }
            (None, is) => (Verb::IsNew, shown(is)),
            (was, None) => (Verb::IsRemoved, shown(was)),
        };
        self.add(&format!("{kind} {name}"), verb, what, width, proof);
    }
}

/// The entries of `list` that `other` lacks.
pub fn missing_from<'l, T: PartialEq>(
    other: &'l [T],
    list: &'l [T],
) -> impl Iterator<Item = &'l T> {
    list.iter().filter(|entry| !other.contains(entry))
}

pub fn is_subset<T: PartialEq>(inner: &[T], outer: &[T]) -> bool {
    missing_from(outer, inner).next().is_none()
}

/// How much an entry of a list grants, by its looks.
pub fn width_of(entry: &impl Display) -> Width {
    let text = entry.to_string();
    if text == "*" || text.ends_with("/0") {
        Width::Everything
    } else if text.contains('*') {
        Width::Wide
    } else {
        Width::Narrow
    }
}

fn spec<'v>(documents: &'v [Value], kind: &str, name: &str) -> Option<&'v Value> {
    documents
        .iter()
        .find(|it| has(it, "/kind", kind) && has(it, "/metadata/name", name))?
        .get("spec")
}

fn shown(value: Option<&Value>) -> String {
    value.map_or("unset".to_owned(), |value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    })
}

fn differences(was: &Value, is: &Value) -> String {
    let mut keys = Vec::from_iter(
        [was, is]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|spec| spec.keys()),
    );
    keys.sort();
    keys.dedup();
    keys.retain(|key| was.get(key) != is.get(key));
    if keys.is_empty() {
        return "its effect, by a change elsewhere in the policy".to_owned();
    }
    Vec::from_iter(
        keys.iter()
            .map(|key| format!("{key}: {} → {}", shown(was.get(key)), shown(is.get(key)))),
    )
    .join("; ")
}

fn has(document: &Value, pointer: &str, text: &str) -> bool {
    document.pointer(pointer).is_some_and(|it| it == text)
}
