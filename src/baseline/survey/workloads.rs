//! The pods of each namespace, as their templates describe them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::baseline::plan::Modes;
use crate::k8s::{Node, ObjectId, kinds};
use crate::mesh::{DataPlane, ingress, pod};
use crate::text::non_empty;

pub type Labels = BTreeMap<String, String>;

#[derive(Default)]
pub struct Workloads {
    by_namespace: BTreeMap<String, BTreeSet<Template>>,
    servers: Vec<Server>,
    /// Each Istio Gateway, with its selector.
    gateways: Vec<(ObjectId, Labels)>,
    /// The Ingresses of Istio's class.
    ingresses: Vec<ObjectId>,
    /// Each Deployment of istiod, with its environment.
    pub istiods: Vec<(ObjectId, BTreeMap<String, String>)>,
}

/// A workload that could take calls, as a Job does not.
pub(super) struct Server {
    pub id: ObjectId,
    pub labels: Labels,
    injection: Injection,
    /// Whether its template itself makes it a gateway, or holds a sidecar.
    runs_proxy: bool,
    is_on_host_network: bool,
}

impl Server {
    fn of(id: &ObjectId, template: Node<'_>) -> Self {
        let templates = template.annotation("inject.istio.io/templates").peek_text();
        let is_gateway =
            templates.is_some_and(|all| all.split(',').any(|it| it.trim() == "gateway"));
        // ztunnel and waypoints have a container of the same name, with another role.
        let proxies = pod::containers(template).filter(|it| pod::has_proxy_name(*it));
        let mut arguments = proxies.flat_map(|it| it.peek("args").children());
        Self {
            id: id.clone(),
            labels: labels(template.at("metadata.labels")),
            injection: Injection::of(template),
            runs_proxy: is_gateway
                || arguments.any(|it| matches!(it.peek_text(), Some("router" | "sidecar"))),
            is_on_host_network: template.at("spec.hostNetwork").to_json() == true,
        }
    }

    /// Whether a proxy or ztunnel applies AuthorizationPolicies to it, in a namespace of this mode.
    fn is_meshed(&self, mode: Option<DataPlane>) -> bool {
        let has_sidecar = match self.injection {
            Injection::Always => true,
            Injection::AsNamespace => mode == Some(DataPlane::Sidecar),
            Injection::Never => false,
        };
        let is_ambient = match self.labels.get("istio.io/dataplane-mode") {
            Some(own) => own == "ambient",
            None => mode == Some(DataPlane::Ambient),
        };
        self.runs_proxy || (!self.is_on_host_network && (has_sidecar || is_ambient))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Template {
    labels: Labels,
    account: String,
    injection: Injection,
}

/// Whether a pod gets a sidecar.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Injection {
    /// The pod asks for one.
    Always,
    /// The labels of its namespace decide.
    AsNamespace,
    /// The pod declines one, or is a gateway, which no Sidecar object scopes.
    Never,
}

impl Workloads {
    pub(super) fn add(&mut self, id: &ObjectId, object: Node<'_>) {
        let template = pod::template(id.kind(), object);
        let account = non_empty(template.text_at("spec.serviceAccountName"));
        let templates = self.by_namespace.entry(id.namespace.clone()).or_default();
        templates.insert(Template {
            labels: labels(template.at("metadata.labels")),
            account: account.unwrap_or("default").to_owned(),
            injection: Injection::of(template),
        });
        if ![kinds::JOB, kinds::CRON_JOB].contains(&id.kind()) {
            self.servers.push(Server::of(id, template));
        }
        if id.kind() == kinds::DEPLOYMENT && object.label("app") == Some("istiod") {
            let variables = pod::containers(template).flat_map(|it| it.peek("env").children());
            let environment = variables.map(|it| {
                (
                    it.text_at("name").to_owned(),
                    it.text_at("value").to_owned(),
                )
            });
            self.istiods.push((id.clone(), environment.collect()));
        }
    }

    pub(super) fn add_gateway(&mut self, id: &ObjectId, spec: Node<'_>) {
        self.gateways
            .push((id.clone(), labels(spec.peek("selector"))));
    }

    pub(super) fn add_ingress(&mut self, id: &ObjectId, object: Node<'_>) {
        if ingress::class(object).is_some_and(|class| class.contains("istio")) {
            self.ingresses.push(id.clone());
        }
    }

    /// The selector of an Istio Gateway, if it has one.
    pub(super) fn selector_of(&self, gateway: &ObjectId) -> Option<&Labels> {
        let (_, selector) = self.gateways.iter().find(|(id, _)| id == gateway)?;
        (!selector.is_empty()).then_some(selector)
    }

    /// The workloads in the mesh that could take calls.
    pub(super) fn servers<'a>(&'a self, modes: &'a Modes) -> impl Iterator<Item = &'a Server> {
        let all = self.servers.iter();
        all.filter(|it| it.is_meshed(modes.get(&it.id.namespace).copied().flatten()))
    }

    fn templates(&self, namespace: &str) -> impl Iterator<Item = &Template> + use<'_> {
        self.by_namespace.get(namespace).into_iter().flatten()
    }

    pub(super) fn accounts(&self, namespace: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.templates(namespace).map(|it| it.account.as_str())
    }

    /// Whether a pod of the namespace has a sidecar. `injects` is what the namespace's labels say.
    pub fn has_sidecars(&self, namespace: &str, injects: bool) -> bool {
        self.templates(namespace).any(|it| match it.injection {
            Injection::Always => true,
            Injection::AsNamespace => injects,
            Injection::Never => false,
        })
    }

    /// Whether one pod of the namespace matches both selectors. If `service` selects no pod yet,
    /// any pod that could match both counts.
    pub(super) fn selects_both(&self, namespace: &str, service: &Labels, other: &Labels) -> bool {
        let mut behind = self
            .templates(namespace)
            .filter(|it| selects(service, &it.labels))
            .peekable();
        if behind.peek().is_some() {
            return behind.any(|it| selects(other, &it.labels));
        }
        service
            .iter()
            .all(|(key, value)| other.get(key).is_none_or(|wanted| wanted == value))
    }

    /// Each Istio Gateway that selects pods of another namespace, with those namespaces.
    pub fn distant_gateways(&self) -> impl Iterator<Item = (&ObjectId, Vec<&str>)> {
        self.gateways
            .iter()
            .filter(|(_, selector)| !selector.is_empty())
            .map(|(id, selector)| (id, self.selected_outside(&id.namespace, selector)))
            .filter(|(_, namespaces)| !namespaces.is_empty())
    }

    /// The first Ingress, and the namespaces of the pods that serve it, if istiod makes its Gateway
    /// in another one. Every Ingress of the class has the same.
    pub fn distant_ingress(&self, mesh_config: Option<&Value>) -> Option<(&ObjectId, Vec<&str>)> {
        let mut environments = self.istiods.iter().map(|(_, environment)| environment);
        let home = environments.find_map(|it| it.get("K8S_INGRESS_NS"));
        let setting = |key: &str| non_empty(mesh_config?.get(key)?.as_str()?);
        let service = setting("ingressService").filter(|name| *name != "istio-ingressgateway");
        let name = setting("ingressSelector")
            .or(service)
            .unwrap_or("ingressgateway");
        let selector = Labels::from([("istio".to_owned(), name.to_owned())]);
        let namespaces =
            self.selected_outside(home.map_or("istio-system", String::as_str), &selector);
        Some((self.ingresses.first()?, namespaces)).filter(|(_, it)| !it.is_empty())
    }

    fn selected_outside(&self, home: &str, selector: &Labels) -> Vec<&str> {
        let mut namespaces = Vec::new();
        for (namespace, templates) in &self.by_namespace {
            if namespace != home && templates.iter().any(|it| selects(selector, &it.labels)) {
                namespaces.push(namespace.as_str());
            }
        }
        namespaces
    }
}

impl Injection {
    fn of(template: Node<'_>) -> Self {
        const INJECT: &str = "sidecar.istio.io/inject";
        let templates = template.annotation("inject.istio.io/templates").peek_text();
        if templates == Some("gateway") {
            return Self::Never;
        }
        let wish = template
            .label(INJECT)
            .or(template.annotation(INJECT).peek_text());
        match wish {
            Some("false") => Self::Never,
            Some("true") => Self::Always,
            _ if template.label("istio.io/rev").is_some() => Self::Always,
            _ => Self::AsNamespace,
        }
    }
}

pub fn labels(map: Node<'_>) -> Labels {
    map.children()
        .filter_map(|entry| Some((entry.key().to_owned(), entry.plain()?)))
        .collect()
}

pub(super) fn selects(selector: &Labels, labels: &Labels) -> bool {
    selector
        .iter()
        .all(|(key, value)| labels.get(key) == Some(value))
}
