//! A message about a place in a file.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::text::one_line;

#[derive(Clone, Debug)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub(super) excerpt: String,
    pub(super) marked: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub location: Option<Location>,
    /// Shown in brackets after the severity.
    pub code: Option<&'static str>,
    /// Shown below the snippet.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: String, location: Option<Location>) -> Self {
        Self {
            severity,
            message,
            location,
            code: None,
            help: None,
        }
    }

    pub fn error(message: String, location: Option<Location>) -> Self {
        Self::new(Severity::Error, message, location)
    }

    /// `file:line: message`.
    pub fn to_line(&self) -> String {
        self.location
            .as_ref()
            .map(|location| format!("{}:{}: ", location.file, location.line))
            .unwrap_or_default()
            + &self.message
    }

    pub fn to_json(&self) -> serde_json::Value {
        let (file, line) = self
            .location
            .as_ref()
            .map(|location| (&location.file, location.line))
            .unzip();
        serde_json::json!({"severity": self.severity, "message": self.message, "file": file, "line": line})
    }

    /// The message with its snippet. Print a coloured one through `anstream`, which knows when to
    /// strip it.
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
        if let Some(location) = &self.location {
            let snippet = Snippet::source(&location.excerpt)
                .line_start(location.line)
                .path(one_line(&location.file));
            group = group
                .element(snippet.annotation(AnnotationKind::Primary.span(location.marked.clone())));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.no_name().message(one_line(help)));
        }
        if coloured {
            Renderer::styled()
        } else {
            Renderer::plain()
        }
        .render(&[group])
    }
}
