use crate::engine::prelude::*;
use crate::gitops::{Loop, Loops, marked_loop};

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

An Argo CD Application names no account, so its team is not known. One that has objects there is named in a warning, unless
the Namespace is its own. A release that Helm installed by hand lists its objects nowhere, so claim their lifecycle.

`demarc audit` reports a namespace that was recreated by another loop than the one that declares it, and
`demarc map` shows what a deletion would take with it. The audit goes by the Namespace's Flux labels, so the finding ends
once the right loop has applied it again.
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
    seams.extend(of_applications(review, &facts.loops));
    seams
}

/// Names the Applications that lose objects. One may be the writer's own, so this is only advice.
fn of_applications(review: &Review<'_>, loops: &Loops) -> Vec<Seam> {
    let here = review.request.namespace;
    let home = &review.policy.provenance.argo_namespace;
    let own = marked_loop(review.old_object().root(), ARGO_APPLICATION, home);
    let mut seams = Vec::new();
    for one in loops.all.iter().filter(|one| !one.may_be_elsewhere) {
        let is_application = one
            .id
            .as_ref()
            .is_some_and(|id| id.kind() == ARGO_APPLICATION);
        if !is_application || one.id == own {
            continue;
        }
        let inventory = || one.inventory.iter().flatten();
        if inventory().any(|id| id.kind() == NAMESPACE && id.name == here) {
            continue;
        }
        let inside = inventory().filter(|id| id.namespace == here);
        let objects = Vec::from_iter(inside.map(|id| format!("{} {}", id.kind().name, id.name)));
        if !objects.is_empty() {
            let message = format!(
                "deleting this namespace deletes objects of {}: {}. Ask its owners first.",
                one.label,
                listed(objects)
            );
            seams.push(Seam::advice(Path::default(), message));
        }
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
