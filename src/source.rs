//! Reading YAML and JSON files, and pointing back into them.

mod diagnostic;
mod tree;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_saphyr::NonFiniteFloatPolicy;
use walkdir::WalkDir;

pub use diagnostic::{Diagnostic, Severity, Spot};
pub use tree::{Shape, Tree};

/// How the message of a syntax error starts. The rest can quote the file.
pub const UNPARSED: &str = "not valid YAML";
const LARGEST_FILE: u64 = 64 << 20;
const MOST_VALUES: usize = 8_000_000;

/// How to read `yes`, `no`, `on` and `off`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// As booleans, like kubectl.
    Manifest,
    /// As text, so that `mode: off` needs no quotes.
    Policy,
}

pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::read(path.display().to_string(), File::open(path)?)
    }

    pub fn read(name: String, reader: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if reader.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
            return Err(io::Error::other(format!("it is larger than the limit of {} MiB", LARGEST_FILE >> 20)));
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(Self { name, text: text.into_owned() }),
            _ => Err(io::Error::other("it is not Unicode text; save it as UTF-8")),
        }
    }

    /// The documents in the file, without the empty ones, and with lists of documents opened up.
    pub fn documents(&self, dialect: Dialect) -> Result<Vec<Tree>, Box<Diagnostic>> {
        let options = serde_saphyr::options! {
            strict_booleans: dialect == Dialect::Policy,
            legacy_octal_numbers: true,
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_documents: MOST_VALUES,
                max_nodes: MOST_VALUES,
                max_events: 2 * MOST_VALUES,
                max_depth: 100,
                enforce_alias_anchor_ratio: false,
            },
        };
        let trees: Vec<Tree> = serde_saphyr::from_str_multiple_with_options(&self.text, options).map_err(|error| {
            let mut message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            if message.contains("<document start>") {
                message += ". Put `---` between documents, or several JSON objects in one array, as `jq -s` does.";
            }
            Box::new(Diagnostic::error(format!("{UNPARSED}: {message}"), error.location().map(|at| self.spot(at))))
        })?;
        let mut documents = Vec::new();
        trees.into_iter().for_each(|tree| tree.open_lists(&mut documents));
        Ok(documents)
    }
}

/// Every file below `root` in name order, through symlinks, and without names that start with a dot.
/// What cannot be entered or followed comes with the reason.
pub fn files_below(root: &Path) -> impl Iterator<Item = Result<PathBuf, (PathBuf, String)>> {
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    let failure = |error: walkdir::Error| {
        let why = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
        (error.path().unwrap_or(root).to_owned(), why)
    };
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    walk.filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
        .filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
        .map(move |entry| entry.map(walkdir::DirEntry::into_path).map_err(failure))
        // A broken link fails before its name is looked at, and editors leave hidden ones behind.
        .filter(move |file| !matches!(file, Err((path, _)) if path != root && path.file_name().is_some_and(is_hidden)))
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}
