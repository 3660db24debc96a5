//! Asks each of the webhook's replicas which writes loops have lately lost there.

use anyhow::Result;
use serde::Deserialize;

use super::explain;
use super::pods::{self, Pod};
use super::reader::Reader;
use crate::admission::Loss;

/// How to reach the webhook's replicas. With neither field set, the registration leads to the pods,
/// and they are called through the API server.
pub struct WebhookAccess {
    /// `host:port` of each replica's admin listener.
    pub addresses: Vec<String>,
    /// Where the pods are, to be called at their IPs.
    pub namespace: Option<String>,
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
        let mut losses = Vec::new();
        let mut failures = Vec::new();
        for reply in pods::ask::<Reply>(reader, &replicas, "/conflicts").await {
            match reply {
                Ok(reply) => losses.extend(reply.conflicts),
                Err(failure) => failures.push(failure),
            }
        }
        (losses, failures)
    }

    async fn replicas(&self, reader: &Reader) -> Result<Vec<Pod>> {
        if !self.addresses.is_empty() {
            return Ok(self
                .addresses
                .iter()
                .map(|address| Pod::at(address))
                .collect());
        }
        let namespace = match &self.namespace {
            Some(namespace) => namespace.clone(),
            None => pods::registered_namespace(reader).await?,
        };
        let replicas =
            pods::ready(reader, pods::WEBHOOK, &namespace, self.namespace.is_some()).await?;
        anyhow::ensure!(
            !replicas.is_empty(),
            "no pod of demarc is ready in {namespace}"
        );
        Ok(replicas)
    }
}
