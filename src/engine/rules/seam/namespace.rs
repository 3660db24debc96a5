use crate::engine::prelude::*;
use crate::gitops::Loop;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "seam/namespace",
        summary: "Deleting a namespace names the other teams whose objects go with it.",
        mode: Mode::Warn,
        kinds: &[NAMESPACE],
        ..RuleSpec::MESH
    },
    explanation: r#"
Reports the deletion of a namespace that holds objects of other teams than the writer's, with their contacts. An
object is a team's if that team's Flux loop lists it in its inventory, or if the team owns its lifecycle. It needs
`serve --cluster`.

`demarc audit` reports a namespace that was recreated by another loop than the one that declares it, and
`demarc map` shows what a deletion would take with it.
"#,
    check: Check::Seam(check, Some(recreated)),
};

fn check(review: &Review<'_>) -> Vec<Seam> {
    let (Some(facts), Operation::Delete) = (review.request.facts, review.request.operation) else {
        return Vec::new();
    };
    if let Some(stale) = Seam::stale(review, "whose objects go with it") {
        return vec![stale];
    }
    let objects_by_team = facts
        .namespaces
        .get(review.request.namespace)
        .into_iter()
        .flat_map(|contents| &contents.objects_by_team);
    let others = objects_by_team
        .filter_map(|(name, objects)| Some((review.policy.team_named(name)?, objects)));
    let mut seams = Vec::new();
    for (team, objects) in others {
        if review.identity.teams.contains(&team.id) {
            continue;
        }
        let message = format!(
            "deleting this namespace deletes objects of {team}: {}. Ask them first.",
            listed(objects)
        );
        seams.push(Seam::violation(Path::default(), message));
    }
    seams
}

/// Reports a namespace that another loop than its own has recreated. A loop labels what it creates,
/// and under a lifecycle claim those labels stay the creator's.
fn recreated(cluster: &Cluster<'_>, stored: &StoredObject<'_>) -> Option<String> {
    let policy = cluster.policy;
    let creator = cluster.loops.labelled(stored.resource.root())?;
    let (creators_team, made_by) = (policy.team_of_loop(creator), &creator.label);
    let cure = "What others kept in it may be gone, and that loop may prune it. Have \
        the right loop apply it again.";
    if let Some(claim) = stored.claims.iter().find(|claim| claim.lifecycle) {
        let (owner, name) = (policy.team(claim.owner), &claim.name);
        let is_anothers = creators_team.is_some_and(|team| team != claim.owner);
        return is_anothers.then(|| {
            format!(
                "it was recreated by {made_by}, but {owner} owns its lifecycle by claim \
                 {name}. {cure}"
            )
        });
    }
    let declaring: Vec<&Loop> = cluster
        .repos
        .unwrap_or(cluster.loops)
        .declaring(&stored.resource.id)
        .collect();
    let is_creators = |one: &&Loop| {
        one.label == *made_by
            || (one.team.is_some()
                && creators_team.is_none_or(|team| policy.team_of_loop(one) == Some(team)))
    };
    if declaring.is_empty() || declaring.iter().any(is_creators) {
        return None;
    }
    let names = listed(declaring.iter().map(|one| &one.label));
    Some(format!(
        "it was recreated by {made_by}, but {names} declares it. {cure}"
    ))
}
