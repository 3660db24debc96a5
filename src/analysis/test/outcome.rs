//! Takes a write the way that the API server would, through both webhooks.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::admission::{Known, Phase, Webhook};
use crate::engine::{Action, Facts, Finding};
use crate::policy::Policy;

pub struct CaseOutcome {
    /// The object as its writer sent it.
    pub sent: Value,
    /// The object with the patch applied.
    pub stored: Value,
    /// The denial's message. Empty if the write is admitted.
    pub denial: String,
    pub findings: Vec<Finding>,
}

impl CaseOutcome {
    /// Calls `/mutate`, applies its patch, and calls `/validate`.
    pub fn of(
        webhook: &Webhook,
        request: &Value,
        facts: Option<&Facts>,
        now: Timestamp,
    ) -> Result<Self, String> {
        let ask =
            |phase: Phase, object: &Value| review(webhook, request, phase, object, facts, now);
        let sent = request.get("object").cloned().unwrap_or_default();
        let mutation = ask(Phase::Mutate, &sent)?;
        let mut findings = mutation.findings;
        let stored = patched(&sent, &mutation.body)
            .map_err(|error| format!("the patch does not apply: {error}"))?;
        let second = ask(Phase::Mutate, &stored)?;
        if patched(&stored, &second.body).ok().as_ref() != Some(&stored) {
            return Err("a second patch changes the object again".to_owned());
        }
        if let Some(finding) = findings
            .iter()
            .find(|it| stands_for_denial(&webhook.policy, it, &findings))
            && !denies(&ask(Phase::Validate, &sent)?.findings)
        {
            return Err(format!(
                "{} patches it, but would admit it without the patch",
                finding.rule
            ));
        }
        let validation = ask(Phase::Validate, &stored)?;
        findings.extend(validation.findings);
        let denial = validation
            .body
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
}

/// What one webhook answers, and the findings behind that.
struct Reply {
    body: Value,
    findings: Vec<Finding>,
}

pub fn denies(findings: &[Finding]) -> bool {
    findings
        .iter()
        .any(|finding| finding.action == Action::Deny)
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

/// Whether `/validate` must refuse the write that lacks this patch. It need not for a default that
/// fills in a value which a held claim or precedence has just put back.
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

/// Sends the request to one webhook, with `object` as its new object.
fn review(
    webhook: &Webhook,
    request: &Value,
    phase: Phase,
    object: &Value,
    facts: Option<&Facts>,
    now: Timestamp,
) -> Result<Reply, String> {
    let mut request = request.clone();
    if let Some(fields) = request.as_object_mut() {
        fields.insert("object".to_owned(), object.clone());
    }
    let review =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let answer = webhook.answer_at(
        now,
        phase,
        review.to_string().as_bytes(),
        Known {
            facts,
            ..Known::default()
        },
    )?;
    let body: Value = serde_json::from_slice(&answer.body).map_err(|error| error.to_string())?;
    let findings = answer.decision.map(|it| it.findings).unwrap_or_default();
    Ok(Reply { body, findings })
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
