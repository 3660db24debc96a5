//! Services, and the workloads behind them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::routes::{RouteReader, number};
use super::routing::exported_to;
use super::security::{Labels, labels};
use crate::k8s::{Node, ObjectId};
use crate::mesh::data_plane::MODE_LABEL;
use crate::mesh::relative::{Port, Protocol};
use crate::mesh::{DataPlane, pod, waypoint};
use crate::text::non_empty;

/// What a pod template says of its proxy.
#[derive(Clone, Copy, PartialEq)]
pub enum PodProxy {
    /// The proxy is its only container.
    Gateway,
    /// It lists the proxy beside other containers.
    Sidecar,
    /// It asks the injector for a sidecar.
    Asks,
    /// It joins the ambient mesh.
    Ambient,
    /// It is on the host's network, where no proxy serves it.
    None,
    /// It refuses a sidecar. Its namespace may still make it ambient.
    NotSidecar,
    /// It stays out of the ambient mesh. Its namespace may still give it a sidecar.
    NotAmbient,
}

/// The proxy that a namespace's labels give its pods.
#[derive(Clone, Copy, PartialEq)]
pub enum NamespaceProxy {
    /// Each pod gets a sidecar.
    Sidecar,
    /// Its pods are in the ambient mesh.
    Ambient,
    /// Injection is off, even for a pod that asks for it.
    Disabled,
    /// No label enrols it, but a pod may ask for a sidecar.
    None,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Service {
    pub object: String,
    pub name: String,
    /// Its full name.
    pub host: String,
    #[serde(skip)]
    pub selector: Labels,
    pub ports: Vec<ServicePort>,
    /// The namespaces that get it. `None` for all.
    pub export_to: Option<Vec<String>>,
    pub waypoint: Option<String>,
    /// What makes its pods unknown to the page.
    #[serde(skip)]
    pub unknown: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServicePort {
    pub port: u32,
    /// The pods' port, as a number or a name.
    target: String,
    /// Whether a proxy reads requests on it. On a port with no protocol, it does if they are HTTP.
    is_http: bool,
}

impl Service {
    pub fn of(reader: &RouteReader<'_>, object: Node<'_>) -> Self {
        let (id, spec) = (reader.id, object.peek("spec"));
        let selector: Labels = labels(spec.peek("selector"));
        let unknown: Option<&str> = if spec.text_at("type") == "ExternalName" {
            Some("is an alias of another host")
        } else if selector.is_empty() {
            Some("has no selector")
        } else if spec.text_at("clusterIP") == "None" {
            Some("is headless")
        } else {
            None
        };
        let export_to = object.annotation("networking.istio.io/exportTo");
        let targets = export_to.peek_text().unwrap_or("*").split(',');
        Self {
            object: id.to_string(),
            name: id.name.clone(),
            host: reader.service(&id.namespace, &id.name),
            selector,
            ports: spec.each("ports").filter_map(ServicePort::of).collect(),
            export_to: exported_to(targets.map(str::trim), &id.namespace),
            waypoint: waypoint_of(id, object),
            unknown,
        }
    }
}

impl ServicePort {
    fn of(written: Node<'_>) -> Option<Self> {
        // Istio takes the ports of these servers for TCP, unless a protocol is named.
        const SERVER_FIRST: [u32; 4] = [25, 53, 3306, 27017];
        let port: u32 = number(written.peek("port"))?;
        let name: &str =
            non_empty(written.text_at("appProtocol")).unwrap_or(written.text_at("name"));
        let is_tls: bool = matches!(name.split('-').next(), Some("https" | "tls"));
        let is_http: bool = match Port::of_service(written).protocol {
            Protocol::Http => true,
            Protocol::Sniffed => !is_tls && !SERVER_FIRST.contains(&port),
            Protocol::HttpProxy | Protocol::Opaque => false,
            Protocol::Udp => return None,
        };
        let target: Option<String> = written.peek("targetPort").plain();
        Some(Self {
            port,
            target: target.unwrap_or_else(|| port.to_string()),
            is_http,
        })
    }

    /// The port of pods that have these named ports.
    pub fn target_on(&self, named: Option<&BTreeMap<String, u32>>) -> Option<u32> {
        let number: Option<u32> = self.target.parse().ok();
        number.or_else(|| named?.get(&self.target).copied())
    }
}

/// The waypoint that an object names, as `NAMESPACE/NAME`, or `none` if it declines its namespace's.
pub fn waypoint_of(id: &ObjectId, object: Node<'_>) -> Option<String> {
    if object.label(waypoint::USE_LABEL) == Some("none") {
        return Some("none".to_owned());
    }
    let named = waypoint::named(object, &id.namespace).next()?;
    Some(format!("{}/{}", named.namespace, named.name))
}

#[derive(Serialize)]
pub struct WorkloadView {
    pub object: String,
    #[serde(skip)]
    pub account: String,
    #[serde(skip)]
    pub labels: Labels,
    #[serde(skip)]
    pub named_ports: BTreeMap<String, u32>,
    /// An annotation that lets some of its traffic go round the proxy.
    #[serde(skip)]
    pub bypass: Option<String>,
    /// What its pods say of their proxy. `None` where their namespace decides.
    #[serde(skip)]
    pub proxy: Option<PodProxy>,
}

impl WorkloadView {
    pub fn of(id: &ObjectId, object: Node<'_>) -> Self {
        let template = pod::template(id.kind(), object);
        let name = |keys: &'static str| non_empty(template.text_at(keys));
        // The second is deprecated, but the API server still falls back on it.
        let account = name("spec.serviceAccountName")
            .or(name("spec.serviceAccount"))
            .unwrap_or("default");
        Self {
            object: id.to_string(),
            account: account.to_owned(),
            labels: labels(template.at("metadata.labels")),
            named_ports: pod::containers(template)
                .flat_map(|container| container.each("ports"))
                .filter_map(named_port)
                .collect(),
            bypass: template
                .at("metadata.annotations")
                .children()
                .find(|it| is_bypass(*it))
                .map(|it| it.key().to_owned()),
            proxy: proxy_of_pod(template),
        }
    }
}

fn proxy_of_pod(pod: Node<'_>) -> Option<PodProxy> {
    const INJECT: &str = "sidecar.istio.io/inject";
    let inject = pod.label(INJECT).or(pod.annotation(INJECT).peek_text());
    let refuses_sidecar = inject == Some("false");
    let asks_for_sidecar = pod.label(INJECT) == Some("true")
        || (pod.label("istio.io/rev").is_some() && !refuses_sidecar);
    let data_plane = pod.label(MODE_LABEL);
    let has_proxy = pod::containers(pod).any(pod::has_proxy_name);
    if has_proxy && pod::containers(pod).all(pod::has_proxy_name) {
        Some(PodProxy::Gateway)
    } else if has_proxy {
        Some(PodProxy::Sidecar)
    } else if pod.at("spec.hostNetwork").is_true() {
        Some(PodProxy::None)
    } else if asks_for_sidecar {
        Some(PodProxy::Asks)
    } else if data_plane == Some("ambient") {
        Some(PodProxy::Ambient)
    } else if refuses_sidecar {
        Some(PodProxy::NotSidecar)
    } else if data_plane == Some("none") {
        Some(PodProxy::NotAmbient)
    } else {
        None
    }
}

pub fn proxy_of_namespace(namespace: Node<'_>) -> NamespaceProxy {
    match DataPlane::of_namespace(namespace) {
        Some(DataPlane::Sidecar) => NamespaceProxy::Sidecar,
        Some(DataPlane::Ambient) => NamespaceProxy::Ambient,
        None if namespace.label("istio-injection") == Some("disabled") => NamespaceProxy::Disabled,
        None => NamespaceProxy::None,
    }
}

/// The injector itself writes these annotations with the values that capture everything.
fn is_bypass(annotation: Node<'_>) -> bool {
    let value: &str = annotation.peek_text().unwrap_or_default();
    match annotation.key().strip_prefix("traffic.sidecar.istio.io/") {
        Some("includeInboundPorts" | "includeOutboundIPRanges") => value != "*",
        Some(key) => key.starts_with("exclude") && !["", "15020"].contains(&value),
        None => annotation.key() == "sidecar.istio.io/interceptionMode" && value == "NONE",
    }
}

fn named_port(port: Node<'_>) -> Option<(String, u32)> {
    Some((
        port.peek("name").plain()?,
        number(port.peek("containerPort"))?,
    ))
}
