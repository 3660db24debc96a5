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
"#,
    check: Check::Writer(check),
};

fn check(review: &Review<'_>) -> Option<String> {
    let request = review.request;
    let is_outside = matches!(review.zone, Zone::Unassigned) && !request.namespace.is_empty();
    (is_outside && request.kind.is_mesh() && !review.is_platform()).then(|| {
        format!(
            "namespace {} belongs to no tenant. Put the object in a namespace of your own, or \
             ask {} to add this one to a tenant's `namespaces`.",
            quoted(request.namespace),
            review.policy.platform()
        )
    })
}
