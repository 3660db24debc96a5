//! Services, and the workloads behind them.

use serde::Serialize;

use super::security::{Labels, labels};
use crate::k8s::{Node, ObjectId};
use crate::mesh::data_plane::MODE_LABEL;
use crate::mesh::{DataPlane, pod, waypoint};
use crate::text::non_empty;

/// What a pod template says of its proxy.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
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
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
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
pub struct Service {
    object: String,
    name: String,
    selector: Labels,
    ports: Vec<String>,
    waypoint: Option<String>,
}

impl Service {
    pub fn of(id: &ObjectId, object: Node<'_>) -> Self {
        Self {
            object: id.to_string(),
            name: id.name.clone(),
            selector: labels(object.at("spec.selector")),
            ports: object
                .at("spec.ports")
                .children()
                .filter_map(port)
                .collect(),
            waypoint: waypoint_of(id, object),
        }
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
    pub account: String,
    pub labels: Labels,
    /// What its pods say of their proxy. `None` where their namespace decides.
    proxy: Option<PodProxy>,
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

/// A Service's port, as `PORT → TARGET`.
fn port(it: Node<'_>) -> Option<String> {
    let port = it.peek("port").plain()?;
    Some(format!(
        "{port} → {}",
        it.peek("targetPort").plain().as_ref().unwrap_or(&port)
    ))
}
