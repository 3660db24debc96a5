//! Flags that several commands take.

use super::terminal::note_skipped;
use crate::inventory::Repos;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;

use super::terminal::{show_notes, show_progress};
use crate::analysis::audience::Audience;
use crate::analysis::writers::{NamedWriter, User};
use crate::analysis::{readable, tenant};
use crate::cluster::Access;
use crate::engine;
use crate::glob::Glob;
use crate::inventory::{ClusterInventory, RepoPaths};
use crate::policy::{self, Layers, LoadError, Policy};

#[derive(clap::Args)]
pub struct PolicyFolder {
    /// The folder of policy files, or - for standard input. If repeated, each patches those before it
    #[arg(long = "policy", env = "DEMARC_POLICY", value_name = "DIR", value_hint = ValueHint::DirPath, required = true)]
    pub folders: Vec<PathBuf>,
}

impl PolicyFolder {
    pub fn load(&self) -> Result<Policy, LoadError> {
        load_with_files(&self.folders).map(|(policy, _)| policy)
    }
}

pub fn load_with_files(folders: &[PathBuf]) -> Result<(Policy, Layers), LoadError> {
    let layers = policy::read(folders)?;
    Ok((
        policy::load_layers(&layers, &engine::catalogue())?.policy,
        layers,
    ))
}

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// The kubeconfig to use
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context of the kubeconfig to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl ClusterFlags {
    pub fn is_given(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    pub fn access(&self) -> Access {
        Access {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
        }
    }

    pub async fn inventory(&self) -> anyhow::Result<ClusterInventory> {
        ClusterInventory::connect(&self.access(), show_progress).await
    }

    /// The progress names every loop and counts every team's objects, so a tenant gets only the notes.
    pub async fn inventory_for(
        &self,
        audience: &Audience<'_>,
        only: &TenantFlag,
    ) -> anyhow::Result<ClusterInventory> {
        let Some(((_, tenant), name)) = audience.only().zip(only.tenant.as_ref()) else {
            return self.inventory().await;
        };
        let mut cluster = ClusterInventory::connect(&self.access(), show_notes).await?;
        cluster.focus(&tenant.namespaces).await;
        cluster.sight.learn(name);
        Ok(cluster)
    }
}

#[derive(clap::Args)]
pub struct RepoFlags {
    /// A team's rendered manifests, as a file or folder; may be repeated
    #[arg(long = "repo", value_name = "AUTHORITY=PATH", value_parser = team_and_path)]
    repos: Vec<(String, PathBuf)>,
    /// The namespace of objects in them that name none
    #[arg(
        long,
        short,
        value_name = "NS",
        default_value = "default",
        requires = "repos"
    )]
    namespace: String,
}

fn team_and_path(text: &str) -> Result<(String, PathBuf), &'static str> {
    let pair = text
        .split_once('=')
        .filter(|(team, path)| !team.is_empty() && !path.is_empty());
    pair.map(|(team, path)| (team.to_owned(), path.into()))
        .ok_or("expected AUTHORITY=PATH")
}

impl RepoFlags {
    /// Reads the repositories. `None` without `--repo`. Says on stderr which files were skipped.
    pub fn read(&self, policy: &Policy) -> anyhow::Result<Option<Repos>> {
        self.read_for(&Audience::everyone(policy))
    }

    pub fn read_for(&self, audience: &Audience<'_>) -> anyhow::Result<Option<Repos>> {
        let repos = readable::read(audience, &self.paths())?;
        note_skipped(repos.iter().flat_map(|repos| &repos.skipped));
        Ok(repos)
    }

    pub fn paths(&self) -> RepoPaths {
        RepoPaths {
            paths: self.repos.clone(),
            namespace: self.namespace.clone(),
        }
    }
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    match crate::k8s::duration::parse(text) {
        Some(duration) if !text.starts_with('-') => Ok(duration),
        _ => Err("expected a duration, such as 30s or 720h"),
    }
}

#[derive(clap::Args)]
pub struct WriterFlags {
    /// Who is behind a writer that the cluster does not name, such as 'helm/shop/*=alice,shop-team'; may be repeated
    #[arg(long = "writer", value_name = "KEY=USER[,GROUP...]", value_parser = named_writer)]
    pub named: Vec<NamedWriter>,
}

fn named_writer(text: &str) -> Result<NamedWriter, &'static str> {
    let (keys, names) = text.split_once('=').unwrap_or_default();
    match names.split(',').collect::<Vec<_>>().as_slice() {
        names @ [user, groups @ ..] if !keys.is_empty() && !names.contains(&"") => {
            Ok(NamedWriter {
                keys: Glob::new(keys),
                user: User::new(user, groups),
            })
        }
        _ => Err("expected KEY=USER[,GROUP...], where KEY is a glob such as helm/shop/*"),
    }
}

#[derive(clap::Args)]
pub struct TenantFlag {
    /// Report only on this tenant, given by its name or by one of its namespaces
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

impl TenantFlag {
    pub fn audience<'p>(&self, policy: &'p Policy) -> anyhow::Result<Audience<'p>> {
        let Some(name) = &self.tenant else {
            return Ok(Audience::everyone(policy));
        };
        let (team, tenant) = tenant::find(policy, name)?;
        Ok(Audience::tenant(policy, team, tenant))
    }
}
