//! The relatives of a cluster or of some files, indexed so that no rule scans them all.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::k8s::ObjectId;
use crate::mesh::estimate::Estimate;
use crate::mesh::relative::{Protocol, Relative, Shape};
use crate::policy::{Policy, TeamId, Zone};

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
    by_waypoint: HashMap<(String, String), All>,
    /// The DestinationRules that detect outliers or fail over, and the ServiceEntries that they
    /// could crash istiod with.
    crash_halves: All,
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
        all.iter().for_each(|relative| index.add(relative));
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

    fn add(&mut self, relative: &Arc<Relative>) {
        let mut is_half = false;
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
                for waypoint in &entry.waypoints {
                    self.by_waypoint
                        .entry(waypoint.clone())
                        .or_default()
                        .push(relative.clone());
                }
                is_half = entry.is_dynamic_dns || entry.spans_localities;
            }
            Shape::Rule(rule) => is_half = rule.detects_outliers || rule.has_failover_priority,
            _ => {}
        }
        if is_half {
            self.crash_halves.push(relative.clone());
        }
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
        let namespaces = self.namespaces_of.get(&team).into_iter().flatten();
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
        waypoint: &(String, String),
    ) -> impl Iterator<Item = &Relative> + use<'_> {
        each(self.by_waypoint.get(waypoint))
    }

    pub fn crash_halves(&self) -> impl Iterator<Item = &Relative> {
        each(Some(&self.crash_halves))
    }
}

fn each(all: Option<&All>) -> impl Iterator<Item = &Relative> {
    all.into_iter().flatten().map(Arc::as_ref)
}
