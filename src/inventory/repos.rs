//! Teams' rendered manifests.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context;

use super::ObjectId;
use super::loops::{Loop, Loops};
use crate::policy::{Policy, TeamId};
use crate::source::{Diagnostic, Input, Manifest};
use crate::text::{quoted, suggestion};

#[derive(clap::Args)]
pub struct RepoArgs {
    /// A team's rendered manifests, as a file or folder; may be repeated
    #[arg(long = "repo", value_name = "AUTHORITY=PATH", value_parser = team_and_path)]
    repos: Vec<(String, PathBuf)>,
    /// The namespace of objects in them that name none
    #[arg(long, short, value_name = "NS", default_value = "default", requires = "repos")]
    namespace: String,
}

fn team_and_path(text: &str) -> Result<(String, PathBuf), &'static str> {
    let pair = text.split_once('=').filter(|(team, path)| !team.is_empty() && !path.is_empty());
    pair.map(|(team, path)| (team.to_owned(), path.into())).ok_or("expected AUTHORITY=PATH")
}

#[derive(Default)]
pub struct Repos {
    /// Who declares each object, highest team first.
    pub objects: BTreeMap<ObjectId, Vec<(TeamId, Manifest)>>,
    /// Each repository as a loop.
    pub loops: Loops,
    pub skipped: Vec<String>,
    pub errors: Vec<Diagnostic>,
}

impl RepoArgs {
    /// `None` if none was given.
    pub fn read(&self, policy: &Policy) -> anyhow::Result<Option<Repos>> {
        let mut repos = Repos::default();
        for (name, path) in &self.repos {
            let hint = || suggestion(name, policy.teams().iter().map(|team| team.name.as_str()));
            let team =
                policy.team_named(name).with_context(|| format!("unknown authority {}. {}", quoted(name), hint()))?.id;
            let (input, label) = (Input::read(std::slice::from_ref(path), &self.namespace), path.display().to_string());
            repos.loops.unread.extend((!input.errors.is_empty()).then(|| label.clone()));
            repos.loops.add(Loop {
                label,
                is_kustomization: false,
                may_be_elsewhere: false,
                account: None,
                team: Some(team),
                revisions: None,
                inventory: Some(input.manifests.iter().map(Manifest::id).collect()),
            });
            input
                .manifests
                .into_iter()
                .for_each(|manifest| repos.objects.entry(manifest.id()).or_default().push((team, manifest)));
            repos.skipped.extend(input.skipped);
            repos.errors.extend(input.errors);
        }
        repos
            .objects
            .values_mut()
            .for_each(|declared| declared.sort_by_key(|(team, _)| (policy.team(*team).rank, *team)));
        Ok((!self.repos.is_empty()).then_some(repos))
    }
}

impl Manifest {
    pub fn id(&self) -> ObjectId {
        let (kind, namespace, _) = self.key();
        ObjectId::new(kind, namespace, self.shown_name())
    }
}

impl Repos {
    pub fn has(&self, team: TeamId) -> bool {
        self.loops.all.iter().any(|one| one.team == Some(team))
    }
}
