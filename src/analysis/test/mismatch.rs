//! Compares what came of a write with what its case expects.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::objects::merged;
use super::outcome::{CaseOutcome, denies};
use crate::analysis::replay::without_bookkeeping;
use crate::engine::{Action, Finding};
use crate::policy::cases::Case;
use crate::text::{clipped, quoted};

impl CaseOutcome {
    /// How it differs from what the case expects.
    pub fn mismatch(&self, case: &Case) -> Option<String> {
        self.wrong_verdict(case)
            .or_else(|| self.wrong_words(case))
            .or_else(|| self.wrong_patch(case))
            .or_else(|| self.wrong_warnings(case))
    }

    fn with(&self, actions: &'static [Action]) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| actions.contains(&finding.action))
    }

    fn wrong_verdict(&self, case: &Case) -> Option<String> {
        let denials = self.with(&[Action::Deny]);
        let causes = Vec::from_iter(
            denials.map(|it| format!("{} {}", it.rule, it.path).trim_end().to_owned()),
        );
        let expected = case.deny.as_deref().unwrap_or_default();
        if expected
            .iter()
            .all(|entry| causes.iter().any(|cause| fits(entry, cause)))
            && causes
                .iter()
                .all(|cause| expected.iter().any(|entry| fits(entry, cause)))
        {
            return None;
        }
        let first = self
            .with(&[Action::Deny])
            .next()
            .map(|it| format!(": {}", it.message))
            .unwrap_or_default();
        Some(format!(
            "expected {}, got {}{first}",
            describe_verdict(expected),
            describe_verdict(&causes)
        ))
    }

    fn wrong_words(&self, case: &Case) -> Option<String> {
        let words = case
            .says
            .iter()
            .flatten()
            .find(|words| !self.denial.contains(*words))?;
        Some(format!(
            "expected the denial to say {}, got: {}",
            quoted(words),
            self.denial.replace('\n', " ")
        ))
    }

    /// A denied write stores nothing, and a case that expects a patch of one is refused before it
    /// runs.
    fn wrong_patch(&self, case: &Case) -> Option<String> {
        if denies(&self.findings) {
            return None;
        }
        let wanted = case
            .patched
            .as_ref()
            .map_or(self.sent.clone(), |patch| merged(&self.sent, patch));
        let mut compared = [wanted, self.stored.clone()];
        if case.has_loops() {
            compared = compared.each_ref().map(without_bookkeeping);
        }
        let [wanted, stored] = &compared;
        let Difference {
            pointer,
            wanted,
            got,
        } = difference(String::new(), Some(wanted), Some(stored))?;
        Some(format!(
            "expected {} to be stored at {pointer}, got {}",
            clipped(&wanted, 300),
            clipped(&got, 300)
        ))
    }

    fn wrong_warnings(&self, case: &Case) -> Option<String> {
        if case.warn.is_none() && denies(&self.findings) {
            return None;
        }
        let warned = BTreeSet::from_iter(
            self.with(&[Action::Warn, Action::Patch])
                .map(|finding| finding.rule),
        );
        let wanted = BTreeSet::from_iter(case.warn.iter().flatten().map(String::as_str));
        (warned != wanted).then(|| {
            format!(
                "expected warnings of {}, got {}",
                json!(wanted),
                json!(warned)
            )
        })
    }
}

/// Whether an entry of `deny` names this rule and path, or a path above it.
fn fits(entry: &str, cause: &str) -> bool {
    cause
        .strip_prefix(entry)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '.', '[']))
}

fn describe_verdict(causes: &[String]) -> String {
    if causes.is_empty() {
        "admitted".to_owned()
    } else {
        format!("denied by {}", causes.join(", "))
    }
}

/// A place at which two values differ, and what each has there.
struct Difference {
    pointer: String,
    wanted: String,
    got: String,
}

/// The first difference at or below `pointer`.
fn difference(pointer: String, wanted: Option<&Value>, got: Option<&Value>) -> Option<Difference> {
    match (wanted, got) {
        _ if wanted == got => None,
        (Some(Value::Object(a)), Some(Value::Object(b))) => a
            .keys()
            .chain(b.keys())
            .find_map(|key| difference(format!("{pointer}/{key}"), a.get(key), b.get(key))),
        (Some(Value::Array(a)), Some(Value::Array(b))) => (0..a.len().max(b.len()))
            .find_map(|at| difference(format!("{pointer}/{at}"), a.get(at), b.get(at))),
        _ => Some(Difference {
            pointer,
            wanted: wanted.map_or("nothing".to_owned(), Value::to_string),
            got: got.map_or("nothing".to_owned(), Value::to_string),
        }),
    }
}
