//! Finds the webhook's replicas, and asks each which writes loops have lately lost there.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures_util::future::join_all;
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::timeout;

use super::reader::{Reader, Served};
use super::registration::{self, CONFIGURATIONS, REGISTRATION};
use super::{explain, plain};
use crate::admission::Loss;
use crate::k8s::{Node, Resource, kinds};

const PATH: &str = "/conflicts";
const ADMIN_PORT: u16 = 8080;
const TIMEOUT: Duration = Duration::from_secs(3);

/// With neither, the registration leads to the pods, and they are called through the API server.
pub struct WebhookAccess {
    /// `host:port` of each replica's admin listener.
    pub addresses: Vec<String>,
    /// Where the pods are, to be called at their IPs.
    pub namespace: Option<String>,
}

enum Route {
    Direct(String),
    /// A path at the API server.
    Proxied(String),
}

#[derive(Deserialize)]
struct Reply {
    conflicts: Vec<Loss>,
}

impl WebhookAccess {
    pub fn is_given(&self) -> bool {
        !self.addresses.is_empty() || self.namespace.is_some()
    }

    /// What the replicas list, and why any of them could not be asked.
    pub async fn losses(&self, reader: &Reader) -> (Vec<Loss>, Vec<String>) {
        let replicas = match self.replicas(reader).await {
            Ok(replicas) => replicas,
            Err(error) => return (Vec::new(), vec![explain(&error)]),
        };
        let replies = join_all(replicas.iter().map(|(_, route)| timeout(TIMEOUT, ask(reader, route)))).await;
        let (mut losses, mut failures) = (Vec::new(), Vec::new());
        for ((name, _), reply) in replicas.iter().zip(replies) {
            match reply.unwrap_or_else(|_| Err(anyhow!("no answer within {TIMEOUT:?}"))) {
                Ok(reply) => losses.extend(reply.conflicts),
                Err(error) => failures.push(explain(&error.context(format!("cannot read {PATH} of {name}")))),
            }
        }
        (losses, failures)
    }

    async fn replicas(&self, reader: &Reader) -> Result<Vec<(String, Route)>> {
        if !self.addresses.is_empty() {
            return Ok(self.addresses.iter().map(|it| (it.clone(), Route::Direct(it.clone()))).collect());
        }
        let namespace = match &self.namespace {
            Some(namespace) => namespace.clone(),
            None => registered_namespace(reader).await?,
        };
        let fields = format!("metadata.namespace={namespace},status.phase=Running");
        let params = ListParams::default().labels("app.kubernetes.io/name=demarc").fields(&fields);
        let mut replicas = Vec::new();
        let add = |pod: Resource<'_>| {
            let (object, name) = (pod.root(), &pod.id.name);
            let is_ready = |it: Node<'_>| it.text_at("type") == "Ready" && it.text_at("status") == "True";
            let port = plain::port(object, "admin").unwrap_or(ADMIN_PORT);
            let route = match self.namespace {
                Some(_) => plain::address(object, port).map(Route::Direct),
                None => Some(Route::Proxied(format!("/api/v1/namespaces/{namespace}/pods/{name}:{port}/proxy{PATH}"))),
            };
            if object.at("status.conditions").children().any(is_ready) {
                replicas.extend(route.map(|route| (name.clone(), route)));
            }
        };
        reader.list(&Served::core(kinds::POD), params, false, add).await?;
        anyhow::ensure!(!replicas.is_empty(), "no pod of demarc is ready in {namespace}");
        Ok(replicas)
    }
}

async fn registered_namespace(reader: &Reader) -> Result<String> {
    let [(_, kind), _] = CONFIGURATIONS;
    let found = registration::configurations(&reader.client, kind).get(REGISTRATION).await;
    let found = found.with_context(|| format!("cannot read {kind} {REGISTRATION}"))?;
    let namespace = found.data.pointer("/webhooks/0/clientConfig/service/namespace").and_then(Value::as_str);
    namespace.map(str::to_owned).context("the webhook is not registered through a Service")
}

async fn ask(reader: &Reader, route: &Route) -> Result<Reply> {
    let body: Vec<u8> = match route {
        Route::Direct(address) => plain::get(address, PATH, None).await?.map_err(|status| anyhow!("{status}"))?.into(),
        Route::Proxied(path) => reader.client.request_text(http::Request::get(path).body(Vec::new())?).await?.into(),
    };
    serde_json::from_slice(&body).map_err(|_| anyhow!("this is not demarc's reply"))
}
