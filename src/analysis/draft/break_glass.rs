//! Asks who may get in during an incident.

use std::collections::BTreeSet;

use super::Draft;
use crate::baseline::survey::{Grantee, Right, Rights};
use crate::k8s::kinds;
use crate::text::{listed, quoted};

impl Draft {
    /// Adds the question, unless `--break-glass` has answered it. It proposes the cluster's admins.
    pub fn ask_for_break_glass(&mut self, rights: &Rights) {
        if !self.break_glass.is_empty() {
            return;
        }
        let mut question = "Who may get in during an incident? Under `enforce`, even a cluster \
            admin cannot restart istiod. Name a group under `breakGlass` in mesh.yaml."
            .to_owned();
        let admins = admins(rights);
        if !admins.is_empty() {
            question += &format!(" RBAC makes cluster admins of {}.", listed(admins));
        }
        self.doubts.insert(question);
    }
}

/// The groups and people that may do everything. Kubernetes' own and service accounts are left out.
fn admins(rights: &Rights) -> BTreeSet<String> {
    let is_everything = |right: &Right| right.names.is_empty() && right.allows(&["*"], "*.*");
    let bindings = rights.bindings.iter().filter(|binding| {
        binding.id.kind() == kinds::CLUSTER_ROLE_BINDING
            && rights.of(binding).iter().any(is_everything)
    });
    let mut admins = BTreeSet::new();
    for grantee in bindings.flat_map(|binding| &binding.grantees) {
        let (kind, name) = match grantee {
            Grantee::Group(name) => ("Group", name),
            Grantee::User(name) => ("User", name),
        };
        if !name.starts_with("system:") || name == "system:masters" {
            admins.insert(format!("{kind} {}", quoted(name)));
        }
    }
    admins
}
