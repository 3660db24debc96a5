//! Divides the hosts that tenants serve: all of one to its only tenant, and a shared one by path.

use std::collections::{BTreeMap, BTreeSet};

use super::Draft;
use crate::mesh::path_match::PathMatch;
use crate::policy::{MAX_PATH_DEPTH, is_path_segment, is_within};
use crate::text::listed;

/// The segments with which every path that a match takes starts. The last of a text prefix counts
/// as meant whole.
pub fn segments(taken: &PathMatch<'_>) -> Vec<String> {
    let start = taken.start();
    let is_cut =
        matches!(taken, PathMatch::Regex(_)) && !taken.is_within(start.trim_end_matches('/'));
    let whole = if is_cut {
        start.rsplit_once('/').map_or("", |(whole, _)| whole)
    } else {
        &start
    };
    let all = whole.strip_prefix('/').unwrap_or_default().split('/');
    all.take_while(|segment| is_path_segment(segment))
        .take(MAX_PATH_DEPTH)
        .map(str::to_owned)
        .collect()
}

impl Draft {
    pub(super) fn settle_hosts(&mut self) {
        let mut servers: BTreeMap<String, BTreeMap<String, BTreeSet<Vec<String>>>> =
            BTreeMap::new();
        for (name, tenant) in &mut self.tenants {
            tenant.egress.extend(
                tenant
                    .routed
                    .iter()
                    .filter(|host| !tenant.served.contains_key(*host))
                    .cloned(),
            );
            for (host, paths) in std::mem::take(&mut tenant.served) {
                servers.entry(host).or_default().insert(name.clone(), paths);
            }
        }
        for (host, by_tenant) in servers {
            // `*` is every host that nobody has, so nobody gets all of it.
            let is_shared = by_tenant.len() > 1 || host == "*";
            let shares = Vec::from_iter(by_tenant.keys().map(|name| {
                (
                    name,
                    if is_shared {
                        share(name, &by_tenant)
                    } else {
                        Some(BTreeSet::new())
                    },
                )
            }));
            if host != "*" && shares.iter().any(|(_, paths)| paths.is_none()) {
                let names = listed(by_tenant.keys());
                let cure = "Grant it to one, divide it by `paths`, or make them one Tenant.";
                self.doubts
                    .insert(format!("{host} is served from {names}. {cure}"));
                continue;
            }
            for (name, paths) in shares {
                if let Some((tenant, paths)) = self.tenants.get_mut(name).zip(paths) {
                    tenant.hosts.insert(host.clone(), paths);
                }
            }
        }
    }
}

/// Paths that hold all of a tenant's matches and none of another's. Each ends at the tenant's
/// name, where it has that, and is otherwise as short as can be.
fn share(name: &str, all: &BTreeMap<String, BTreeSet<Vec<String>>>) -> Option<BTreeSet<String>> {
    let others = || {
        all.iter()
            .filter(|(other, _)| *other != name)
            .flat_map(|(_, paths)| paths)
    };
    let path = |own: &Vec<String>| {
        let common =
            |other: &Vec<String>| own.iter().zip(other).take_while(|(a, b)| a == b).count();
        let named = own.iter().position(|segment| segment == name);
        let last = others().map(common).chain(named).max().unwrap_or(0);
        Some(format!("/{}", own.get(..=last)?.join("/")))
    };
    let paths: BTreeSet<String> = all.get(name)?.iter().map(path).collect::<Option<_>>()?;
    let is_outermost = |path: &&String| {
        !paths
            .iter()
            .any(|outer| outer != *path && is_within(path, outer))
    };
    (!paths.is_empty()).then(|| paths.iter().filter(is_outermost).cloned().collect())
}
