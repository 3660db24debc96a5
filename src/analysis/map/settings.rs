//! The objects that change what a proxy does without being a route or a policy.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::routes::RouteReader;
use super::security::{Labels, age, labels};
use crate::k8s::{Node, ObjectId, kinds};
use crate::mesh::Host;
use crate::policy::Policy;

/// The keys of the MeshConfig whose defaults the page relies on.
const ASSUMED_MESH_CONFIG: [&str; 8] = [
    "defaultDestinationRuleExportTo",
    "defaultHttpRetryPolicy",
    "defaultServiceExportTo",
    "defaultVirtualServiceExportTo",
    "discoverySelectors",
    "enableAutoMtls",
    "pathNormalization",
    "trustDomainAliases",
];

#[derive(Default, Serialize)]
pub struct Settings {
    pub sidecars: Vec<SidecarView>,
    #[serde(skip)]
    pub destination_rules: Vec<DestinationRuleView>,
    #[serde(skip)]
    pub reference_grants: Vec<ReferenceGrantView>,
    #[serde(skip)]
    pub extensions: Vec<Extension>,
    /// The hosts of its ServiceEntries.
    #[serde(skip)]
    pub entry_hosts: Vec<String>,
    /// The keys that a ConfigMap of istiod's sets to something other than the page assumes.
    #[serde(skip)]
    pub mesh_config: Vec<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SidecarView {
    pub object: String,
    #[serde(skip)]
    pub age: String,
    #[serde(skip)]
    pub selector: Labels,
    /// Each entry of its egress hosts, as a namespace and a host.
    pub imports: Vec<(String, String)>,
    /// Whether it has listeners of its own or excludes hosts, which the page does not follow.
    #[serde(skip)]
    pub is_unusual: bool,
}

pub struct DestinationRuleView {
    pub object: String,
    pub host: String,
    pub subsets: BTreeMap<String, Labels>,
    /// Whether only some callers get it.
    pub is_scoped: bool,
    pub tls: Option<ClientTls>,
}

/// How a DestinationRule has callers connect.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientTls {
    /// Always as plain text.
    Plain,
    /// Always with Istio's mutual TLS.
    Mutual,
    /// With certificates of its own, or differently for some ports or subsets.
    Other,
}

pub struct ReferenceGrantView {
    /// The namespaces whose HTTPRoutes may refer to its Services.
    pub from: Vec<String>,
    /// The Services. The empty name stands for all.
    pub services: Vec<String>,
}

/// An EnvoyFilter or a plugin, which can change any answer of the proxies that it selects.
pub struct Extension {
    pub object: String,
    pub selector: Labels,
}

impl Settings {
    pub fn add(&mut self, policy: &Policy, reader: &RouteReader<'_>, object: Node<'_>) {
        let (id, spec) = (reader.id, object.peek("spec"));
        match id.kind() {
            kinds::SIDECAR => self.sidecars.push(SidecarView::of(id, object)),
            kinds::DESTINATION_RULE => self
                .destination_rules
                .push(DestinationRuleView::of(reader, spec)),
            kinds::SERVICE_ENTRY => {
                let hosts = spec.each("hosts").filter_map(Node::peek_text);
                self.entry_hosts.extend(hosts.map(str::to_ascii_lowercase));
            }
            kinds::REFERENCE_GRANT => self.reference_grants.push(ReferenceGrantView::of(spec)),
            kinds::CONFIG_MAP if id.name == "istio" || id.name.starts_with("istio-") => {
                self.read_mesh_config(policy, object.text_at("data.mesh"))
            }
            kind if kind.is_mesh()
                && ["EnvoyFilter", "WasmPlugin", "TrafficExtension"].contains(&kind.name) =>
            {
                let mut selector: Labels = labels(spec.at("workloadSelector.labels"));
                selector.extend(labels(spec.at("selector.matchLabels")));
                self.extensions.push(Extension {
                    object: id.to_string(),
                    selector,
                });
            }
            _ => {}
        }
    }

    fn read_mesh_config(&mut self, policy: &Policy, text: &str) {
        let config: Value = serde_saphyr::from_str(text).unwrap_or_default();
        for (key, expected) in [
            ("trustDomain", &policy.trust_domain),
            ("rootNamespace", &policy.root_namespace),
        ] {
            let value: &str = config.get(key).and_then(Value::as_str).unwrap_or_default();
            if !value.is_empty() && value != expected {
                self.mesh_config.push(key);
            }
        }
        for key in ASSUMED_MESH_CONFIG {
            let is_default: bool = match config.get(key) {
                None | Some(Value::Null | Value::Bool(true)) => true,
                Some(Value::Array(list)) => list.iter().all(|it| it == "*"),
                Some(_) => false,
            };
            if !is_default && !self.mesh_config.contains(&key) {
                self.mesh_config.push(key);
            }
        }
    }
}

impl SidecarView {
    fn of(id: &ObjectId, object: Node<'_>) -> Self {
        let spec = object.peek("spec");
        let mut view = Self {
            object: id.to_string(),
            age: age(id, object),
            selector: labels(spec.at("workloadSelector.labels")),
            imports: Vec::new(),
            is_unusual: spec.peek("ingress").has_items(),
        };
        for listener in spec.each("egress") {
            view.is_unusual |= listener.peek("port").exists();
            for written in listener.each("hosts").filter_map(Node::peek_text) {
                let (namespace, host) = written.split_once('/').unwrap_or(("*", written));
                view.is_unusual |= namespace.starts_with('~') && written != "~/*";
                view.imports
                    .push((namespace.to_owned(), Host::parse(host).to_string()));
            }
        }
        if !spec.peek("egress").has_items() {
            view.imports.push(("*".to_owned(), "*".to_owned()));
        }
        view
    }
}

impl DestinationRuleView {
    fn of(reader: &RouteReader<'_>, spec: Node<'_>) -> Self {
        let policy = spec.peek("trafficPolicy");
        let of_subsets = spec.each("subsets").map(|it| it.peek("trafficPolicy"));
        let mut narrower = of_subsets.clone().chain(
            of_subsets
                .chain([policy])
                .flat_map(|it| it.each("portLevelSettings")),
        );
        let tls: Option<ClientTls> = match policy.text_at("tls.mode") {
            _ if narrower.any(|it| it.peek("tls").exists()) => Some(ClientTls::Other),
            _ if !policy.peek("tls").exists() => None,
            // Settings for a port stand in place of all others, so they drop the mode too.
            _ if policy.peek("portLevelSettings").exists() => Some(ClientTls::Other),
            "" | "DISABLE" => Some(ClientTls::Plain),
            "ISTIO_MUTUAL" => Some(ClientTls::Mutual),
            _ => Some(ClientTls::Other),
        };
        let mut targets = spec.each("exportTo").filter_map(Node::peek_text);
        Self {
            object: reader.id.to_string(),
            host: reader.full_host(spec.text_at("host")),
            subsets: spec
                .each("subsets")
                .map(|it| (it.text_at("name").to_owned(), labels(it.peek("labels"))))
                .collect(),
            is_scoped: spec.peek("workloadSelector").exists() || targets.any(|it| it != "*"),
            tls,
        }
    }
}

impl ReferenceGrantView {
    fn of(spec: Node<'_>) -> Self {
        Self {
            from: of_kind(spec.peek("from"), "HTTPRoute", "namespace"),
            services: of_kind(spec.peek("to"), "Service", "name"),
        }
    }

    pub fn permits(&self, from: &str, service: &str) -> bool {
        self.from.iter().any(|it| it == from)
            && self
                .services
                .iter()
                .any(|it| it.is_empty() || it == service)
    }
}

/// One field of each entry of a list that is of this kind.
fn of_kind(list: Node<'_>, kind: &str, field: &'static str) -> Vec<String> {
    list.children()
        .filter(|it| it.text_at("kind") == kind)
        .map(|it| it.text_at(field).to_owned())
        .collect()
}
