//! Services, and the workloads behind them.

use serde::Serialize;

use super::security::{Labels, labels};
use crate::k8s::{Node, ObjectId};
use crate::mesh::{pod, waypoint};
use crate::text::non_empty;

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
        let port = |it: Node<'_>| {
            let port = it.peek("port").plain()?;
            Some(format!(
                "{port} → {}",
                it.peek("targetPort").plain().as_ref().unwrap_or(&port)
            ))
        };
        Self {
            object: id.to_string(),
            name: id.name.clone(),
            selector: labels(object.at("spec.selector")),
            ports: object
                .at("spec.ports")
                .children()
                .filter_map(port)
                .collect(),
            waypoint: waypoint::named(object, &id.namespace)
                .next()
                .map(|it| it.name.to_owned()),
        }
    }
}

#[derive(Serialize)]
pub struct WorkloadView {
    pub object: String,
    pub account: String,
    pub labels: Labels,
    /// What its pods say: `gateway`, `sidecar`, `ambient`, `none`, `not-sidecar`, `not-ambient`, or `asks` for a sidecar.
    proxy: Option<&'static str>,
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

fn proxy_of_pod(pod: Node<'_>) -> Option<&'static str> {
    const INJECT: &str = "sidecar.istio.io/inject";
    let inject = pod.label(INJECT).or(pod.annotation(INJECT).peek_text());
    if pod::containers(pod).any(pod::has_proxy_name) {
        Some(if pod::containers(pod).all(pod::has_proxy_name) {
            "gateway"
        } else {
            "sidecar"
        })
    } else if pod.at("spec.hostNetwork").is_true() {
        Some("none")
    } else if pod.label(INJECT) == Some("true")
        || (pod.label("istio.io/rev").is_some() && inject != Some("false"))
    {
        Some("asks")
    } else if pod.label("istio.io/dataplane-mode") == Some("ambient") {
        Some("ambient")
    } else if inject == Some("false") || pod.label("istio.io/dataplane-mode") == Some("none") {
        // Each of these leaves only one data plane, so the namespace decides whether it matters.
        Some(if inject == Some("false") {
            "not-sidecar"
        } else {
            "not-ambient"
        })
    } else {
        None
    }
}

/// What a namespace's labels give its pods: `sidecar`, `ambient`, `none`, or `disabled` if they cannot even ask.
pub fn proxy_of_namespace(namespace: Node<'_>) -> &'static str {
    let is_ambient = namespace.label("istio.io/dataplane-mode") == Some("ambient");
    match namespace.label("istio-injection") {
        Some("enabled") => "sidecar",
        None if namespace.label("istio.io/rev").is_some() => "sidecar",
        _ if is_ambient => "ambient",
        Some("disabled") => "disabled",
        _ => "none",
    }
}
