use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::baseline::survey::Sidecar;
use crate::baseline::{Manifest, Part, Survey, istiod};
use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/differs",
        summary: "The cluster has what `demarc baseline` prints.",
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` and `demarc doctor` report this. They compare the cluster with `demarc baseline --cluster`:

| Part | Differs if |
|---|---|
| Sidecar | A tenant's namespace has none without a selector, or that one imports other hosts or opens egress. So does the mesh-wide one. A Sidecar with a selector may import less. |
| NetworkPolicy | It is absent or has another `spec`. Policies add up, so any other that allows egress in a tenant's namespace differs too. |
| ResourceQuota | It is absent or leaves a kind uncounted. Its numbers are yours to change. |
| Role, RoleBinding | It is absent, or has other rules or subjects. |
| istiod | A revision lacks a setting of `--output istio-values`. |

It also says which kinds could not be listed. A glob such as `baseline/*` raises this rule to `warn` at most, so name it to
enforce it.
"#,
    check: Check::Audit(|| Box::new(Differences)),
};

const APPLY: &str = "Apply the output of `demarc baseline --cluster`.";
const INSTALL: &str = "Install istiod with `demarc baseline --output istio-values`.";

struct Differences;

impl Auditor for Differences {
    fn is_enforced_only_by_name(&self) -> bool {
        true
    }

    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let survey = coverage.survey;
        let root = ObjectId::new(NAMESPACE, "", &cluster.policy.root_namespace);
        let mut found = objects(cluster.policy, survey);
        found.extend(further_egress(cluster.policy, survey));
        found.extend(istiod_environment(&root, survey));
        found.extend(mesh_config(survey).map(|message| (root.clone(), message)));
        if !survey.unread.is_empty() {
            let message = format!(
                "part of the baseline was not compared, since {} could not be listed. Run this \
                 as a user who may list them.",
                listed(&survey.unread)
            );
            found.push((root, message));
        }
        found
    }
}

fn objects(policy: &Policy, survey: &Survey) -> Vec<(ObjectId, String)> {
    let mut found = Vec::new();
    // By namespace: the kinds of the objects that are not there.
    let mut absent: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let manifests = survey.plan(policy).manifests();
    for wanted in &manifests {
        let id = &wanted.id;
        if !survey.namespaces.contains_key(&id.namespace) || !survey.has_read(id.kind()) {
            continue;
        }
        let is_there = if id.kind() == SIDECAR {
            for stored in survey.sidecars_in(&id.namespace) {
                found.extend(sidecar(wanted, stored).map(|it| (stored.id.clone(), it)));
            }
            survey.default_sidecar(&id.namespace).is_some()
        } else if let Some(stored) = survey.bodies.get(id) {
            found.extend(body(wanted, stored).map(|message| (id.clone(), message)));
            true
        } else {
            // `baseline/missing` looks for STRICT and the deny-all, under any name.
            wanted.part == Part::Mesh
        };
        if !is_there {
            absent
                .entry(&id.namespace)
                .or_default()
                .push(id.kind().name);
        }
    }
    for (namespace, kinds) in absent {
        let message = format!("it lacks the baseline's {}. {APPLY}", listed(kinds));
        found.push((ObjectId::new(NAMESPACE, "", namespace), message));
    }
    found
}

fn sidecar(wanted: &Manifest, stored: &Sidecar) -> Option<String> {
    let hosts = wanted.body.pointer("/spec/egress/0/hosts")?.as_array()?;
    let hosts = BTreeSet::from_iter(hosts.iter().filter_map(Value::as_str));
    let home = &wanted.id.namespace;
    let mut faults = Vec::new();
    let further = Vec::from_iter(
        stored
            .hosts
            .iter()
            .filter(|it| !is_within(it, &hosts, home)),
    );
    if !further.is_empty() {
        let hosts = listed(further.into_iter().map(|host| quoted(host)));
        faults.push(format!("imports {hosts}, which the baseline does not"));
    }
    let own = BTreeSet::from_iter(stored.hosts.iter().map(String::as_str));
    let lacking = Vec::from_iter(hosts.iter().filter(|it| !is_within(it, &own, home)));
    if stored.is_default && !lacking.is_empty() {
        faults.push(format!("does not import {}", listed(lacking)));
    }
    if stored.is_registry_only == Some(false) {
        faults.push("is not REGISTRY_ONLY".to_owned());
    }
    let cure = if stored.is_default && stored.id.name == wanted.id.name {
        APPLY
    } else {
        "Change it to match, or delete it and apply the baseline."
    };
    (!faults.is_empty()).then(|| format!("it {}. {cure}", faults.join(", and ")))
}

/// Whether a Sidecar in `home` that has the hosts `imports` imports all of `host`.
fn is_within(host: &str, imports: &BTreeSet<&str>, home: &str) -> bool {
    let (namespace, name) = split_import(host, home);
    // A namespace that starts with `~` takes hosts away.
    namespace.starts_with('~')
        || imports.iter().any(|import| {
            let (from, names) = split_import(import, home);
            (from == "*" || from == namespace) && (names == "*" || names == name)
        })
}

/// The namespace and the name in a Sidecar's host.
fn split_import<'a>(host: &'a str, home: &'a str) -> (&'a str, &'a str) {
    match host.split_once('/').unwrap_or(("*", host)) {
        (".", name) => (home, name),
        parts => parts,
    }
}

fn body(wanted: &Manifest, stored: &Value) -> Option<String> {
    if wanted.part != Part::Quota {
        return (wanted.body != *stored).then(|| format!("it is not the baseline's. {APPLY}"));
    }
    let counts = wanted.body.pointer("/spec/hard")?.as_object()?.keys();
    let hard = stored.pointer("/spec/hard").unwrap_or(&Value::Null);
    let uncounted = Vec::from_iter(counts.filter(|key| hard.get(key).is_none()));
    (!uncounted.is_empty()).then(|| format!("it does not bound {}. {APPLY}", listed(uncounted)))
}

fn further_egress(policy: &Policy, survey: &Survey) -> Vec<(ObjectId, String)> {
    let message = "it allows egress beside the baseline's, and NetworkPolicies add up. Grant that \
        in the Tenant's `egress` or `dependencies`, and remove it here.";
    survey
        .egress_policies
        .iter()
        .filter(|id| matches!(policy.zone(&id.namespace), Zone::Tenant(..)))
        .map(|id| (id.clone(), message.to_owned()))
        .collect()
}

fn istiod_environment(root: &ObjectId, survey: &Survey) -> Vec<(ObjectId, String)> {
    let mut found = Vec::new();
    let istiods = survey.workloads.istiods.iter();
    let istiods = Vec::from_iter(istiods.filter(|(id, _)| id.namespace == root.name));
    if istiods.is_empty() && survey.has_read(DEPLOYMENT) {
        let message = "no Deployment of istiod is here, so its environment was not compared.";
        found.push((root.clone(), message.to_owned()));
    }
    for (id, environment) in istiods {
        let lacking = istiod::ENVIRONMENT.iter().filter(|setting| {
            let value = environment.get(setting.name);
            !value.is_some_and(|value| is_go_true(value))
        });
        found.extend(lacking.map(|setting| (id.clone(), without("it", setting))));
    }
    found
}

/// Whether Go's `ParseBool` reads the text as true.
fn is_go_true(text: &str) -> bool {
    matches!(text, "1" | "t" | "T" | "true" | "True" | "TRUE")
}

fn mesh_config(survey: &Survey) -> impl Iterator<Item = String> {
    let configs = survey.mesh_configs.as_deref().unwrap_or_default();
    istiod::MESH_CONFIG
        .iter()
        .filter(|setting| !configs.iter().all(|config| setting.is_in(config)))
        .map(|setting| without("the MeshConfig", setting))
}

fn without(subject: &str, setting: &istiod::Setting) -> String {
    let (name, value) = (setting.name, setting.value());
    format!(
        "{subject} does not set {name} to {value}, so {}. {INSTALL}",
        setting.otherwise
    )
}
