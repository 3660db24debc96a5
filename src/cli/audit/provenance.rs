//! Where an object came from: `provenance/orphan`, and namespaces that the wrong loop made.

use crate::inventory::{Loop, Loops, Repos, Resource, Unmanaged};
use crate::k8s::kinds;
use crate::policy::{Claim, Policy};
use crate::text::listed;

pub fn remarks(
    policy: &Policy,
    resource: &Resource<'_>,
    claims: &[&Claim],
    loops: &Loops,
    repos: Option<&Repos>,
) -> Vec<(&'static str, String)> {
    let (id, is_namespace) = (&resource.id, resource.id.kind() == kinds::NAMESPACE);
    // Kubernetes makes these by itself.
    let is_built_in = id.namespace.starts_with("kube-") || (is_namespace && id.name == "default");
    let is_of_interest = id.kind().is_mesh() || (!is_built_in && claims.iter().any(|claim| claim.zone.is_none()));
    let orphan = (is_of_interest && resource.controller().is_none()).then(|| orphan(resource, loops, repos)).flatten();
    let recreated = is_namespace.then(|| recreated(policy, resource, claims, loops, repos)).flatten();
    [("provenance/orphan", orphan), ("seam/namespace", recreated)]
        .into_iter()
        .filter_map(|(rule, message)| Some((rule, message?)))
        .collect()
}

fn orphan(resource: &Resource<'_>, loops: &Loops, repos: Option<&Repos>) -> Option<String> {
    const CURE: &str = "Add it to its team's repository, or delete it.";
    let unmanaged = match repos.filter(|repos| !repos.objects.contains_key(&resource.id)) {
        Some(repos) => match Unmanaged::among(&repos.loops) {
            Unmanaged::Orphan => return Some(format!("orphaned: it is in none of the given repositories. {CURE}")),
            unknown => unknown,
        },
        None => loops.unmanaged(resource)?,
    };
    Some(match unmanaged {
        Unmanaged::Unknown(why) => format!("unknown: {why}."),
        Unmanaged::Orphan if repos.is_some() => {
            "orphaned: it is in a repository, but no loop of this cluster applies it. Add it to its team's loop."
                .to_owned()
        }
        Unmanaged::Orphan => {
            format!("orphaned: no Flux inventory, Argo CD application, Helm release or owner accounts for it. {CURE}")
        }
    })
}

/// A loop labels what it creates. With a lifecycle claim those marks stay the creator's.
fn recreated(
    policy: &Policy,
    resource: &Resource<'_>,
    claims: &[&Claim],
    loops: &Loops,
    repos: Option<&Repos>,
) -> Option<String> {
    let creator = loops.labelled(&resource.metadata)?;
    let (creators_team, made_by) = (creator.team(policy), &creator.label);
    let cure = "What others kept in it may be gone, and that loop may prune it. Have the right loop apply it again.";
    if let Some(claim) = claims.iter().find(|claim| claim.lifecycle) {
        let (owner, name) = (policy.team(claim.owner), &claim.name);
        let is_anothers = creators_team.is_some_and(|team| team != claim.owner);
        return is_anothers
            .then(|| format!("it was recreated by {made_by}, but {owner} owns its lifecycle by claim {name}. {cure}"));
    }
    let declaring: Vec<&Loop> = repos.map_or(loops, |repos| &repos.loops).declaring(&resource.id).collect();
    let is_creators = |one: &&Loop| {
        one.label == *made_by || (one.team.is_some() && (creators_team.is_none() || one.team == creators_team))
    };
    let names = || listed(declaring.iter().map(|one| &one.label));
    (!declaring.is_empty() && !declaring.iter().any(is_creators))
        .then(|| format!("it was recreated by {made_by}, but {} declares it. {cure}", names()))
}
