//! Asks each of the webhook's replicas which writes loops have lately lost, or been warned of, there.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use super::pods::{self, Pod};
use super::reader::Reader;
use super::{explain, tokens};
use crate::admission::{Loss, Notice};

/// Where a replica lists its losses, and the non-resource URL by which RBAC grants them.
pub const PATH: &str = "/conflicts";

/// How to reach the webhook's replicas. With no address and no namespace, the registration leads to the pods,
/// and they are called through the API server.
pub struct WebhookAccess {
    /// `host:port` of each replica's admin listener.
    pub addresses: Vec<String>,
    /// Where the pods are, to be called at their IPs.
    pub namespace: Option<String>,
    /// The token for calls that do not go through the API server.
    pub token_file: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
pub struct Lists {
    pub conflicts: Vec<Loss>,
    /// During an upgrade, some replicas list none.
    #[serde(default)]
    pub notices: Vec<Notice>,
}

impl WebhookAccess {
    pub fn is_given(&self) -> bool {
        !self.addresses.is_empty() || self.namespace.is_some()
    }

    /// What the replicas list, and why any of them could not be asked.
    pub async fn lists(&self, reader: &Reader) -> (Lists, Vec<String>) {
        let replicas = match self.replicas(reader).await {
            Ok(replicas) => replicas,
            Err(error) => return (Lists::default(), vec![explain(&error)]),
        };
        let token = match self.token_file.as_deref().map(tokens::header).transpose() {
            Ok(token) => token,
            Err(error) => return (Lists::default(), vec![explain(&error)]),
        };
        let mut lists = Lists::default();
        let mut failures = Vec::new();
        for reply in pods::ask::<Lists>(reader, &replicas, PATH, token.as_ref()).await {
            match reply {
                Ok(reply) => {
                    lists.conflicts.extend(reply.conflicts);
                    lists.notices.extend(reply.notices);
                }
                Err(failure) => failures.push(failure),
            }
        }
        (lists, failures)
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
