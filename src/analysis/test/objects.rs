//! The old and the new object that a case describes.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::history;
use crate::engine::Facts;
use crate::inventory;
use crate::k8s::{Kind, ObjectId, kinds};
use crate::policy::Policy;
use crate::policy::cases::{Case, Deletion, EarlierApply};
use crate::source::Input;
use crate::text::{quoted, suggestion};

/// The stored object and the written one. What a loop writes is its manifest, which has yet to be
/// merged.
pub fn objects(
    policy: &Policy,
    case: &Case,
    folder: &Path,
    now: Timestamp,
) -> Result<(Option<Value>, Option<Value>), String> {
    if matches!(&case.delete, Some(Deletion::Of(word)) if word != "collection") {
        return Err("`delete` is `true` or `collection`".to_owned());
    }
    if case.file.is_some() && (case.object.is_some() || case.spec.is_some()) {
        return Err("a case has only one of `spec`, `object` and `file`".to_owned());
    }
    let manifest = case
        .file
        .as_ref()
        .map(|file| manifest(case, &folder.join(file)))
        .transpose()?;
    let blank = manifest
        .as_ref()
        .map_or_else(|| blank(case), |it| Ok(identity_of(it)))?;
    let mut applies = Vec::new();
    for earlier in case.before.iter().flatten() {
        applies.push((earlier, earlier_manifest(case, earlier, &blank, folder)?));
    }
    let mut old = case.old.as_ref().map(|old| merged(&blank, old));
    let is_edit = case.is_deletion() || case.change.is_some();
    if is_edit {
        old = old.or(manifest.clone());
    }
    let old = history::replay(policy, &id_of(&blank), old, &applies, now)?;
    let written = case
        .object
        .clone()
        .or_else(|| Some(json!({"spec": case.spec.as_ref()?})));
    let written = written.map(|written| merged(&blank, &written));
    match (old, &case.change) {
        (Some(old), _) if case.is_deletion() => Ok((Some(old), None)),
        (Some(old), Some(change)) => Ok((Some(old.clone()), Some(merged(&old, change)))),
        (_, None) if !applies.is_empty() && case.applying_loop().is_none() => {
            Err("a case with `before` needs `loop`, `change` or `delete`".to_owned())
        }
        (old, _) if manifest.is_some() => Ok((old, manifest)),
        (old, _) if written.is_some() && case.applying_loop().is_some() => Ok((old, written)),
        (None, None) if written.is_some() && !is_edit => Ok((None, written)),
        _ => Err(
            "a case needs `spec`, `object` or `file`, or else `old` with `change` or `delete`"
                .to_owned(),
        ),
    }
}

fn earlier_manifest(
    case: &Case,
    earlier: &EarlierApply,
    blank: &Value,
    folder: &Path,
) -> Result<Value, String> {
    let manifest = match (&earlier.spec, &earlier.object, &earlier.file) {
        (Some(spec), None, None) => merged(blank, &json!({"spec": spec})),
        (None, Some(object), None) => merged(blank, object),
        (None, None, Some(file)) => manifest(case, &folder.join(file))?,
        _ => {
            return Err(
                "an entry of `before` has exactly one of `spec`, `object` and `file`".to_owned(),
            );
        }
    };
    let id = id_of(&manifest);
    let wanted = id_of(blank);
    if id == wanted {
        Ok(manifest)
    } else {
        Err(format!(
            "`before` applies {id}, but the case is about {wanted}"
        ))
    }
}

fn blank(case: &Case) -> Result<Value, String> {
    let name = case
        .kind
        .as_deref()
        .ok_or("a case needs a `kind` or a `file`")?;
    let api_version = case
        .api_version
        .clone()
        .map_or_else(|| usual_version(name), Ok)?;
    let mut metadata = json!({"name": case.named.as_deref().unwrap_or("web")});
    if !Kind::of(&api_version, name).is_cluster_scoped() {
        let namespace = case
            .namespace
            .as_ref()
            .ok_or("a case needs its namespace, as `in: NAMESPACE`")?;
        metadata = merged(&metadata, &json!({"namespace": namespace}));
    }
    Ok(json!({"apiVersion": api_version, "kind": name, "metadata": metadata}))
}

/// The `apiVersion` of a known kind. `Gateway` is Istio's, which is known before the Gateway API's.
fn usual_version(name: &str) -> Result<String, String> {
    match kinds::known().find(|kind| kind.name == name) {
        Some(Kind { group: "", .. }) => Ok("v1".to_owned()),
        Some(Kind {
            group,
            name: "EnvoyFilter",
        }) => Ok(format!("{group}/v1alpha3")),
        Some(Kind { group, .. }) => Ok(format!("{group}/v1")),
        None => Err(format!(
            "{} needs an `apiVersion`. {}",
            quoted(name),
            suggestion(name, kinds::known().map(|it| it.name))
        )),
    }
}

/// The other objects of a case's file, as the relatives of its own. `None` for a quota, whose
/// facts only a cluster has.
pub fn facts(policy: &Policy, case: &Case, folder: &Path, id: &ObjectId) -> Option<Facts> {
    if id.kind() == kinds::RESOURCE_QUOTA {
        return None;
    }
    let files = Vec::from_iter(case.file.iter().map(|file| folder.join(file)));
    let manifests = if files.is_empty() {
        Vec::new()
    } else {
        Input::read_without_loops(&files, &id.namespace).manifests
    };
    Some(inventory::of_relatives(
        policy,
        manifests.iter().filter_map(inventory::declared_relative),
    ))
}

/// Reads the one object of the file that fits the case's `kind` and `named`.
fn manifest(case: &Case, file: &Path) -> Result<Value, String> {
    let Input {
        mut manifests,
        errors,
        ..
    } = Input::read_without_loops(
        &[file.to_owned()],
        case.namespace.as_deref().unwrap_or("default"),
    );
    if let Some(error) = errors.first() {
        return Err(error.to_line());
    }
    manifests.retain(|it| case.kind.as_ref().is_none_or(|kind| kind == it.kind().name));
    manifests.retain(|it| case.named.as_ref().is_none_or(|name| *name == it.name));
    let [one] = manifests.as_slice() else {
        return Err(format!(
            "{} has {} such objects. Pick one with `kind` and `named`.",
            file.display(),
            manifests.len()
        ));
    };
    let namespace = one
        .target()
        .namespace
        .filter(|_| one.kind() != kinds::NAMESPACE);
    Ok(merged(
        &one.tree.to_json(),
        &json!({"metadata": {"namespace": namespace}}),
    ))
}

fn identity_of(object: &Value) -> Value {
    let metadata = json!({
        "name": object.pointer("/metadata/name"),
        "namespace": object.pointer("/metadata/namespace"),
    });
    merged(
        &json!({}),
        &json!({
            "apiVersion": object.get("apiVersion"),
            "kind": object.get("kind"),
            "metadata": metadata,
        }),
    )
}

pub fn id_of(object: &Value) -> ObjectId {
    let kind = Kind::of(text(object, "/apiVersion"), text(object, "/kind"));
    ObjectId::new(
        kind,
        text(object, "/metadata/namespace"),
        text(object, "/metadata/name"),
    )
}

pub fn merged(base: &Value, change: &Value) -> Value {
    let mut merged = base.clone();
    json_patch::merge(&mut merged, change);
    merged
}

pub fn text<'v>(object: &'v Value, pointer: &str) -> &'v str {
    object
        .pointer(pointer)
        .and_then(Value::as_str)
        .unwrap_or_default()
}
