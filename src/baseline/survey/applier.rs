//! What a loop applies, and as whom.

use std::collections::BTreeSet;

use super::rights::{Binding, Grantee};
use crate::k8s::names::implied_groups;
use crate::k8s::{ObjectId, kinds};
use crate::policy::Policy;

pub struct Applier {
    /// The loop.
    pub id: ObjectId,
    user: String,
    /// The namespace and kind of each object in its inventory.
    pub(super) applied: BTreeSet<(String, String)>,
}

impl Applier {
    pub fn new(id: &ObjectId, user: &str, inventory: &[ObjectId]) -> Self {
        let applied = inventory.iter().map(|it| {
            // RBAC takes a Namespace to be inside itself.
            let is_namespace = it.kind() == kinds::NAMESPACE;
            let home = if is_namespace {
                &it.name
            } else {
                &it.namespace
            };
            (home.clone(), it.kind().to_string())
        });
        Self {
            id: id.clone(),
            user: user.to_owned(),
            applied: applied.collect(),
        }
    }

    pub(super) fn is_of_authority(&self, policy: &Policy) -> bool {
        policy.has_authority(&policy.teams_of(&self.user))
    }

    pub(super) fn holds(&self, binding: &Binding) -> bool {
        binding.grantees.iter().any(|grantee| match grantee {
            Grantee::User(user) => *user == self.user,
            Grantee::Group(group) => implied_groups(&self.user).contains(group),
        })
    }
}
