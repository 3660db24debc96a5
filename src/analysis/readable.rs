//! Reads repositories for an audience, which learns nothing of another team's files.

use super::audience::Audience;
use super::trespass::trespass;
use crate::gitops::Loop;
use crate::inventory::{RepoPaths, Repos};
use crate::policy::Team;
use crate::source::Diagnostic;

/// Reads the repositories. `None` if no repository was given.
pub fn read(audience: &Audience<'_>, given: &RepoPaths) -> anyhow::Result<Option<Repos>> {
    let policy = audience.policy;
    if audience.only().is_none() || given.paths.is_empty() {
        return given.read(policy);
    }
    let mut all = Repos::default();
    for (name, path) in &given.paths {
        let one = RepoPaths {
            paths: vec![(name.clone(), path.clone())],
            namespace: given.namespace.clone(),
        };
        let (Some(mut repo), Some(team)) = (one.read(policy)?, policy.team_named(name)) else {
            continue;
        };
        if !audience.includes(team.id) {
            repo = without_files(audience, team, repo);
        }
        for (id, declared) in repo.objects {
            all.objects.entry(id).or_default().extend(declared);
        }
        repo.loops
            .all
            .into_iter()
            .for_each(|one| all.loops.add(one));
        all.loops.unread.extend(repo.loops.unread);
        all.skipped.extend(repo.skipped);
        all.errors.extend(repo.errors);
    }
    for declared in all.objects.values_mut() {
        declared.sort_by_key(|(team, _)| (policy.team(*team).rank, *team));
    }
    Ok(Some(all))
}

/// Another team's repository, with no path, and with only the manifests that would be stored.
fn without_files(audience: &Audience<'_>, team: &Team, read: Repos) -> Repos {
    let mut repo = Repos {
        objects: read.objects,
        ..Repos::default()
    };
    repo.objects.retain(|_, declared| {
        declared.retain(|(_, manifest)| trespass(audience.policy, team.id, manifest).is_none());
        !declared.is_empty()
    });
    let label = format!("the repository of {}", audience.name(team));
    // A stranger's broken file takes nothing from this report, but an Authority's may.
    if !read.errors.is_empty() && audience.knows(team.id) {
        repo.errors.push(Diagnostic::error(
            format!("a part of {label} could not be read"),
            None,
        ));
        repo.loops.unread.push(label.clone());
    }
    let inventory = Some(repo.objects.keys().cloned().collect());
    repo.loops.add(Loop {
        label,
        team: Some(team.name.clone()),
        inventory,
        ..Loop::default()
    });
    repo
}
