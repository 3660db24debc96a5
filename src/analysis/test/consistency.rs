//! Refuses a case with a key that would have no effect, so that no case holds by being passed over.

use serde_json::Value;

use super::objects::text;
use crate::k8s::{Kind, kinds};
use crate::policy::cases::Case;
use crate::text::quoted;

/// Checks that each key of the case has an effect. `object` is the one that the case writes.
pub fn check(case: &Case, object: &Value) -> Result<(), String> {
    check_expectations(case)?;
    check_operation(case)?;
    check_identity(case, object)
}

fn check_expectations(case: &Case) -> Result<(), String> {
    let is_denied = case.deny.as_ref().is_some_and(|rules| !rules.is_empty());
    let is_patched = case
        .patched
        .as_ref()
        .is_some_and(|patch| patch.as_object().is_none_or(|it| !it.is_empty()));
    if is_denied && is_patched {
        return Err(
            "a denied write stores nothing, so a case has only one of `deny` and `patched`"
                .to_owned(),
        );
    }
    if case
        .says
        .iter()
        .flatten()
        .any(|words| words.trim().is_empty())
    {
        return Err("an entry of `says` may not be empty".to_owned());
    }
    Ok(())
}

/// A key of `defaults` need not suit every case, so only the case's own keys count.
fn check_operation(case: &Case) -> Result<(), String> {
    let (deciding, unused): (&str, &[&str]) = if case.is_deletion() {
        ("delete", &["spec", "object", "change", "loop"])
    } else if case.change.is_some() {
        ("change", &["spec", "object", "loop"])
    } else if case.object.is_some() {
        ("object", &["spec"])
    } else {
        return Ok(());
    };
    match unused.iter().find(|key| case.has_own(key)) {
        Some(key) => Err(format!(
            "`{key}` has no effect beside `{deciding}`. Leave one of them out."
        )),
        None => Ok(()),
    }
}

fn check_identity(case: &Case, object: &Value) -> Result<(), String> {
    let is_namespace =
        Kind::of(text(object, "/apiVersion"), text(object, "/kind")) == kinds::NAMESPACE;
    let namespace = if is_namespace {
        "/metadata/name"
    } else {
        "/metadata/namespace"
    };
    let keys = [
        ("kind", &case.kind, "/kind"),
        ("apiVersion", &case.api_version, "/apiVersion"),
        ("named", &case.named, "/metadata/name"),
        ("in", &case.namespace, namespace),
    ];
    for (key, written, pointer) in keys {
        let actual = text(object, pointer);
        if let Some(written) = written
            && case.has_own(key)
            && written != actual
        {
            let actual = if actual.is_empty() {
                "none".to_owned()
            } else {
                quoted(actual)
            };
            return Err(format!(
                "`{key}` is {}, but the object has {actual}",
                quoted(written)
            ));
        }
    }
    Ok(())
}
