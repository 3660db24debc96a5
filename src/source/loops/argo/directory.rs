//! The files that Argo CD applies from a plain directory.

use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use crate::glob::shell::{Flavour, ShellGlob};
use crate::source::fields::{is_true, text};
use crate::source::file::Source;
use crate::source::folder::shown;
use crate::source::loops::job::{Build, Job};
use crate::source::loops::sources::Repository;
use crate::text::non_empty;

/// A file that holds this text is no manifest to Argo CD.
const SKIP_FILE: &str = "+argocd:skip-file-rendering";

pub fn add(folder: &Path, settings: &Value, repository: &Repository, job: &mut Job) {
    let include: &str = non_empty(text(settings, "/include")).unwrap_or("*");
    let include = ShellGlob::new(include, Flavour::Text);
    let exclude = ShellGlob::new(text(settings, "/exclude"), Flavour::Text);
    let mut walk = WalkDir::new(folder).sort_by_file_name();
    if !is_true(settings, "/recurse") {
        walk = walk.max_depth(1);
    }
    let entries = walk.into_iter().filter_entry(|it| it.file_name() != ".git");
    for entry in entries.flatten() {
        let below = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let below = below.to_string_lossy();
        let (_, extension) = below.rsplit_once('.').unwrap_or_default();
        let Ok(file) = entry.path().canonicalize() else {
            continue;
        };
        if !["yaml", "yml", "json", "jsonnet"].contains(&extension)
            || !file.is_file()
            || !file.starts_with(&repository.boundary)
        {
            continue;
        }
        // A file that cannot be read is built, so that it is reported.
        let content: Option<String> = Source::open(&file).ok().map(|it| it.text);
        let is_marked: bool = content.as_ref().is_some_and(|it| it.contains(SKIP_FILE));
        if is_marked || !include.matches(&below) || exclude.matches(&below) {
            job.unread.push(file);
        } else if extension == "jsonnet" {
            job.gaps.push(format!("{} is Jsonnet", shown(&file)));
        } else if content.is_none_or(|it| it.contains("apiVersion")) {
            job.builds.push(Build::File(file));
        }
    }
}
