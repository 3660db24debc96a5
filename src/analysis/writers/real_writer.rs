//! One writer of a stored object, and the user behind it.

use crate::engine::Act;
use crate::glob::Glob;
use crate::k8s::FieldSet;
use crate::k8s::names::implied_groups;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
}

impl User {
    pub fn new(name: &str, groups: &[&str]) -> Self {
        let groups = groups
            .iter()
            .map(ToString::to_string)
            .chain(implied_groups(name));
        Self {
            name: name.to_owned(),
            groups: groups.collect(),
        }
    }

    pub fn group_names(&self) -> Vec<&str> {
        self.groups.iter().map(String::as_str).collect()
    }
}

/// The user behind the writers whose keys match, where the cluster does not say.
#[derive(Clone)]
pub struct NamedWriter {
    pub keys: Glob,
    pub user: User,
}

/// What on an object shows that a writer exists.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Evidence {
    Loop,
    Owner,
    Helm,
    Manager,
}

pub struct RealWriter {
    pub evidence: Evidence,
    /// The key that `--writer` matches: `EVIDENCE/NAMESPACE/NAME`.
    pub key: String,
    /// The label of its loop, by which a tenant's report knows what to withhold.
    pub loop_label: Option<String>,
    /// The user. `None` where it cannot be told.
    pub user: Option<User>,
    /// Whether it is a program whose manifests are not its user's to change.
    pub is_operator: bool,
    /// The acts to rehearse. The writer passes if each does.
    pub acts: &'static [Act],
    pub field_manager: String,
    /// The fields that it writes. `None` for all.
    pub fields: Option<FieldSet>,
}

impl RealWriter {
    pub fn is_author(&self) -> bool {
        self.acts.first() != Some(&Act::Touch)
    }
}
