//! What would become of a stored object's next write, asked before a rule is enforced.

use jiff::Timestamp;

use super::mutate::mutate;
use super::objects::Objects;
use super::offer::default::note_defaults;
use super::ownership::claims::next_edit::NextEdit;
use super::ownership::claims::{self, ClaimFindings};
use super::prelude::*;
use super::request::Revision;
use super::rules::RULES;
use super::rules::ownership::field;
use super::rules::request::malformed;
use super::validate::decide;
use crate::k8s::FieldSet;
use crate::policy::{CUSTOM, Settings};

const OTHER_EDITS_PASS: &str = "other edits pass, but one of this would be";

/// A write that has yet to come.
#[derive(Clone, Copy)]
pub struct Rehearsed<'a> {
    pub writer: Writer<'a>,
    pub field_manager: &'a str,
    pub act: Act,
    /// What the writer sets. Without it, it sets everything.
    pub fields: Option<&'a FieldSet>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Act {
    /// It makes the object anew, as after the deletion of its namespace.
    Create,
    /// Its manifest changes somewhere. A claimed value that the manifest only repeats need not be
    /// among that.
    Edit,
    /// It changes each of its fields in an object that is another writer's.
    Touch,
}

/// Lifts the Mesh's `mode`, and puts the rules that `is_chosen` picks by their ids in `enforce` mode.
/// A rule that is off, or takes no part in admission, keeps its own mode.
pub fn enforce(policy: &mut Policy, is_chosen: impl Fn(&str) -> bool) {
    let raise = |settings: &Settings, mode: Mode| {
        if is_chosen(settings.rule.id) && !is_audit_only(settings.rule) {
            Mode::Enforce
        } else {
            mode
        }
    };
    policy.enforce(raise, is_chosen(field::RULE.spec.id));
}

fn is_audit_only(spec: &RuleSpec) -> bool {
    RULES
        .iter()
        .any(|it| it.spec.id == spec.id && matches!(it.check, Check::Audit(_)))
}

pub fn rehearse(
    policy: &Policy,
    write: Rehearsed<'_>,
    resource: &Resource<'_>,
    now: Timestamp,
) -> Vec<Finding> {
    let is_create = write.act == Act::Create;
    let request = Request {
        operation: if is_create {
            Operation::Create
        } else {
            Operation::Update
        },
        old: (!is_create).then_some(resource.json),
        field_manager: write.field_manager,
        is_rehearsal: true,
        revision: Revision::ToCome,
        ..Request::recreate(write.writer, resource)
    };
    let identity = request.identity(policy);
    if identity.role == Role::Controller {
        return Vec::new();
    }
    // One rule's default can satisfy another rule, as a claim's label can enrol a Namespace.
    let mutation = is_create.then(|| mutate(policy, &request, now)).flatten();
    let request = Request {
        new: mutation.as_ref().map(|it| &*it.after).or(request.new),
        ..request
    };
    let objects = Objects::new(policy, &request, malformed::read);
    let decided = Review::new(policy, &request, &identity, &objects, now).and_then(|review| {
        let mut findings = decide(&review, conflicts(&review, write));
        note_defaults(&review, &mut findings);
        objects.verify()?;
        Ok(findings)
    });
    let mut findings = decided.unwrap_or_else(|malformed| vec![*malformed]);
    findings.extend(mutation.iter().flat_map(|it| &it.findings).cloned());
    if write.act == Act::Touch
        && write
            .fields
            .is_some_and(|fields| fields.at(&["spec"]).is_none())
    {
        findings.retain(|finding| !is_about_content(finding));
    }
    // The stored stamps say nothing about those of the next write.
    findings.retain(|finding| {
        !RULES
            .iter()
            .any(|it| it.spec.id == finding.rule && matches!(it.check, Check::Stamps(_)))
    });
    let is_repaired =
        |finding: &Finding| finding.action == Action::Deny && finding.remedy.is_some();
    findings
        .into_iter()
        .map(|finding| {
            if is_repaired(&finding) {
                finding.patched()
            } else {
                finding
            }
        })
        .collect()
}

/// Whether it is about what an object says, and not about who writes it.
pub fn is_about_content(finding: &Finding) -> bool {
    finding.rule.starts_with(CUSTOM)
        || RULES.iter().any(|it| {
            it.spec.id == finding.rule
                && matches!(it.check, Check::Tenant(..) | Check::Everywhere(..))
        })
}

/// Whether the finding only foretells what an edit of another team's value would meet.
pub fn is_forecast(finding: &Finding) -> bool {
    finding.message.starts_with(OTHER_EDITS_PASS)
}

fn conflicts(review: &Review<'_>, write: Rehearsed<'_>) -> ClaimFindings {
    if write.act == Act::Create {
        return claims::conflicts(review);
    }
    let claims = claims::active_claims(review);
    if claims.iter().all(|active| active.permits_writer) {
        return ClaimFindings::default();
    }
    let managed = write
        .fields
        .map(|fields| fields.slots(review.new_object().root()));
    let edit = NextEdit::of(review, &claims, managed.as_ref());
    if write.act == Act::Touch {
        return ClaimFindings::of(review, edit.conflicts);
    }
    let is_barred = edit.is_barred();
    let mut conflicts = ClaimFindings::of(review, edit.summary());
    for finding in conflicts.zone.iter_mut().chain(&mut conflicts.claims) {
        if !is_barred && finding.action == Action::Deny {
            let outcome = if finding.remedy.take().is_some() {
                "put back"
            } else {
                "refused"
            };
            finding
                .message
                .insert_str(0, &format!("{OTHER_EDITS_PASS} {outcome}: "));
            (finding.action, finding.liftable) = (Action::Warn, None);
        }
    }
    conflicts
}
