//! Which resources demarc is called for: those that a rule reads, and subresources only where one is guarded.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::conditions::{any, matches_any};
use crate::engine::RULES;
use crate::kinds::{self, Kind};
use crate::policy::{Glob, PLATFORM_WORKLOADS, Policy};
use crate::webhook::Phase;

/// One webhook of a configuration.
pub struct Scope {
    pub name: &'static str,
    pub rules: Vec<Value>,
    /// CEL that narrows the rules.
    pub condition: Option<String>,
    /// Mesh kinds are judged even in kube-system and in demarc's own namespace.
    pub is_mesh: bool,
}

/// Names of resources, or `resource/subresource`, by group.
#[derive(Default)]
struct Resources(BTreeMap<String, BTreeSet<String>>);

impl Resources {
    fn add(&mut self, kind: Kind<'_>, subresource: &str) {
        let name = format!("{}/{subresource}", kind.plural());
        self.0.entry(kind.group.to_owned()).or_default().insert(name.trim_end_matches('/').to_owned());
    }

    fn rules(&self, phase: Phase) -> Vec<Value> {
        self.0.iter().map(|(group, resources)| rule(&[group], json!(resources), phase)).collect()
    }
}

fn rule(groups: &[&str], resources: Value, phase: Phase) -> Value {
    let operations: &[&str] =
        if phase == Phase::Mutate { &["CREATE", "UPDATE"] } else { &["CREATE", "UPDATE", "DELETE"] };
    json!({"apiGroups": groups, "apiVersions": ["*"], "operations": operations, "resources": resources})
}

pub fn scopes(policy: &Policy, phase: Phase) -> Vec<Scope> {
    let mesh = Scope {
        name: "mesh",
        rules: vec![rule(&kinds::MESH_GROUPS, json!(["*"]), phase)],
        condition: None,
        is_mesh: true,
    };
    if phase == Phase::Mutate {
        return vec![mesh];
    }
    let mut read = Resources::default();
    RULES.iter().flat_map(|rule| rule.spec.kinds).filter(|kind| !kind.is_mesh()).for_each(|kind| read.add(*kind, ""));
    // Labels and annotations can be changed through these too.
    let subresources = [
        (kinds::NAMESPACE, "status"),
        (kinds::NAMESPACE, "finalize"),
        (kinds::SERVICE, "status"),
        (kinds::POD, "status"),
        (kinds::POD, "ephemeralcontainers"),
    ];
    subresources.into_iter().for_each(|(kind, subresource)| read.add(kind, subresource));

    let mut zone = Resources::default();
    zone.add(kinds::CONFIG_MAP, "");
    zone.add(kinds::DEPLOYMENT, "scale");
    PLATFORM_WORKLOADS.into_iter().filter(|kind| *kind != kinds::SERVICE).for_each(|kind| zone.add(kind, "status"));
    // An item of a deleted collection has no name in the request.
    let name = "(object == null ? oldObject : object).metadata";
    let is_istios = format!(
        "(has({name}.name) ? {} : true)",
        matches_any(&format!("{name}.name"), &["istio", "istio-*"].map(Glob::new))
    );
    let in_zone = matches_any("request.namespace", &policy.platform_namespaces);
    let condition =
        format!("{in_zone} && {}", any(["request.resource.resource != \"configmaps\"".to_owned(), is_istios]));
    vec![
        mesh,
        Scope { name: "workloads", rules: read.rules(phase), condition: None, is_mesh: false },
        Scope { name: "platform", rules: zone.rules(phase), condition: Some(condition), is_mesh: false },
    ]
}
