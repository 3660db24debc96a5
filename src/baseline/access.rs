//! The Role for a tenant's loop. It leaves out what would let the tenant go round a review: bare
//! Pods, EndpointSlices and Endpoints, and the kinds of the baseline itself.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::manifest::{Manifest, PRUNE_NAME, Part};
use super::quota;
use super::scope::Scope;
use crate::k8s::Kind;
use crate::k8s::kinds::{ROLE, ROLE_BINDING};
use crate::k8s::names::service_account;
use crate::policy::Subject;

/// The name of each Role and RoleBinding.
pub const ROLE_NAME: &str = "demarc-tenant";

/// The kinds that a loop writes, beside those that the quota counts.
const WRITTEN: [&str; 17] = [
    "ConfigMap",
    "PersistentVolumeClaim",
    "Secret",
    "ServiceAccount",
    "DaemonSet.apps",
    "Deployment.apps",
    "StatefulSet.apps",
    "HorizontalPodAutoscaler.autoscaling",
    "CronJob.batch",
    "Job.batch",
    "PodDisruptionBudget.policy",
    "HelmRelease.helm.toolkit.fluxcd.io",
    "Kustomization.kustomize.toolkit.fluxcd.io",
    "Bucket.source.toolkit.fluxcd.io",
    "GitRepository.source.toolkit.fluxcd.io",
    "HelmRepository.source.toolkit.fluxcd.io",
    "OCIRepository.source.toolkit.fluxcd.io",
];

/// The kinds that a loop reads to tell whether a workload is healthy.
const READ: [&str; 3] = ["Event", "Pod", "ReplicaSet.apps"];

const READ_VERBS: &[&str] = &["get", "list", "watch"];
const PRUNE_VERBS: &[&str] = &["get", "list", "watch", "delete"];
const WRITE_VERBS: &[&str] = &[
    "get", "list", "watch", "create", "update", "patch", "delete",
];

pub fn manifests(scope: &Scope<'_>) -> Vec<Manifest> {
    let accounts = accounts(scope);
    let mut all = vec![role(scope, ROLE_NAME, WRITE_VERBS)];
    if !accounts.is_empty() {
        all.push(binding(scope, ROLE_NAME, &accounts));
    }
    all.push(role(scope, PRUNE_NAME, PRUNE_VERBS));
    // This binding is never pruned, so only an empty one takes the right from a former account.
    all.push(binding(scope, PRUNE_NAME, &accounts));
    all
}

fn role(scope: &Scope<'_>, name: &str, verbs: &[&str]) -> Manifest {
    let of_operators = scope.policy.integrations.kinds();
    let written = WRITTEN
        .into_iter()
        .map(Kind::parse)
        .chain(quota::counted(scope))
        .chain(of_operators.filter(|kind| !kind.is_known() && !kind.is_cluster_scoped()));
    let mut all = rules(written, verbs);
    all.extend(rules(READ.into_iter().map(Kind::parse), READ_VERBS));
    let body = json!({"rules": all});
    Manifest::new(Part::Access, ROLE, scope.namespace, name, body)
}

/// One rule for each API group.
fn rules<'k>(kinds: impl Iterator<Item = Kind<'k>>, verbs: &[&str]) -> Vec<Value> {
    let mut groups: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for kind in kinds {
        groups.entry(kind.group).or_default().insert(kind.plural());
    }
    groups
        .into_iter()
        .map(|(group, names)| json!({"apiGroups": [group], "resources": names, "verbs": verbs}))
        .collect()
}

/// The service accounts that the Tenant's `subjects` name. RBAC has no globs, and users and groups
/// are people rather than loops.
fn accounts<'p>(scope: &Scope<'p>) -> BTreeSet<(&'p str, &'p str)> {
    let mut accounts = BTreeSet::new();
    for (subject, team) in &scope.policy.members.all {
        if let Subject::User(user) = subject
            && *team == scope.team.id
            && user.is_literal()
        {
            accounts.extend(service_account(user.as_str()));
        }
    }
    accounts
}

fn binding(scope: &Scope<'_>, name: &str, accounts: &BTreeSet<(&str, &str)>) -> Manifest {
    let subjects = accounts.iter().map(
        |(namespace, name)| json!({"kind": "ServiceAccount", "namespace": namespace, "name": name}),
    );
    let body = json!({
        "roleRef": {"apiGroup": ROLE.group, "kind": ROLE.name, "name": name},
        "subjects": Vec::from_iter(subjects),
    });
    Manifest::new(Part::Access, ROLE_BINDING, scope.namespace, name, body)
}
