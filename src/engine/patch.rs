//! Makes demarc's changes to an object.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::case::{Case, Objects};
use super::managed_fields::{self, Manager};
use super::object::MOST_VALUES;
use super::provenance::stamps;
use super::{Action, Finding, Kustomization, Request, content, ownership, zones};
use crate::path::{Path, Step};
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

pub enum Edit {
    /// Makes the maps above it where they are missing.
    Set(Value),
    Remove,
    /// Replaces a list with these entries.
    Rebuild(Vec<Entry>),
}

pub enum Entry {
    /// The list's own entry at this position.
    Kept(usize),
    Restored(Value),
}

/// An object with demarc's changes made.
pub struct Mended {
    pub after: Value,
    /// One for each change but the stamps, with [`Action::Patch`].
    pub findings: Vec<Finding>,
    /// Whose revision would make a difference. With one, there may be no change yet.
    pub source: Option<Kustomization>,
    before: Value,
    managers: Option<Vec<Manager>>,
}

impl Mended {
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

/// Writes defaults, restores claimed values, and stamps. `None` if there is nothing to change; [`super::judge`] has
/// the last word.
pub fn mend(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Option<Mended> {
    let may_restore = request.operation == Operation::Update && policy.may_claim(request.kind, request.namespace);
    let may_default = request.operation != Operation::Delete && content::may_default(policy, request);
    let may_stamp = stamps::apply_to(policy, request);
    let identity = (may_restore || may_default || may_stamp)
        .then(|| request.identity(policy))
        .filter(|it| it.role != Role::Controller)?;
    let plan = |mended: &Option<Mended>, step: &dyn Fn(&Case<'_>) -> Patch| {
        let json = mended.as_ref().map(|mended| mended.after.to_string());
        let request = Request { new: json.as_deref().or(request.new), ..*request };
        let objects = Objects::new(policy, &request);
        let patch = step(&Case::new(policy, &request, &identity, &objects, now).ok()?);
        objects.verify().ok().filter(|()| !patch.edits.is_empty() || patch.source.is_some()).map(|()| patch)
    };

    // Defaults come first, so that a missing value which one writes anyway is no conflict.
    let mut mended = None;
    if let Some(patch) = may_default.then(|| plan(&mended, &content::defaults)).flatten() {
        mended = Some(apply(mended, request, patch)?);
    }
    let restoration = may_restore.then(|| plan(&mended, &restorations)).flatten();
    let is_restored = restoration.is_some();
    if let Some(patch) = restoration {
        mended = Some(apply(mended, request, patch)?);
        // Restoring an absence can leave a gap for a default.
        if let Some(patch) = may_default.then(|| plan(&mended, &content::defaults)).flatten() {
            mended = Some(apply(mended, request, patch)?);
        }
        // Entries that are paired by position can shift as they are put back. Then there is no sure repair.
        if plan(&mended, &restorations).is_some() {
            return None;
        }
    }
    // Stamps come last, since they are of the spec that will be stored.
    let named = (may_stamp && is_restored).then(|| plan(&None, &stamps::source)?.source).flatten();
    if let Some(patch) = may_stamp.then(|| plan(&mended, &|case| stamps::patch(case, named.as_ref()))).flatten() {
        mended = Some(apply(mended, request, patch)?);
    }
    if is_restored {
        let (mended, old) = (mended.as_mut()?, whole(request.old?)?);
        mended.managers = managed_fields::repaired(&old, &mended.before, &mended.after);
    }
    mended.filter(|mended| mended.before != mended.after || mended.source.is_some())
}

fn restorations(case: &Case<'_>) -> Patch {
    let mut contest = ownership::contest(case);
    for (_, edit) in contest.edits.iter_mut().filter(|_| case.request.is_scale()) {
        // A Scale says zero by leaving its replicas out.
        if matches!(edit, Edit::Set(replicas) if *replicas == 0) {
            *edit = Edit::Remove;
        }
    }
    let (zone, is_refused) = zones(case, contest.zone);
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

fn apply(mended: Option<Mended>, request: &Request<'_>, patch: Patch) -> Option<Mended> {
    let mut mended = mended.or_else(|| {
        let before = whole(request.new?)?;
        Some(Mended { after: before.clone(), before, findings: Vec::new(), source: None, managers: None })
    })?;
    for (path, edit) in patch.edits {
        make(&mut mended.after, &path, edit)?;
    }
    mended.source = patch.source;
    mended.findings.extend(patch.findings.into_iter().map(|finding| Finding {
        action: Action::Patch,
        message: finding.remedy.unwrap_or(finding.message),
        remedy: None,
        ..finding
    }));
    Some(mended)
}

/// This reads `status` and `managedFields` too, which the limit on values has not yet seen.
pub fn whole(json: &str) -> Option<Value> {
    // A map takes about three times the memory of another value.
    let most_values: usize = json
        .bytes()
        .map(|byte| match byte {
            b'{' => 3,
            b',' | b'[' => 1,
            _ => 0,
        })
        .sum();
    (most_values <= MOST_VALUES).then(|| serde_json::from_str(json).ok())?
}

fn make(object: &mut Value, path: &Path, edit: Edit) -> Option<()> {
    let (last, above) = path.0.split_last()?;
    let parent = above.iter().try_fold(object, descend)?;
    match (edit, last) {
        (Edit::Remove, Step::Key(key)) => drop(parent.as_object_mut()?.remove(key)),
        (Edit::Remove, Step::Index(_)) => return None,
        (Edit::Set(value), _) => *descend(parent, last)? = value,
        (Edit::Rebuild(entries), _) => {
            let list = descend(parent, last)?;
            let entries = entries.into_iter().map(|entry| match entry {
                Entry::Kept(index) => list.get_mut(index).map(Value::take),
                Entry::Restored(value) => Some(value),
            });
            *list = entries.collect::<Option<_>>()?;
        }
    }
    Some(())
}

fn descend<'v>(value: &'v mut Value, step: &Step) -> Option<&'v mut Value> {
    match step {
        Step::Index(index) => value.get_mut(*index),
        Step::Key(key) => {
            if value.is_null() {
                *value = Value::Object(Map::new());
            }
            Some(value.as_object_mut()?.entry(key).or_insert(Value::Null))
        }
    }
}
