//! A field of a policy document, at which a problem can be reported.

use std::cell::RefCell;

use crate::glob::Glob;
use crate::k8s::{Kind, Path, kinds};
use crate::source::{Diagnostic, Location, Severity, Source, Tree};
use crate::text::{quoted, suggestion};

/// One document, and what is wrong with it.
pub struct LayeredDocument<'a> {
    /// The file of each layer of the tree.
    sources: Vec<&'a Source>,
    pub tree: Tree,
    pub problems: RefCell<Vec<Diagnostic>>,
    /// Errors for `lint` that do not keep the policy from loading.
    pub lint_errors: RefCell<Vec<Diagnostic>>,
    /// Values of the wrong shape, now replaced by stand-ins about which nothing more should be
    /// said.
    pub replaced: RefCell<Vec<Path>>,
}

impl<'a> LayeredDocument<'a> {
    pub fn new(source: &'a Source, tree: Tree) -> Self {
        Self {
            sources: vec![source],
            tree,
            problems: RefCell::default(),
            lint_errors: RefCell::default(),
            replaced: RefCell::default(),
        }
    }

    pub fn patch(&mut self, source: &'a Source, mut tree: Tree) {
        for (severity, at, message) in self.tree.edit_lists(&mut tree, self.sources.len()) {
            let problem = Diagnostic::new(severity, message, Some(source.location(at)));
            self.problems.get_mut().push(problem);
        }
        self.tree.merge(tree, self.sources.len());
        self.sources.push(source);
    }

    #[expect(
        clippy::indexing_slicing,
        reason = "each layer of the tree came with its source"
    )]
    pub fn source(&self, layer: usize) -> &'a Source {
        self.sources[layer]
    }
}

#[derive(Clone)]
pub struct Field<'a> {
    pub origin: &'a LayeredDocument<'a>,
    pub path: Path,
}

impl<'a> Field<'a> {
    pub fn key(&self, key: &str) -> Self {
        Self {
            origin: self.origin,
            path: self.path.key(key),
        }
    }

    pub fn index(&self, index: usize) -> Self {
        Self {
            origin: self.origin,
            path: self.path.index(index),
        }
    }

    /// Each item of the list under `key`, with its own field.
    pub fn each<'v, T>(
        &self,
        key: &str,
        items: &'v [T],
    ) -> impl Iterator<Item = (&'v T, Self)> + use<'a, 'v, T> {
        let list = self.key(key);
        items
            .iter()
            .enumerate()
            .map(move |(index, item)| (item, list.index(index)))
    }

    pub fn location(&self) -> Location {
        let (at, layer) = self.origin.tree.locate_in_layer(&self.path);
        self.origin.source(layer).location(at)
    }

    pub fn error(&self, message: impl Into<String>) {
        self.report(Severity::Error, message.into());
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.report(Severity::Warning, message.into());
    }

    /// Reports a mistake that earlier releases accepted. A stored policy must still load, so only
    /// `lint` fails on it.
    pub fn lint_error(&self, message: impl Into<String>) {
        let location = self.location();
        let is_reported = self.origin.problems.borrow().iter().any(|problem| {
            let place = problem
                .location
                .as_ref()
                .map(|at| (&at.file, at.line, at.column));
            problem.severity == Severity::Error
                && place == Some((&location.file, location.line, location.column))
        });
        if !is_reported && !self.is_replaced() {
            self.origin
                .lint_errors
                .borrow_mut()
                .push(Diagnostic::error(message.into(), Some(location)));
        }
    }

    fn report(&self, severity: Severity, message: String) {
        if !self.is_replaced() {
            self.origin.problems.borrow_mut().push(Diagnostic::new(
                severity,
                message,
                Some(self.location()),
            ));
        }
    }

    /// Whether the document has had an error so far.
    pub fn has_errors(&self) -> bool {
        self.origin
            .problems
            .borrow()
            .iter()
            .any(|problem| problem.severity == Severity::Error)
    }

    pub fn is_replaced(&self) -> bool {
        self.origin
            .replaced
            .borrow()
            .iter()
            .any(|path| self.path.0.starts_with(&path.0))
    }

    pub fn non_blank<'t>(&self, text: &'t str) -> &'t str {
        if text.trim().is_empty() {
            self.error("this may not be empty");
        }
        text
    }

    /// An optional list that narrows something. An empty one is an error, since it could mean all
    /// or nothing.
    pub fn narrowing<'v, T>(&self, key: &str, list: &'v Option<Vec<T>>) -> Vec<(&'v T, Self)> {
        if list.as_ref().is_some_and(Vec::is_empty) {
            self.key(key).error(format!(
                "`{key}` is empty. List at least one, or leave `{key}` out."
            ));
        }
        self.each(key, list.as_deref().unwrap_or_default())
            .collect()
    }

    pub fn namespace_glob(&self, text: &str) -> Glob {
        if text.is_empty()
            || !text
                .chars()
                .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '*' | '?'))
        {
            self.error(format!(
                "{} matches no namespace: use a-z, 0-9, `-`, `*` and `?`",
                quoted(text)
            ));
        }
        Glob::new(text)
    }

    /// Checks a `Kind` or `Kind.group`, since a misspelt one would silently match nothing.
    pub fn kind(&self, text: &str) -> String {
        let kind = Kind::parse(text);
        let is_well_formed = kind.name.starts_with(|c: char| c.is_ascii_uppercase())
            && kind.name.chars().all(|c| c.is_ascii_alphanumeric())
            && kind
                .group
                .chars()
                .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.'))
            && !text.ends_with('.');
        if is_well_formed && kind.is_known() {
            return text.to_owned();
        }
        let names: Vec<String> = kinds::known().map(|kind| kind.to_string()).collect();
        let namesake = kinds::known().find(|known| known.name.eq_ignore_ascii_case(kind.name));
        let hint = match namesake {
            Some(known) if kind.group.is_empty() => format!("Did you mean `{known}`?"),
            _ => suggestion(text, names.iter().map(String::as_str)),
        };
        // Only built-in groups have no dot.
        if !is_well_formed || !kind.group.contains('.') {
            self.error(format!(
                "unknown kind {}: write Kind for the core group, else Kind.group. {hint}",
                quoted(text)
            ));
        } else if kinds::known().any(|known| known.group == kind.group) {
            self.warn(format!(
                "demarc knows no kind {} in that group. {hint}",
                quoted(text)
            ));
        }
        text.to_owned()
    }
}
