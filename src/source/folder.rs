//! Lists the files of a folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Every file below `root` in name order, through symlinks, and without names that start with a
/// dot. What cannot be entered or followed comes with the reason.
pub fn files_below(root: &Path) -> impl Iterator<Item = Result<PathBuf, (PathBuf, String)>> {
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    let failure = |error: walkdir::Error| {
        let why = error
            .io_error()
            .map_or_else(|| error.to_string(), ToString::to_string);
        (error.path().unwrap_or(root).to_owned(), why)
    };
    let walk = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    walk.filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
        .filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
        .map(move |entry| entry.map(DirEntry::into_path).map_err(failure))
        // A broken link fails before its name is looked at, and editors leave hidden ones behind.
        .filter(move |file| !matches!(file, Err((path, _)) if path != root && path.file_name().is_some_and(is_hidden)))
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| {
        extensions
            .iter()
            .any(|wanted| found.eq_ignore_ascii_case(wanted))
    })
}
