//! The proxy of each workload: whether it has one, and what it is configured with.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::analysis::map::gateways::GATEWAY_NAME;
use crate::analysis::map::security::{Authorization, Labels, PeerAuthentication, selects};
use crate::analysis::map::settings::SidecarView;
use crate::analysis::map::workloads::{NamespaceProxy, PodProxy, WorkloadView};
use crate::analysis::map::{Map, NamespaceView};
use crate::policy::Zone;

/// The proxy that pods end up with.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Proxy {
    Gateway,
    Waypoint,
    Sidecar,
    Ambient,
    None,
    /// Their Namespace decides, and was not read.
    Unknown,
}

/// The pods of one workload.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pods<'a> {
    /// The workload. `None` for pods that are known only by what selects them.
    object: Option<&'a str>,
    pub namespace: &'a str,
    /// The service account. `None` where it is not known.
    account: Option<&'a str>,
    pub labels: &'a Labels,
    pub proxy: Proxy,
    #[serde(skip)]
    pub named_ports: Option<&'a BTreeMap<String, u32>>,
    mtls: Mtls<'a>,
    /// The policies that select them. Those for a whole namespace, or for the mesh, hold as well.
    policies: Vec<&'a str>,
    /// The Sidecar that says what they import.
    sidecar: Option<&'a str>,
    /// Why it is not certain what their proxy does.
    doubts: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Mtls<'a> {
    mode: &'a str,
    /// The mode of the namespace or the mesh. Where it is DISABLE, no caller tries mutual TLS.
    wide_mode: Option<&'a str>,
    /// The PeerAuthentication that sets the mode.
    source: Option<&'a str>,
    /// The modes of single ports, and the PeerAuthentication that sets them.
    ports: Option<(&'a Labels, &'a str)>,
    doubts: Vec<String>,
}

pub struct Roster<'m, 'a> {
    map: &'m Map<'a>,
    pods: Vec<Pods<'a>>,
    /// The positions of the workloads that have a label.
    by_label: HashMap<(&'a str, &'a str), Vec<usize>>,
}

impl<'m, 'a> Roster<'m, 'a> {
    pub fn of(map: &'m Map<'a>) -> Self {
        let mut roster = Self {
            map,
            pods: Vec::new(),
            by_label: HashMap::new(),
        };
        for (name, namespace) in map.namespaces {
            for workload in &namespace.workloads {
                roster.add_workload(name, namespace, workload);
            }
        }
        roster
    }

    pub fn into_pods(self) -> Vec<Pods<'a>> {
        self.pods
    }

    pub fn get(&self, position: usize) -> Option<&Pods<'a>> {
        self.pods.get(position)
    }

    /// The workloads that have these labels, in one namespace or in any.
    pub fn selected(&self, selector: &'a Labels, namespace: Option<&str>) -> Vec<usize> {
        let lists = selector
            .iter()
            .map(|(key, value)| self.by_label.get(&(key.as_str(), value.as_str())));
        let shortest = lists.min_by_key(|list| list.map_or(0, Vec::len)).flatten();
        let mut found: Vec<usize> = shortest.cloned().unwrap_or_default();
        found.retain(|position| {
            self.get(*position).is_some_and(|pods| {
                namespace.is_none_or(|it| it == pods.namespace) && selects(selector, pods.labels)
            })
        });
        found
    }

    fn add_workload(&mut self, name: &'a str, namespace: &NamespaceView, it: &'a WorkloadView) {
        for (key, value) in &it.labels {
            let list = self.by_label.entry((key, value)).or_default();
            list.push(self.pods.len());
        }
        let proxy: Proxy = if is_waypoint(&it.labels) {
            Proxy::Waypoint
        } else {
            proxy(it.proxy, namespace.proxy)
        };
        let mut pods = self.configured(name, &it.labels, proxy);
        if let (Some(key), Proxy::Sidecar) = (&it.bypass, proxy) {
            pods.doubts.push(format!(
                "{} lets traffic go round its proxy, by {key}.",
                it.object
            ));
        }
        self.pods.push(Pods {
            object: Some(&it.object),
            account: Some(&it.account),
            named_ports: Some(&it.named_ports),
            ..pods
        });
    }

    /// Adds the pods that istiod deploys for a Gateway, and returns their position.
    pub fn deploy(&mut self, namespace: &'a str, labels: &'a Labels, account: &'a str) -> usize {
        self.pods.push(Pods {
            account: Some(account),
            ..self.configured(namespace, labels, Proxy::Gateway)
        });
        self.pods.len() - 1
    }

    /// Adds pods of which only a selector is known, and returns their position.
    pub fn assume(&mut self, namespace: &'a str, selector: &'a Labels, is_gateway: bool) -> usize {
        let contents = self.map.namespaces.get(namespace);
        let proxy: Proxy = if is_gateway {
            Proxy::Gateway
        } else {
            proxy(None, contents.and_then(|it| it.proxy))
        };
        let mut pods = self.configured(namespace, selector, proxy);
        let mut near = Vec::from_iter(self.around(namespace));
        let mut policy: Option<&String> = None;
        if is_gateway {
            // Its pods may be in any of the platform's namespaces.
            let zone = |name: &str| self.map.audience.policy.zone(name);
            for (name, other) in self.map.namespaces {
                let is_near: bool = near.iter().any(|it| std::ptr::eq(*it, other));
                if !is_near && matches!(zone(name), Zone::Platform) {
                    let mut all = other
                        .authorization
                        .iter()
                        .filter(|it| it.targets.is_empty());
                    let found = all.find(|it| selects(&it.selector, selector));
                    policy = policy.or(found.map(|it| &it.object));
                    near.push(other);
                }
            }
        }
        let mut selective = near.into_iter().flat_map(|it| selectors(it, !is_gateway));
        let unsure = selective.find(|(_, other)| may_select(other, selector));
        if let Some(object) = policy.or(unsure.map(|(object, _)| object)) {
            pods.doubts.push(format!(
                "The pods were not read, so it is not known whether {object} selects them."
            ));
        }
        self.pods.push(pods);
        self.pods.len() - 1
    }

    fn root(&self) -> Option<&'a NamespaceView> {
        let name: &str = &self.map.audience.policy.root_namespace;
        self.map.namespaces.get(name)
    }

    /// The namespace itself, unless it is the root namespace.
    fn below_root(&self, name: &str) -> Option<&'a NamespaceView> {
        let is_root: bool = name == self.map.audience.policy.root_namespace;
        self.map.namespaces.get(name).filter(|_| !is_root)
    }

    /// The namespaces whose objects can select pods of this one.
    fn around(&self, name: &str) -> impl Iterator<Item = &'a NamespaceView> + use<'a> {
        self.root().into_iter().chain(self.below_root(name))
    }

    fn configured(&self, namespace: &'a str, labels: &'a Labels, proxy: Proxy) -> Pods<'a> {
        let mut doubts: Vec<String> = Vec::new();
        if !self.map.has_read(namespace) {
            doubts.push(format!("Not all that is in {namespace} was read."));
        }
        let mut policies: Vec<&str> = Vec::new();
        for around in self.around(namespace) {
            let applying = around.authorization.iter();
            let applying = applying.filter(|it| is_aimed_at(it, namespace, labels));
            policies.extend(applying.map(|it| it.object.as_str()));
            let mut unsure = selectors(around, true).filter(|(_, it)| may_select(it, labels));
            if let Some((object, _)) = unsure.find(|(_, it)| lacks_only_istios(it, labels)) {
                doubts.push(format!(
                    "{object} selects by a label that Istio adds to pods."
                ));
            }
            for extension in &around.settings.extensions {
                if proxy != Proxy::None && selects(&extension.selector, labels) {
                    doubts.push(format!("{} changes the proxy.", extension.object));
                }
            }
        }
        let has_sidecar: bool = matches!(proxy, Proxy::Sidecar | Proxy::Unknown);
        let mut of_sidecar: Vec<String> = Vec::new();
        let mtls = self.mtls(namespace, labels);
        let sidecar = self.sidecar(namespace, labels, &mut of_sidecar);
        if has_sidecar {
            doubts.extend(of_sidecar);
        }
        match proxy {
            Proxy::Unknown => doubts.push(format!(
                "The Namespace {namespace} was not read, so its pods may have no sidecar."
            )),
            Proxy::Ambient | Proxy::Waypoint => doubts.push(format!(
                "Pods in {namespace} are in ambient mode, which this page does not follow."
            )),
            Proxy::Gateway | Proxy::Sidecar | Proxy::None => {}
        }
        Pods {
            object: None,
            namespace,
            account: None,
            labels,
            proxy,
            named_ports: None,
            mtls,
            policies,
            sidecar: sidecar.filter(|_| has_sidecar),
            doubts,
        }
    }

    /// Istio ignores a PeerAuthentication of the root namespace that has a selector.
    fn mtls(&self, namespace: &str, labels: &Labels) -> Mtls<'a> {
        let own: &[PeerAuthentication] = self.below_root(namespace).map_or(&[], |it| &it.peers);
        let of_root: &[PeerAuthentication] = self.root().map_or(&[], |it| &it.peers);
        let mut doubts: Vec<String> = Vec::new();
        let selecting = own.iter().filter(|it| is_picked(&it.selector, labels));
        let narrow = oldest(selecting, &mut doubts);
        let wide = [own, of_root]
            .into_iter()
            .filter_map(|all| oldest(all.iter().filter(|it| it.selector.is_empty()), &mut doubts))
            .find(|peer| peer.mode.is_some());
        let source = narrow.filter(|peer| peer.mode.is_some()).or(wide);
        Mtls {
            mode: source
                .and_then(|it| it.mode.as_deref())
                .unwrap_or("PERMISSIVE"),
            wide_mode: wide.and_then(|it| it.mode.as_deref()),
            source: source.map(|it| it.object.as_str()),
            ports: narrow.map(|it| (&it.ports, it.object.as_str())),
            doubts,
        }
    }

    fn sidecar(&self, name: &str, labels: &Labels, doubts: &mut Vec<String>) -> Option<&'a str> {
        let [own, of_root]: [&[SidecarView]; 2] = [self.map.namespaces.get(name), self.root()]
            .map(|it| it.map_or(&[][..], |it| &it.settings.sidecars));
        let sidecar = oldest(
            own.iter().filter(|it| is_picked(&it.selector, labels)),
            doubts,
        )
        .or_else(|| oldest(own.iter().filter(|it| it.selector.is_empty()), doubts))
        .or_else(|| oldest(of_root.iter().filter(|it| it.selector.is_empty()), doubts))?;
        if sidecar.is_unusual {
            doubts.push(format!(
                "{} has listeners of its own or leaves hosts out.",
                sidecar.object
            ));
        }
        Some(&sidecar.object)
    }
}

/// An object of which Istio uses only the oldest that applies.
trait Aged {
    fn age_and_name(&self) -> (&str, &str);
}

impl Aged for PeerAuthentication {
    fn age_and_name(&self) -> (&str, &str) {
        (&self.age, &self.object)
    }
}

impl Aged for SidecarView {
    fn age_and_name(&self) -> (&str, &str) {
        (&self.age, &self.object)
    }
}

fn oldest<'t, T: Aged>(
    all: impl Iterator<Item = &'t T>,
    doubts: &mut Vec<String>,
) -> Option<&'t T> {
    let mut all: Vec<&T> = all.collect();
    all.sort_by_key(|it| it.age_and_name());
    if let [first, second, ..] = all.as_slice() {
        let ((age, name), (_, other)) = (first.age_and_name(), second.age_and_name());
        if age.is_empty() {
            doubts.push(format!(
                "Of {name} and {other} only the older one holds, and which that is cannot be told."
            ));
        }
    }
    all.first().copied()
}

fn proxy(own: Option<PodProxy>, of_namespace: Option<NamespaceProxy>) -> Proxy {
    match (own, of_namespace) {
        (Some(PodProxy::Gateway), _) => Proxy::Gateway,
        (Some(PodProxy::Sidecar), _) => Proxy::Sidecar,
        (Some(PodProxy::Ambient), _) => Proxy::Ambient,
        (Some(PodProxy::None), _)
        | (_, Some(NamespaceProxy::Disabled))
        | (Some(PodProxy::NotSidecar), Some(NamespaceProxy::Sidecar))
        | (Some(PodProxy::NotAmbient), Some(NamespaceProxy::Ambient)) => Proxy::None,
        (Some(PodProxy::Asks), _) | (_, Some(NamespaceProxy::Sidecar)) => Proxy::Sidecar,
        (_, Some(NamespaceProxy::Ambient)) => Proxy::Ambient,
        (_, Some(NamespaceProxy::None)) => Proxy::None,
        (_, None) => Proxy::Unknown,
    }
}

fn is_waypoint(labels: &Labels) -> bool {
    labels
        .get("gateway.istio.io/managed")
        .is_some_and(|it| it == "istio.io-mesh-controller")
}

/// Whether there is a selector, and it takes these labels.
fn is_picked(selector: &Labels, labels: &Labels) -> bool {
    !selector.is_empty() && selects(selector, labels)
}

/// Whether a selector takes some pods that have the known labels, but not all of them.
fn may_select(selector: &Labels, known: &Labels) -> bool {
    let mut wanted = selector.iter();
    !selects(selector, known)
        && wanted.all(|(key, value)| known.get(key).is_none_or(|it| it == value))
}

/// Whether each label of a selector that the pods lack is one that Istio may add.
fn lacks_only_istios(selector: &Labels, known: &Labels) -> bool {
    let mut lacking = selector.keys().filter(|key| !known.contains_key(*key));
    lacking.all(|key| key.contains("istio.io/") || key.ends_with("/gateway-class-name"))
}

/// The AuthorizationPolicies of a namespace, each with its selector, and then what only a sidecar
/// reads.
fn selectors(
    namespace: &NamespaceView,
    has_sidecar: bool,
) -> impl Iterator<Item = (&String, &Labels)> {
    let policies = namespace
        .authorization
        .iter()
        .map(|it| (&it.object, &it.selector));
    let peers = namespace.peers.iter().map(|it| (&it.object, &it.selector));
    let sidecars = namespace
        .settings
        .sidecars
        .iter()
        .map(|it| (&it.object, &it.selector));
    policies.chain(peers.chain(sidecars).filter(move |_| has_sidecar))
}

fn is_aimed_at(policy: &Authorization, namespace: &str, labels: &Labels) -> bool {
    if policy.targets.is_empty() {
        return is_picked(&policy.selector, labels) && !is_waypoint(labels);
    }
    labels.get(GATEWAY_NAME).is_some_and(|name| {
        policy.namespace == namespace && policy.targets.contains(&format!("Gateway {name}"))
    })
}
