//! The one decision that the webhook and every command share: a pure function of policy, request and clock.

mod content;
mod facts;
mod finding;
mod mutate;
mod ownership;
mod preexisting;
mod provenance;
mod request;
mod review;
mod rule;
mod rules;
mod tenancy;

use jiff::Timestamp;

pub use self::facts::{Facts, Workload};
pub use self::finding::{Action, Conflict, Finding};
pub use self::mutate::mutate;
pub use self::ownership::{covering, mode_of_claims};
pub use self::provenance::{ChangeRecord, Kustomization, Revision};
pub use self::request::{Request, Writer};
use self::review::{Objects, Review};
pub use self::rule::Rule;
use self::rule::{Check, Seam};
pub use self::rules::RULES;
pub use self::rules::isolation::gateway::resolve as resolve_gateway;
use crate::policy::{Mode, Policy, Role, RuleSpec};

pub fn catalogue() -> Vec<&'static RuleSpec> {
    RULES.iter().map(|rule| &rule.spec).collect()
}

/// Judges a write as it stands. It is refused if any finding's action is [`Action::Deny`].
pub fn validate(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Vec<Finding> {
    validate_then(policy, request, now, |_| None).0
}

/// The same and, if the write is admitted, what goes on record of it.
pub fn validate_and_record(
    policy: &Policy,
    request: &Request<'_>,
    now: Timestamp,
) -> (Vec<Finding>, Option<ChangeRecord>) {
    validate_then(policy, request, now, ChangeRecord::of)
}

fn validate_then(
    policy: &Policy,
    request: &Request<'_>,
    now: Timestamp,
    record: fn(&Review<'_>) -> Option<ChangeRecord>,
) -> (Vec<Finding>, Option<ChangeRecord>) {
    let identity = request.identity(policy);
    if identity.role == Role::Controller {
        return (Vec::new(), None);
    }
    let objects = Objects::new(policy, request);
    let decided = Review::new(policy, request, &identity, &objects, now).and_then(|review| {
        let findings = decide(&review);
        // The old object is parsed only on demand, so whether it could be read is known only now. The record comes
        // after this, since it must never change a verdict.
        objects.verify()?;
        let change = (!denies(&findings)).then(|| record(&review)).flatten();
        Ok((findings, change))
    });
    decided.unwrap_or_else(|malformed| (vec![*malformed], None))
}

fn denies(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.action == Action::Deny)
}

/// Patch, then verdict, as the API server asks for them.
pub fn admit(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Vec<Finding> {
    let (patched, mut findings) =
        mutate(policy, request, now).map(|it| (Some(it.after.to_string()), it.findings)).unwrap_or_default();
    findings.extend(validate(policy, &Request { new: patched.as_deref().or(request.new), ..*request }, now));
    findings
}

/// Applies the mode and the Exceptions to what a command has found out about an object. `None` if the rule is off.
pub fn about(policy: &Policy, request: &Request<'_>, now: Timestamp, rule: &str, message: String) -> Option<Finding> {
    let (identity, objects) = (request.identity(policy), Objects::new(policy, request));
    let review = Review::new(policy, request, &identity, &objects, now).ok()?;
    let (rule, settings) = review.rules().find(|(known, _)| known.spec.id == rule)?;
    Some(review.finding(rule, settings.mode, Default::default(), message))
}

fn seams(review: &Review<'_>) -> Vec<Finding> {
    let (request, mut findings) = (review.request, Vec::new());
    for (rule, settings) in review.rules() {
        if let Check::Seam(check) = rule.check
            && rule.spec.kinds.contains(&request.kind)
            && request.subresource.is_empty()
        {
            let mode = |seam: &Seam| if seam.is_advice { settings.mode.min(Mode::Warn) } else { settings.mode };
            findings.extend(
                check(review).into_iter().map(|seam| review.finding(rule, mode(&seam), seam.path, seam.message)),
            );
        }
    }
    findings
}

fn decide(review: &Review<'_>) -> Vec<Finding> {
    let contest = ownership::contest(review);
    let (mut findings, is_refused) = zones(review, contest.zone);
    if !is_refused {
        findings.extend(contest.claims);
        findings.extend(content::findings(review));
        findings.extend(seams(review));
    }
    // A write that cannot be put right is not stamped either, and that is not what its writer needs to hear.
    if !denies(&findings) {
        findings.extend(rules::provenance::stamp::findings(review));
    }
    findings
}

/// The first zone rule that denies is the whole answer.
fn zones(review: &Review<'_>, platform: Vec<Finding>) -> (Vec<Finding>, bool) {
    let mut findings = platform;
    let mut rules = review.rules().filter(|_| review.identity.role == Role::Writer && review.request.has_writer());
    while !findings.iter().any(|finding| finding.action == Action::Deny && finding.remedy.is_none()) {
        let Some((rule, settings)) = rules.next() else { return (findings, false) };
        if let Check::Writer(check) = rule.check {
            findings
                .extend(check(review).map(|message| review.finding(rule, settings.mode, Default::default(), message)));
        }
    }
    (findings, true)
}
