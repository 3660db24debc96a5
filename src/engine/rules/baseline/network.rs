use crate::baseline;
use crate::engine::modes::Modes;
use crate::engine::prelude::*;
use crate::engine::relatives::scene::Scene;
use crate::mesh::DataPlane;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/network",
        summary: "In ambient mode, a tenant starts no pods in a namespace that the baseline has yet to reach.",
        mode: Mode::Enforce,
        kinds: WORKLOADS,
        ..RuleSpec::CONTENT
    },
    explanation: r#"
A new namespace with sidecars gets `REGISTRY_ONLY` from the mesh-wide Sidecar. In ambient mode only a NetworkPolicy of the namespace itself
limits egress, so a tenant could reach any address by creating a namespace.

Once any namespace has the baseline's NetworkPolicy, the rule therefore refuses a new Pod or workload in a tenant's namespace in ambient mode that lacks it.
`demarc baseline --cluster` prints it for the namespaces that only a glob matches. A tenant whose `egress` has `"*"` is not held to this.
"#,
    check: Check::Seam(check, None),
};

fn check(review: &Review<'_>) -> Vec<Seam> {
    let (policy, request) = (review.policy, review.request);
    if review.identity.role != Role::Writer || !is_unlimited(policy, request) {
        return Vec::new();
    }
    let message = format!(
        "this namespace is in ambient mode and lacks the NetworkPolicy {}, so nothing would limit \
         these pods' egress. Ask {} to apply the output of `demarc baseline --cluster`, and then \
         try again.",
        baseline::NAME,
        policy.platform()
    );
    vec![Seam::violation(Path::default(), message)]
}

/// Whether the write would start pods whose egress nothing limits, in a mesh that limits others'.
pub fn is_unlimited(policy: &Policy, request: &Request<'_>) -> bool {
    let Zone::Tenant(_, tenant) = policy.zone(request.namespace) else {
        return false;
    };
    if request.operation != Operation::Create
        || !WORKLOADS.contains(&request.kind)
        || !request.relatives().has_baseline_network
        || !Modes::of(policy, request).is_only(DataPlane::Ambient)
        || tenant.egress.iter().any(|host| host.name() == Some("*"))
    {
        return false;
    }
    let id = ObjectId::new(NETWORK_POLICY, request.namespace, baseline::NAME);
    Scene::of(policy, request).get(&id).is_none()
}
