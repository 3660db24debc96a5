//! Reads what a cluster would get from some files.

use std::path::PathBuf;

use super::loops::{self, Supplied};
use super::manifests::Input;
use super::units;

impl Input {
    /// Reads the paths, and renders each loop in them as its controller would.
    pub fn read(paths: &[PathBuf], default_namespace: &str) -> Self {
        Self::read_with(paths, default_namespace, &Supplied::default())
    }

    pub fn read_with(paths: &[PathBuf], default_namespace: &str, supplied: &Supplied) -> Self {
        let given = paths.iter().map(|path| {
            let units = units::read(path, default_namespace, &supplied.apart);
            (path.as_path(), units)
        });
        loops::follow(given.collect(), default_namespace, supplied)
    }

    /// Reads the paths, and takes a loop for an object like any other.
    pub fn read_without_loops(paths: &[PathBuf], default_namespace: &str) -> Self {
        let mut input = Self::default();
        for path in paths {
            for unit in units::read(path, default_namespace, &[]) {
                input.extend(unit.input);
            }
        }
        input
    }
}
