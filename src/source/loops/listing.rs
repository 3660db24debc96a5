//! Lists the paths of a repository that a glob is then matched against.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::glob::shell::SPECIAL;
use crate::source::folder::inside;

/// The folders at the start of a glob that have no wildcard, with their last slash, and the rest.
pub fn split(glob: &str) -> (&str, &str) {
    let fixed: &str = glob.split(SPECIAL).next().unwrap_or_default();
    glob.split_at(fixed.rfind('/').map_or(0, |slash| slash + 1))
}

/// The files below `start`, by their path from `root`.
pub fn files(root: &Path, start: &str) -> Vec<String> {
    paths(
        root,
        start,
        usize::MAX,
        |it| it.file_name() != ".git",
        false,
    )
}

/// The folders down to `depth` below `start`, by their path from `root`. Hidden ones do not count.
pub fn folders(root: &Path, start: &str, depth: usize) -> Vec<String> {
    let is_shown = |it: &DirEntry| !it.file_name().as_encoded_bytes().starts_with(b".");
    paths(root, start, depth, is_shown, true)
}

fn paths(
    root: &Path,
    start: &str,
    depth: usize,
    is_entered: fn(&DirEntry) -> bool,
    wants_folders: bool,
) -> Vec<String> {
    let Some(start) = inside(root, root, start) else {
        return Vec::new();
    };
    let walk = WalkDir::new(start).min_depth(1).max_depth(depth);
    let mut paths: Vec<String> = Vec::new();
    for entry in walk
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_entered)
        .flatten()
    {
        if entry.file_type().is_dir() == wants_folders
            && let Ok(below) = entry.path().strip_prefix(root)
        {
            paths.push(below.display().to_string());
        }
    }
    paths
}
