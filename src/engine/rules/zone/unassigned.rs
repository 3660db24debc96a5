use super::departure;
use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "zone/unassigned",
        summary: "Mesh objects live only in a platform or tenant namespace.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Refuses anyone but the platform authority who writes a mesh kind in a namespace of no zone.

Istio honours a VirtualService from any namespace, and the isolation rules know only what tenants are granted. Add
the namespace to a Tenant's `namespaces` first.

So that a tenant can leave the policy before its manifests do, the loop that applied an object may still delete it, and
anyone may remove the finalizers of one that is being deleted. The cluster cache knows a Flux loop's account. Without it,
the writer must be a service account of no team in the loop's namespace or, for Argo CD, in the object's.
"#,
    check: Check::Writer(check),
};

fn check(review: &Review<'_>) -> Option<String> {
    let request = review.request;
    let is_outside = matches!(review.zone, Zone::Unassigned) && !request.namespace.is_empty();
    if !is_outside || !request.kind.is_mesh() || review.is_platform() {
        return None;
    }
    if request.operation == Operation::Delete {
        return (!departure::is_pruning(review)).then(|| {
            format!(
                "namespace {} belongs to no tenant, so only the loop that applied this object \
                 may delete it. Remove it from that loop's manifests, or ask {} to delete it.",
                quoted(request.namespace),
                review.policy.platform()
            )
        });
    }
    (!departure::is_finalizing(review)).then(|| {
        format!(
            "namespace {} belongs to no tenant. Put the object in a namespace of your own, or \
             ask {} to add this one to a tenant's `namespaces`.",
            quoted(request.namespace),
            review.policy.platform()
        )
    })
}
