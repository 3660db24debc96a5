//! A temporary likeness of a repository, made of links, in which some files have other content.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::folder::entries;
use super::tool::{Failure, Scratch};

pub struct Mirror {
    root: PathBuf,
    scratch: Scratch,
}

impl Mirror {
    /// Mirrors `root`, with `files` in place of the real ones. Those lie in `folders`, which become
    /// real folders, so that `..` from them stays in the mirror. All paths are resolved.
    pub fn new(
        root: &Path,
        folders: &[&Path],
        files: &BTreeMap<PathBuf, String>,
    ) -> Result<Self, Failure> {
        let mirror = Self {
            root: root.to_owned(),
            scratch: Scratch::new()?,
        };
        let ancestors = folders.iter().flat_map(|folder| folder.ancestors());
        let real = BTreeSet::from_iter(ancestors.filter(|folder| folder.starts_with(root)));
        for folder in &real {
            fs::create_dir_all(mirror.path_of(folder))?;
            for entry in entries(folder) {
                if !real.contains(entry.as_path()) && !files.contains_key(&entry) {
                    link(&entry, &mirror.path_of(&entry))?;
                }
            }
        }
        for (file, text) in files {
            // A file that must be new is never written through a link.
            let mut copy = fs::File::create_new(mirror.path_of(file))?;
            io::Write::write_all(&mut copy, text.as_bytes())?;
        }
        Ok(mirror)
    }

    pub fn path_of(&self, real: &Path) -> PathBuf {
        let below = real.strip_prefix(&self.root).unwrap_or(Path::new(""));
        self.scratch.path.join(below)
    }

    /// A tool's message, with the real paths.
    pub fn reworded(&self, message: &str) -> String {
        let scratch = self.scratch.path.display().to_string();
        message.replace(&scratch, &self.root.display().to_string())
    }
}

#[cfg(unix)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

#[cfg(windows)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    if target.is_dir() {
        std::os::windows::fs::symlink_dir(target, name)
    } else {
        std::os::windows::fs::symlink_file(target, name)
    }
}
