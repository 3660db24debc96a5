//! A message about a place in a file.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_saphyr::Location;

use super::Source;
use crate::text::one_line;

/// How much of a line is kept on each side of a spot. A JSON file can be one line.
const REACH: usize = 160;

#[derive(Clone, Debug)]
pub struct Spot {
    pub file: String,
    pub line: usize,
    pub column: usize,
    excerpt: String,
    marked: Range<usize>,
}

impl Source {
    pub fn spot(&self, at: Location) -> Spot {
        let text = self.text.as_str();
        // A syntax error has only a line and a column.
        let by_line = || {
            let line: usize =
                text.split_inclusive('\n').take((at.line() as usize).saturating_sub(1)).map(str::len).sum();
            let columns = text.get(line..).unwrap_or_default().chars().take((at.column() as usize).saturating_sub(1));
            line + columns.map(char::len_utf8).sum::<usize>()
        };
        let start = text.floor_char_boundary(at.span().byte_offset().map_or_else(by_line, |offset| offset as usize));
        let before = text.get(text.ceil_char_boundary(start.saturating_sub(REACH))..start).unwrap_or_default();
        let after = text.get(start..text.floor_char_boundary(start + REACH)).unwrap_or_default();
        let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let after = after.split(['\n', '\r']).next().unwrap_or_default();
        let length = after.floor_char_boundary(at.span().byte_len().unwrap_or_default() as usize);
        Spot {
            file: self.name.clone(),
            line: (at.line() as usize).max(1),
            column: (at.column() as usize).max(1),
            excerpt: format!("{before}{after}"),
            marked: before.len()..before.len() + length,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub spot: Option<Spot>,
    /// Shown in brackets after the severity.
    pub code: Option<&'static str>,
    /// Shown below the snippet.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: String, spot: Option<Spot>) -> Self {
        Self { severity, message, spot, code: None, help: None }
    }

    pub fn error(message: String, spot: Option<Spot>) -> Self {
        Self::new(Severity::Error, message, spot)
    }

    /// `file:line: message`.
    pub fn to_line(&self) -> String {
        self.spot.as_ref().map(|spot| format!("{}:{}: ", spot.file, spot.line)).unwrap_or_default() + &self.message
    }

    pub fn to_json(&self) -> serde_json::Value {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        let (file, line) = self.spot.as_ref().map(|spot| (&spot.file, spot.line)).unzip();
        serde_json::json!({"severity": severity, "message": self.message, "file": file, "line": line})
    }

    /// The message with its snippet. Print a coloured one through `anstream`, which knows when to strip it.
    pub fn render(&self, coloured: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = level.primary_title(one_line(&self.message));
        let mut group = Group::with_title(match self.code {
            Some(code) => title.id(code),
            None => title,
        });
        if let Some(spot) = &self.spot {
            let snippet = Snippet::source(&spot.excerpt).line_start(spot.line).path(one_line(&spot.file));
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(spot.marked.clone())));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.no_name().message(one_line(help)));
        }
        if coloured { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}
