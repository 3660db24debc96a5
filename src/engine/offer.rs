//! The narrowest Exception that would admit a write. An operator's manifests are not its user's to fix.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use serde_json::json;

use super::prelude::*;
use super::rules::route::valid;
use crate::gitops;
use crate::k8s::Step;
use crate::k8s::names::{is_label_key, service_account};
use crate::policy::ValueGlob;

const MAX_VALUES: usize = 16;
const MAX_VALUE_LENGTH: usize = 253;

/// Whether the writer is an operator, or it is a rehearsal.
pub(super) fn is_due(review: &Review<'_>) -> bool {
    let request = review.request;
    let is_operator = || {
        request.user().0.starts_with("system:")
            && !gitops::is_loops_manager(request.field_manager)
            && (review.identity.teams.is_empty() || review.is_generated())
    };
    request.is_rehearsal || is_operator()
}

/// What an offer needs to know of a denial.
#[derive(Clone, Debug, Default)]
pub struct Liftable {
    /// Empty where the value is absent, is too long to list, or is not what the rule is about.
    values: Vec<String>,
}

impl Liftable {
    /// No Exception mends a route that proxies reject.
    pub(super) fn of(review: &Review<'_>, rule: &RuleSpec) -> Option<Self> {
        (rule.id != valid::RULE.spec.id && is_due(review)).then(Self::default)
    }

    pub(super) fn note_values(&mut self, node: Node<'_>) {
        let mut nodes = vec![node];
        while let Some(node) = nodes.pop() {
            nodes.extend(node.children().take(MAX_VALUES + 1));
            if node.children().next().is_none() {
                self.values.extend(node.plain());
            }
            if self.values.len() > MAX_VALUES || self.values.last().is_some_and(|it| it.len() > MAX_VALUE_LENGTH) {
                return self.values.clear();
            }
        }
    }
}

/// An Exception, as a document.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offer {
    pub user: String,
    pub rule: &'static str,
    kind: String,
    namespace: String,
    /// Empty for any.
    pub names: BTreeSet<String>,
    /// By `labels`, `annotations` and `fields`.
    parts: BTreeMap<&'static str, BTreeSet<String>>,
    values: BTreeSet<String>,
}

impl Offer {
    /// Those that together lift the findings. The object's name may be a glob.
    pub fn all<'f>(user: &str, object: &ObjectId, findings: impl Iterator<Item = &'f Finding>) -> Vec<Self> {
        let one = |finding: &Finding| {
            let liftable = finding.liftable.as_ref().filter(|_| finding.action == Action::Deny)?;
            let part = part(&finding.path);
            let values = liftable.values.iter().filter(|_| part.is_some()).map(|value| ValueGlob::only(value));
            Some(Self {
                user: user.to_owned(),
                rule: finding.rule,
                kind: object.kind().to_string(),
                namespace: object.namespace.clone(),
                names: [object.name.clone()].into(),
                values: values.collect(),
                parts: part.into_iter().map(|(list, entry)| (list, [entry].into())).collect(),
            })
        };
        Self::merged(findings.filter_map(one))
    }

    /// Joins those that differ only in their names, or in their values and where those are.
    pub fn merged(offers: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged: BTreeMap<_, Self> = BTreeMap::new();
        for offer in offers {
            let Self { user, rule, kind, namespace, names, parts, values } = offer.clone();
            let key = (user, rule, kind, namespace, [names.is_empty(), parts.is_empty(), values.is_empty()]);
            let joint = merged.entry(key).or_insert(offer);
            joint.names.extend(names);
            joint.values.extend(values);
            parts.into_iter().for_each(|(list, entries)| joint.parts.entry(list).or_default().extend(entries));
        }
        merged.into_values().collect()
    }

    /// The digest keeps two that are pasted into one policy apart.
    fn name(&self, spec: &str) -> String {
        let writer = self.user.rsplit(':').next().unwrap_or_default();
        let words = format!("{writer:.60}-{}", self.rule).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let digest = crate::digest::sha256(spec.as_bytes());
        format!("{words}-{}", digest.get(digest.len() - 6..).unwrap_or_default())
    }
}

/// The list of an Exception that names this path, and the entry there. `None` for the whole object.
fn part(path: &Path) -> Option<(&'static str, String)> {
    if let [Step::Key(metadata), Step::Key(map), Step::Key(key)] = path.0.as_slice()
        && let Some(list) = ["labels", "annotations"].into_iter().find(|list| list == map)
        && metadata == "metadata"
        && is_label_key(key)
    {
        return Some((list, key.clone()));
    }
    let step = |step: &Step| match step {
        Step::Index(_) => Some("[*]".to_owned()),
        Step::Key(key)
            if key.starts_with(|c: char| c.is_ascii_alphabetic()) && key.chars().all(|c| c.is_ascii_alphanumeric()) =>
        {
            Some(format!(".{key}"))
        }
        Step::Key(key) => is_label_key(key).then(|| format!("['{key}']")),
    };
    let field: String = path.0.iter().map_while(step).collect();
    (!field.is_empty()).then(|| ("fields", format!("${field}")))
}

/// Strings are written as JSON, which is YAML too, so that nothing from an object is read as syntax.
impl Display for Offer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let subject = match service_account(&self.user) {
            Some((namespace, name)) => {
                format!("kind: ServiceAccount, namespace: {}, name: {}", json!(namespace), json!(name))
            }
            None => format!("kind: User, name: {}", json!(self.user)),
        };
        let mut objects = format!("kinds: {}", json!([self.kind]));
        if !self.namespace.is_empty() {
            objects += &format!(", namespaces: {}", json!([self.namespace]));
        }
        if !self.names.is_empty() {
            objects += &format!(", names: {}", json!(self.names));
        }
        let mut spec = format!("  rules: [{}]\n  subjects: [{{{subject}}}]\n  match: {{{objects}}}\n", self.rule);
        for (list, entries) in self.parts.iter().chain([(&"values", &self.values)]).filter(|(_, it)| !it.is_empty()) {
            spec += &format!("  {list}: {}\n", json!(entries));
        }
        let (name, reason) = (self.name(&spec), json!(format!("{} writes this.", self.user)));
        write!(
            f,
            "---\napiVersion: demarc.dev/v1\nkind: Exception\nmetadata: {{name: {name}}}\nspec:\n{spec}  reason: {reason}"
        )
    }
}
