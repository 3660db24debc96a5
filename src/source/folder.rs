//! Lists the files of a folder.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// A file, or what cannot be entered or followed with the reason.
pub type Listed = Result<PathBuf, (PathBuf, String)>;

/// Every file below `root` in name order, through symlinks, and without names that start with a
/// dot.
pub fn files_below(root: &Path) -> impl Iterator<Item = Listed> {
    walk(root, |_| true)
}

/// The files below `root`, without those in the paths `apart` below it. A link that leads out of
/// the Git checkout is not followed: no loop could follow it, and a finding could show what it names.
pub fn files_of_checkout(root: &Path, apart: &[PathBuf]) -> Vec<Listed> {
    let whole: PathBuf = resolved(root);
    let mut apart: Vec<PathBuf> = apart.iter().map(|path| resolved(path)).collect();
    apart.retain(|path| path.starts_with(&whole) && *path != whole);
    let checkout: Option<&Path> = checkout_of(&whole);
    let mut links: Vec<Listed> = Vec::new();
    let mut files: Vec<Listed> = Vec::from_iter(walk(root, |entry: &DirEntry| {
        if checkout.is_some_and(|checkout| leads_out(entry, checkout)) {
            let why: String = "it is a link that leads out of the repository".to_owned();
            links.push(Err((entry.path().to_owned(), why)));
            return false;
        }
        apart.is_empty() || !apart.contains(&resolved(entry.path()))
    }));
    files.extend(links);
    files
}

/// A link below a resolved folder, hidden or not, that leads out of its Git checkout.
pub fn link_out_of_checkout(folder: &Path) -> Option<PathBuf> {
    let checkout: &Path = checkout_of(folder)?;
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    let mut entries = entries.flatten();
    let link: DirEntry = entries.find(|entry| leads_out(entry, checkout))?;
    Some(link.into_path())
}

fn leads_out(entry: &DirEntry, checkout: &Path) -> bool {
    entry.path_is_symlink() && !resolved(entry.path()).starts_with(checkout)
}

fn walk(root: &Path, mut enters: impl FnMut(&DirEntry) -> bool) -> impl Iterator<Item = Listed> {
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
    walk.filter_entry(move |entry| entry.depth() == 0 || (!is_hidden(entry.file_name()) && enters(entry)))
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

/// The path without its `..`, whatever the folders before them are.
pub fn cleaned(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            clean.pop();
        } else {
            clean.push(component);
        }
    }
    clean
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
