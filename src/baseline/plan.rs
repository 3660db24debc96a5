//! The baseline of one policy, for the namespaces that are known.

use std::collections::{BTreeMap, BTreeSet};

use super::gateways::OpenGateway;
use super::scope::{API_SERVER, Scope};
use crate::mesh::DataPlane;
use crate::policy::{Policy, TeamId, Tenant, Zone};

type Namespaces<'p> = BTreeSet<&'p str>;

pub struct Plan<'p> {
    pub policy: &'p Policy,
    /// The namespaces of the platform zone.
    pub platform: Namespaces<'p>,
    /// The scope of each tenant namespace, by its name.
    pub scopes: BTreeMap<&'p str, Scope<'p>>,
    /// Whether the policy enrols sidecars, or a namespace has them.
    pub has_sidecars: bool,
    /// Whether the policy enrols ambient mode, or a namespace is in it.
    pub has_ambient: bool,
    /// Whether the policy enrols ambient mode, or a tenant's namespace is in it.
    pub has_ambient_tenants: bool,
    /// The shared gateways to keep open, which only a survey can tell.
    pub open_gateways: Vec<OpenGateway>,
}

/// The namespaces of a cluster, each with the mode that its labels give it.
pub type Modes = BTreeMap<String, Option<DataPlane>>;

impl<'p> Plan<'p> {
    /// Plans for the namespaces that the policy spells out, and for those of `existing` that its
    /// globs match.
    pub fn new(policy: &'p Policy, existing: &'p Modes) -> Self {
        let mut platform = Namespaces::from([policy.root_namespace.as_str()]);
        let mut of_tenants: BTreeMap<TeamId, Namespaces> = BTreeMap::new();
        for namespace in spelt_out(policy).chain(existing.keys().map(String::as_str)) {
            match policy.zone(namespace) {
                Zone::Platform => platform.insert(namespace),
                Zone::Tenant(team, _) => of_tenants.entry(team.id).or_default().insert(namespace),
                Zone::Unassigned => continue,
            };
        }
        let has = |mode| policy.enrols(mode) || existing.values().any(|it| *it == Some(mode));
        let is_ambient = |name: &&str| existing.get(*name) == Some(&Some(DataPlane::Ambient));
        let mut plan = Self {
            policy,
            platform,
            scopes: BTreeMap::new(),
            has_sidecars: has(DataPlane::Sidecar),
            has_ambient: has(DataPlane::Ambient),
            has_ambient_tenants: policy.enrols(DataPlane::Ambient)
                || of_tenants.values().flatten().any(is_ambient),
            open_gateways: Vec::new(),
        };
        for (team, namespaces) in &of_tenants {
            plan.add_tenant(*team, namespaces, existing);
        }
        for (team, namespaces) in &of_tenants {
            plan.admit_to_dependencies(*team, namespaces);
        }
        if plan.has_ambient_tenants {
            plan.add_tunnels();
        }
        plan
    }

    fn add_tenant(&mut self, team: TeamId, namespaces: &Namespaces<'p>, existing: &Modes) {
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
            callers.extend(waypoint_homes(tenant));
            imported.insert(&self.policy.root_namespace);
            let scope = Scope {
                policy: self.policy,
                team,
                tenant,
                namespace,
                imported,
                callers,
                tunnels_to: waypoint_homes(tenant).collect(),
                tunnels_from: Namespaces::new(),
                may_have_sidecars: match existing.get(namespace) {
                    Some(Some(mode)) => *mode == DataPlane::Sidecar,
                    _ => self.policy.enrols(DataPlane::Sidecar),
                },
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

    /// Opens the way to each waypoint that a namespace's calls can pass. ztunnel sends a call to the
    /// callee's waypoint, which the caller's own grants do not name.
    fn add_tunnels(&mut self) {
        let mut tunnels = BTreeSet::new();
        for (&namespace, scope) in &self.scopes {
            for home in waypoint_homes(scope.tenant) {
                tunnels.extend([(namespace, home), (home, namespace)]);
            }
            for (callee, service) in &scope.tenant.dependencies {
                if (callee.as_str(), service.as_str()) != API_SERVER {
                    let homes = self.homes_of_waypoints_for(callee);
                    tunnels.extend(homes.into_iter().map(|home| (namespace, home)));
                }
            }
        }
        for (from, to) in tunnels {
            if let Some(scope) = self.scopes.get_mut(from)
                && from != to
            {
                scope.tunnels_to.insert(to);
                if let Some(callee) = self.scopes.get_mut(to) {
                    callee.tunnels_from.insert(from);
                }
            }
        }
    }

    /// The other namespaces that can hold the waypoint of a Service in this one.
    fn homes_of_waypoints_for(&self, namespace: &str) -> Namespaces<'p> {
        match self.scopes.get(namespace) {
            Some(scope) => waypoint_homes(scope.tenant)
                .chain(scope.imported.iter().copied())
                .collect(),
            None => self.platform.clone(),
        }
    }
}

fn waypoint_homes(tenant: &Tenant) -> impl Iterator<Item = &str> {
    tenant.waypoints.iter().map(|(home, _)| home.as_str())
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
