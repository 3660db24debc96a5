//! CEL that picks the objects of a request by namespace, name or label.

use serde_json::json;

use crate::cluster::registration::conditions::{any, matches_any};
use crate::glob::Glob;
use crate::k8s::{Kind, kinds};
use crate::policy::Matcher;

pub(super) const ALWAYS: &str = "true";

pub(super) fn where_matched(objects: &Matcher, kind: Kind<'_>) -> String {
    let mut tests = Vec::new();
    if !objects.namespaces.is_empty() && kind != kinds::NAMESPACE {
        tests.push(in_namespaces(&objects.namespaces));
    }
    if !objects.names.is_empty() {
        tests.push(named(&objects.names));
    }
    if tests.is_empty() {
        ALWAYS.to_owned()
    } else {
        tests.join(" && ")
    }
}

pub(super) fn in_namespaces(globs: &[Glob]) -> String {
    format!(
        "has(request.namespace) && {}",
        matches_any("request.namespace", globs)
    )
}

/// CEL that matches the request's name. It also holds where there is none: for an item of a deleted
/// collection, and an object with `generateName`.
pub(super) fn named(globs: &[Glob]) -> String {
    format!(
        "(!has(request.name) || {})",
        matches_any("request.name", globs)
    )
}

pub(super) fn labelled(key: &str) -> String {
    let has_label = |side: &str| {
        format!(
            "{side} != null && has({side}.metadata.labels) && {} in {side}.metadata.labels",
            json!(key)
        )
    };
    any(["object", "oldObject"].map(has_label))
}
