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

/// The absolute path with links resolved or, if there is no such file, the path as it is.
pub fn resolved(path: &Path) -> PathBuf {
    Path::new(".")
        .join(path)
        .canonicalize()
        .unwrap_or_else(|_| path.to_owned())
}

/// A resolved path as a person would type it in the working directory.
pub fn shown(path: &Path) -> String {
    match path.strip_prefix(resolved(Path::new("."))) {
        Ok(below) if below.as_os_str().is_empty() => ".".to_owned(),
        Ok(below) => below.display().to_string(),
        Err(_) => path.display().to_string(),
    }
}

/// The entries of one folder, in name order.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = folder.read_dir().into_iter().flatten().flatten();
    let mut entries = Vec::from_iter(listing.map(|entry| entry.path()));
    entries.sort();
    entries
}

/// The Git checkout that holds a resolved path.
pub fn checkout_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|it| it.join(".git").exists())
}

/// The outermost folder that the files of `folder` may name: its Git checkout, or else the working
/// directory if that holds it.
pub fn boundary_of(folder: &Path) -> PathBuf {
    let folder = resolved(folder);
    if let Some(checkout) = checkout_of(&folder) {
        return checkout.to_owned();
    }
    let working = resolved(Path::new("."));
    if folder.starts_with(&working) && working.parent().is_some() {
        working
    } else {
        folder
    }
}

/// The file or folder that `path` names from `folder`, if it exists inside `root`. A leading slash
/// stands for `root`.
pub fn inside(root: &Path, folder: &Path, path: &str) -> Option<PathBuf> {
    let start = if path.starts_with('/') { root } else { folder };
    let found = start.join(path.trim_start_matches('/')).canonicalize();
    found.ok().filter(|found| found.starts_with(root))
}
