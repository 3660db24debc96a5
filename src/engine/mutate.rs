//! Makes demarc's changes to an object.

use jiff::Timestamp;
use serde_json::Value;

use super::finding::{Action, Finding};
use super::provenance::{Kustomization, stamps};
use super::request::Request;
use super::review::{Objects, Review};
use super::{content, ownership, zones};
use crate::k8s::Path;
use crate::k8s::managed_fields::{self, Manager};
use crate::k8s::patch::{Edit, editable};
use crate::policy::{Operation, Policy, Role};

#[derive(Default)]
pub struct Patch {
    /// To be made in order.
    pub edits: Vec<(Path, Edit)>,
    /// What the edits put right.
    pub findings: Vec<Finding>,
    /// Whose revision would make a difference.
    pub source: Option<Kustomization>,
}

/// An object with demarc's changes made.
pub struct Mutation {
    pub after: Value,
    /// One for each change but the stamps, with [`Action::Patch`].
    pub findings: Vec<Finding>,
    /// Whose revision would make a difference. With one, there may be no change yet.
    pub source: Option<Kustomization>,
    before: Value,
    managers: Option<Vec<Manager>>,
}

impl Mutation {
    /// The changes as a JSON Patch.
    pub fn patch(&self) -> serde_json::Result<Option<String>> {
        if self.before == self.after {
            return Ok(None);
        }
        let mut operations: Vec<String> =
            json_patch::diff(&self.before, &self.after).iter().map(ToString::to_string).collect();
        if let Some(managers) = &self.managers {
            // Written whole and not through a `Value`, which would lose the order of its keys.
            let managers = serde_json::to_string(managers)?;
            operations.push(format!(r#"{{"op":"add","path":"/metadata/managedFields","value":{managers}}}"#));
        }
        Ok(Some(format!("[{}]", operations.join(","))))
    }
}

/// Writes defaults, restores claimed values, and stamps. `None` if there is nothing to change; [`super::validate`] has
/// the last word.
pub fn mutate(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Option<Mutation> {
    let may_restore = request.operation == Operation::Update && policy.may_claim(request.kind, request.namespace);
    let may_default = request.operation != Operation::Delete && content::may_default(policy, request);
    let may_stamp = stamps::apply_to(policy, request);
    let identity = (may_restore || may_default || may_stamp)
        .then(|| request.identity(policy))
        .filter(|it| it.role != Role::Controller)?;
    let plan = |mutation: &Option<Mutation>, step: &dyn Fn(&Review<'_>) -> Patch| {
        let json = mutation.as_ref().map(|mutation| mutation.after.to_string());
        let request = Request { new: json.as_deref().or(request.new), ..*request };
        let objects = Objects::new(policy, &request);
        let patch = step(&Review::new(policy, &request, &identity, &objects, now).ok()?);
        objects.verify().ok().filter(|()| !patch.edits.is_empty() || patch.source.is_some()).map(|()| patch)
    };

    // Defaults come first, so that a missing value which one writes anyway is no conflict.
    let mut mutation = None;
    if let Some(patch) = may_default.then(|| plan(&mutation, &content::defaults)).flatten() {
        mutation = Some(apply(mutation, request, patch)?);
    }
    let restoration = may_restore.then(|| plan(&mutation, &restorations)).flatten();
    let is_restored = restoration.is_some();
    if let Some(patch) = restoration {
        mutation = Some(apply(mutation, request, patch)?);
        // Restoring an absence can leave a gap for a default.
        if let Some(patch) = may_default.then(|| plan(&mutation, &content::defaults)).flatten() {
            mutation = Some(apply(mutation, request, patch)?);
        }
        // Entries that are paired by position can shift as they are put back. Then there is no sure repair.
        if plan(&mutation, &restorations).is_some() {
            return None;
        }
    }
    // Stamps come last, since they are of the spec that will be stored.
    let named = (may_stamp && is_restored).then(|| plan(&None, &stamps::source)?.source).flatten();
    if let Some(patch) = may_stamp.then(|| plan(&mutation, &|review| stamps::patch(review, named.as_ref()))).flatten() {
        mutation = Some(apply(mutation, request, patch)?);
    }
    if is_restored {
        let (mutation, old) = (mutation.as_mut()?, editable(request.old?)?);
        mutation.managers = managed_fields::repaired(&old, &mutation.before, &mutation.after);
    }
    mutation.filter(|mutation| mutation.before != mutation.after || mutation.source.is_some())
}

fn restorations(review: &Review<'_>) -> Patch {
    let mut contest = ownership::contest(review);
    for (_, edit) in contest.edits.iter_mut().filter(|_| review.request.is_scale()) {
        // A Scale says zero by leaving its replicas out.
        if matches!(edit, Edit::Set(replicas) if *replicas == 0) {
            *edit = Edit::Remove;
        }
    }
    let (zone, is_refused) = zones(review, contest.zone);
    if is_refused {
        return Patch::default();
    }
    let is_restored = |finding: &Finding| finding.action == Action::Deny && finding.remedy.is_some();
    Patch {
        edits: contest.edits,
        findings: zone.into_iter().chain(contest.claims).filter(is_restored).collect(),
        source: None,
    }
}

fn apply(mutation: Option<Mutation>, request: &Request<'_>, patch: Patch) -> Option<Mutation> {
    let mut mutation = mutation.or_else(|| {
        let before = editable(request.new?)?;
        Some(Mutation { after: before.clone(), before, findings: Vec::new(), source: None, managers: None })
    })?;
    for (path, edit) in patch.edits {
        crate::k8s::patch::apply(&mut mutation.after, &path, edit)?;
    }
    mutation.source = patch.source;
    mutation.findings.extend(patch.findings.into_iter().map(|finding| Finding {
        action: Action::Patch,
        message: finding.remedy.unwrap_or(finding.message),
        remedy: None,
        ..finding
    }));
    Some(mutation)
}
