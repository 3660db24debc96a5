//! Reads the revision that a Kustomization is applying: the only I/O that a review can wait for.
//!
//! Flux records it just before it applies, so a cache could still hold the one before.

use std::time::Duration;

use anyhow::Context;
use kube::api::GetParams;
use tokio::sync::Semaphore;

use super::metrics::Metrics;
use crate::admission::RevisionQuery;
use crate::cluster;
use crate::gitops::flux;
use crate::k8s::Resource;
use crate::k8s::kinds::FLUX_KUSTOMIZATION;
use crate::policy::provenance::Provenance;

const DEADLINE: Duration = Duration::from_secs(1);

/// A burst of writes must not become a burst of reads that slows the API server further.
const MAX_CONCURRENT_READS: usize = 32;

pub struct Flux {
    client: kube::Client,
    reads: Semaphore,
}

impl Flux {
    pub fn new(client: kube::Client) -> Self {
        Self { client, reads: Semaphore::new(MAX_CONCURRENT_READS) }
    }

    /// `None` unless the writer is the Kustomization's own account.
    pub async fn revision(
        &self,
        query: &RevisionQuery,
        provenance: &Provenance,
        review_timeout: Option<Duration>,
        metrics: &Metrics,
    ) -> Option<String> {
        let deadline = review_timeout.map_or(DEADLINE, |timeout| DEADLINE.min(timeout / 2));
        let read = tokio::time::timeout(deadline, self.read(query, provenance)).await;
        let read = read.unwrap_or_else(|_| Err(anyhow::anyhow!("no answer within {deadline:?}")));
        match &read {
            Ok(Some(_)) => metrics.read_revision("ok"),
            Ok(None) => metrics.read_revision("unconfirmed"),
            Err(error) => {
                metrics.read_revision("failed");
                let kustomization = format!("{}/{}", query.namespace, query.name);
                tracing::warn!(kustomization, error = cluster::explain(error), "no commit for this write");
            }
        }
        read.ok()?
    }

    async fn read(&self, query: &RevisionQuery, provenance: &Provenance) -> anyhow::Result<Option<String>> {
        let _turn = self.reads.acquire().await?;
        let path = format!("/apis/{}/v1/namespaces/{}/kustomizations", FLUX_KUSTOMIZATION.group, query.namespace);
        let request = kube::core::Request::new(path).get(&query.name, &GetParams::default())?;
        let json = match self.client.request_text(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => return Ok(None),
            read => read.context("cannot read it")?,
        };
        let kustomization = Resource::stored(FLUX_KUSTOMIZATION, &json);
        let (object, account) = (kustomization.root(), flux::service_account_name(kustomization.root()));
        if flux::is_remote(object) || !provenance.applies(&query.user, &query.namespace, account) {
            return Ok(None);
        }
        Ok(flux::attempted_revision(object).map(str::to_owned))
    }
}
