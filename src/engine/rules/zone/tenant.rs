use super::departure;
use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "zone/tenant",
        summary: "A tenant writes only in its own namespaces.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Refuses a writer that acts as at least one tenant and no Authority, and writes in a namespace of none of its tenants.
Every service account of a tenant's namespace acts as that tenant.

It holds however wide the writer's RBAC is, for the kinds that demarc is registered for. In a namespace that has left the
tenant and is in no zone, its loop may still [delete what it applied](#zoneunassigned).
"#,
    check: Check::Writer(check),
};

fn check(review: &Review<'_>) -> Option<String> {
    let (namespace, teams) = (review.request.namespace, &review.identity.teams);
    let tenants = || {
        teams
            .iter()
            .filter_map(|id| review.policy.team(*id).tenant.as_ref())
    };
    let is_home = matches!(review.zone, Zone::Tenant(team, _) if teams.contains(&team.id));
    if namespace.is_empty() || is_home || teams.is_empty() || tenants().count() < teams.len() {
        return None;
    }
    if departure::is_pruning(review) {
        return None;
    }
    let platform = review.policy.platform();
    let (owner, ask) = match review.zone {
        Zone::Tenant(team, _) => (
            format!("tenant {team}"),
            "them to make the change".to_owned(),
        ),
        Zone::Platform => (platform.to_string(), "them to make the change".to_owned()),
        Zone::Unassigned => (
            "no tenant".to_owned(),
            format!("{platform} to add it to your `namespaces`"),
        ),
    };
    Some(format!(
        "namespace {} belongs to {owner}, and {} writes only in {}. Correct the namespace, or \
         ask {ask}.",
        quoted(namespace),
        review.writer(),
        listed(tenants().flat_map(|tenant| &tenant.namespaces))
    ))
}
