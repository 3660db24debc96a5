//! Who calls whom. Under the deny-all a call works only if an AuthorizationPolicy allows it, so the
//! callees' policies list every call. A DENY policy is not subtracted, so the list errs on the long
//! side.

use std::collections::{BTreeMap, BTreeSet};

use super::workloads::{Labels, Workloads, labels};
use crate::baseline::Modes;
use crate::glob::Glob;
use crate::k8s::{Node, ObjectId};
use crate::mesh::authorization;

#[derive(Default)]
pub struct Calls {
    policies: Vec<Allowance>,
    /// By namespace: the name and selector of each Service.
    services: BTreeMap<String, Vec<(String, Labels)>>,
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
    /// The Services of these names.
    Services(Vec<String>),
}

/// One entry of a rule's `from`.
#[derive(Default)]
struct Source {
    /// The namespaces that each of its lists names. A caller must be in all of the lists.
    lists: Vec<Vec<Glob>>,
    excluded: Vec<Glob>,
}

impl Calls {
    pub(super) fn add_service(&mut self, id: &ObjectId, spec: Node<'_>) {
        let services = self.services.entry(id.namespace.clone()).or_default();
        services.push((id.name.clone(), labels(spec.peek("selector"))));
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
            target: Target::of(spec),
            sources,
        });
    }

    /// The policies that let in callers of any namespace, and so do not say who calls.
    pub fn open_policies(&self) -> impl Iterator<Item = &ObjectId> {
        self.policies
            .iter()
            .filter(|policy| policy.sources.iter().any(Source::is_open))
            .map(|policy| &policy.id)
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

    /// The namespace and name of each Service that a policy opens. One in the root namespace holds
    /// for the pods of every namespace.
    fn callees(&self, policy: &Allowance, root: &str, workloads: &Workloads) -> Vec<(&str, &str)> {
        let home = &policy.id.namespace;
        let is_mesh_wide = home == root && matches!(policy.target, Target::Pods(_));
        let mut callees = Vec::new();
        for (namespace, services) in &self.services {
            if namespace != home && !is_mesh_wide {
                continue;
            }
            for (name, selector) in services {
                let is_opened = match &policy.target {
                    Target::Pods(wanted) if selector.is_empty() => wanted.is_empty(),
                    Target::Pods(wanted) => workloads.selects_both(namespace, selector, wanted),
                    Target::Services(names) => names.contains(name),
                };
                if is_opened {
                    callees.push((namespace.as_str(), name.as_str()));
                }
            }
        }
        callees
    }
}

impl Allowance {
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
    fn of(spec: Node<'_>) -> Self {
        if authorization::targets(spec).next().is_none() {
            return Self::Pods(labels(spec.at("selector.matchLabels")));
        }
        let services = authorization::targets(spec).filter(|it| it.text_at("kind") == "Service");
        Self::Services(services.map(|it| it.text_at("name").to_owned()).collect())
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
