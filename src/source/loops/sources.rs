//! Tells which folder on this machine holds the source that a loop names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::flux_ignore::Ignores;
use crate::source::fields::text;
use crate::source::folder::{boundary_of, inside, resolved};
use crate::text::non_empty;

/// A repository, or a folder that stands for one.
#[derive(Clone)]
pub struct Repository {
    /// The folder that a loop's path starts from.
    pub root: PathBuf,
    /// The folder outside which nothing is read.
    pub boundary: PathBuf,
}

impl Repository {
    pub fn at(root: &Path) -> Self {
        Self {
            root: resolved(root),
            boundary: resolved(root),
        }
    }

    /// The repository of a path that the user gave. Its root is the folder, from that path up to
    /// the boundary, in which most of the loops' paths exist.
    pub fn around(given: &Path, paths: &[String]) -> Self {
        let given = resolved(given);
        let is_folder = given.is_dir();
        let start = given.parent().filter(|_| !is_folder).unwrap_or(&given);
        let boundary = boundary_of(start);
        let mut roots = Vec::from_iter(start.ancestors().filter(|it| it.starts_with(&boundary)));
        // The last of equals wins: a folder that was given, or else the outermost.
        if is_folder {
            roots.reverse();
        }
        let root = roots.into_iter().max_by_key(|root| {
            let found = paths.iter().filter_map(|path| inside(root, root, path));
            found.count()
        });
        Self {
            root: root.unwrap_or(start).to_owned(),
            boundary,
        }
    }

    pub fn find(&self, path: &str) -> Option<PathBuf> {
        inside(&self.root, &self.root, path)
    }

    /// The URLs of its Git remotes.
    pub fn remotes(&self) -> Vec<String> {
        if !self.root.join(".git").exists() {
            return Vec::new();
        }
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.root).args(["remote", "--verbose"]);
        let Ok(output) = git.stdin(Stdio::null()).output() else {
            return Vec::new();
        };
        let listing = String::from_utf8_lossy(&output.stdout);
        let urls = listing
            .lines()
            .filter_map(|it| it.split_whitespace().nth(1));
        urls.map(str::to_owned).collect()
    }
}

/// What a loop says of its source.
pub struct Named {
    /// The source, for a message.
    pub label: String,
    /// The names by which the user may supply it.
    pub keys: Vec<String>,
    pub url: Option<String>,
    pub medium: Medium,
}

impl Named {
    /// A source of an Application, or the settings of a Git generator.
    pub fn by_argo(source: &Value) -> Self {
        let url = text(source, "/repoURL");
        let (label, medium) = match non_empty(text(source, "/chart")) {
            Some(chart) => (format!("the chart {chart} of {url}"), Medium::Charts),
            None => (url.to_owned(), Medium::Git),
        };
        Self {
            label,
            keys: Vec::new(),
            url: Some(url.to_owned()),
            medium,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Git,
    /// An OCI artifact or a bucket, which may have been made from this repository.
    Artifact,
    /// A repository of packaged charts.
    Charts,
}

#[derive(Default)]
pub struct Sources {
    supplied: Vec<(String, PathBuf)>,
    /// The URLs that the files use for their own repository, shortened.
    own: HashSet<String>,
    pub ignores: Ignores,
}

impl Sources {
    pub fn new(supplied: &[(String, PathBuf)], own: &[String]) -> Self {
        Self {
            supplied: supplied.to_vec(),
            own: own.iter().map(|url| shortened(url)).collect(),
            ignores: Ignores::default(),
        }
    }

    /// The folder that the user has supplied for a source.
    pub fn supplied(&self, named: &Named) -> Option<&Path> {
        for key in named.keys.iter().chain(&named.url) {
            if let Some((_, folder)) = self.supplied.iter().find(|(name, _)| name == key) {
                return Some(folder);
            }
        }
        None
    }

    /// The repository in which to look for `path`, or else why there is none. `here` is the one
    /// that holds the loop.
    pub fn repository(
        &self,
        named: &Named,
        path: &str,
        here: Option<&Repository>,
    ) -> Result<Repository, String> {
        if let Some(folder) = self.supplied(named) {
            return Ok(Repository::at(folder));
        }
        let Some(here) = here else {
            return Err(format!("{} is not in standard input", named.label));
        };
        // Every repository has a root, so that path is no sign that this one is meant.
        let is_telling = here.find(path).is_none_or(|found| found != here.root);
        let is_here = match (named.medium, &named.url) {
            (Medium::Charts, _) => false,
            (Medium::Artifact, _) => is_telling,
            (Medium::Git, None) => true,
            (Medium::Git, Some(_)) if self.own.is_empty() => is_telling,
            (Medium::Git, Some(url)) => self.own.contains(&shortened(url)),
        };
        if is_here {
            Ok(here.clone())
        } else {
            Err(format!("{} is not in these files", named.label))
        }
    }
}

/// The owner and name in a repository's URL, which are the same over SSH and HTTPS.
pub fn shortened(url: &str) -> String {
    let url = url.trim_end_matches('/').trim_end_matches(".git");
    let parts = Vec::from_iter(url.rsplit(['/', ':']).take(2));
    parts.join("/").to_lowercase()
}
