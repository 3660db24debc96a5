//! The index of host grants.

use std::collections::HashMap;

use super::team::TeamId;

/// `b.c` and `c` for `a.b.c`, then the empty suffix.
fn suffixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').filter_map(|(dot, _)| name.get(dot + 1..)).chain([""])
}

/// What a wildcard's names end in: `a.example` for `*.a.example`, and nothing for `*`.
fn wildcard_suffix(name: &str) -> Option<&str> {
    name.strip_prefix('*').map(|rest| rest.trim_start_matches('.'))
}

/// Which tenant serves which public name. The most specific grant owns a name.
#[derive(Default)]
pub struct HostOwners {
    names: HashMap<String, TeamId>,
    wildcards: HashMap<String, TeamId>,
    /// For a suffix, grants that end in it. Two of different tenants are kept, so one is always someone else's.
    below: HashMap<String, Vec<(TeamId, String)>>,
}

impl HostOwners {
    /// Returns the tenant that had this same grant before.
    pub(super) fn grant(&mut self, name: &str, tenant: TeamId) -> Option<TeamId> {
        for suffix in suffixes(name) {
            let grants = self.below.entry(suffix.to_owned()).or_default();
            if grants.len() < 2 && grants.iter().all(|(owner, _)| *owner != tenant) {
                grants.push((tenant, name.to_owned()));
            }
        }
        match wildcard_suffix(name) {
            Some(suffix) => self.wildcards.insert(suffix.to_owned(), tenant),
            None => self.names.insert(name.to_owned(), tenant),
        }
    }

    pub fn owner(&self, name: &str) -> Option<TeamId> {
        self.names.get(name).or_else(|| suffixes(name).find_map(|suffix| self.wildcards.get(suffix))).copied()
    }

    /// A grant of someone other than `tenant` that the wildcard `name` reaches into.
    pub fn reached(&self, name: &str, tenant: TeamId) -> Option<&(TeamId, String)> {
        self.below.get(wildcard_suffix(name)?)?.iter().find(|(owner, _)| *owner != tenant)
    }
}
