//! Finds the pods of the webhook and of the exporter, and reads what they say of themselves.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures_util::future::join_all;
use http::{HeaderValue, StatusCode};
use kube::api::ListParams;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;

use super::reader::{Reader, Served};
use super::registration::{self, CONFIGURATIONS, REGISTRATION};
use super::{explain, plain};
use crate::k8s::{ObjectId, Resource, kinds};

const TIMEOUT: Duration = Duration::from_secs(3);

/// A program that the chart runs.
#[derive(Clone, Copy)]
pub struct Component {
    label: &'static str,
    port_name: &'static str,
    usual_port: u16,
}

pub const WEBHOOK: Component = Component {
    label: "demarc",
    port_name: "admin",
    usual_port: 8080,
};
pub const EXPORTER: Component = Component {
    label: "demarc-exporter",
    port_name: "http",
    usual_port: 8090,
};

pub struct Pod {
    pub name: String,
    address: Address,
}

/// Where a pod is called.
enum Address {
    /// Its own `host:port`.
    Direct(String),
    /// A path at the API server.
    Proxied(String),
}

impl Pod {
    /// The pod that listens at `host:port`.
    pub fn at(address: &str) -> Self {
        Self {
            name: address.to_owned(),
            address: Address::Direct(address.to_owned()),
        }
    }

    fn if_ready(pod: &Resource<'_>, component: Component, is_direct: bool) -> Option<Self> {
        let object = pod.root();
        let mut conditions = object.at("status.conditions").children();
        if !conditions.any(|it| it.text_at("type") == "Ready" && it.text_at("status") == "True") {
            return None;
        }
        let ObjectId {
            namespace, name, ..
        } = &pod.id;
        let port = plain::port(object, component.port_name).unwrap_or(component.usual_port);
        let address = if is_direct {
            Address::Direct(plain::address(object, port)?)
        } else {
            Address::Proxied(format!(
                "/api/v1/namespaces/{namespace}/pods/{name}:{port}/proxy"
            ))
        };
        Some(Self {
            name: name.clone(),
            address,
        })
    }

    async fn get<T: DeserializeOwned>(
        &self,
        reader: &Reader,
        path: &str,
        token: Option<&HeaderValue>,
    ) -> Result<T> {
        let body: Vec<u8> = match &self.address {
            Address::Direct(address) => plain::get(address, path, token)
                .await?
                .map_err(refusal)?
                .into(),
            Address::Proxied(base) => reader
                .client
                .request_text(http::Request::get(format!("{base}{path}")).body(Vec::new())?)
                .await?
                .into(),
        };
        serde_json::from_slice(&body).map_err(|_| anyhow!("this is not demarc's reply"))
    }
}

fn refusal(status: StatusCode) -> anyhow::Error {
    if status == StatusCode::FORBIDDEN {
        anyhow!("{status}. Give --webhook-token-file a token that it accepts, or forward the port")
    } else {
        anyhow!("{status}")
    }
}

/// The component's ready pods. They are called at their IPs if `is_direct`, and otherwise through
/// the API server.
pub async fn ready(
    reader: &Reader,
    component: Component,
    namespace: &str,
    is_direct: bool,
) -> Result<Vec<Pod>> {
    let fields = format!("metadata.namespace={namespace},status.phase=Running");
    let params = ListParams::default()
        .labels(&format!("app.kubernetes.io/name={}", component.label))
        .fields(&fields);
    let mut pods = Vec::new();
    let add = |pod: Resource<'_>| pods.extend(Pod::if_ready(&pod, component, is_direct));
    reader
        .list(&Served::core(kinds::POD), params, false, add)
        .await?;
    Ok(pods)
}

/// Each pod's reply, or why it gave none.
pub async fn ask<T: DeserializeOwned>(
    reader: &Reader,
    pods: &[Pod],
    path: &str,
    token: Option<&HeaderValue>,
) -> Vec<Result<T, String>> {
    let ask = async |pod: &Pod| {
        let reply = timeout(TIMEOUT, pod.get(reader, path, token)).await;
        let reply = reply.unwrap_or_else(|_| Err(anyhow!("no answer within {TIMEOUT:?}")));
        reply
            .map_err(|error| explain(&error.context(format!("cannot read {path} of {}", pod.name))))
    };
    join_all(pods.iter().map(ask)).await
}

pub async fn registered_namespace(reader: &Reader) -> Result<String> {
    let [_, (_, kind)] = CONFIGURATIONS;
    let found = registration::configurations(&reader.client, kind)
        .get(REGISTRATION)
        .await;
    let found = found.with_context(|| format!("cannot read {kind} {REGISTRATION}"))?;
    let namespace = found
        .data
        .pointer("/webhooks/0/clientConfig/service/namespace")
        .and_then(Value::as_str);
    namespace
        .map(str::to_owned)
        .context("the webhook is not registered through a Service")
}

/// What `GET /status` says, on the webhook's admin listener and on the exporter.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct StatusReply {
    /// The digest of the policy in force.
    pub policy: String,
    /// What it cannot read of the cluster.
    pub errors: Vec<String>,
}
