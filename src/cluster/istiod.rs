//! Finds istiod's replicas, and asks each what it holds and what its proxies have acknowledged.

mod replies;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::body::Bytes;
use http::{HeaderValue, StatusCode};
use kube::api::ListParams;
use tokio::time::timeout;

use self::replies::REVISION_LABEL;
pub use self::replies::{Connection, Delivery, Version};
use super::reader::{Reader, Served, UNFINISHED_PODS};
use super::{plain, tokens};
use crate::k8s::{Node, ObjectId, kinds};
use crate::text::clipped;

const DEBUG_PORT: u16 = 15014;

type Parser<T> = fn(&[u8]) -> serde_json::Result<T>;

/// How to reach istiod.
pub struct IstiodAccess {
    /// `host:port` of each replica. With none, istiod's pods are called at their IPs.
    pub addresses: Vec<String>,
    pub namespace: Option<String>,
    pub token_file: Option<PathBuf>,
    pub timeout: Duration,
}

pub struct Replica {
    /// The name of its pod, or its address.
    pub name: String,
    /// The revision of Istio that it runs, which is known only from a pod.
    pub revision: Option<String>,
    /// Its `host:port`. A pod with no IP yet has none.
    address: Option<String>,
}

pub struct Istiod {
    pub replicas: Vec<Replica>,
    token: Option<HeaderValue>,
    timeout: Duration,
}

impl IstiodAccess {
    pub async fn find(&self, reader: &Reader, root_namespace: &str) -> Result<Istiod> {
        let given = |address: &String| Replica {
            name: address.clone(),
            revision: None,
            address: Some(address.clone()),
        };
        let mut replicas: Vec<Replica> = self.addresses.iter().map(given).collect();
        if replicas.is_empty() {
            let namespace = self.namespace.as_deref().unwrap_or(root_namespace);
            let fields = format!("metadata.namespace={namespace},{UNFINISHED_PODS}");
            let pods = Served::core(kinds::POD);
            let params = ListParams::default().labels("app=istiod").fields(&fields);
            reader
                .list(&pods, params, false, |pod| {
                    replicas.push(Replica::of_pod(pod.root()))
                })
                .await?;
        }
        Ok(Istiod {
            replicas,
            token: self.token_file.as_deref().map(tokens::header).transpose()?,
            timeout: self.timeout,
        })
    }
}

impl Replica {
    fn of_pod(pod: Node<'_>) -> Self {
        Self {
            name: pod.text_at("metadata.name").to_owned(),
            revision: pod.label(REVISION_LABEL).map(str::to_owned),
            address: plain::address(
                pod,
                plain::port(pod, "http-monitoring").unwrap_or(DEBUG_PORT),
            ),
        }
    }
}

impl Istiod {
    /// The replica's store, without the objects that it generates.
    pub async fn store(&self, replica: &Replica) -> Result<Vec<(ObjectId, Version)>, String> {
        self.ask(replica, "/debug/configz", replies::store).await
    }

    /// The proxies that are connected to this replica.
    pub async fn connections(&self, replica: &Replica) -> Result<Vec<Connection>, String> {
        self.ask(replica, "/debug/syncz", replies::connections)
            .await
    }

    async fn ask<T>(&self, replica: &Replica, path: &str, parse: Parser<T>) -> Result<T, String> {
        let reply = timeout(self.timeout, self.fetch(replica, path)).await;
        let reply = reply.map_err(|_| format!("{path}: no answer within {:?}", self.timeout))?;
        let reply = reply.map_err(|error| format!("{path}: {}", error.root_cause()))?;
        parse(&reply).map_err(|why| {
            format!(
                "{path}: this is not istiod's reply: {}",
                clipped(&why.to_string(), 200)
            )
        })
    }

    async fn fetch(&self, replica: &Replica, path: &str) -> Result<Bytes> {
        let address = replica.address.as_ref().context("its pod has no IP yet")?;
        let status = match plain::get(address, path, self.token.as_ref()).await? {
            Ok(body) => return Ok(body),
            Err(status) => status,
        };
        let hint = match status {
            StatusCode::UNAUTHORIZED => {
                " Give --istiod-token-file a current token with audience istio-ca, or forward \
                 the port."
            }
            StatusCode::FORBIDDEN => {
                " Add the token's namespace to istiod's DEBUG_ENDPOINT_AUTH_ALLOWED_NAMESPACES."
            }
            StatusCode::NOT_FOUND => " Is this istiod's port 15014, with ENABLE_DEBUG_ON_HTTP on?",
            _ => "",
        };
        anyhow::bail!("{status}.{hint}")
    }
}
