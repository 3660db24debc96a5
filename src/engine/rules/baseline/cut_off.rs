use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::baseline::survey::closed::Closed;
use crate::baseline::survey::{Call, Entry};
use crate::baseline::{
    API_SERVER, NAME, Plan, Scope, Survey, egress, has_address_grant, may_call_anywhere, quota,
};
use crate::engine::prelude::*;
use crate::mesh::{DataPlane, Host};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/cut-off",
        summary: "The baseline cuts off nothing that the cluster allows.",
        is_enforced_only_by_name: true,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` and `demarc doctor` report this. Settle it before you apply the baseline. It names:

- a caller that an AuthorizationPolicy allows, and that the baseline's Sidecars or NetworkPolicies would stop;
- until the deny-all is applied, each Service of a tenant that it would close;
- a gateway or another meshed workload outside the tenants' namespaces that the deny-all would close, or has closed;
- a loop that has the baseline's Role, and applies a kind that none of its roles lets it write;
- a tenant's AuthorizationPolicy that allows callers of any namespace, and so does not say who calls;
- a tenant's workload whose account is bound to a role, if the tenant is not granted the API server;
- a ServiceEntry outside the root namespace that is exported to other namespaces;
- in ambient mode, a ServiceEntry that takes a granted name past the egress waypoint, which is the only way out for it;
- an Istio Gateway that selects pods of another namespace, and Ingresses whose gateway is not in istiod's `K8S_INGRESS_NS`;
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
    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let survey = coverage.survey;
        let plan = survey.plan(cluster.policy);
        let mut found = calls(&plan, survey);
        let is_denying = survey
            .denying_all
            .contains(cluster.policy.root_namespace.as_str());
        for workload in survey.closed_workloads(cluster.policy) {
            found.extend(closed(&workload, is_denying).map(|it| (workload.id.clone(), it)));
        }
        for id in survey.services_to_be_closed(cluster.policy) {
            found.push((id, CLOSED_SERVICE.to_owned()));
        }
        for (id, kinds) in survey.stranded_loops(&plan) {
            let message = format!(
                "it applies {}, which neither the baseline's Role nor another lets it write, so it \
                 fails. Bind its former role again, and first do what baseline/rbac then says about \
                 those kinds.",
                listed(kinds)
            );
            found.push((id.clone(), message));
        }
        for id in survey.calls.open_policies() {
            if plan.scopes.contains_key(id.namespace.as_str()) {
                found.push((id.clone(), OPEN_POLICY.to_owned()));
            }
        }
        for id in &survey.shared_entries {
            // The platform's entries stay public for ztunnel, and only Sidecars hide them.
            let is_kept = id.namespace == cluster.policy.root_namespace
                || (survey.is_all_ambient() && plan.platform.contains(id.namespace.as_str()));
            if !is_kept {
                found.push((id.clone(), SHARED_ENTRY.to_owned()));
            }
        }
        let served = egress::names(&plan);
        for entry in &survey.egress.entries {
            let message = past_waypoint(&plan, survey, &served, entry);
            found.extend(message.map(|it| (entry.id.clone(), it)));
        }
        for (id, namespaces) in survey.workloads.distant_gateways() {
            let message = format!(
                "it selects pods in {}, and under the baseline's values a selector keeps to its \
                 own namespace. Move the Gateway to its pods.",
                listed(namespaces)
            );
            found.push((id.clone(), message));
        }
        let mesh_config = survey.mesh_configs.iter().flatten().next();
        if let Some((id, namespaces)) = survey.workloads.distant_ingress(mesh_config) {
            let message = format!(
                "Istio's Ingresses are served by pods in {}, and under the baseline's values they \
                 reach only one namespace. Set istiod's K8S_INGRESS_NS to that of those pods.",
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

const CLOSED_SERVICE: &str = "the deny-all would refuse calls to it. Add an AuthorizationPolicy \
    that selects all its pods, with rules that name its callers' namespaces, or no rules if \
    nothing calls it. Behind a waypoint, it also needs one with `targetRefs`.";
const OPEN_POLICY: &str = "it allows callers of any namespace, so those that the baseline would \
    cut off cannot be told. Name their namespaces in it.";
const SHARED_ENTRY: &str = "other namespaces can use it, and the baseline's Sidecars do not \
    import it. Give each of its callers a ServiceEntry of its own, and write `exportTo: [\".\"]` \
    in its manifest, since a default is not written to an entry that stays as it is.";

/// What to do about a workload that has no ALLOW policy. `None` while the baseline would keep it
/// open.
fn closed(workload: &Closed<'_>, is_denying: bool) -> Option<String> {
    let verb = if is_denying {
        "refuses"
    } else {
        "would refuse"
    };
    let problem =
        format!("no ALLOW policy holds for its pods, so the deny-all {verb} every call to them");
    if workload.is_opened_by_baseline {
        let cure = "Apply the output of `demarc baseline --cluster`, which opens this gateway";
        return is_denying.then(|| format!("{problem}. {cure}."));
    }
    Some(format!(
        "{problem}. Add an AuthorizationPolicy in {} that selects them by some of {}, with rules \
         that name their callers, `rules: [{{}}]` for a public gateway, or no rules if nothing \
         calls them.",
        workload.id.namespace,
        json!(workload.labels)
    ))
}

/// Why a ServiceEntry would cut its own callers off. ztunnel prefers it to the baseline's entry, and
/// then connects from the pod, which has no way out.
fn past_waypoint(
    plan: &Plan<'_>,
    survey: &Survey,
    served: &BTreeSet<&str>,
    entry: &Entry,
) -> Option<String> {
    let home = entry.id.namespace.as_str();
    let is_served = |host: &&Host<'_>| served.iter().any(|name| Host::parse(name).covers(host));
    let hosts = Vec::from_iter(entry.hosts.iter().filter(is_served));
    let is_usual = |port: &&String| egress::PORTS.iter().any(|it| it.0.to_string() == **port);
    let further = Vec::from_iter(entry.ports.iter().filter(|port| !is_usual(port)));
    let is_cut_off = match plan.scopes.get(home) {
        // With a grant of addresses, an entry of its own is how a tenant reaches a further port.
        Some(scope) => {
            survey.is_in(home, DataPlane::Ambient)
                && !may_call_anywhere(scope.tenant)
                && (further.is_empty() || !has_address_grant(scope.tenant))
        }
        None => plan.platform.contains(home) && survey.has_ambient() && !entry.names_waypoint,
    };
    if hosts.is_empty() || !is_cut_off {
        return None;
    }
    let cure = if further.is_empty() {
        "Delete it, or give it the label `networking.istio.io/enable-autoallocate-ip: \"false\"` \
         while sidecars need it"
            .to_owned()
    } else {
        format!(
            "Add port {} to the baseline's ServiceEntry, and delete this one",
            listed(further)
        )
    };
    Some(format!(
        "it takes calls to {} past the egress waypoint, and in ambient mode the baseline lets a \
         tenant's pod reach only granted addresses. {cure}.",
        listed(hosts)
    ))
}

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
    let injects = survey.is_in(call.caller, DataPlane::Sidecar);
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
    let kinds = quota::counted(scope);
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
