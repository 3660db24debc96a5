//! Traces a path in an ExternalArtifact back to the source that an ArtifactGenerator copies.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::source::fields::{items, text};

/// The source and the path in it. All copies must be of whole folders that keep their places
/// beside each other, so that a kustomization's `../base` is the same folder in both.
pub fn copied_from(artifact: &Value, path: &str) -> Option<(Value, PathBuf)> {
    let path: PathBuf = plain(path);
    let mut root: Option<PathBuf> = None;
    let mut is_copied: bool = false;
    for copy in items(artifact, "/copy") {
        let from: PathBuf = plain(text(copy, "/from").strip_prefix('@')?.strip_suffix("/**")?);
        let to: PathBuf = plain(text(copy, "/to").strip_prefix("@artifact/")?);
        let is_whole: bool =
            copy.as_object()?.len() == 2 && !from.to_string_lossy().contains(['*', '?', '[', '{']);
        let above: &Path = from.ancestors().nth(to.iter().count())?;
        if !is_whole
            || !from.ends_with(&to)
            || root.get_or_insert_with(|| above.to_owned()) != above
        {
            return None;
        }
        is_copied |= path.starts_with(&to);
    }
    let root: PathBuf = root.filter(|_| is_copied)?;
    let alias: &str = root.iter().next()?.to_str()?;
    let mut sources = items(artifact, "/sources").iter();
    let origin: &Value = sources.find(|it| text(it, "/alias") == alias)?;
    Some((origin.clone(), root.strip_prefix(alias).ok()?.join(path)))
}

/// The path without a leading `/` or `./`.
fn plain(path: &str) -> PathBuf {
    let parts = Path::new(path).components();
    parts
        .filter(|it| !matches!(it, Component::CurDir | Component::RootDir))
        .collect()
}
