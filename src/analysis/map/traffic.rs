//! What istiod makes of the map's objects, as data from which the page answers for one request.
//!
//! All that does not depend on the request is worked out here: merged delegates, the virtual hosts
//! of each gateway, and each workload's proxy, mutual TLS and policies. The page's script does the
//! proxy's part. Whatever either cannot tell is a doubt, and an answer with a doubt is not given.

mod delegates;
mod destinations;
mod pods;
mod proxies;
mod virtual_hosts;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use self::destinations::Destination;
use self::pods::{Pods, Roster};
use self::proxies::{GatewayProxy, Unserved};
use super::conditions::Comparison;
use super::matches::PathType;
use super::routes::RouteView;
use super::{Map, NamespaceView};
use crate::expression::Automaton;
use crate::text::listed;

/// The states of all automata on one page. A regex beyond them is not tried.
const MAX_STATES: usize = 100_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Traffic<'a> {
    /// Every workload, and those that a Service or a Gateway implies. Others refer to them by
    /// position.
    pods: Vec<Pods<'a>>,
    /// The Services, by their full names.
    destinations: BTreeMap<String, Destination<'a>>,
    /// The routes of each VirtualService that delegates, with those of its delegates in place.
    merged: BTreeMap<&'a str, Vec<RouteView>>,
    gateways: Vec<GatewayProxy<'a>>,
    unserved: Vec<Unserved<'a>>,
    /// An automaton for each regex of a match. The page runs it, since a browser's own regexes
    /// differ from Envoy's, and one of them can take years.
    automata: BTreeMap<&'a str, Automaton>,
    grants: Vec<Grant<'a>>,
    /// The namespaces of which something may be missing.
    unread_namespaces: Vec<&'a str>,
    /// The hosts of the ServiceEntries.
    entry_hosts: BTreeSet<&'a String>,
    /// Whether the map is sure to have every Service. Operators make some that are in no manifest.
    has_every_service: bool,
    /// Why no answer of this map is certain.
    doubts: Vec<String>,
}

/// A host that the policy grants to a tenant.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Grant<'a> {
    host: String,
    paths: &'a [String],
    team: &'a str,
    is_unread: bool,
}

impl<'a> Traffic<'a> {
    pub fn of(map: &Map<'a>) -> Self {
        let mut roster = Roster::of(map);
        let (gateways, unserved) = proxies::all(map, &mut roster);
        let destinations = destinations::all(map, &mut roster);
        let names = map.namespaces.keys().map(String::as_str);
        let has_every_service: bool = map.source == "cluster" && map.audience.only().is_none();
        let entry_hosts = map
            .namespaces
            .values()
            .flat_map(|it| &it.settings.entry_hosts);
        Self {
            pods: roster.into_pods(),
            destinations,
            merged: delegates::merged(map),
            gateways,
            unserved,
            automata: automata(map.namespaces),
            grants: grants(map),
            unread_namespaces: names.filter(|name| !map.has_read(name)).collect(),
            entry_hosts: entry_hosts.collect(),
            has_every_service,
            doubts: doubts(map),
        }
    }
}

/// An authority may write anywhere, so whatever is missing of it bears on every answer.
fn doubts(map: &Map<'_>) -> Vec<String> {
    let mut doubts: Vec<String> = Vec::new();
    if !map.errors.is_empty() {
        doubts.push("A part of the estate could not be read.".to_owned());
    }
    let authorities = map.authorities().map(|team| team.name);
    let unread = Vec::from_iter(authorities.filter(|name| !map.has_read_team(name)));
    if !unread.is_empty() {
        doubts.push(format!(
            "Not all manifests of {} were read, and they may hold routes or policies.",
            listed(unread)
        ));
    }
    let root = map.namespaces.get(&map.audience.policy.root_namespace);
    for key in root.iter().flat_map(|it| &it.settings.mesh_config) {
        doubts.push(format!(
            "The MeshConfig sets {key}, and this page assumes another value."
        ));
    }
    doubts
}

fn grants<'a>(map: &Map<'a>) -> Vec<Grant<'a>> {
    let mut grants: Vec<Grant<'a>> = Vec::new();
    for team in map.audience.policy.teams() {
        let Some(tenant) = team.tenant.as_ref() else {
            continue;
        };
        if map.audience.includes(team.id) {
            grants.extend(tenant.hosts.iter().map(|grant| Grant {
                host: grant.host.to_string(),
                paths: &grant.paths,
                team: &team.name,
                is_unread: !map.has_read_team(&team.name),
            }));
        }
    }
    grants
}

fn automata(namespaces: &BTreeMap<String, NamespaceView>) -> BTreeMap<&str, Automaton> {
    let routings = namespaces.values().flat_map(|it| &it.routing);
    let mut regexes: Vec<&str> = Vec::new();
    for one in routings
        .flat_map(|it| &it.routes)
        .flat_map(|it| &it.matches)
    {
        if one.path_type == PathType::Regex {
            regexes.push(&one.path);
        }
        let conditions = one.conditions.0.iter();
        let by_regex = conditions.filter(|it| it.comparison == Comparison::Regex);
        regexes.extend(by_regex.map(|it| it.value.as_str()));
    }
    regexes.sort_unstable();
    regexes.dedup();
    let mut automata: BTreeMap<&str, Automaton> = BTreeMap::new();
    let mut budget: usize = MAX_STATES;
    for regex in regexes {
        if let Some(automaton) = Automaton::of(regex, &mut budget) {
            automata.insert(regex, automaton);
        }
    }
    automata
}
