//! The baseline of one policy, for the namespaces that are known.

use std::collections::{BTreeMap, BTreeSet};

use super::manifest::Manifest;
use super::scope::Scope;
use super::{access, mesh, network, quota};
use crate::policy::{Policy, TeamId, Zone};

type Namespaces<'p> = BTreeSet<&'p str>;

pub struct Plan<'p> {
    pub policy: &'p Policy,
    /// The namespaces of the platform zone.
    pub platform: Namespaces<'p>,
    /// The scope of each tenant namespace, by its name.
    pub scopes: BTreeMap<&'p str, Scope<'p>>,
}

impl<'p> Plan<'p> {
    /// Plans for the namespaces that the policy spells out, and for those of `existing` that its
    /// globs match.
    pub fn new(policy: &'p Policy, existing: impl IntoIterator<Item = &'p str>) -> Self {
        let mut platform = Namespaces::from([policy.root_namespace.as_str()]);
        let mut of_tenants: BTreeMap<TeamId, Namespaces> = BTreeMap::new();
        for namespace in spelt_out(policy).chain(existing) {
            match policy.zone(namespace) {
                Zone::Platform => platform.insert(namespace),
                Zone::Tenant(team, _) => of_tenants.entry(team.id).or_default().insert(namespace),
                Zone::Unassigned => continue,
            };
        }
        let mut plan = Self {
            policy,
            platform,
            scopes: BTreeMap::new(),
        };
        for (team, namespaces) in &of_tenants {
            plan.add_tenant(*team, namespaces);
        }
        for (team, namespaces) in &of_tenants {
            plan.admit_to_dependencies(*team, namespaces);
        }
        plan
    }

    fn add_tenant(&mut self, team: TeamId, namespaces: &Namespaces<'p>) {
        let team = self.policy.team(team);
        let Some(tenant) = &team.tenant else {
            return;
        };
        for &namespace in namespaces {
            let mut imported = Namespaces::new();
            if tenant.shares_namespaces {
                imported.extend(namespaces.iter().filter(|other| **other != namespace));
            }
            // The pods of an Istio Gateway need not be beside it, so the whole platform zone may
            // connect.
            let mut callers = &imported | &self.platform;
            callers.extend(tenant.gateways.iter().map(|it| it.namespace.as_str()));
            callers.extend(tenant.waypoints.iter().map(|(home, _)| home.as_str()));
            imported.insert(&self.policy.root_namespace);
            let scope = Scope {
                policy: self.policy,
                team,
                tenant,
                namespace,
                imported,
                callers,
            };
            self.scopes.insert(namespace, scope);
        }
    }

    /// Lets a tenant's namespaces connect to those that hold its dependencies.
    fn admit_to_dependencies(&mut self, team: TeamId, namespaces: &Namespaces<'p>) {
        let tenant = self.policy.team(team).tenant.iter();
        for (home, _) in tenant.flat_map(|tenant| &tenant.dependencies) {
            if let Some(callee) = self.scopes.get_mut(home.as_str()) {
                let others = namespaces.iter().filter(|caller| *caller != home);
                callee.callers.extend(others);
            }
        }
    }

    /// Every object: those of the root namespace, and then each tenant namespace's by name.
    pub fn manifests(&self) -> Vec<Manifest> {
        let mut all = Vec::from(mesh::mesh_wide(self.policy));
        for scope in self.scopes.values() {
            all.push(mesh::sidecar(scope));
            all.push(network::policy(scope));
            all.push(quota::quota(scope));
            all.push(access::role(scope));
            all.extend(access::binding(scope));
        }
        all
    }
}

/// The namespaces that the policy names without a glob.
fn spelt_out(policy: &Policy) -> impl Iterator<Item = &str> {
    let tenants = policy
        .teams()
        .iter()
        .filter_map(|team| team.tenant.as_ref());
    let globs = tenants.flat_map(|tenant| &tenant.namespaces);
    globs
        .chain(&policy.platform_namespaces)
        .filter(|glob| glob.is_literal())
        .map(|glob| glob.as_str())
}
