//! What an account with rights in only some namespaces has seen of a cluster, and what it has not.

use std::collections::{BTreeMap, BTreeSet};

use crate::glob::Glob;
use crate::k8s::names::is_name;
use crate::k8s::{Kind, ObjectId};
use crate::source::{Diagnostic, Severity};
use crate::text::listed;

/// The code of the one diagnostic that says what was not seen.
pub const UNSEEN: &str = "unseen";

const MAX_NAMED_KINDS: usize = 4;

#[derive(Default)]
pub struct Sight {
    /// The namespaces that the report is about. With none, it is about the whole cluster.
    globs: Vec<Glob>,
    /// Those of them that are known by name.
    pub(super) namespaces: BTreeSet<String>,
    /// Whether `namespaces` comes from a list of all Namespaces.
    pub(super) knows_every_namespace: bool,
    /// The kinds that could not be listed across the cluster.
    narrowed: BTreeSet<String>,
    /// The kinds that could not be listed in each namespace either.
    forbidden: BTreeMap<String, BTreeSet<String>>,
    /// The namespaces in which some list was allowed.
    entered: BTreeSet<String>,
    /// What else was not seen, and whether a verdict needs it.
    others: BTreeMap<String, Need>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Without it, the report is incomplete.
    Required,
    /// Without it, the report says less.
    Optional,
}

impl Sight {
    pub(super) fn of(globs: &[Glob]) -> Self {
        let mut sight = Self {
            globs: globs.to_vec(),
            ..Self::default()
        };
        for glob in globs.iter().filter(|glob| glob.is_literal()) {
            sight.learn(glob.as_str());
        }
        sight
    }

    /// Whether the report is about some namespaces only, so that lists in those can do.
    pub(super) fn can_narrow(&self) -> bool {
        !self.globs.is_empty()
    }

    /// Whether some list across the cluster was forbidden.
    pub fn is_narrowed(&self) -> bool {
        !self.narrowed.is_empty()
    }

    pub(super) fn has_narrowed(&self, kind: Kind<'_>) -> bool {
        self.narrowed.contains(&kind.to_string())
    }

    pub(super) fn is_wanted(&self, namespace: &str) -> bool {
        is_name(namespace) && self.globs.iter().any(|glob| glob.matches(namespace))
    }

    /// Takes note of a name, if it may be one of the report's namespaces.
    pub fn learn(&mut self, namespace: &str) {
        if !self.knows_every_namespace && self.is_wanted(namespace) {
            self.namespaces.insert(namespace.to_owned());
        }
    }

    pub(super) fn narrow(&mut self, kind: Kind<'_>) {
        self.narrowed.insert(kind.to_string());
    }

    pub(super) fn enter(&mut self, namespace: &str) {
        self.entered.insert(namespace.to_owned());
    }

    pub(super) fn forbid(&mut self, kind: Kind<'_>, namespace: &str) {
        let kinds = self.forbidden.entry(namespace.to_owned()).or_default();
        kinds.insert(kind.to_string());
    }

    pub(super) fn miss(&mut self, what: &str, need: Need) {
        self.others.insert(what.to_owned(), need);
    }

    /// Whether the object would have been seen, as far as rights go.
    pub(super) fn covers(&self, id: &ObjectId) -> bool {
        let kind = id.kind().to_string();
        let forbidden = self.forbidden.get(&id.namespace);
        !self.narrowed.contains(&kind)
            || (self.namespaces.contains(&id.namespace)
                && forbidden.is_none_or(|kinds| !kinds.contains(&kind)))
    }

    /// Whether objects of this kind may be missing from the namespace.
    pub fn lacks(&self, kind: Kind<'_>, namespace: &str) -> bool {
        !self.covers(&ObjectId::new(kind, namespace, namespace))
    }

    /// The wildcards that may match namespaces which were not found.
    fn open_globs(&self) -> Vec<&Glob> {
        let is_open = |glob: &&Glob| !self.knows_every_namespace && !glob.is_literal();
        self.globs.iter().filter(is_open).collect()
    }

    /// Whether all was seen that a verdict on the report's own namespaces needs.
    pub fn is_enough(&self) -> bool {
        !self.is_narrowed()
            || (self.forbidden.is_empty()
                && self.open_globs().is_empty()
                && self.others.values().all(|need| *need == Need::Optional))
    }

    /// One line on all that was not seen. It is a warning if the rest is enough for a verdict.
    pub(super) fn diagnostic(&self) -> Option<Diagnostic> {
        if !self.is_narrowed() {
            return None;
        }
        // An account may lack only a few kinds, such as Secrets.
        let what = if self.narrowed.len() <= MAX_NAMED_KINDS {
            listed(&self.narrowed)
        } else {
            "objects and loops".to_owned()
        };
        let mut parts: Vec<String> = vec![if self.entered.is_empty() {
            format!("{what} across the cluster")
        } else {
            format!("{what} outside {}", listed(&self.entered))
        }];
        let (entered, closed): (Vec<_>, Vec<_>) = self
            .forbidden
            .iter()
            .partition(|(namespace, _)| self.entered.contains(*namespace));
        let kinds = BTreeSet::from_iter(entered.iter().flat_map(|(_, kinds)| *kinds));
        if !kinds.is_empty() {
            let namespaces = listed(entered.iter().map(|(namespace, _)| namespace));
            parts.push(format!("{} in {namespaces}", by_group(&kinds)));
        }
        if !closed.is_empty() {
            let namespaces = listed(closed.iter().map(|(namespace, _)| namespace));
            parts.push(format!("anything in {namespaces}"));
        }
        let open = self.open_globs();
        if !open.is_empty() {
            parts.push(format!("which namespaces match {}", listed(open)));
        }
        parts.extend(self.others.keys().cloned());
        let severity = if self.is_enough() {
            Severity::Warning
        } else {
            Severity::Error
        };
        let message = format!("this account could not see: {}", parts.join("; "));
        Some(Diagnostic {
            code: Some(UNSEEN),
            ..Diagnostic::new(severity, message, None)
        })
    }
}

/// Lists kinds such as `Sidecar.networking.istio.io`. Several of one group are named by the group.
fn by_group(kinds: &BTreeSet<&String>) -> String {
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for kind in kinds {
        let kind = Kind::parse(kind);
        groups.entry(kind.group).or_default().push(kind.name);
    }
    let mut names: Vec<String> = Vec::new();
    for (group, members) in groups {
        if members.len() > 1 && !group.is_empty() {
            names.push(format!("{} kinds of {group}", members.len()));
        } else {
            names.extend(members.iter().map(|name| Kind { name, group }.to_string()));
        }
    }
    names.join(", ")
}
