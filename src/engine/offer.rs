//! The narrowest Exception that would admit a write. An operator's manifests are not its user's to
//! fix.

pub mod default;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use serde_json::json;

use super::prelude::*;
use super::rules::route::valid;
use crate::k8s::Step;
use crate::k8s::names::{is_label_key, service_account};
use crate::policy::ValueGlob;

/// Whom an Exception is for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grantee {
    Team(String),
    User(String),
}

impl Grantee {
    /// The writer's team, so that a teammate is not refused. Of several, it is the one whose
    /// namespace this is, or else the highest. A writer of no team stands for itself.
    pub fn team_of(policy: &Policy, user: &str, groups: &[&str], namespace: &str) -> Self {
        let teams = policy.identify(user, groups).teams;
        let home = policy.zone_team(namespace);
        let team = home.filter(|it| teams.contains(&it.id));
        match team.or_else(|| policy.highest(&teams)) {
            Some(team) => Self::Team(team.name.clone()),
            None => Self::User(user.to_owned()),
        }
    }

    fn name(&self) -> &str {
        let (Self::Team(name) | Self::User(name)) = self;
        name
    }

    /// The line of an Exception that names it.
    fn line(&self) -> String {
        let user = match self {
            Self::Team(name) => return format!("authorities: {}", json!([name])),
            Self::User(user) => user,
        };
        match service_account(user) {
            Some((namespace, name)) => format!(
                "subjects: [{{kind: ServiceAccount, namespace: {}, name: {}}}]",
                json!(namespace),
                json!(name)
            ),
            None => format!("subjects: [{{kind: User, name: {}}}]", json!(user)),
        }
    }
}

/// An Exception, as a document.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offer {
    grantee: Grantee,
    /// Whether it holds only for a CREATE.
    pub is_for_creation: bool,
    pub rule: &'static str,
    kind: String,
    /// The namespaces that it matches. A cluster-scoped object has none.
    pub namespaces: BTreeSet<String>,
    /// The names that it matches. With none, it matches any.
    pub names: BTreeSet<String>,
    /// The entries of its lists `labels`, `annotations` and `fields`, by list.
    parts: BTreeMap<&'static str, BTreeSet<String>>,
    values: BTreeSet<String>,
}

impl Offer {
    /// The offers that together lift the findings. The object's name may be a glob.
    pub fn all<'f>(
        grantee: &Grantee,
        object: &ObjectId,
        findings: impl Iterator<Item = &'f Finding>,
    ) -> Vec<Self> {
        Self::merged(findings.filter_map(|finding| Self::lifting(grantee, object, finding)))
    }

    /// The offer that lifts one finding, if it is a denial that gets one.
    pub fn lifting(grantee: &Grantee, object: &ObjectId, finding: &Finding) -> Option<Self> {
        // No Exception mends a route that proxies reject.
        if finding.action != Action::Deny || finding.rule == valid::RULE.spec.id {
            return None;
        }
        let liftable = finding.liftable.as_ref()?;
        let mut offer = Self {
            grantee: grantee.clone(),
            is_for_creation: false,
            rule: finding.rule,
            kind: object.kind().to_string(),
            namespaces: BTreeSet::from_iter(object.target().namespace.map(str::to_owned)),
            names: [object.name.clone()].into(),
            parts: BTreeMap::new(),
            values: BTreeSet::new(),
        };
        if let Some((list, entry)) = part(&finding.path) {
            offer.parts.insert(list, [entry].into());
            offer
                .values
                .extend(liftable.values.iter().map(|value| ValueGlob::only(value)));
        }
        Some(offer)
    }

    /// Joins the offers that differ only in their names, values and places, and then those that
    /// differ only in their namespace.
    pub fn merged(offers: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged: BTreeMap<_, Self> = BTreeMap::new();
        for offer in offers {
            let Self {
                grantee,
                is_for_creation,
                rule,
                kind,
                namespaces,
                names,
                parts,
                values,
            } = offer.clone();
            let key = (
                grantee,
                is_for_creation,
                rule,
                kind,
                namespaces,
                [names.is_empty(), parts.is_empty(), values.is_empty()],
            );
            let joint = merged.entry(key).or_insert(offer);
            joint.names.extend(names);
            joint.values.extend(values);
            parts
                .into_iter()
                .for_each(|(list, entries)| joint.parts.entry(list).or_default().extend(entries));
        }
        let mut across: BTreeMap<Self, BTreeSet<String>> = BTreeMap::new();
        for mut offer in merged.into_values() {
            let namespaces = std::mem::take(&mut offer.namespaces);
            across.entry(offer).or_default().extend(namespaces);
        }
        across
            .into_iter()
            .map(|(offer, namespaces)| Self {
                namespaces,
                ..offer
            })
            .collect()
    }

    /// The Exception's name. It ends in a digest, which keeps two that are pasted into one policy
    /// apart.
    fn name(&self, spec: &str) -> String {
        let writer = self.grantee.name().rsplit(':').next().unwrap_or_default();
        let words = format!("{writer:.60}-{}", self.rule)
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let digest = crate::digest::sha256(spec.as_bytes());
        format!(
            "{words}-{}",
            digest.get(digest.len() - 6..).unwrap_or_default()
        )
    }
}

/// The list of an Exception that names this path, and the entry there. `None` for the whole object.
fn part(path: &Path) -> Option<(&'static str, String)> {
    if let [Step::Key(metadata), Step::Key(map), Step::Key(key)] = path.0.as_slice()
        && let Some(list) = ["labels", "annotations"]
            .into_iter()
            .find(|list| list == map)
        && metadata == "metadata"
        && is_label_key(key)
    {
        return Some((list, key.clone()));
    }
    let field: String = path.0.iter().map_while(selector).collect();
    (!field.is_empty()).then(|| ("fields", format!("${field}")))
}

/// One step as an Exception's `fields` spell it, or `None` for a key that they cannot.
fn selector(step: &Step) -> Option<String> {
    let Step::Key(key) = step else {
        return Some("[*]".to_owned());
    };
    let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric());
    if is_word {
        return Some(format!(".{key}"));
    }
    is_label_key(key).then(|| format!("['{key}']"))
}

/// Strings are written as JSON, which is YAML too, so that nothing from an object is read as
/// syntax.
impl Display for Offer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut objects = format!("kinds: {}", json!([self.kind]));
        if !self.namespaces.is_empty() {
            objects += &format!(", namespaces: {}", json!(self.namespaces));
        }
        if !self.names.is_empty() {
            objects += &format!(", names: {}", json!(self.names));
        }
        let mut spec = format!(
            "  rules: [{}]\n  {}\n  match: {{{objects}}}\n",
            self.rule,
            self.grantee.line()
        );
        if self.is_for_creation {
            spec += "  operations: [CREATE]\n";
        }
        for (list, entries) in self
            .parts
            .iter()
            .chain([(&"values", &self.values)])
            .filter(|(_, it)| !it.is_empty())
        {
            spec += &format!("  {list}: {}\n", json!(entries));
        }
        let name = self.name(&spec);
        let reason = json!(format!("{} writes this.", self.grantee.name()));
        write!(
            f,
            "---\napiVersion: demarc.dev/v1\nkind: Exception\nmetadata: {{name: \
             {name}}}\nspec:\n{spec}  reason: {reason}"
        )
    }
}
