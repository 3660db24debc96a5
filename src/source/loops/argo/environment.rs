//! The variables that Argo CD fills into some settings of a source.

use std::cell::Cell;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::source::fields::text;
use crate::source::loops::job::Context;

/// What Go's `os.Expand` takes for a variable.
static VARIABLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$(?:\{([^}]*)\}|([*#$@!?0-9-]|[A-Za-z0-9_]+))").ok());

pub struct Environment<'a> {
    context: &'a Context<'a>,
    source: &'a Value,
    has_given_revision: Cell<bool>,
}

impl<'a> Environment<'a> {
    pub fn new(context: &'a Context<'a>, source: &'a Value) -> Self {
        Self {
            context,
            source,
            has_given_revision: Cell::new(false),
        }
    }

    pub fn expand(&self, written: &str) -> String {
        let Some(variable) = VARIABLE.as_ref() else {
            return written.to_owned();
        };
        let value = |found: &Captures<'_>| {
            let name = found.get(1).or(found.get(2));
            self.value(name.map_or("", |it| it.as_str()))
        };
        variable.replace_all(written, value).into_owned()
    }

    /// Why what was expanded so far may differ from Argo CD's.
    pub fn gap(&self) -> Option<String> {
        let why: &str = "the commit is not known yet, so $ARGOCD_APP_REVISION has a stand-in";
        self.has_given_revision.get().then(|| why.to_owned())
    }

    fn value(&self, name: &str) -> String {
        let value: &str = match name {
            "$" => "$",
            "ARGOCD_APP_NAME" => self.context.name,
            "ARGOCD_APP_NAMESPACE" => text(self.context.spec, "/destination/namespace"),
            "ARGOCD_APP_PROJECT_NAME" => text(self.context.spec, "/project"),
            "ARGOCD_APP_SOURCE_REPO_URL" => text(self.source, "/repoURL"),
            "ARGOCD_APP_SOURCE_PATH" => text(self.source, "/path"),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => text(self.source, "/targetRevision"),
            "ARGOCD_APP_REVISION" => return self.revision(40),
            "ARGOCD_APP_REVISION_SHORT" => return self.revision(7),
            "ARGOCD_APP_REVISION_SHORT_8" => return self.revision(8),
            _ => "",
        };
        value.to_owned()
    }

    fn revision(&self, length: usize) -> String {
        self.has_given_revision.set(true);
        "f".repeat(length)
    }
}
