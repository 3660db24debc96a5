//! Takes a write the way that the API server would, and compares what comes of it with what a case expects.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::request::merged;
use crate::admission::{Phase, Webhook};
use crate::analysis::replay::without_bookkeeping;
use crate::engine::{Action, Finding};
use crate::policy::Policy;
use crate::policy::cases::Case;
use crate::text::{clipped, quoted};

pub struct Outcome {
    sent: Value,
    stored: Value,
    /// Empty if it is admitted.
    denial: String,
    pub findings: Vec<Finding>,
}

impl Outcome {
    /// Calls `/mutate`, applies its patch, and calls `/validate`.
    pub fn of(webhook: &Webhook, request: &Value, now: Timestamp) -> Result<Self, String> {
        let ask = |phase: Phase, object: &Value| {
            let mut request = request.clone();
            request
                .as_object_mut()
                .map(|request| request.insert("object".to_owned(), object.clone()));
            let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
            let answer =
                webhook.answer_at(now, phase, review.to_string().as_bytes(), None, None)?;
            let body: Value =
                serde_json::from_slice(&answer.body).map_err(|error| error.to_string())?;
            Ok::<_, String>((
                body,
                answer
                    .decision
                    .map(|record| record.findings)
                    .unwrap_or_default(),
            ))
        };
        let sent = request.get("object").cloned().unwrap_or_default();
        let (mutation, mut findings) = ask(Phase::Mutate, &sent)?;
        let stored = patched(&sent, &mutation)
            .map_err(|error| format!("the patch does not apply: {error}"))?;
        if patched(&stored, &ask(Phase::Mutate, &stored)?.0)
            .ok()
            .as_ref()
            != Some(&stored)
        {
            return Err("a second patch changes the object again".to_owned());
        }
        if let Some(finding) = findings
            .iter()
            .find(|it| stands_for_denial(&webhook.policy, it, &findings))
            && !denies(&ask(Phase::Validate, &sent)?.1)
        {
            return Err(format!(
                "{} patches it, but would admit it without the patch",
                finding.rule
            ));
        }
        let (verdict, of_validation) = ask(Phase::Validate, &stored)?;
        findings.extend(of_validation);
        let denial = verdict
            .pointer("/response/status/message")
            .and_then(Value::as_str)
            .unwrap_or_default()
            .to_owned();
        Ok(Self {
            sent,
            stored,
            denial,
            findings,
        })
    }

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

    /// A denied write stores nothing, and a case that expects a patch of one is refused before it runs.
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
        let (pointer, [wanted, got]) = difference(String::new(), wanted, stored)?;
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

fn denies(findings: &[Finding]) -> bool {
    findings
        .iter()
        .any(|finding| finding.action == Action::Deny)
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

/// Held claims and precedence patch what they would never refuse.
fn only_patches(policy: &Policy, finding: &Finding) -> bool {
    let is_held = |name: &str| {
        policy
            .claims
            .documents
            .iter()
            .any(|it| it.binds_where_held && it.name == name)
    };
    finding.rule == "ownership/unclaimed"
        || finding
            .conflict
            .as_ref()
            .is_some_and(|it| is_held(&it.claim))
}

/// Whether `/validate` must refuse the write that lacks this patch. It need not for a default that fills in a value
/// which a held claim or precedence has just put back.
fn stands_for_denial(policy: &Policy, finding: &Finding, all: &[Finding]) -> bool {
    let is_default = finding.conflict.is_none();
    let fills_gap = all
        .iter()
        .any(|other| only_patches(policy, other) && finding.path.0.starts_with(&other.path.0));
    !(only_patches(policy, finding) || (is_default && fills_gap))
}

fn patched(object: &Value, mutation: &Value) -> anyhow::Result<Value> {
    let mut object = object.clone();
    if let Some(patch) = mutation.pointer("/response/patch").and_then(Value::as_str) {
        json_patch::patch(
            &mut object,
            &serde_json::from_slice::<json_patch::Patch>(&STANDARD.decode(patch)?)?,
        )?;
    }
    Ok(object)
}

/// The first place at which two values differ, and what each has there.
fn difference(pointer: String, a: &Value, b: &Value) -> Option<(String, [String; 2])> {
    let below = |key: String, a: Option<&Value>, b: Option<&Value>| match a.zip(b) {
        Some((a, b)) => difference(format!("{pointer}/{key}"), a, b),
        None => Some((
            format!("{pointer}/{key}"),
            [a, b].map(|it| it.map_or("nothing".to_owned(), Value::to_string)),
        )),
    };
    match (a, b) {
        _ if a == b => None,
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys())
            .find_map(|key| below(key.clone(), a.get(key), b.get(key))),
        (Value::Array(a), Value::Array(b)) => {
            (0..a.len().max(b.len())).find_map(|at| below(at.to_string(), a.get(at), b.get(at)))
        }
        _ => Some((pointer, [a, b].map(Value::to_string))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{self, Parties};
    use crate::k8s::Path;

    fn patch(rule: &'static str, claim: Option<&str>, path: &[&str]) -> Finding {
        let conflict = claim.map(|name| Parties {
            claim: name.into(),
            owner: "a".into(),
            writer: "b".into(),
        });
        Finding {
            conflict,
            ..Finding::new(rule, Action::Patch, Path::of(path), String::new())
        }
    }

    #[test]
    fn precedence_and_held_claims_excuse_only_their_own_patches() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/settling/policy");
        let policy = crate::policy::load(&[folder.into()], &engine::catalogue())
            .unwrap()
            .policy;
        let claim = |is_held| {
            policy
                .claims
                .documents
                .iter()
                .find(|it| it.binds_where_held == is_held)
                .unwrap()
        };
        let all = [
            patch(
                "ownership/unclaimed",
                Some(engine::UNCLAIMED),
                &["spec", "http"],
            ),
            patch(
                "ownership/field",
                Some(&claim(true).name),
                &["spec", "replicas"],
            ),
            patch("route/timeout", None, &["spec", "http", "timeout"]),
            patch(
                "ownership/field",
                Some(&claim(false).name),
                &["spec", "hosts"],
            ),
            patch("route/timeout", None, &["spec", "rules", "timeouts"]),
        ];
        assert!(policy.settles_unclaimed);
        assert_eq!(
            all.each_ref()
                .map(|it| stands_for_denial(&policy, it, &all)),
            [false, false, false, true, true]
        );
    }
}
