//! Who calls whom. Under the deny-all a call works only if an AuthorizationPolicy allows it, so the
//! callees' policies list every call. A DENY policy is not subtracted, so the list errs on the long
//! side.

use std::collections::{BTreeMap, BTreeSet};

use super::workloads::{Labels, Server, Workloads, labels, selects};
use crate::baseline::plan::Modes;
use crate::glob::Glob;
use crate::k8s::{Node, ObjectId, kinds};
use crate::mesh::{DataPlane, authorization, waypoint};

#[derive(Default)]
pub struct Calls {
    policies: Vec<Allowance>,
    /// By namespace: its Services.
    services: BTreeMap<String, Vec<Service>>,
    /// By namespace: the waypoints that its labels name.
    defaults: BTreeMap<String, Vec<ObjectId>>,
    /// The Gateways that are no waypoints.
    gateways: BTreeSet<ObjectId>,
}

struct Service {
    name: String,
    selector: Labels,
    /// The waypoints that its labels name. `None` where its namespace decides.
    waypoints: Option<Vec<ObjectId>>,
}

/// A call from one namespace to a Service of another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Call<'a> {
    /// The AuthorizationPolicy that allows it.
    pub policy: &'a ObjectId,
    pub caller: &'a str,
    pub namespace: &'a str,
    pub service: &'a str,
}

/// An ALLOW policy.
struct Allowance {
    id: ObjectId,
    target: Target,
    sources: Vec<Source>,
}

enum Target {
    /// The pods with these labels.
    Pods(Labels),
    /// What its `targetRefs` name.
    Named {
        services: Vec<String>,
        gateways: Vec<ObjectId>,
        is_every_waypoint: bool,
    },
}

/// One entry of a rule's `from`.
#[derive(Default)]
struct Source {
    /// The namespaces that each of its lists names. A caller must be in all of the lists.
    lists: Vec<Vec<Glob>>,
    excluded: Vec<Glob>,
}

impl Calls {
    pub(super) fn add_service(&mut self, id: &ObjectId, object: Node<'_>) {
        let services = self.services.entry(id.namespace.clone()).or_default();
        let decides = object.label(waypoint::USE_LABEL).is_some();
        services.push(Service {
            name: id.name.clone(),
            selector: labels(object.at("spec.selector")),
            waypoints: decides.then(|| waypoints(object, &id.namespace)),
        });
    }

    pub(super) fn add_namespace(&mut self, id: &ObjectId, object: Node<'_>) {
        self.defaults
            .insert(id.name.clone(), waypoints(object, &id.name));
    }

    pub(super) fn add_gateway(&mut self, id: &ObjectId, spec: Node<'_>) {
        if spec.text_at("gatewayClassName") != waypoint::CLASS {
            self.gateways.insert(id.clone());
        }
    }

    pub(super) fn add_policy(&mut self, id: &ObjectId, object: Node<'_>) {
        let spec = object.peek("spec");
        if !matches!(spec.text_at("action"), "" | "ALLOW") || authorization::is_dry_run(object) {
            return;
        }
        let mut sources = Vec::new();
        for rule in spec.peek("rules").children() {
            let from = rule.peek("from");
            if !from.has_items() {
                sources.push(Source::default());
            }
            sources.extend(from.children().map(|it| Source::of(it, &id.namespace)));
        }
        self.policies.push(Allowance {
            id: id.clone(),
            target: Target::of(spec, &id.namespace),
            sources,
        });
    }

    /// The policies that let in callers of any namespace, and so do not say who calls. Those
    /// of an ingress gateway are left out, since its callers are outside the mesh.
    pub fn open_policies(&self) -> impl Iterator<Item = &ObjectId> {
        self.policies
            .iter()
            .filter(|policy| policy.sources.iter().any(Source::is_open))
            .filter(|policy| !self.is_of_gateways(&policy.target))
            .map(|policy| &policy.id)
    }

    /// The ALLOW policies that hold for a workload, but for a mesh-wide deny-all.
    pub(super) fn policies_for<'a>(
        &'a self,
        server: &'a Server,
        root: &'a str,
    ) -> impl Iterator<Item = &'a ObjectId> {
        let holding = self.policies.iter().filter(|it| it.holds_for(server, root));
        holding.map(|policy| &policy.id)
    }

    /// The Services that a mesh-wide deny-all closes, at their waypoint or at one of their
    /// workloads.
    pub(super) fn closed(&self, root: &str, modes: &Modes, workloads: &Workloads) -> Vec<ObjectId> {
        let mut policies: BTreeMap<&str, Vec<&Allowance>> = BTreeMap::new();
        for policy in self.policies.iter().filter(|it| !it.is_deny_all(root)) {
            policies
                .entry(&policy.id.namespace)
                .or_default()
                .push(policy);
        }
        let mut servers: BTreeMap<&str, Vec<&Server>> = BTreeMap::new();
        for server in workloads.servers(modes) {
            servers
                .entry(&server.id.namespace)
                .or_default()
                .push(server);
        }
        let of = |namespace: &str| policies.get(namespace).into_iter().flatten();
        let mut closed: Vec<ObjectId> = Vec::new();
        for (namespace, servers) in servers {
            let is_ambient: bool = modes.get(namespace) == Some(&Some(DataPlane::Ambient));
            let services = self.services.get(namespace).into_iter().flatten();
            for service in services.filter(|it| !it.selector.is_empty()) {
                let near = || of(namespace).chain(of(root));
                let mut behind = servers
                    .iter()
                    .filter(|it| selects(&service.selector, &it.labels));
                let waypoints: &[ObjectId] = self.waypoints_of(namespace, service);
                let mut all = near().chain(waypoints.iter().flat_map(|it| of(&it.namespace)));
                let is_closed_at_waypoint: bool = is_ambient
                    && !waypoints.is_empty()
                    && !all.any(|it| self.is_target(it, root, namespace, service));
                if is_closed_at_waypoint
                    || behind.any(|server| !near().any(|it| it.holds_for(server, root)))
                {
                    closed.push(ObjectId::new(kinds::SERVICE, namespace, &service.name));
                }
            }
        }
        closed
    }

    fn is_of_gateways(&self, target: &Target) -> bool {
        matches!(target, Target::Named { services, gateways, .. } if services.is_empty()
            && !gateways.is_empty()
            && gateways.iter().all(|it| self.gateways.contains(it)))
    }

    pub(super) fn allowed<'a>(
        &'a self,
        root: &str,
        namespaces: &'a Modes,
        workloads: &Workloads,
    ) -> Vec<Call<'a>> {
        let mut calls = Vec::new();
        for policy in &self.policies {
            let callers = policy.callers(namespaces);
            if callers.is_empty() {
                continue;
            }
            for (namespace, service) in self.callees(policy, root, workloads) {
                let others = callers.iter().filter(|caller| **caller != namespace);
                calls.extend(others.map(|caller| Call {
                    policy: &policy.id,
                    caller,
                    namespace,
                    service,
                }));
            }
        }
        calls
    }

    /// The namespace and name of each Service that a policy opens. One in the root namespace can
    /// hold for the pods of every namespace, and one on a waypoint holds for all that it serves.
    fn callees(&self, policy: &Allowance, root: &str, workloads: &Workloads) -> Vec<(&str, &str)> {
        let home = &policy.id.namespace;
        let mut callees = Vec::new();
        for (namespace, services) in &self.services {
            let is_home = namespace == home;
            for service in services {
                let selector = &service.selector;
                let is_opened = match &policy.target {
                    Target::Pods(_) if !is_home && home != root => false,
                    Target::Pods(wanted) if selector.is_empty() => wanted.is_empty(),
                    Target::Pods(wanted) => workloads.selects_both(namespace, selector, wanted),
                    Target::Named { .. } => self.is_target(policy, root, namespace, service),
                };
                if is_opened {
                    callees.push((namespace.as_str(), service.name.as_str()));
                }
            }
        }
        callees
    }

    /// Whether the policy's `targetRefs` lead to the Service.
    fn is_target(
        &self,
        policy: &Allowance,
        root: &str,
        namespace: &str,
        service: &Service,
    ) -> bool {
        let Target::Named {
            services,
            gateways,
            is_every_waypoint,
        } = &policy.target
        else {
            return false;
        };
        let home: &str = &policy.id.namespace;
        let used = self.waypoints_of(namespace, service);
        let is_named = services.contains(&service.name) || self.is_front_of(service, gateways);
        (home == namespace && is_named)
            || used.iter().any(|waypoint| gateways.contains(waypoint))
            || (*is_every_waypoint && home == root && !used.is_empty())
    }

    fn waypoints_of<'a>(&'a self, namespace: &str, service: &'a Service) -> &'a [ObjectId] {
        // A gateway's own Service, like a waypoint's, is no callee behind a waypoint.
        if service.selector.contains_key(waypoint::GATEWAY_NAME_LABEL) {
            return &[];
        }
        let named = service.waypoints.as_ref().or(self.defaults.get(namespace));
        named.map_or(&[], Vec::as_slice)
    }

    /// Whether it is the Service of one of these Gateways, and that one is no waypoint.
    fn is_front_of(&self, service: &Service, gateways: &[ObjectId]) -> bool {
        let name = service.selector.get(waypoint::GATEWAY_NAME_LABEL);
        gateways
            .iter()
            .any(|it| Some(&it.name) == name && self.gateways.contains(it))
    }
}

fn waypoints(object: Node<'_>, namespace: &str) -> Vec<ObjectId> {
    let named = waypoint::named(object, namespace);
    named
        .map(|it| ObjectId::new(kinds::GATEWAY, it.namespace, it.name))
        .collect()
}

impl Allowance {
    fn is_deny_all(&self, root: &str) -> bool {
        let is_mesh_wide: bool = match &self.target {
            Target::Pods(wanted) => wanted.is_empty(),
            Target::Named {
                is_every_waypoint, ..
            } => *is_every_waypoint,
        };
        is_mesh_wide && self.id.namespace == root && self.sources.is_empty()
    }

    fn holds_for(&self, server: &Server, root: &str) -> bool {
        let is_beside = self.id.namespace == server.id.namespace;
        match &self.target {
            Target::Pods(wanted) if self.id.namespace == root => {
                !self.is_deny_all(root) && selects(wanted, &server.labels)
            }
            Target::Pods(wanted) => is_beside && selects(wanted, &server.labels),
            Target::Named { gateways, .. } => {
                let name = server.labels.get(waypoint::GATEWAY_NAME_LABEL);
                is_beside && gateways.iter().any(|it| Some(&it.name) == name)
            }
        }
    }

    /// The namespaces that it lets in by name.
    fn callers<'a>(&self, namespaces: &'a Modes) -> BTreeSet<&'a str> {
        let mut callers = BTreeSet::new();
        for source in self.sources.iter().filter(|source| !source.is_open()) {
            let names = namespaces.keys().map(String::as_str);
            callers.extend(names.filter(|name| source.admits(name)));
        }
        callers
    }
}

impl Target {
    fn of(spec: Node<'_>, home: &str) -> Self {
        if authorization::targets(spec).next().is_none() {
            return Self::Pods(labels(spec.at("selector.matchLabels")));
        }
        let names = |kind: &'static str| {
            let targets = authorization::targets(spec).filter(move |it| it.text_at("kind") == kind);
            targets.map(|it| it.text_at("name"))
        };
        Self::Named {
            services: names("Service").map(str::to_owned).collect(),
            gateways: names("Gateway")
                .map(|name| ObjectId::new(kinds::GATEWAY, home, name))
                .collect(),
            is_every_waypoint: names("GatewayClass").any(|name| name == waypoint::CLASS),
        }
    }
}

impl Source {
    fn of(entry: Node<'_>, home: &str) -> Self {
        let source = entry.peek("source");
        let accounts = texts(source, "serviceAccounts").map(|it| account_namespace(it, home));
        let lists: [Vec<Glob>; 3] = [
            texts(source, "namespaces").map(Glob::new).collect(),
            texts(source, "principals")
                .map(principal_namespace)
                .collect(),
            accounts.collect(),
        ];
        Self {
            lists: lists.into_iter().filter(|list| !list.is_empty()).collect(),
            excluded: texts(source, "notNamespaces").map(Glob::new).collect(),
        }
    }

    fn is_open(&self) -> bool {
        self.lists
            .iter()
            .all(|list| list.iter().any(|glob| glob.as_str() == "*"))
    }

    fn admits(&self, namespace: &str) -> bool {
        self.lists.iter().all(|list| any_matches(list, namespace))
            && !any_matches(&self.excluded, namespace)
    }
}

fn any_matches(globs: &[Glob], name: &str) -> bool {
    globs.iter().any(|glob| glob.matches(name))
}

fn texts<'a>(source: Node<'a>, key: &'a str) -> impl Iterator<Item = &'a str> {
    source.peek(key).children().filter_map(Node::peek_text)
}

/// The namespaces that a principal can be of: `shop` for `cluster.local/ns/shop/sa/web`, `sh*` for
/// `cluster.local/ns/sh*`, and any for `*/sa/web`.
fn principal_namespace(principal: &str) -> Glob {
    match principal.split_once("/ns/") {
        Some((_, rest)) => Glob::new(rest.split('/').next().unwrap_or_default()),
        None => Glob::new("*"),
    }
}

/// The namespace of an account that is written `namespace/name`, or `name` in the policy's own.
fn account_namespace(account: &str, home: &str) -> Glob {
    Glob::literal(
        account
            .split_once('/')
            .map_or(home, |(namespace, _)| namespace),
    )
}
