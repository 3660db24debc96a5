//! Teams' rendered manifests.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context;

use crate::gitops::{Loop, Loops};
use crate::k8s::ObjectId;
use crate::policy::{Policy, TeamId};
use crate::source::{Diagnostic, Input, Manifest};
use crate::text::{quoted, suggestion};

#[derive(Default)]
pub struct Repos {
    /// Who declares each object, highest team first.
    pub objects: BTreeMap<ObjectId, Vec<(TeamId, Manifest)>>,
    /// Each repository as a loop.
    pub loops: Loops,
    /// The teams of which a loop or a chart could not be rendered.
    pub partly_read: Vec<TeamId>,
    pub skipped: Vec<String>,
    pub errors: Vec<Diagnostic>,
}

/// Where the repositories are.
pub struct RepoPaths {
    /// The name of each repository's team, and its path.
    pub paths: Vec<(String, PathBuf)>,
    /// The namespace of objects that name none.
    pub namespace: String,
}

impl RepoPaths {
    /// Reads the repositories, if any was given.
    pub fn read(&self, policy: &Policy) -> anyhow::Result<Option<Repos>> {
        let mut repos = Repos::default();
        for (name, path) in &self.paths {
            let hint = || suggestion(name, policy.teams().iter().map(|team| team.name.as_str()));
            let team = policy
                .team_named(name)
                .with_context(|| format!("unknown authority {}. {}", quoted(name), hint()))?;
            let input = Input::read(std::slice::from_ref(path), &self.namespace);
            let label = path.display().to_string();
            if !input.errors.is_empty() {
                repos.loops.unread.push(label.clone());
            }
            if !input.unrendered.is_empty() {
                repos.partly_read.push(team.id);
            }
            let inventory = Some(input.manifests.iter().map(Manifest::id).collect());
            repos.loops.add(Loop {
                label,
                team: Some(name.clone()),
                inventory,
                ..Loop::default()
            });
            for manifest in input.manifests {
                repos
                    .objects
                    .entry(manifest.id())
                    .or_default()
                    .push((team.id, manifest));
            }
            repos.skipped.extend(input.skipped);
            repos.errors.extend(input.errors);
        }
        for declared in repos.objects.values_mut() {
            declared.sort_by_key(|(team, _)| (policy.team(*team).rank, *team));
        }
        Ok((!self.paths.is_empty()).then_some(repos))
    }
}
