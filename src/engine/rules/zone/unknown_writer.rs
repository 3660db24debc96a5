use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "zone/unknown-writer",
        summary: "Mesh objects in a tenant namespace come from a writer that the policy knows.",
        mode: Mode::Audit,
        ..RuleSpec::MESH
    },
    explanation: r#"
Reports a writer that matches no Authority and no Tenant, and writes a mesh kind in a tenant namespace.

Shared operators such as cert-manager, Flagger and Argo Rollouts are such writers. Enforce this rule once each has
its Exception. Content rules hold for them either way.
"#,
    check: Check::Writer(check),
};

/// Whether a writer of no team hears from this rule.
pub fn warns_unknown_writers(policy: &Policy) -> bool {
    let mut settings = policy.settings.iter();
    settings.any(|it| it.rule.id == RULE.spec.id && it.mode >= Mode::Warn)
}

fn check(review: &Review<'_>) -> Option<String> {
    let Zone::Tenant(team, _) = review.zone else {
        return None;
    };
    (review.identity.teams.is_empty() && review.request.kind.is_mesh()).then(|| {
        format!(
            "{} writes in a namespace of tenant {team}. Apply it through that tenant's loop, \
             or ask {} to add the writer to the tenant's `subjects` or to an Exception.",
            review.writer(),
            review.policy.platform()
        )
    })
}
