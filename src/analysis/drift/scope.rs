//! The namespaces that a drift report is about.

use std::collections::HashSet;

use crate::glob::Glob;
use crate::text::listed;

/// The globs of `--only`. With none, every namespace is in.
pub struct NamespaceFilter(pub Vec<Glob>);

impl NamespaceFilter {
    pub fn meets(&self, namespaces: &Glob) -> bool {
        self.0.is_empty() || self.0.iter().any(|it| it.overlap(namespaces).is_some())
    }

    pub fn has(&self, namespace: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|glob| glob.matches(namespace))
    }

    /// Names the globs that match nothing, so that a misspelling fails a pipeline. A wildcard is
    /// spared if another matches.
    pub fn unmet(&self, seen: &HashSet<&str>) -> Option<String> {
        let is_empty = !seen.iter().any(|namespace| self.has(namespace));
        let is_unmet =
            |glob: &&Glob| is_empty || (glob.is_literal() && !seen.contains(glob.as_str()));
        let unmet: Vec<&Glob> = self.0.iter().filter(is_unmet).collect();
        (!unmet.is_empty()).then(|| format!("there is nothing in {}", listed(unmet)))
    }
}
