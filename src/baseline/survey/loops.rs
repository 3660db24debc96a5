//! The loops that apply what the baseline's Role does not let them write.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Applier, Binding, Survey};
use crate::baseline::access::{self, ROLE_NAME};
use crate::baseline::plan::Plan;
use crate::k8s::{Kind, ObjectId, kinds};

impl Survey {
    /// The Authorities' loops that have this binding. The baseline's Role is not for them.
    pub fn authorities_with(&self, plan: &Plan<'_>, binding: &Binding) -> Vec<&ObjectId> {
        let holders = self.appliers.iter().filter(|it| it.holds(binding));
        holders
            .filter(|it| it.is_of_authority(plan.policy))
            .map(|it| &it.id)
            .collect()
    }

    /// The other loops that write through this binding what the baseline's Role would not let them,
    /// each with those namespaces and kinds.
    pub fn relying_on(
        &self,
        plan: &Plan<'_>,
        binding: &Binding,
    ) -> Vec<(&ObjectId, Vec<(&str, Kind<'_>)>)> {
        let mut found = Vec::new();
        let holders = self.appliers.iter().filter(|it| it.holds(binding));
        for applier in holders.filter(|it| !it.is_of_authority(plan.policy)) {
            let mut needs = beyond_role(plan, applier);
            needs.retain(|(namespace, kind)| self.lets_write(binding, namespace, *kind));
            if !needs.is_empty() {
                found.push((&applier.id, needs));
            }
        }
        found
    }

    /// The loops that have the baseline's Role, each with the kinds that it applies and that no
    /// binding lets it write.
    pub fn stranded_loops(&self, plan: &Plan<'_>) -> Vec<(&ObjectId, BTreeSet<Kind<'_>>)> {
        let rbac = [
            kinds::ROLE,
            kinds::ROLE_BINDING,
            kinds::CLUSTER_ROLE,
            kinds::CLUSTER_ROLE_BINDING,
        ];
        let mut found = Vec::new();
        if !rbac.into_iter().all(|kind| self.has_read(kind)) {
            return found;
        }
        for applier in &self.appliers {
            let held = Vec::from_iter(self.rights.bindings.iter().filter(|it| applier.holds(it)));
            if !held.iter().any(|it| it.role.name == ROLE_NAME) {
                continue;
            }
            let mut lacking = BTreeSet::new();
            for (namespace, kind) in beyond_role(plan, applier) {
                if !held.iter().any(|it| self.lets_write(it, namespace, kind)) {
                    lacking.insert(kind);
                }
            }
            if !lacking.is_empty() {
                found.push((&applier.id, lacking));
            }
        }
        found
    }

    /// Whether the binding allows a `patch`, which is how a loop applies.
    fn lets_write(&self, binding: &Binding, namespace: &str, kind: Kind<'_>) -> bool {
        let resource = format!("{}.{}", kind.plural(), kind.group);
        let mut rights = self.rights.of(binding).iter();
        (binding.id.kind() == kinds::CLUSTER_ROLE_BINDING || binding.id.namespace == namespace)
            && rights.any(|right| right.allows(&["patch"], &resource))
    }
}

/// Each namespace and kind that a loop applies, and that the baseline's Role does not write.
fn beyond_role<'a>(plan: &Plan<'_>, applier: &'a Applier) -> Vec<(&'a str, Kind<'a>)> {
    let all = applier.applied.iter();
    all.map(|(namespace, kind)| (namespace.as_str(), Kind::parse(kind)))
        .filter(|(namespace, kind)| !role_writes(plan, namespace, *kind))
        .collect()
}

fn role_writes(plan: &Plan<'_>, namespace: &str, kind: Kind<'_>) -> bool {
    let Some(scope) = plan.scopes.get(namespace) else {
        return false;
    };
    let plural = kind.plural();
    let manifests = access::manifests(scope);
    let roles = manifests.iter().filter(|it| it.id.name == ROLE_NAME);
    let mut rules = roles
        .filter_map(|role| role.body.get("rules")?.as_array())
        .flatten();
    rules.any(|rule| {
        has(rule, "apiGroups", kind.group)
            && has(rule, "resources", &plural)
            && has(rule, "verbs", "patch")
    })
}

fn has(rule: &Value, key: &str, wanted: &str) -> bool {
    let list = rule.get(key).and_then(Value::as_array);
    list.is_some_and(|list| list.iter().any(|it| it == wanted))
}
