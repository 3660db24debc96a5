//! The response half of an AdmissionReview, within what the API server, kubectl and Flux do with
//! it. kube's type sends the patch as an array of numbers and sets no code, so it is not used.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use serde_json::{Value, json};

use super::decision::Decision;
use super::request::{API_VERSION, KIND};
use crate::engine::{Action, Finding};
use crate::text::{clipped, counted, listed, one_line};

/// A denial lists this many findings, and counts the rest.
const MAX_FINDINGS: usize = 50;
/// Past 4,096 characters of warnings the API server cuts each one short. The two webhooks share
/// them.
const WARNING_BUDGET: usize = 1900;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OutgoingReview<'a> {
    api_version: &'a str,
    kind: &'a str,
    response: Response<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    /// Entries for the API server's audit log, which it writes under the webhook's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'a str, String>,
}

pub fn encode(
    uid: &str,
    decision: Option<&Decision>,
    patch: Option<String>,
) -> serde_json::Result<Vec<u8>> {
    let status: Option<Value> = decision.and_then(denial);
    let response: Response = Response {
        uid,
        allowed: status.is_none(),
        status,
        patch_type: patch.is_some().then_some("JSONPatch"),
        patch: patch.map(|patch| STANDARD.encode(patch)),
        warnings: decision.map(warnings).unwrap_or_default(),
        audit_annotations: decision.map(audit_annotations).unwrap_or_default(),
    };
    // Growing would copy a large patch, into twice the room.
    let room: usize = match &response.patch {
        Some(patch) => uid.len() + patch.len() + patch.len().min(64 << 10),
        None => uid.len(),
    };
    let mut body: Vec<u8> = Vec::with_capacity(room + 128);
    let review = OutgoingReview {
        api_version: API_VERSION,
        kind: KIND,
        response,
    };
    serde_json::to_writer(&mut body, &review).map(|()| body)
}

fn denial(decision: &Decision) -> Option<Value> {
    let total = decision.with(Action::Deny).count();
    if total == 0 {
        return None;
    }
    let shown = || decision.with(Action::Deny).take(MAX_FINDINGS);
    // kubectl prints the message and not the causes, so the message says everything.
    let mut lines = vec![format!(
        "{} has {}:",
        decision.object,
        counted(total, "problem")
    )];
    lines.extend(shown().map(|finding| one_line(&finding.to_string()).into_owned()));
    if total > MAX_FINDINGS {
        lines.push(format!(
            "… and {} more; `demarc check` lists them all.",
            total - MAX_FINDINGS
        ));
    }
    if !decision.offers.is_empty() {
        lines.push(
            "If this operator is meant to write this, the platform team can add to the policy:"
                .to_owned(),
        );
        lines.extend(decision.offers.iter().map(ToString::to_string));
    }

    let (code, reason) = if shown().any(|it| it.is_not_found) {
        (404, "NotFound")
    } else {
        (403, "Forbidden")
    };
    Some(json!({
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": defused(&lines.join("\n")),
        "details": {"causes": shown().map(cause).collect::<Value>()},
    }))
}

fn cause(finding: &Finding) -> Value {
    json!({
        "reason": finding.rule,
        "field": defused(&finding.path.to_string()),
        "message": defused(&finding.message),
    })
}

/// The text without the words that Flux takes for an immutability error, "is immutable" and
/// "immutable field". With `force` it would delete the object, and those words can come in with
/// anyone's text.
fn defused(text: &str) -> String {
    text.replace("immutable", "im-mutable")
}

fn warnings(decision: &Decision) -> Vec<String> {
    let mut budget = WARNING_BUDGET;
    let mut lines = Vec::new();
    let mut left_out: BTreeMap<&str, usize> = BTreeMap::new();
    for finding in decision
        .findings
        .iter()
        .filter(|it| matches!(it.action, Action::Warn | Action::Patch))
    {
        let line = (budget > 0)
            .then(|| clipped(&one_line(&finding.to_string()), WARNING_BUDGET / 2).into_owned());
        budget = budget.saturating_sub(line.as_ref().map_or(0, String::len));
        match line {
            Some(line) if budget > 0 => lines.push(line),
            _ => *left_out.entry(finding.rule).or_default() += 1,
        }
    }
    for (rule, count) in left_out {
        lines.push(format!(
            "[{rule}] {} not shown.",
            counted(count, "more warning")
        ));
    }
    lines
}

fn audit_annotations(decision: &Decision) -> BTreeMap<&'static str, String> {
    let mut lists: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for finding in &decision.findings {
        lists
            .entry(finding.action.into_str())
            .or_default()
            .insert(finding.rule);
        if let Some(exception) = &finding.exception {
            lists.entry("exceptions").or_default().insert(exception);
        }
    }
    let mut annotations: BTreeMap<&str, String> = lists
        .into_iter()
        .map(|(key, values)| (key, Vec::from_iter(values).join(",")))
        .collect();
    if decision.breaks_glass() {
        annotations.insert("break-glass", "true".to_owned());
    }
    let conflicts = decision.conflicts();
    if !conflicts.is_empty() {
        // The two webhooks share a name, and the API server keeps only the first value of a key.
        let key = if decision.action() == Action::Patch {
            "restored"
        } else {
            "conflicts"
        };
        annotations.insert(key, listed(conflicts.keys()));
    }
    if let Some(change) = &decision.change {
        let entries = [
            ("actor", Some(&decision.user)),
            ("authority", Some(&change.authority)),
            ("commit", change.commit.as_ref()),
            ("digest-before", change.before.as_ref()),
            ("digest-after", change.after.as_ref()),
            ("policy-digest", Some(&change.policy_digest)),
        ];
        annotations.extend(
            entries
                .into_iter()
                .filter_map(|(key, value)| Some((key, value?.clone()))),
        );
    }
    annotations
}
