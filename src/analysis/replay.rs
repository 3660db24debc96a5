//! Plays a loop's apply through the engine, as the API server would. No command merges objects in
//! any other way.

pub mod rounds;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::engine::{self, Action, Finding, Request, Revision, Writer};
use crate::gitops::{self, PlayedLoop};
use crate::k8s::apply::{Apply, with_managers};
use crate::k8s::{ObjectId, Path, Step, kinds};
use crate::policy::provenance::is_stamp;
use crate::policy::{DECLARED, Operation, Policy};

/// One loop's apply of one manifest.
pub struct LoopApply<'a> {
    pub policy: &'a Policy,
    pub id: &'a ObjectId,
    pub writer: Writer<'a>,
    pub applier: &'a PlayedLoop,
    pub manifest: &'a Value,
    /// The schema in a custom kind's CRD. Null where it is not known.
    pub schema: &'a Value,
}

/// The two objects of a review.
pub struct Reviewed {
    pub old: Option<Value>,
    pub new: Value,
}

pub struct Replayed {
    /// The object with demarc's changes. It is stored unless the write is refused.
    pub object: Value,
    pub findings: Vec<Finding>,
}

impl Replayed {
    pub fn denials(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.action == Action::Deny)
    }

    pub fn is_refused(&self) -> bool {
        self.denials().next().is_some()
    }
}

impl LoopApply<'_> {
    /// What `/mutate` is shown.
    pub fn reviewed(&self, stored: Option<&Value>) -> Reviewed {
        let kind = self.id.kind();
        let mut manifest = self.manifest.clone();
        let namespace = self
            .id
            .target()
            .namespace
            .filter(|_| kind != kinds::NAMESPACE);
        json_patch::merge(
            &mut manifest,
            &json!({"metadata": {"namespace": namespace}}),
        );
        json_patch::merge(
            &mut manifest,
            &self
                .applier
                .marks(self.id, &self.policy.provenance.argo_namespace),
        );
        let old = stored.map(|stored| with_managers(kind, stored));
        let apply = Apply {
            kind,
            manager: self.applier.field_manager(),
            manifest: &manifest,
            schema: self.schema,
        };
        Reviewed {
            new: apply.onto(old.as_ref()),
            old,
        }
    }

    /// Calls `mutate`, applies its patch, and calls `validate`.
    pub fn onto(&self, stored: Option<&Value>, now: Timestamp) -> Replayed {
        let Reviewed { old, new } = self.reviewed(stored);
        let old_json = old.as_ref().map(Value::to_string);
        let new_json = new.to_string();
        let request = Request {
            operation: if old.is_some() {
                Operation::Update
            } else {
                Operation::Create
            },
            old: old_json.as_deref(),
            field_manager: self.applier.field_manager(),
            revision: Revision::ToCome,
            ..Request::create(self.writer, self.id, &new_json)
        };
        let mut object = new;
        let mut findings = Vec::new();
        if let Some(mutation) = engine::mutate(self.policy, &request, now) {
            if let Ok(Some(patch)) = mutation.patch(&request) {
                object = patched(&object, &patch).unwrap_or(object);
            }
            findings = mutation.findings;
        }
        let json = object.to_string();
        findings.extend(engine::validate(
            self.policy,
            &Request {
                new: Some(&json),
                ..request
            },
            now,
        ));
        // The marks are this function's own, so that their being put back is no news.
        findings.retain(|finding| finding.action == Action::Deny || !is_about_mark(&finding.path));
        Replayed { object, findings }
    }
}

/// The object with a patch applied. The API server resets the generation after the last mutating
/// webhook.
fn patched(object: &Value, patch: &str) -> Option<Value> {
    let mut after = object.clone();
    json_patch::patch(
        &mut after,
        &serde_json::from_str::<json_patch::Patch>(patch).ok()?,
    )
    .ok()?;
    json_patch::merge(
        &mut after,
        &json!({"metadata": {"generation": object.pointer("/metadata/generation")}}),
    );
    Some(after)
}

fn is_about_mark(path: &Path) -> bool {
    let [Step::Key(metadata), Step::Key(map), Step::Key(key)] = path.0.as_slice() else {
        return false;
    };
    gitops::is_tracking_mark(&[metadata, map, key])
}

/// An object without what the API server, the loops and demarc note on it about its writers.
pub fn without_bookkeeping(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| key != "managedFields" && key != "generation");
        for map in ["labels", "annotations"] {
            let Some(entries) = metadata.get_mut(map).and_then(Value::as_object_mut) else {
                continue;
            };
            entries.retain(|key, _| !is_bookkeeping(&["metadata", map, key]));
            if entries.is_empty() {
                metadata.remove(map);
            }
        }
    }
    object
}

/// Whether these keys from the root lead to a tracking mark, a stamp, or the record of who declares
/// what.
pub fn is_bookkeeping(keys: &[&str]) -> bool {
    match keys {
        ["metadata", "annotations", key] if *key == DECLARED || is_stamp(key) => true,
        _ => gitops::is_tracking_mark(keys),
    }
}
