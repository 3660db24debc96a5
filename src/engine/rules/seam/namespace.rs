use crate::engine::rule::Seam;
use crate::engine::rules::prelude::*;
use crate::policy::{Operation, Team};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "seam/namespace",
        summary: "Deleting a namespace names the other teams whose objects go with it.",
        mode: Mode::Warn,
        reach: Reach::Mesh,
        kinds: &[NAMESPACE],
        parameters: &[],
    },
    explanation: r#"
Reports the deletion of a namespace that holds objects of other teams than the writer's, with their contacts. An
object is a team's if that team's Flux loop lists it in its inventory, or if the team owns its lifecycle. It needs
`serve --cluster`.

`demarc audit` reports a namespace that was recreated by another loop than the one that declares it, and
`demarc map` shows what a deletion would take with it.
"#,
    check: Check::Seam(check),
};

fn check(review: &Review<'_>) -> Vec<Seam> {
    let Some(facts) = review.request.facts.filter(|_| review.request.operation == Operation::Delete) else {
        return Vec::new();
    };
    if let Some(stale) = Seam::stale(review, "whose objects go with it") {
        return vec![stale];
    }
    let residents = facts.namespaces.get(review.request.namespace).into_iter().flat_map(|contents| &contents.residents);
    let others = residents.filter_map(|(name, objects)| Some((review.policy.team_named(name)?, objects)));
    let seam = |(team, objects): (&Team, _)| {
        Seam::breach(
            Default::default(),
            format!("deleting this namespace deletes objects of {team}: {}. Ask them first.", listed(objects)),
        )
    };
    others.filter(|(team, _)| !review.identity.teams.contains(&team.id)).map(seam).collect()
}
