//! What a cluster holds of the baseline, and of what the baseline could cut off. It keeps a summary
//! of each object that bears on these.

mod applier;
mod calls;
pub mod closed;
mod egress;
mod loops;
mod rights;
mod workloads;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Map, Value, json};

pub use self::applier::Applier;
pub use self::calls::{Call, Calls};
pub use self::egress::{Egress, Entry};
pub use self::rights::{Binding, Grantee, Right, Rights};
pub use self::workloads::Workloads;
use super::istiod::Setting;
use super::manifest::{PRUNE_NAME, is_baselines};
use super::plan::{Modes, Plan};
use crate::k8s::kinds::{self, Kind};
use crate::k8s::{Node, ObjectId, Resource};
use crate::mesh::{DataPlane, authorization, export, waypoint};
use crate::policy::{Policy, is_istio_config_map};

/// The kinds that a survey reads, beside workloads and the kinds that tenants write.
const KINDS: [Kind; 13] = [
    kinds::NAMESPACE,
    kinds::SERVICE,
    kinds::INGRESS,
    kinds::SIDECAR,
    kinds::ISTIO_GATEWAY,
    kinds::GATEWAY,
    kinds::PEER_AUTHENTICATION,
    kinds::NETWORK_POLICY,
    kinds::RESOURCE_QUOTA,
    kinds::ROLE,
    kinds::ROLE_BINDING,
    kinds::CLUSTER_ROLE,
    kinds::CLUSTER_ROLE_BINDING,
];

/// The kinds whose `spec` is compared with the baseline's.
const COMPARED: [Kind; 5] = [
    kinds::NETWORK_POLICY,
    kinds::RESOURCE_QUOTA,
    kinds::GATEWAY,
    kinds::SERVICE_ENTRY,
    kinds::AUTHORIZATION_POLICY,
];

#[derive(Default)]
pub struct Survey {
    pub namespaces: Modes,
    /// The namespaces that have a STRICT PeerAuthentication for all of their pods.
    pub strict: BTreeSet<String>,
    /// The namespaces that have a deny-all for all of their pods.
    pub denying_all: BTreeSet<String>,
    /// The namespaces that have a deny-all for the class of all waypoints.
    pub denying_at_waypoints: BTreeSet<String>,
    /// By namespace: its Sidecars.
    pub sidecars: BTreeMap<String, Vec<Sidecar>>,
    /// The objects that have a name of the baseline's, each in the form of a manifest's body.
    pub bodies: HashMap<ObjectId, Value>,
    pub egress: Egress,
    /// The ServiceEntries that other namespaces can use.
    pub shared_entries: Vec<ObjectId>,
    pub calls: Calls,
    pub rights: Rights,
    /// The loops whose user and inventory are known.
    pub appliers: Vec<Applier>,
    pub workloads: Workloads,
    /// The MeshConfig of each revision of Istio, or `None` if they could not be read.
    pub mesh_configs: Option<Vec<Value>>,
    /// The kinds that could not be listed.
    pub unread: BTreeSet<Kind<'static>>,
    /// By namespace and kind: the number of objects.
    counts: HashMap<(String, String), usize>,
}

pub struct Sidecar {
    pub id: ObjectId,
    /// Whether it has no selector, and so holds for its whole namespace.
    pub is_default: bool,
    pub hosts: BTreeSet<String>,
    /// Whether its outbound policy is REGISTRY_ONLY, or `None` if it has none.
    pub is_registry_only: Option<bool>,
}

impl Survey {
    pub fn kinds() -> impl Iterator<Item = Kind<'static>> {
        let workloads = kinds::WORKLOADS.iter().copied();
        KINDS
            .into_iter()
            .chain(kinds::TENANT_KINDS)
            .chain(workloads)
    }

    pub fn add(&mut self, resource: &Resource<'_>) {
        let id = &resource.id;
        let object = resource.root();
        let spec = object.peek("spec");
        let kind = id.kind();
        let counter = (id.namespace.clone(), kind.to_string());
        *self.counts.entry(counter).or_default() += 1;
        if is_baselines(id) && COMPARED.contains(&kind) {
            self.bodies.insert(id.clone(), body(id, object));
        }
        match kind {
            kinds::NAMESPACE => {
                let mode = DataPlane::of_namespace(object);
                self.namespaces.insert(id.name.clone(), mode);
                self.calls.add_namespace(id, object);
            }
            kinds::SIDECAR => {
                let sidecars = self.sidecars.entry(id.namespace.clone()).or_default();
                sidecars.push(Sidecar::of(id, spec));
            }
            kinds::NETWORK_POLICY => self.egress.add_policy(id, spec),
            kinds::SERVICE_ENTRY => {
                self.egress.add_entry(id, object);
                if !export::is_private(kind, spec, &id.namespace) {
                    self.shared_entries.push(id.clone());
                }
            }
            kinds::PEER_AUTHENTICATION if is_strict(spec) => {
                self.strict.insert(id.namespace.clone());
            }
            kinds::AUTHORIZATION_POLICY if allows_nothing(object) => {
                self.calls.add_policy(id, object);
                if !is_narrowed(spec) {
                    self.denying_all.insert(id.namespace.clone());
                } else if authorization::targets(spec).any(is_waypoint_class) {
                    self.denying_at_waypoints.insert(id.namespace.clone());
                }
            }
            kinds::AUTHORIZATION_POLICY => self.calls.add_policy(id, object),
            kinds::SERVICE => self.calls.add_service(id, object),
            kinds::GATEWAY => self.calls.add_gateway(id, spec),
            kinds::INGRESS => self.workloads.add_ingress(id, object),
            kinds::ISTIO_GATEWAY => self.workloads.add_gateway(id, spec),
            kinds::ROLE | kinds::CLUSTER_ROLE => {
                self.rights.add_role(id, object);
                self.add_access(id, object, &["rules"]);
            }
            kinds::ROLE_BINDING | kinds::CLUSTER_ROLE_BINDING => {
                self.rights.add_binding(id, object);
                self.add_access(id, object, &["roleRef", "subjects"]);
            }
            _ if kinds::WORKLOADS.contains(&kind) => self.workloads.add(id, object),
            _ => {}
        }
    }

    fn add_access(&mut self, id: &ObjectId, object: Node<'_>, fields: &[&'static str]) {
        if !id.namespace.is_empty()
            && [super::access::ROLE_NAME, PRUNE_NAME].contains(&id.name.as_str())
        {
            // The API server drops an empty list.
            let body = fields.iter().map(|key| match object.peek(key).to_json() {
                Value::Null => (*key, json!([])),
                value => (*key, value),
            });
            self.bodies.insert(id.clone(), body.collect());
        }
    }

    /// Takes the MeshConfigs as YAML, by the names of their ConfigMaps, or `None` if they could not
    /// be read. It comes after the workloads, since istiod's environment names the shared one.
    pub fn set_mesh_configs(&mut self, texts: Option<Vec<(String, String)>>) {
        let Some(texts) = texts else {
            self.unread.insert(kinds::CONFIG_MAP);
            return;
        };
        let is_shared = |name: &String| {
            let mut istiods = self.workloads.istiods.iter();
            istiods.any(|(_, environment)| environment.get("SHARED_MESH_CONFIG") == Some(name))
        };
        let (shared, own): (Vec<_>, Vec<_>) = texts.iter().partition(|(name, _)| is_shared(name));
        let mut configs = Vec::new();
        for revision in own.iter().filter(|(name, _)| is_istio_config_map(name)) {
            let mut config = json!({});
            for (_, text) in shared.iter().chain([revision]) {
                let layer: Map<String, Value> = serde_saphyr::from_str(text).unwrap_or_default();
                json_patch::merge(&mut config, &layer.into());
            }
            configs.push(config);
        }
        self.mesh_configs = Some(configs);
    }

    /// Whether a revision of Istio is known to lack a setting of the MeshConfig.
    pub fn lacks(&self, setting: &Setting) -> bool {
        let configs = self.mesh_configs.as_deref();
        configs.is_some_and(|all| all.is_empty() || !all.iter().all(|it| setting.is_in(it)))
    }

    /// The baseline that `demarc baseline --cluster` would print.
    pub fn plan<'a>(&'a self, policy: &'a Policy) -> Plan<'a> {
        Plan {
            open_gateways: self.open_gateways(policy),
            ..Plan::new(policy, &self.namespaces)
        }
    }

    pub fn is_in(&self, namespace: &str, mode: DataPlane) -> bool {
        self.namespaces.get(namespace) == Some(&Some(mode))
    }

    pub fn has_ambient(&self) -> bool {
        let mut modes = self.namespaces.values();
        modes.any(|mode| *mode == Some(DataPlane::Ambient))
    }

    /// Whether the cluster is in ambient mode, with no namespace or workload that asks for sidecars.
    pub fn is_all_ambient(&self) -> bool {
        let has_sidecars = |namespace: &String| {
            let injects = self.is_in(namespace, DataPlane::Sidecar);
            // A namespace that holds only gateways has the label for their sake.
            let is_empty = self.workloads.accounts(namespace).next().is_none();
            self.workloads.has_sidecars(namespace, injects) || (injects && is_empty)
        };
        self.has_ambient() && !self.namespaces.keys().any(has_sidecars)
    }

    pub fn count(&self, namespace: &str, kind: Kind<'_>) -> usize {
        let counter = (namespace.to_owned(), kind.to_string());
        self.counts.get(&counter).copied().unwrap_or_default()
    }

    pub fn has_read(&self, kind: Kind<'_>) -> bool {
        self.unread.iter().all(|unread| *unread != kind)
    }

    pub fn sidecars_in(&self, namespace: &str) -> &[Sidecar] {
        self.sidecars.get(namespace).map_or(&[], Vec::as_slice)
    }

    pub fn default_sidecar(&self, namespace: &str) -> Option<&Sidecar> {
        self.sidecars_in(namespace).iter().find(|it| it.is_default)
    }

    /// The calls between namespaces that the AuthorizationPolicies allow.
    pub fn allowed_calls<'a>(&'a self, root: &str) -> Vec<Call<'a>> {
        self.calls.allowed(root, &self.namespaces, &self.workloads)
    }

    /// The service accounts of a namespace that run a workload and are bound to a role by name.
    /// Their pods very likely call the API server.
    pub fn api_clients(&self, namespace: &str) -> BTreeSet<&str> {
        let accounts = self.workloads.accounts(namespace);
        accounts
            .filter(|account| self.rights.is_bound(namespace, account))
            .collect()
    }
}

impl Sidecar {
    fn of(id: &ObjectId, spec: Node<'_>) -> Self {
        let listeners = spec.peek("egress").children();
        let mut hosts: BTreeSet<String> = listeners
            .flat_map(|listener| listener.peek("hosts").children())
            .filter_map(Node::plain)
            .collect();
        if hosts.is_empty() {
            hosts.insert("*/*".to_owned());
        }
        let outbound = spec.peek("outboundTrafficPolicy");
        // An empty policy has the zero value of its mode, which is REGISTRY_ONLY.
        let is_registry_only = matches!(outbound.text_at("mode"), "" | "REGISTRY_ONLY");
        Self {
            id: id.clone(),
            is_default: !is_narrowed(spec),
            hosts,
            is_registry_only: outbound.exists().then_some(is_registry_only),
        }
    }
}

/// Whether the object holds for only some pods of its namespace.
fn is_narrowed(spec: Node<'_>) -> bool {
    [
        "selector.matchLabels",
        "workloadSelector.labels",
        "targetRef",
        "targetRefs",
    ]
    .into_iter()
    .any(|keys| !is_empty(spec.at(keys)))
}

fn is_empty(node: Node<'_>) -> bool {
    node.children().next().is_none()
}

fn is_strict(spec: Node<'_>) -> bool {
    !is_narrowed(spec) && spec.text_at("mtls.mode") == "STRICT"
}

fn allows_nothing(policy: Node<'_>) -> bool {
    let spec = policy.peek("spec");
    let rules = spec.peek("rules");
    let is_closed = match spec.text_at("action") {
        "" | "ALLOW" => is_empty(rules),
        "DENY" => rules.children().any(is_empty),
        _ => false,
    };
    is_closed && !authorization::is_dry_run(policy)
}

fn is_waypoint_class(target: Node<'_>) -> bool {
    target.text_at("kind") == kinds::GATEWAY_CLASS.name && target.text_at("name") == waypoint::CLASS
}

/// An object in the form of a manifest's body.
fn body(id: &ObjectId, object: Node<'_>) -> Value {
    let spec = object.peek("spec").to_json();
    match waypoint::named(object, &id.namespace).next() {
        Some(used) if id.kind() == kinds::SERVICE_ENTRY => {
            json!({"metadata": {"labels": {used.name_label.key(): used.name}}, "spec": spec})
        }
        _ => json!({"spec": spec}),
    }
}
