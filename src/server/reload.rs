//! Notices changed files, and keeps the last good state when they are broken.
//!
//! It polls: the kubelet swaps a link two levels above the file, which file-system events follow
//! badly.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::metrics::{Metrics, Reloadable};
use super::state::Server;
use crate::admission::Webhook;
use crate::engine;
use crate::policy::{LoadError, Policy};
use crate::source::{self, Diagnostic, Severity};
use crate::text::listed;

pub const RELOAD_FAILED: &str = "reload failed; keeping the last good one";
const INTERVAL: Duration = Duration::from_millis(250);

/// Files or folders, and how they looked when they were last loaded.
pub struct Watched {
    what: Reloadable,
    paths: Vec<PathBuf>,
    loaded: u64,
}

impl Watched {
    /// Call it before the first load, so that no change can fall between the two.
    pub fn new(what: Reloadable, paths: Vec<PathBuf>) -> Self {
        Self {
            what,
            loaded: fingerprint(&paths),
            paths,
        }
    }

    pub fn follow(
        mut self,
        state: &Arc<Server>,
        load: impl Fn(&Server) -> anyhow::Result<()> + Send + 'static,
    ) {
        let state = state.clone();
        std::thread::spawn(move || {
            let mut seen = self.loaded;
            loop {
                std::thread::sleep(INTERVAL);
                let earlier = std::mem::replace(&mut seen, fingerprint(&self.paths));
                // Files that are still being written are left until they have stood still.
                if seen == self.loaded || seen != earlier {
                    continue;
                }
                self.loaded = seen;
                let outcome = load(&state);
                state.metrics.reloaded(self.what, outcome.is_ok());
                if let Err(error) = outcome {
                    tracing::error!(
                        what = <&str>::from(self.what),
                        error = describe(&error),
                        "{RELOAD_FAILED}"
                    );
                }
            }
        });
    }
}

fn fingerprint(paths: &[PathBuf]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for file in paths.iter().flat_map(|path| source::files_below(path)) {
        let metadata = file.as_ref().ok().and_then(|file| file.metadata().ok());
        (
            file,
            metadata.map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec())),
        )
            .hash(&mut hasher);
    }
    hasher.finish()
}

/// Why a load failed, on one line.
pub fn describe(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(LoadError::Invalid(problems)) => listed(
            problems
                .iter()
                .filter(|it| it.severity == Severity::Error)
                .map(Diagnostic::to_line),
        ),
        _ => format!("{error:#}"),
    }
}

/// Loads a policy that is about to be put in force.
pub fn policy(folders: &[PathBuf]) -> anyhow::Result<Webhook> {
    let loaded = loop {
        let before = fingerprint(folders);
        let loaded = crate::policy::load(folders, &engine::catalogue());
        // If the files changed during the read, it may have mixed two policies.
        if fingerprint(folders) == before {
            break loaded?;
        }
        std::thread::sleep(INTERVAL);
    };
    for warning in &loaded.warnings {
        tracing::warn!(problem = warning.to_line(), "policy warning");
    }
    Ok(Webhook {
        policy: Arc::new(loaded.policy),
    })
}

/// A file that a tool has truncated and not yet filled looks like one that was emptied on purpose.
pub fn refuse_emptied_files(old: &Policy, new: &Policy) -> anyhow::Result<()> {
    let emptied = Vec::from_iter(
        new.blank_files
            .iter()
            .filter(|file| old.documents().any(|(.., at)| at == *file)),
    );
    anyhow::ensure!(
        emptied.is_empty(),
        "{} had documents, and is now empty. To drop them, delete it or leave a comment in it.",
        listed(&emptied)
    );
    Ok(())
}

/// A file that was cut short at a `---` is still valid, so what has gone is reported.
pub fn report_removals(old: &Policy, new: &Policy, metrics: &Metrics) {
    let kept: HashSet<(&str, &str)> = new
        .documents()
        .map(|(kind, name, _)| (kind, name))
        .collect();
    let mut removed: BTreeMap<(&'static str, &str), Vec<&str>> = BTreeMap::new();
    for (kind, name, file) in old
        .documents()
        .filter(|(kind, name, _)| !kept.contains(&(*kind, *name)))
    {
        removed.entry((kind, file)).or_default().push(name);
    }
    for ((kind, file), names) in removed {
        metrics.removed(kind, names.len());
        tracing::warn!(
            kind,
            file,
            names = listed(names),
            "documents have left the policy"
        );
    }
}
