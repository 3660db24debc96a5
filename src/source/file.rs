//! Reads a YAML or JSON file into documents.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_saphyr::{Location as YamlLocation, NonFiniteFloatPolicy};

use super::diagnostic::{Diagnostic, Location};
use super::tree::Tree;

/// How the message of a syntax error starts. The rest can quote the file.
pub const UNPARSED: &str = "not valid YAML";
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_VALUES: usize = 8_000_000;
/// How much of a line is kept on each side of a location. A JSON file can be one line.
const EXCERPT_MARGIN: usize = 160;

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
        if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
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
                max_documents: MAX_VALUES,
                max_nodes: MAX_VALUES,
                max_events: 2 * MAX_VALUES,
                max_depth: 100,
                enforce_alias_anchor_ratio: false,
            },
        };
        let trees: Vec<Tree> = serde_saphyr::from_str_multiple_with_options(&self.text, options).map_err(|error| {
            let mut message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            if message.contains("<document start>") {
                message += ". Put `---` between documents, or several JSON objects in one array, as `jq -s` does.";
            }
            Box::new(Diagnostic::error(format!("{UNPARSED}: {message}"), error.location().map(|at| self.location(at))))
        })?;
        let mut documents = Vec::new();
        trees.into_iter().for_each(|tree| tree.open_lists(&mut documents));
        Ok(documents)
    }

    pub fn location(&self, at: YamlLocation) -> Location {
        let text = self.text.as_str();
        // A syntax error has only a line and a column.
        let by_line = || {
            let line: usize =
                text.split_inclusive('\n').take((at.line() as usize).saturating_sub(1)).map(str::len).sum();
            let columns = text.get(line..).unwrap_or_default().chars().take((at.column() as usize).saturating_sub(1));
            line + columns.map(char::len_utf8).sum::<usize>()
        };
        let start = text.floor_char_boundary(at.span().byte_offset().map_or_else(by_line, |offset| offset as usize));
        let before = text.get(text.ceil_char_boundary(start.saturating_sub(EXCERPT_MARGIN))..start).unwrap_or_default();
        let after = text.get(start..text.floor_char_boundary(start + EXCERPT_MARGIN)).unwrap_or_default();
        let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let after = after.split(['\n', '\r']).next().unwrap_or_default();
        let length = after.floor_char_boundary(at.span().byte_len().unwrap_or_default() as usize);
        Location {
            file: self.name.clone(),
            line: (at.line() as usize).max(1),
            column: (at.column() as usize).max(1),
            excerpt: format!("{before}{after}"),
            marked: before.len()..before.len() + length,
        }
    }
}
