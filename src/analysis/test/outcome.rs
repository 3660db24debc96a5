//! Takes a write the way that the API server would, and compares what comes of it with what a case expects.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::request::merged;
use crate::admission::{Phase, Webhook};
use crate::engine::{Action, Finding};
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
            request.as_object_mut().map(|request| request.insert("object".to_owned(), object.clone()));
            let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
            let answer = webhook.answer_at(now, phase, review.to_string().as_bytes(), None, None)?;
            let body: Value = serde_json::from_slice(&answer.body).map_err(|error| error.to_string())?;
            Ok::<_, String>((body, answer.record.map(|record| record.findings).unwrap_or_default()))
        };
        let sent = request.get("object").cloned().unwrap_or_default();
        let (mutation, mut findings) = ask(Phase::Mutate, &sent)?;
        let stored = patched(&sent, &mutation).map_err(|error| format!("the patch does not apply: {error}"))?;
        if patched(&stored, &ask(Phase::Mutate, &stored)?.0).ok().as_ref() != Some(&stored) {
            return Err("a second patch changes the object again".to_owned());
        }
        // Held claims and precedence patch what they would never refuse.
        let only_patches = webhook.policy.claims.has_held || webhook.policy.settles_unclaimed;
        let is_denied = |findings: Vec<Finding>| findings.iter().any(|finding| finding.action == Action::Deny);
        if !findings.is_empty() && !only_patches && !is_denied(ask(Phase::Validate, &sent)?.1) {
            return Err("it is patched, but would be admitted without the patch".to_owned());
        }
        let (verdict, of_validation) = ask(Phase::Validate, &stored)?;
        findings.extend(of_validation);
        let denial = verdict.pointer("/response/status/message").and_then(Value::as_str).unwrap_or_default().to_owned();
        Ok(Self { sent, stored, denial, findings })
    }

    /// How it differs from what the case expects.
    pub fn mismatch(&self, case: &Case) -> Option<String> {
        let with = |actions: &'static [Action]| self.findings.iter().filter(|it| actions.contains(&it.action));
        let causes =
            Vec::from_iter(with(&[Action::Deny]).map(|it| format!("{} {}", it.rule, it.path).trim_end().to_owned()));
        let expected = case.deny.as_deref().unwrap_or_default();
        let fits = |line: &String, cause: &String| {
            cause.strip_prefix(line).is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '.', '[']))
        };
        if !expected.iter().all(|line| causes.iter().any(|cause| fits(line, cause)))
            || !causes.iter().all(|cause| expected.iter().any(|line| fits(line, cause)))
        {
            let verdict = |causes: &[String]| {
                if causes.is_empty() { "admitted".to_owned() } else { format!("denied by {}", causes.join(", ")) }
            };
            let first = with(&[Action::Deny]).next().map(|it| format!(": {}", it.message)).unwrap_or_default();
            return Some(format!("expected {}, got {}{first}", verdict(expected), verdict(&causes)));
        }
        if let Some(words) = case.says.iter().flatten().find(|words| !self.denial.contains(*words)) {
            return Some(format!(
                "expected the denial to say {}, got: {}",
                quoted(words),
                self.denial.replace('\n', " ")
            ));
        }
        if !causes.is_empty() {
            return None;
        }
        let wanted = case.patched.as_ref().map_or(self.sent.clone(), |patch| merged(&self.sent, patch));
        if let Some((pointer, [wanted, got])) = difference(String::new(), &wanted, &self.stored) {
            return Some(format!(
                "expected {} to be stored at {pointer}, got {}",
                clipped(&wanted, 300),
                clipped(&got, 300)
            ));
        }
        let warned = BTreeSet::from_iter(with(&[Action::Warn, Action::Patch]).map(|finding| finding.rule));
        let wanted = BTreeSet::from_iter(case.warn.iter().flatten().map(String::as_str));
        (warned != wanted).then(|| format!("expected warnings of {}, got {}", json!(wanted), json!(warned)))
    }
}

fn patched(object: &Value, mutation: &Value) -> anyhow::Result<Value> {
    let mut object = object.clone();
    if let Some(patch) = mutation.pointer("/response/patch").and_then(Value::as_str) {
        json_patch::patch(&mut object, &serde_json::from_slice::<json_patch::Patch>(&STANDARD.decode(patch)?)?)?;
    }
    Ok(object)
}

/// The first place at which two values differ, and what each has there.
fn difference(pointer: String, a: &Value, b: &Value) -> Option<(String, [String; 2])> {
    let below = |key: String, a: Option<&Value>, b: Option<&Value>| match a.zip(b) {
        Some((a, b)) => difference(format!("{pointer}/{key}"), a, b),
        None => Some((format!("{pointer}/{key}"), [a, b].map(|it| it.map_or("nothing".to_owned(), Value::to_string)))),
    };
    match (a, b) {
        _ if a == b => None,
        (Value::Object(a), Value::Object(b)) => {
            a.keys().chain(b.keys()).find_map(|key| below(key.clone(), a.get(key), b.get(key)))
        }
        (Value::Array(a), Value::Array(b)) => {
            (0..a.len().max(b.len())).find_map(|at| below(at.to_string(), a.get(at), b.get(at)))
        }
        _ => Some((pointer, [a, b].map(Value::to_string))),
    }
}
