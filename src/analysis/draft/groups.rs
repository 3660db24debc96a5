//! Which namespaces are only the platform's, and which make up one Tenant.

use std::collections::{BTreeMap, BTreeSet};

use super::{Draft, PLATFORM, TenantDraft};
use crate::analysis::writers::Writers;
use crate::k8s::names::service_account;
use crate::text::listed;

/// The label that `flux create tenant` puts on each namespace of a tenant.
pub const TENANT_LABEL: &str = "toolkit.fluxcd.io/tenant";

impl Draft {
    /// Takes out the namespaces that only the platform applies. A tenant label keeps one in, unless
    /// a namespace that is no Tenant has the same label, which is then the platform's own.
    pub(super) fn drop_platforms_namespaces(&mut self, writers: &Writers) {
        let mut platforms_labels = BTreeSet::from([PLATFORM]);
        for (namespace, label) in &self.labels {
            if !self.tenants.contains_key(namespace) {
                platforms_labels.insert(label);
            }
        }
        let mut applied = BTreeSet::new();
        let mut of_others: BTreeSet<&str> = self.of_untold.iter().map(String::as_str).collect();
        for (user, footprint) in &self.footprints {
            let home = service_account(user).map(|(namespace, _)| namespace);
            let home = home.filter(|it| self.tenants.contains_key(*it));
            if home.is_none() && self.is_platforms(user, footprint, writers) {
                applied.extend(&footprint.namespaces);
                continue;
            }
            of_others.extend(home);
            // A team that only labels or limits many namespaces does not work in them.
            let worked_in = match footprint.namespaces.len() {
                1 => &footprint.namespaces,
                _ => &footprint.guarded,
            };
            of_others.extend(worked_in.iter().map(String::as_str));
        }
        let mut dropped = Vec::new();
        for namespace in applied {
            let label = self.labels.get(namespace);
            if label.is_none_or(|it| platforms_labels.contains(it.as_str()))
                && !of_others.contains(namespace.as_str())
                && self.tenants.remove(namespace).is_some()
            {
                if self.with_mesh_objects.contains(namespace) {
                    self.platform_namespaces.insert(namespace.clone());
                }
                dropped.extend(label.is_none().then_some(namespace));
            }
        }
        if !dropped.is_empty() {
            self.doubts.insert(format!(
                "Only the platform applies {}, so no Tenant is drafted there. If a team works \
                 in one, label the Namespace `{TENANT_LABEL}=TEAM` and run `init` again.",
                listed(dropped)
            ));
        }
    }

    /// Makes one Tenant of the namespaces that have the same tenant label. Until this, there is one
    /// for each namespace.
    pub(super) fn group_namespaces(&mut self) {
        let mut groups: BTreeMap<String, TenantDraft> = BTreeMap::new();
        let labels = self.tenants.keys().filter_map(|it| self.labels.get(it));
        let labels = BTreeSet::from_iter(labels);
        for (namespace, tenant) in std::mem::take(&mut self.tenants) {
            let name = match self.labels.get(&namespace) {
                Some(label) => label.clone(),
                None if labels.contains(&namespace) => format!("{namespace}.namespace"),
                None => namespace,
            };
            groups.entry(name).or_default().absorb(tenant);
        }
        for tenant in groups.values_mut() {
            let before = tenant.dependencies.len();
            tenant.dependencies.retain(|service| {
                let (namespace, _) = service.split_once('/').unwrap_or_default();
                !tenant.namespaces.contains(namespace)
            });
            tenant.shares_namespaces = tenant.dependencies.len() < before;
        }
        self.tenants = groups;
    }
}

impl TenantDraft {
    /// Adds another namespace's draft, of which the users, hosts and kinds are not yet settled.
    fn absorb(&mut self, other: Self) {
        self.namespaces.extend(other.namespaces);
        self.gateways.extend(other.gateways);
        self.egress.extend(other.egress);
        self.dependencies.extend(other.dependencies);
        self.waypoints.extend(other.waypoints);
        self.routed.extend(other.routed);
        self.authored.extend(other.authored);
        for (gateway, ports) in other.ports {
            self.ports.entry(gateway).or_default().extend(ports);
        }
        for (host, paths) in other.served {
            self.served.entry(host).or_default().extend(paths);
        }
    }
}
