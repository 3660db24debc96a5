//! Spares a CNI's writes to `pods/status`. A pod gets no network until they succeed, so they must
//! while demarc is down.

use serde_json::json;

use crate::cluster::registration::conditions::{is_any_of, matches_any};
use crate::glob::Glob;
use crate::k8s::kinds;
use crate::k8s::names::account_user;
use crate::mesh::pod_keys;
use crate::policy::{Policy, Subject};

/// Istio's CNI writes this one itself.
const REDIRECTION: &str = "ambient.istio.io/redirection";

/// CEL that is false for a write by the cluster's own agents that changes no label, and sets no
/// annotation that a rule reads.
pub fn condition(policy: &Policy) -> String {
    let homes = ["kube-system", &policy.root_namespace]
        .map(|it| Subject::User(Glob::new(&account_user(it, "*"))));
    let agents = Vec::from_iter(
        homes
            .iter()
            .chain(policy.integrations.0.iter().flat_map(|it| &it.subjects)),
    );
    let map = |side: &str, map: &str| {
        format!("(has({side}.metadata.{map}) ? {side}.metadata.{map} : {{}})")
    };
    let new = map("object", "annotations");
    let old = map("oldObject", "annotations");
    let is_read = format!(
        "k != {} && {}",
        json!(REDIRECTION),
        matches_any("k", &read_keys(policy))
    );
    format!(
        "!{} || {} != {} || {new}.exists(k, !(k in {old} && {old}[k] == {new}[k]) && {is_read})",
        is_any_of(&agents),
        map("object", "labels"),
        map("oldObject", "labels"),
    )
}

fn read_keys(policy: &Policy) -> Vec<Glob> {
    let of_others = pod_keys::KEYS
        .iter()
        .map(|(key, _)| *key)
        .filter(|key| !pod_keys::is_under_istio(key));
    let of_operators = policy.integrations.inputs(kinds::POD);
    ["*istio.io/*", "prometheus*"]
        .into_iter()
        .chain(of_others)
        .map(Glob::new)
        .chain(of_operators.flat_map(|input| input.annotations()).cloned())
        .collect()
}
