use std::collections::{BTreeMap, BTreeSet};

use crate::baseline::survey::Call;
use crate::baseline::{API_SERVER, NAME, Plan, Scope, Survey, has_address_grant, quota};
use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/cut-off",
        summary: "The baseline cuts off nothing that the cluster allows.",
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` and `demarc doctor` report this. Settle it before you apply the baseline. It names:

- a caller that an AuthorizationPolicy allows, and that the baseline's Sidecars or NetworkPolicies would stop;
- a tenant's AuthorizationPolicy that allows callers of any namespace, and so does not say who calls;
- a tenant's workload whose account is bound to a role, if the tenant is not granted the API server;
- a ServiceEntry outside the root namespace that is exported to other namespaces;
- an Istio Gateway that selects pods of another namespace;
- a namespace that would already fill the baseline's quota.

A glob such as `baseline/*` raises this rule to `warn` at most, so name it to enforce it.
"#,
    check: Check::Audit(|| Box::new(CutOff)),
};

struct CutOff;

/// What a caller lacks, so that its call would stop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lack {
    /// The caller is a tenant, and does not depend on the Service.
    Dependency,
    /// The caller is in no zone, so the callee's NetworkPolicy does not admit it.
    Zone,
    /// The caller is no tenant, so it gets the mesh-wide Sidecar.
    Sidecar,
}

impl Auditor for CutOff {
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
        let plan = survey.plan(cluster.policy);
        let mut found = calls(&plan, survey);
        for id in survey.calls.open_policies() {
            if plan.scopes.contains_key(id.namespace.as_str()) {
                found.push((id.clone(), OPEN_POLICY.to_owned()));
            }
        }
        for id in &survey.shared_entries {
            if id.namespace != cluster.policy.root_namespace {
                found.push((id.clone(), SHARED_ENTRY.to_owned()));
            }
        }
        for (id, namespaces) in survey.workloads.distant_gateways() {
            let message = format!(
                "it selects pods in {}, and under the baseline's values a selector keeps to its \
                 own namespace. Move the Gateway to its pods.",
                listed(namespaces)
            );
            found.push((id.clone(), message));
        }
        for scope in plan.scopes.values() {
            let id = ObjectId::new(NAMESPACE, "", scope.namespace);
            let messages = [api_clients(scope, survey), over_quota(scope, survey)];
            found.extend(messages.into_iter().flatten().map(|it| (id.clone(), it)));
        }
        found
    }
}

const OPEN_POLICY: &str = "it allows callers of any namespace, so those that the baseline would \
    cut off cannot be told. Name their namespaces in it.";
const SHARED_ENTRY: &str = "other namespaces can use it, and the baseline's Sidecars do not \
    import it. Give each of its callers a ServiceEntry of its own, and write `exportTo: [\".\"]`.";

fn calls(plan: &Plan<'_>, survey: &Survey) -> Vec<(ObjectId, String)> {
    // By policy, caller and lack: the Services that the caller would lose.
    let mut lost: BTreeMap<(&ObjectId, &str, Lack), BTreeSet<String>> = BTreeMap::new();
    for call in survey.allowed_calls(&plan.policy.root_namespace) {
        if let Some(lack) = lack(plan, survey, &call) {
            let services = lost.entry((call.policy, call.caller, lack)).or_default();
            services.insert(format!("{}/{}", call.namespace, call.service));
        }
    }
    let mut found = Vec::new();
    for ((id, caller, lack), services) in lost {
        let cure = match lack {
            Lack::Dependency => format!(
                "Add that to the `dependencies` of tenant {}",
                plan.policy.zone_owner(caller)
            ),
            Lack::Zone => format!("Put {caller} in the platform zone or in a Tenant"),
            Lack::Sidecar => format!("Give {caller} a Sidecar that imports what it calls"),
        };
        let message = format!(
            "it allows namespace {caller} to call {}, which the baseline would cut off. {cure}, \
             or take the caller out of this policy.",
            listed(services)
        );
        found.push((id.clone(), message));
    }
    found
}

fn lack(plan: &Plan<'_>, survey: &Survey, call: &Call<'_>) -> Option<Lack> {
    let injects = survey.namespaces.get(call.caller) == Some(&true);
    let has_sidecars = survey.workloads.has_sidecars(call.caller, injects);
    if let Some(caller) = plan.scopes.get(call.caller) {
        let may_call = caller.may_call(call.namespace, call.service);
        return (!may_call).then_some(Lack::Dependency);
    }
    let callee = plan.scopes.get(call.namespace);
    if callee.is_some_and(|callee| !callee.callers.contains(call.caller)) {
        return Some(Lack::Zone);
    }
    let root = &plan.policy.root_namespace;
    let has_own_sidecar = call.caller != root && survey.default_sidecar(call.caller).is_some();
    (has_sidecars && !has_own_sidecar && call.namespace != root).then_some(Lack::Sidecar)
}

fn api_clients(scope: &Scope<'_>, survey: &Survey) -> Option<String> {
    let (namespace, service) = API_SERVER;
    let accounts = survey.api_clients(scope.namespace);
    let is_granted = scope.may_call(namespace, service) && has_address_grant(scope.tenant);
    (!accounts.is_empty() && !is_granted).then(|| {
        format!(
            "its pods run as {}, with rights on the API server, which the baseline would cut \
             off. Add {namespace}/{service} to the tenant's `dependencies`, and the API server's \
             addresses to its `egress`.",
            listed(accounts)
        )
    })
}

fn over_quota(scope: &Scope<'_>, survey: &Survey) -> Option<String> {
    let id = ObjectId::new(RESOURCE_QUOTA, scope.namespace, NAME);
    let kinds = quota::kinds(scope.tenant);
    let full = kinds.filter(|kind| survey.count(scope.namespace, *kind) >= quota::MAX_OBJECTS);
    let full = Vec::from_iter(full);
    (!full.is_empty() && !survey.bodies.contains_key(&id)).then(|| {
        format!(
            "it holds {} or more of {}, so the baseline's quota would refuse the next. Raise \
             that number with a patch.",
            quota::MAX_OBJECTS,
            listed(full)
        )
    })
}
