//! The relatives of a cluster or of some files, indexed so that no rule scans them all.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::baseline;
use crate::k8s::{ObjectId, kinds};
use crate::mesh::estimate::Estimate;
use crate::mesh::relative::{Protocol, Relative, Shape, WaypointName};
use crate::mesh::{DataPlane, Host};
use crate::policy::{Policy, TeamId, Zone, is_istio_config_map};

type All = Vec<Arc<Relative>>;

#[derive(Default)]
pub struct Relatives {
    by_namespace: HashMap<String, BTreeMap<ObjectId, Arc<Relative>>>,
    namespaces_of: HashMap<TeamId, Vec<String>>,
    estimates: HashMap<TeamId, Estimate>,
    /// By port: the exported Services that have HTTP on it.
    http_services: HashMap<u32, All>,
    /// By port: the ServiceEntries whose calls a sidecar knows only by that port.
    port_wide_entries: HashMap<u32, All>,
    /// By waypoint: the Namespaces and the ServiceEntries that are behind it.
    by_waypoint: HashMap<WaypointName, All>,
    /// The DestinationRules that detect outliers or fail over, and the ServiceEntries that they
    /// could crash istiod with.
    crash_halves: All,
    /// Whether any Namespace is in ambient mode.
    pub has_ambient_namespace: bool,
    /// Whether any namespace has the baseline's NetworkPolicy.
    pub has_baseline_network: bool,
    /// Whether every revision of istiod keeps a ServiceEntry to its namespace. `None` if no
    /// MeshConfig is known.
    pub hides_entries: Option<bool>,
}

impl Relatives {
    pub fn new(policy: &Policy, all: impl IntoIterator<Item = Arc<Relative>>) -> Self {
        let mut index = Self::default();
        for relative in all {
            let objects = index
                .by_namespace
                .entry(relative.id.namespace.clone())
                .or_default();
            objects.insert(relative.id.clone(), relative);
        }
        let mut all: All = index
            .by_namespace
            .values()
            .flat_map(BTreeMap::values)
            .cloned()
            .collect();
        all.sort_by(|a, b| a.id.cmp(&b.id));
        all.iter().for_each(|relative| index.add(policy, relative));
        index.crash_halves = crash_halves(&all);
        for namespace in index.by_namespace.keys() {
            if let Zone::Tenant(team, _) = policy.zone(namespace) {
                index
                    .namespaces_of
                    .entry(team.id)
                    .or_default()
                    .push(namespace.clone());
            }
        }
        let teams = index.namespaces_of.keys();
        index.estimates = teams
            .map(|team| (*team, Estimate::of(index.of_tenant(*team))))
            .collect();
        index
    }

    fn add(&mut self, policy: &Policy, relative: &Arc<Relative>) {
        let id = &relative.id;
        match &relative.shape {
            Shape::Service(ports) if relative.is_exported => {
                for port in ports.iter().filter(|port| port.protocol == Protocol::Http) {
                    self.http_services
                        .entry(port.number)
                        .or_default()
                        .push(relative.clone());
                }
            }
            Shape::Entry(entry) => {
                let ports = entry
                    .ports
                    .iter()
                    .filter(|port| port.protocol == Protocol::Opaque);
                for port in ports.filter(|_| entry.takes_whole_port) {
                    self.port_wide_entries
                        .entry(port.number)
                        .or_default()
                        .push(relative.clone());
                }
                self.add_to_waypoints(relative);
            }
            Shape::Namespace(mode) => {
                self.has_ambient_namespace |= *mode == Some(DataPlane::Ambient);
                self.add_to_waypoints(relative);
            }
            Shape::NetworkPolicy => self.has_baseline_network |= id.name == baseline::NAME,
            Shape::MeshConfig { hides_entries }
                if id.namespace == policy.root_namespace && is_istio_config_map(&id.name) =>
            {
                *self.hides_entries.get_or_insert(true) &= hides_entries;
            }
            _ => {}
        }
    }

    fn add_to_waypoints(&mut self, relative: &Arc<Relative>) {
        let inherited = self.namespace(&relative.id.namespace);
        let holder = inherited.filter(|_| !relative.binding.is_own);
        for waypoint in holder.unwrap_or(relative).binding.waypoints.clone() {
            let behind = self.by_waypoint.entry(waypoint).or_default();
            behind.push(relative.clone());
        }
    }

    /// The Namespace of this name.
    pub fn namespace(&self, name: &str) -> Option<&Relative> {
        self.get(&ObjectId::new(kinds::NAMESPACE, "", name))
    }

    /// The known namespaces of a tenant.
    pub fn namespaces_of(&self, team: TeamId) -> &[String] {
        self.namespaces_of.get(&team).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Relative> {
        Some(self.by_namespace.get(&id.namespace)?.get(id)?)
    }

    pub fn in_namespace(&self, namespace: &str) -> impl Iterator<Item = &Relative> + use<'_> {
        self.by_namespace
            .get(namespace)
            .into_iter()
            .flat_map(BTreeMap::values)
            .map(Arc::as_ref)
    }

    pub fn of_tenant(&self, team: TeamId) -> impl Iterator<Item = &Relative> {
        let namespaces = self.namespaces_of(team).iter();
        namespaces.flat_map(|namespace| self.in_namespace(namespace))
    }

    /// What the tenant makes another team's proxy hold.
    pub fn estimate(&self, team: TeamId) -> Option<&Estimate> {
        self.estimates.get(&team)
    }

    pub fn http_services(&self, port: u32) -> impl Iterator<Item = &Relative> {
        each(self.http_services.get(&port))
    }

    pub fn port_wide_entries(&self, port: u32) -> impl Iterator<Item = &Relative> {
        each(self.port_wide_entries.get(&port))
    }

    pub fn on_waypoint(
        &self,
        waypoint: &WaypointName,
    ) -> impl Iterator<Item = &Relative> + use<'_> {
        each(self.by_waypoint.get(waypoint))
    }

    pub fn crash_halves(&self) -> impl Iterator<Item = &Relative> {
        each(Some(&self.crash_halves))
    }
}

/// Those that can take part in a crash. istiod merges the entries that one namespace has for a
/// host, so each of those can too.
fn crash_halves(all: &All) -> All {
    let mut entries: HashMap<(&str, &Host<'_>), usize> = HashMap::new();
    for host in all.iter().flat_map(|relative| hosts(relative)) {
        *entries.entry(host).or_default() += 1;
    }
    let has_namesake = |it: &Relative| hosts(it).any(|host| entries.get(&host) > Some(&1));
    all.iter()
        .filter(|it| it.is_half_of_crash() || has_namesake(it))
        .cloned()
        .collect()
}

/// Each host of a ServiceEntry, with its namespace.
pub fn hosts(relative: &Relative) -> impl Iterator<Item = (&str, &Host<'static>)> {
    let hosts = match &relative.shape {
        Shape::Entry(entry) => entry.hosts.as_slice(),
        _ => &[],
    };
    hosts
        .iter()
        .map(|host| (relative.id.namespace.as_str(), host))
}

fn each(all: Option<&All>) -> impl Iterator<Item = &Relative> {
    all.into_iter().flatten().map(Arc::as_ref)
}
