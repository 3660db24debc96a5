//! Finds istiod's replicas, and asks each what it holds and what its proxies have acknowledged.

mod replies;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use axum::body::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, StatusCode, Uri};
use http_body_util::{BodyExt, Empty, Limited};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use kube::api::ListParams;
use serde_json::Value;

pub use self::replies::{Connection, Delivery, Stored};
use super::reader::{Reader, Served};
use crate::json::{items, text};
use crate::k8s::{duration, kinds};
use crate::source::Source;

/// The label by which an object, or a replica, belongs to one revision of the control plane.
pub const REVISION_LABEL: &str = "istio.io/rev";
const DEBUG_PORT: u64 = 15014;
const MAX_REPLY_BYTES: usize = 256 << 20;

#[derive(clap::Args)]
pub struct IstiodArgs {
    /// A replica's debug address, such as http://127.0.0.1:15014; give each. Without it, istiod's pods are called at
    /// their IPs
    #[arg(long = "istiod", value_name = "URL", value_parser = address)]
    addresses: Vec<String>,
    /// Where istiod's pods are, if not in the Mesh's root namespace
    #[arg(long, value_name = "NS", conflicts_with = "addresses")]
    istiod_namespace: Option<String>,
    /// A service account token with audience istio-ca. A forwarded port needs none
    #[arg(long, value_name = "FILE")]
    istiod_token_file: Option<PathBuf>,
    /// How long a replica has for one reply
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration::flag)]
    istiod_timeout: Duration,
}

fn address(text: &str) -> Result<String, &'static str> {
    let is_plain = |uri: &Uri| uri.scheme_str() == Some("http") && uri.path_and_query().is_none_or(|rest| rest == "/");
    let authority = text.parse().ok().filter(is_plain).and_then(|uri| Some(uri.authority()?.to_string()));
    authority.filter(|it| !it.contains('@')).ok_or("expected http://HOST:PORT")
}

pub struct Replica {
    /// Its pod's, or its address.
    pub name: String,
    /// Known only from a pod.
    pub revision: Option<String>,
    /// `None` for a pod with no IP yet.
    address: Option<String>,
}

pub struct Istiod {
    pub replicas: Vec<Replica>,
    token: Option<HeaderValue>,
    timeout: Duration,
}

impl IstiodArgs {
    pub async fn find(&self, reader: &Reader, root_namespace: &str) -> anyhow::Result<Istiod> {
        let given =
            |address: &String| Replica { name: address.clone(), revision: None, address: Some(address.clone()) };
        let mut replicas: Vec<Replica> = self.addresses.iter().map(given).collect();
        if replicas.is_empty() {
            let namespace = self.istiod_namespace.as_deref().unwrap_or(root_namespace);
            let fields = format!("metadata.namespace={namespace},{}", crate::cluster::UNFINISHED_PODS);
            let (pods, params) = (Served::core(kinds::POD), ListParams::default().labels("app=istiod").fields(&fields));
            let add = |json: &str| replicas.push(Replica::of_pod(&json.parse().unwrap_or_default()));
            reader.list(&pods, params, false, add).await?;
        }
        Ok(Istiod { replicas, token: self.token()?, timeout: self.istiod_timeout })
    }

    fn token(&self) -> anyhow::Result<Option<HeaderValue>> {
        let Some(file) = &self.istiod_token_file else { return Ok(None) };
        let source = Source::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        let token = Some(source.text.trim()).filter(|token| !token.is_empty());
        let header = token.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
        let mut header = header.with_context(|| format!("{} does not hold one token", file.display()))?;
        header.set_sensitive(true);
        Ok(Some(header))
    }
}

impl Replica {
    fn of_pod(pod: &Value) -> Self {
        let ports = items(pod, "/spec/containers").iter().flat_map(|container| items(container, "/ports"));
        let port = ports.filter(|port| text(port, "/name") == "http-monitoring").find_map(|it| it.get("containerPort"));
        let port = u16::try_from(port.and_then(Value::as_u64).unwrap_or(DEBUG_PORT)).unwrap_or_default();
        let revision = pod.pointer("/metadata/labels").and_then(|labels| labels.get(REVISION_LABEL)?.as_str());
        Self {
            name: text(pod, "/metadata/name").to_owned(),
            revision: revision.map(str::to_owned),
            address: text(pod, "/status/podIP").parse().ok().map(|ip| std::net::SocketAddr::new(ip, port).to_string()),
        }
    }
}

impl Istiod {
    /// The replica's store, without the objects that it generates.
    pub async fn store(&self, replica: &Replica) -> Result<Vec<Stored>, String> {
        self.ask(replica, "/debug/configz", replies::store).await
    }

    /// The proxies that are connected to this replica.
    pub async fn connections(&self, replica: &Replica) -> Result<Vec<Connection>, String> {
        self.ask(replica, "/debug/syncz", replies::connections).await
    }

    async fn ask<T>(
        &self,
        replica: &Replica,
        path: &str,
        read: fn(&[u8]) -> serde_json::Result<T>,
    ) -> Result<T, String> {
        let reply = tokio::time::timeout(self.timeout, self.fetch(replica, path)).await;
        let reply = reply.unwrap_or_else(|_| Err(anyhow::anyhow!("no answer within {:?}", self.timeout)));
        let reply = reply.map_err(|error| format!("{path}: {}", error.root_cause()))?;
        read(&reply).map_err(|error| {
            format!("{path}: this is not istiod's reply: {}", crate::text::clipped(&error.to_string(), 200))
        })
    }

    async fn fetch(&self, replica: &Replica, path: &str) -> anyhow::Result<Bytes> {
        let address = replica.address.as_ref().context("its pod has no IP yet")?;
        let mut request = http::Request::get(format!("http://{address}{path}")).body(Empty::<Bytes>::new())?;
        request.headers_mut().extend(self.token.clone().map(|token| (AUTHORIZATION, token)));
        let response = Client::builder(TokioExecutor::new()).build_http().request(request).await?;
        let cure = match response.status() {
            StatusCode::OK => {
                let body = Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await;
                return Ok(body
                    .map_err(|error| anyhow::anyhow!("cannot read a reply of at most 256 MiB: {error}"))?
                    .to_bytes());
            }
            StatusCode::UNAUTHORIZED => {
                " Give --istiod-token-file a current token with audience istio-ca, or forward the port."
            }
            StatusCode::FORBIDDEN => " Add the token's namespace to istiod's DEBUG_ENDPOINT_AUTH_ALLOWED_NAMESPACES.",
            StatusCode::NOT_FOUND => " Is this istiod's port 15014, with ENABLE_DEBUG_ON_HTTP on?",
            _ => "",
        };
        anyhow::bail!("{}.{cure}", response.status())
    }
}
