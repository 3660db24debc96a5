//! The verdict on a write. It trusts nothing about `mutate`, since another webhook can change the
//! object in between.

use std::collections::HashMap;

use jiff::Timestamp;

use super::change::ChangeRecord;
use super::mutate::{Mutation, mutate};
use super::objects::Objects;
use super::ownership::claims::{self, ClaimFindings};
use super::ownership::pruning;
use super::prelude::*;
use super::relatives::query::{self, Query};
use super::rules::ownership::unclaimed;
use super::rules::request::malformed;
use super::{ceiling, content, custom, relatives, rules, zones};

/// What a server needs to know of a write.
#[derive(Default)]
pub struct Validation {
    pub findings: Vec<Finding>,
    /// The change record, if it is admitted and no dry run.
    pub change: Option<ChangeRecord>,
    /// The relatives to read, where the findings may rest on a cache that is behind.
    pub query: Option<Query>,
}

/// The findings on a write. It is refused if any finding's action is [`Action::Deny`].
pub fn validate(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Vec<Finding> {
    validate_then(policy, request, now, |_, _| {}).findings
}

/// The same findings, with what follows from them for a write that the API server has sent.
pub fn validate_write(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Validation {
    validate_then(policy, request, now, add_consequences)
}

fn add_consequences(review: &Review<'_>, validation: &mut Validation) {
    let request = review.request;
    if !request.is_dry_run && !denies(&validation.findings) {
        validation.change = ChangeRecord::of(review, &validation.findings);
    }
    if request.facts.is_some() && request.fresh.is_none() {
        validation.query = query::to_read(review);
    }
}

/// Mutates and then validates, as the API server does.
pub fn admit(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Vec<Finding> {
    let Some(Mutation {
        after,
        mut findings,
        ..
    }) = mutate(policy, request, now)
    else {
        return validate(policy, request, now);
    };
    findings.extend(validate(
        policy,
        &Request {
            new: Some(&after),
            ..*request
        },
        now,
    ));
    findings
}

/// The findings on the content of an object as it is. One that is stored does not get the defaults
/// that it lacks.
pub fn inspect(policy: &Policy, resource: &Resource<'_>, now: Timestamp) -> Vec<Finding> {
    let request = Request::recreate(Writer::Unnamed, resource);
    let mut findings = admit(policy, &request, now);
    if resource.is_stored
        && findings
            .iter()
            .any(|finding| finding.action == Action::Patch)
    {
        let unpatched = validate(policy, &request, now);
        let messages: HashMap<_, _> = unpatched
            .iter()
            .map(|it| ((it.rule, &it.path), &it.message))
            .collect();
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.action == Action::Patch)
        {
            let message = messages
                .get(&(finding.rule, &finding.path))
                .map_or(&finding.message, |it| *it);
            finding.message = format!(
                "{message} It is older than the default, which is written only when it changes."
            );
            finding.action = Action::Warn;
        }
    }
    findings
}

fn validate_then(
    policy: &Policy,
    request: &Request<'_>,
    now: Timestamp,
    then: fn(&Review<'_>, &mut Validation),
) -> Validation {
    let identity = request.identity(policy);
    if identity.role == Role::Controller || request.is_diff(policy) {
        return Validation::default();
    }
    let with = |findings: Vec<Finding>| Validation {
        findings,
        ..Validation::default()
    };
    let objects = Objects::new(policy, request, malformed::read);
    let decided = Review::new(policy, request, &identity, &objects, now).and_then(|review| {
        let mut validation = with(decide(&review, claims::conflicts(&review)));
        // The old object is parsed only on demand, so whether it could be read is known only now.
        // The rest comes after this, since it must never change a verdict.
        objects.verify()?;
        ceiling::apply(policy, request, &mut validation.findings);
        then(&review, &mut validation);
        Ok(validation)
    });
    let mut validation = decided.unwrap_or_else(|malformed| with(vec![*malformed]));
    let mut findings = validation.findings.iter_mut();
    if let Some(finding) = findings.find(|it| it.rule == malformed::RULE.spec.id)
        && request.changes_nothing()
    {
        finding.action = finding.action.min(Action::Warn);
    }
    ceiling::apply(policy, request, &mut validation.findings);
    validation
}

pub(super) fn decide(review: &Review<'_>, conflicts: ClaimFindings) -> Vec<Finding> {
    let (mut findings, is_refused) = zones::findings(review, conflicts.zone);
    // A rehearsal also names what would be refused next, so that one round of fixes is enough.
    // Whoever breaks the glass is not stopped by a zone, and needs to hear the rest.
    let breaks_glass: bool = review.request.breaks_glass(review.policy);
    if !is_refused || review.request.is_rehearsal || breaks_glass {
        findings.extend(conflicts.claims);
        findings.extend(
            conflicts
                .held
                .into_iter()
                .filter(|finding| finding.action != Action::Deny || breaks_glass),
        );
        findings.extend(claims::defaults(review).1);
        findings.extend(unclaimed::unread_managers(review));
        findings.extend(content::findings(review));
        findings.extend(custom::findings(review));
        findings.extend(relatives::findings(review));
        findings.extend(seams(review));
    }
    // Another denial says enough, unless Helm would be stuck on it.
    let is_denied = denies(&findings);
    findings.extend(pruning::finding(review).filter(|finding| !is_denied || finding.is_not_found));
    // A write that is denied was not stamped either, which is not what its writer needs to hear.
    if !denies(&findings) {
        for (rule, settings) in rules::enabled(review) {
            if let Check::Stamps(check) = rule.check {
                let violations = check(review, &|| content::written_defaults(review)).into_iter();
                findings.extend(violations.map(|(path, message)| {
                    review.finding(&rule.spec, settings.mode, path, message)
                }));
            }
        }
    }
    findings
}

fn seams(review: &Review<'_>) -> Vec<Finding> {
    let (request, mut findings) = (review.request, Vec::new());
    for (rule, settings) in rules::enabled(review) {
        if let Check::Seam(check, _) = rule.check
            && rule.spec.kinds.contains(&request.kind)
            && request.subresource.is_empty()
        {
            for seam in check(review) {
                let mode = if seam.is_advice {
                    settings.mode.min(Mode::Warn)
                } else {
                    settings.mode
                };
                findings.push(review.finding(&rule.spec, mode, seam.path, seam.message));
            }
        }
    }
    findings
}

fn denies(findings: &[Finding]) -> bool {
    findings
        .iter()
        .any(|finding| finding.action == Action::Deny)
}
