//! What a request meets on its way to a Service: its ports, its subsets and its pods.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::pods::Roster;
use crate::analysis::map::security::selects;
use crate::analysis::map::settings::{ClientTls, DestinationRuleView};
use crate::analysis::map::workloads::{Service, ServicePort};
use crate::analysis::map::{Map, NamespaceView};
use crate::mesh::Host;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Destination<'a> {
    object: &'a str,
    namespace: &'a str,
    endpoints: Vec<Endpoint<'a>>,
    subsets: Vec<&'a str>,
    /// The namespaces whose HTTPRoutes a ReferenceGrant lets a gateway follow to it.
    referrers: Vec<&'a str>,
    /// How every caller connects, where a DestinationRule says so.
    tls: Option<(ClientTls, &'a str)>,
    doubts: Vec<String>,
    /// Why it is not certain which pods a subset has.
    subset_doubts: Vec<String>,
}

/// One workload behind a Service.
#[derive(Serialize)]
struct Endpoint<'a> {
    pods: usize,
    /// The pods' port for each port of the Service, where it is known.
    ports: BTreeMap<u32, u32>,
    subsets: Vec<&'a str>,
}

/// The DestinationRules of the map, each with its namespace.
#[derive(Default)]
struct Rules<'a> {
    by_host: HashMap<&'a str, Vec<(&'a str, &'a DestinationRuleView)>>,
    wildcards: Vec<(&'a str, &'a DestinationRuleView)>,
}

pub fn all<'a>(map: &Map<'a>, roster: &mut Roster<'_, 'a>) -> BTreeMap<String, Destination<'a>> {
    let rules = Rules::of(map);
    let mut all: BTreeMap<String, Destination<'a>> = BTreeMap::new();
    for (name, namespace) in map.namespaces {
        for service in &namespace.services {
            let mut destination = Destination::of(name, namespace, service);
            let applying = rules.on(&service.host);
            destination.read_rules(&applying);
            let mut selected: Vec<usize> = roster.selected(&service.selector, Some(name));
            if selected.is_empty() && !service.selector.is_empty() {
                selected.push(roster.assume(name, &service.selector, false));
            }
            destination.endpoints = selected
                .into_iter()
                .filter_map(|position| endpoint(roster, position, service, &applying))
                .collect();
            all.insert(service.host.clone(), destination);
        }
    }
    all
}

impl<'a> Rules<'a> {
    fn of(map: &Map<'a>) -> Self {
        let mut rules = Self::default();
        for (name, namespace) in map.namespaces {
            for rule in &namespace.settings.destination_rules {
                if !rule.host.starts_with('*') {
                    rules
                        .by_host
                        .entry(&rule.host)
                        .or_default()
                        .push((name, rule));
                } else if rule.tls.is_some() || !rule.subsets.is_empty() {
                    rules.wildcards.push((name, rule));
                }
            }
        }
        rules
    }

    fn on(&self, host: &str) -> Vec<(&'a str, &'a DestinationRuleView)> {
        let name = Host::parse(host);
        let wide = self.wildcards.iter();
        let wide = wide.filter(|(_, rule)| Host::parse(&rule.host).covers(&name));
        let exact = self.by_host.get(host).into_iter().flatten();
        exact.chain(wide).copied().collect()
    }
}

impl<'a> Destination<'a> {
    fn of(name: &'a str, namespace: &'a NamespaceView, service: &'a Service) -> Self {
        let mut referrers: Vec<&str> = Vec::new();
        for grant in &namespace.settings.reference_grants {
            let from = grant.from.iter().map(String::as_str);
            referrers.extend(from.filter(|from| grant.permits(from, &service.name)));
        }
        let mut doubts: Vec<String> = Vec::new();
        if let Some(what) = service.unknown {
            doubts.push(format!("{} {what}.", service.object));
        }
        Self {
            object: &service.object,
            namespace: name,
            endpoints: Vec::new(),
            subsets: Vec::new(),
            referrers,
            tls: None,
            doubts,
            subset_doubts: Vec::new(),
        }
    }

    /// Which of several DestinationRules a caller gets depends on its namespace, so subsets are
    /// certain only where there is one that all callers get.
    fn read_rules(&mut self, rules: &[(&'a str, &'a DestinationRuleView)]) {
        for (namespace, rule) in rules {
            self.subsets.extend(rule.subsets.keys().map(String::as_str));
            let is_for_all: bool =
                rules.len() == 1 && !rule.is_scoped && *namespace == self.namespace;
            if !is_for_all {
                self.subset_doubts
                    .push(format!("Some callers may not get {}.", rule.object));
            }
            match rule.tls {
                None => {}
                Some(mode) if is_for_all && mode != ClientTls::Other => {
                    self.tls = Some((mode, &rule.object))
                }
                // Callers use mutual TLS without being told, unless a PeerAuthentication is DISABLE.
                Some(ClientTls::Mutual) => {
                    self.tls = self.tls.or(Some((ClientTls::Mutual, &rule.object)))
                }
                Some(_) => self
                    .doubts
                    .push(format!("{} sets a mode of TLS.", rule.object)),
            }
        }
    }
}

fn endpoint<'a>(
    roster: &Roster<'_, 'a>,
    position: usize,
    service: &Service,
    rules: &[(&'a str, &'a DestinationRuleView)],
) -> Option<Endpoint<'a>> {
    let pods = roster.get(position)?;
    let subsets = rules.iter().flat_map(|(_, rule)| &rule.subsets);
    let target = |port: &ServicePort| Some((port.port, port.target_on(pods.named_ports)?));
    Some(Endpoint {
        pods: position,
        ports: service.ports.iter().filter_map(target).collect(),
        subsets: subsets
            .filter(|(_, labels)| selects(labels, pods.labels))
            .map(|(name, _)| name.as_str())
            .collect(),
    })
}
