//! From a case to the request that the API server would send.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::history::{self, CaseUser};
use super::objects::{id_of, merged, objects, text};
use crate::analysis::replay::{LoopApply, Reviewed};
use crate::engine::Writer;
use crate::k8s::ObjectId;
use crate::policy::Policy;
use crate::policy::cases::{Case, Deletion};

pub struct Write {
    pub id: ObjectId,
    /// `request` of an AdmissionReview.
    pub request: Value,
    /// The new object, or else the old one.
    pub subject: Value,
}

/// The write that a case describes. `folder` is where the case's file is.
pub fn write(policy: &Policy, case: &Case, folder: &Path, now: Timestamp) -> Result<Write, String> {
    let user = CaseUser::of(
        case.writer
            .as_ref()
            .ok_or("a case needs its writer, as `as: NAMESPACE/ACCOUNT`")?,
    )?;
    let (mut old, mut new) = objects(policy, case, folder, now)?;
    let subject = new.clone().or(old.clone()).unwrap_or_default();
    let id = id_of(&subject);
    let api_version = text(&subject, "/apiVersion");
    let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
    let kind = id.kind();
    let mut options = Value::Null;
    if let (Some(through), Some(manifest)) = (case.applying_loop(), &new) {
        if case.sub_resource.is_some() {
            return Err(
                "a loop applies the object itself, so a case has only one of `loop` and \
                `subResource`"
                    .into(),
            );
        }
        let applier = history::applier(through)?;
        // The webhook reads the writer from the review.
        let writer = Writer::Unnamed;
        let apply = LoopApply {
            policy,
            id: &id,
            writer,
            applier: &applier,
            manifest,
            schema: &Value::Null,
        };
        let Reviewed {
            old: stored,
            new: applied,
        } = apply.reviewed(old.as_ref());
        (old, new, options) = (
            stored,
            Some(applied),
            json!({"fieldManager": applier.field_manager()}),
        );
    }
    let mut sent_kind = json!({"group": group, "version": version, "kind": kind.name});
    if case.sub_resource.as_deref() == Some("scale") {
        sent_kind = json!({"group": "autoscaling", "version": "v1", "kind": "Scale"});
        (old, new) = (old.map(|it| scale(&id, &it)), new.map(|it| scale(&id, &it)));
    }
    let is_collection = matches!(case.delete, Some(Deletion::Of(_)));
    let operation = match (&old, &new) {
        (None, _) => "CREATE",
        (_, None) => "DELETE",
        _ => "UPDATE",
    };
    let request = json!({
        "uid": "case",
        "kind": sent_kind,
        "resource": {"group": group, "version": version, "resource": kind.plural()},
        "subResource": case.sub_resource,
        "name": (!is_collection).then_some(&id.name),
        "namespace": id.namespace,
        "operation": operation,
        "userInfo": {"username": user.name, "groups": user.groups},
        "options": options,
        "object": new,
        "oldObject": old,
    });
    Ok(Write {
        id,
        request,
        subject,
    })
}

/// A Scale leaves zero replicas out.
fn scale(id: &ObjectId, workload: &Value) -> Value {
    let spec =
        json!({"replicas": workload.pointer("/spec/replicas").filter(|replicas| **replicas != 0)});
    let metadata = json!({"name": id.name, "namespace": id.namespace});
    json!({
        "apiVersion": "autoscaling/v1",
        "kind": "Scale",
        "metadata": metadata,
        "spec": merged(&json!({}), &spec),
    })
}
