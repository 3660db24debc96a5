//! Reads a YAML or JSON file into documents.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;
use serde_saphyr::{DuplicateKeyPolicy, Location as YamlLocation, NonFiniteFloatPolicy};

use super::diagnostic::{Diagnostic, Location};
use super::tree::Tree;
use crate::text::quoted;

/// How the message of a syntax error starts. The rest can quote the file.
pub const UNPARSED: &str = "not valid YAML";
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_VALUES: usize = 8_000_000;
/// YAML's limit on the length of a key that has no `?` before it.
const MAX_YAML_KEY: usize = 1024;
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
            return Err(io::Error::other(format!(
                "it is larger than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            )));
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(Self {
                name,
                text: joined(&text).unwrap_or_else(|| text.into_owned()),
            }),
            _ => Err(io::Error::other("it is not Unicode text; save it as UTF-8")),
        }
    }

    /// The documents in the file, without the empty ones, and with lists of documents opened up.
    /// Also what is wrong with the others. A syntax error leaves none.
    pub fn documents(&self, dialect: Dialect) -> (Vec<Tree>, Vec<Diagnostic>) {
        let trees: Vec<Tree> = match self.parse(dialect) {
            Ok(trees) => trees,
            Err(error) => {
                let mut message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
                if message.contains("<document start>") {
                    message += ". Put `---` between documents.";
                }
                let location = error.location().map(|at| self.location(at));
                return (
                    Vec::new(),
                    vec![Diagnostic::error(
                        format!("{UNPARSED}: {message}"),
                        location,
                    )],
                );
            }
        };
        let mut documents = Vec::new();
        let mut errors = Vec::new();
        trees
            .into_iter()
            .for_each(|tree| tree.open_lists(&mut documents));
        documents.retain(|tree| {
            let Some(key) = tree.repeated_key() else {
                return true;
            };
            let message = format!(
                "{UNPARSED}: the key {} is repeated. kubectl would keep the last, and Flux \
                 refuses it.",
                quoted(&key.value)
            );
            errors.push(Diagnostic::error(
                message,
                Some(self.location(key.referenced)),
            ));
            false
        });
        (documents, errors)
    }

    /// YAML's parser gives each value its place, but refuses some valid JSON, such as a long key.
    fn parse(&self, dialect: Dialect) -> Result<Vec<Tree>, Box<serde_saphyr::Error>> {
        let as_yaml = |longest_key: usize| {
            serde_saphyr::from_str_multiple_with_options(&self.text, options(dialect, longest_key))
                .map_err(Box::new)
        };
        let is_syntax =
            |error: &serde_saphyr::Error| !matches!(error, serde_saphyr::Error::Budget { .. });
        let error = match as_yaml(MAX_YAML_KEY) {
            Err(error) if is_syntax(&error) => error,
            result => return result,
        };
        if serde_json::from_str::<&RawValue>(&self.text).is_err() {
            return Err(error);
        }
        match as_yaml(self.text.len().max(MAX_YAML_KEY)) {
            Err(error) if is_syntax(&error) => match serde_json::from_str(&self.text) {
                Ok(value) => Ok(vec![Tree::of(&value, YamlLocation::UNKNOWN)]),
                Err(_) => Err(error),
            },
            result => result,
        }
    }

    pub(super) fn offset(&self, at: YamlLocation) -> usize {
        self.text.floor_char_boundary(
            at.span()
                .byte_offset()
                .map_or_else(|| offset_by_line(&self.text, at), |offset| offset as usize),
        )
    }

    pub fn location(&self, at: YamlLocation) -> Location {
        let length = at.span().byte_len().unwrap_or_default() as usize;
        self.excerpt(
            self.offset(at),
            length,
            at.line() as usize,
            at.column() as usize,
        )
    }

    /// Where `text` is first written from the byte `from` on, other than inside a longer name.
    pub(super) fn location_of(&self, text: &str, from: usize) -> Option<Location> {
        let is_in_name = |c: char| c.is_alphanumeric() || "-._".contains(c);
        let found = self.text.get(from..)?.match_indices(text);
        let (before, _) = found
            .filter_map(|(index, _)| self.text.split_at_checked(from + index))
            .find(|(before, rest)| {
                let after = rest.strip_prefix(text).unwrap_or_default();
                !before.ends_with(is_in_name) && !after.starts_with(is_in_name)
            })?;
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Some(self.excerpt(before.len(), text.len(), line, column))
    }

    fn excerpt(&self, start: usize, length: usize, line: usize, column: usize) -> Location {
        let text = self.text.as_str();
        let before = text
            .get(text.ceil_char_boundary(start.saturating_sub(EXCERPT_MARGIN))..start)
            .unwrap_or_default();
        let after = text
            .get(start..text.floor_char_boundary(start + EXCERPT_MARGIN))
            .unwrap_or_default();
        let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let after = after.split(['\n', '\r']).next().unwrap_or_default();
        let length = after.floor_char_boundary(length);
        Location {
            file: self.name.clone(),
            line: line.max(1),
            column: column.max(1),
            excerpt: format!("{before}{after}"),
            marked: before.len()..before.len() + length,
        }
    }
}

/// The first document of a file that is for a tool, such as a `Chart.yaml`.
pub fn first_document(file: &Path) -> Option<Value> {
    let (documents, _) = Source::open(file).ok()?.documents(Dialect::Manifest);
    documents.first().map(Tree::to_json)
}

/// The parser's own budgets are for small files. Only the size, the depth and what aliases expand
/// to need a bound.
fn options(dialect: Dialect, longest_key: usize) -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: dialect == Dialect::Policy,
        legacy_octal_numbers: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        emit_comments: false,
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_VALUES / 4 },
        budget: serde_saphyr::budget! {
            max_documents: MAX_VALUES,
            max_nodes: MAX_VALUES,
            max_events: 2 * MAX_VALUES,
            max_aliases: MAX_VALUES,
            max_anchors: MAX_VALUES,
            max_merge_keys: MAX_VALUES,
            max_recorded_anchor_events: 2 * MAX_VALUES,
            max_depth: 100,
            simple_key_max_lookahead: longest_key,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// JSON values one after another, as `jq` prints them, become one list. Each stays on its line.
fn joined(text: &str) -> Option<String> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let values: Vec<&RawValue> = values.collect::<Result<_, _>>().ok()?;
    if values.len() < 2 || !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let mut list = "[".to_owned();
    let mut rest = text;
    for value in values {
        let (piece, after) =
            rest.split_at_checked(rest.len() - rest.trim_start().len() + value.get().len())?;
        list.extend([piece, ","]);
        rest = after;
    }
    list.pop();
    Some(list + "]")
}

/// The byte offset of a location that has only a line and a column, as a syntax error's does.
fn offset_by_line(text: &str, at: YamlLocation) -> usize {
    let lines_before = (at.line() as usize).saturating_sub(1);
    let columns_before = (at.column() as usize).saturating_sub(1);
    let start: usize = text
        .split_inclusive('\n')
        .take(lines_before)
        .map(str::len)
        .sum();
    let columns = text
        .get(start..)
        .unwrap_or_default()
        .chars()
        .take(columns_before);
    start + columns.map(char::len_utf8).sum::<usize>()
}
