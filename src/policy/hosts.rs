//! The index of the grants of public hosts.

use std::collections::{BTreeMap, HashMap};

use super::host_grant::{HostGrant, MAX_PATH_DEPTH};
use super::team::TeamId;

/// `b.c` and `c` for `a.b.c`, then the empty suffix.
fn suffixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.')
        .filter_map(|(dot, _)| name.get(dot + 1..))
        .chain([""])
}

/// What a wildcard's names end in: `a.example` for `*.a.example`, and nothing for `*`.
fn wildcard_suffix(name: &str) -> Option<&str> {
    name.strip_prefix('*')
        .map(|rest| rest.trim_start_matches('.'))
}

/// The tenants that have one name or wildcard.
pub struct Grantees {
    pub name: String,
    /// The tenant that has each path. The empty path is all of the host.
    by_path: BTreeMap<String, TeamId>,
}

impl Grantees {
    /// A path of someone other than `tenant` that holds `path`, or that starts with `prefix`.
    pub fn other(
        &self,
        path: &str,
        prefix: Option<&str>,
        tenant: TeamId,
    ) -> Option<(&str, TeamId)> {
        let outer = path
            .match_indices('/')
            .filter_map(|(slash, _)| path.get(..slash))
            .take(MAX_PATH_DEPTH)
            .chain([path]);
        let above = outer.filter_map(|outer| self.by_path.get_key_value(outer));
        let starting = |prefix: &str| {
            self.by_path
                .range(prefix.to_owned()..)
                .find(|(_, owner)| **owner != tenant)
        };
        let below =
            prefix.and_then(|prefix| starting(prefix).filter(|(path, _)| path.starts_with(prefix)));
        above
            .chain(below)
            .find(|(_, owner)| **owner != tenant)
            .map(|(path, owner)| (path.as_str(), *owner))
    }
}

/// Which tenants serve which public name. The most specific grant owns a name.
#[derive(Default)]
pub struct HostOwners {
    names: HashMap<String, Grantees>,
    wildcards: HashMap<String, Grantees>,
    /// For a suffix, grants below its wildcard. Two of different tenants are kept, so one is always
    /// someone else's.
    below: HashMap<String, Vec<(TeamId, String)>>,
}

impl HostOwners {
    /// Returns a tenant that has some of it already, and what that is.
    pub(super) fn grant(&mut self, grant: &HostGrant, tenant: TeamId) -> Option<(TeamId, String)> {
        let name = grant.host.name()?;
        for suffix in suffixes(wildcard_suffix(name).unwrap_or(name)).filter(|_| name != "*") {
            let grants = self.below.entry(suffix.to_owned()).or_default();
            if grants.len() < 2 && grants.iter().all(|(owner, _)| *owner != tenant) {
                grants.push((tenant, name.to_owned()));
            }
        }
        let entry = match wildcard_suffix(name) {
            Some(suffix) => self.wildcards.entry(suffix.to_owned()),
            None => self.names.entry(name.to_owned()),
        };
        let grantees = entry.or_insert_with(|| Grantees {
            name: name.to_owned(),
            by_path: BTreeMap::new(),
        });
        let mut earlier = None;
        for path in grant
            .paths
            .iter()
            .map(String::as_str)
            .chain(grant.paths.is_empty().then_some(""))
        {
            let other = grantees.other(path, Some(&format!("{path}/")), tenant);
            earlier = earlier.or(other.map(|(path, owner)| (owner, format!("{name}{path}"))));
            let is_repeat = grantees.by_path.insert(path.to_owned(), tenant).is_some()
                && grant.namespaces.is_empty();
            earlier = earlier.or(is_repeat.then(|| (tenant, format!("{name}{path}"))));
        }
        earlier
    }

    pub fn grantees(&self, name: &str) -> Option<&Grantees> {
        self.names
            .get(name)
            .or_else(|| suffixes(name).find_map(|suffix| self.wildcards.get(suffix)))
    }

    /// A grant of someone other than `tenant` that the wildcard `name` reaches into.
    pub fn reached(&self, name: &str, tenant: TeamId) -> Option<&(TeamId, String)> {
        self.below
            .get(wildcard_suffix(name)?)?
            .iter()
            .find(|(owner, _)| *owner != tenant)
    }
}
