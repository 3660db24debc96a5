//! Reads the revision that a Kustomization is applying: the only I/O that a review can wait for.
//!
//! Flux records it just before it applies, so a cache could still hold the one before.

use std::time::Duration;

use anyhow::Context;
use kube::api::GetParams;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::Semaphore;

use super::State;
use crate::admission::RevisionQuery;
use crate::cluster;
use crate::k8s::kinds::FLUX_KUSTOMIZATION;
use crate::policy::provenance::Provenance;

const DEADLINE: Duration = Duration::from_secs(1);
/// A burst of writes must not become a burst of reads that slows the API server further.
const MAX_CONCURRENT_READS: usize = 32;

pub struct Flux {
    client: kube::Client,
    reads: Semaphore,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kustomization {
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    service_account_name: String,
    /// With one, it applies to another cluster.
    kube_config: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    last_attempted_revision: String,
}

impl Flux {
    pub fn new(client: kube::Client) -> Self {
        Self { client, reads: Semaphore::new(MAX_CONCURRENT_READS) }
    }

    async fn read(&self, revision_query: &RevisionQuery) -> anyhow::Result<Kustomization> {
        let _turn = self.reads.acquire().await?;
        let path =
            format!("/apis/{}/v1/namespaces/{}/kustomizations", FLUX_KUSTOMIZATION.group, revision_query.namespace);
        let request = kube::core::Request::new(path).get(&revision_query.name, &GetParams::default())?;
        match self.client.request(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(Kustomization::default()),
            read => read.context("cannot read it"),
        }
    }
}

impl Kustomization {
    fn revision_for(self, revision_query: &RevisionQuery, provenance: &Provenance) -> Option<String> {
        let account = Some(self.spec.service_account_name.as_str()).filter(|name| !name.is_empty());
        let is_own = self.spec.kube_config.is_none()
            && provenance.applies(&revision_query.user, &revision_query.namespace, account);
        Some(self.status.last_attempted_revision).filter(|revision| is_own && !revision.is_empty())
    }
}

impl State {
    /// `None` unless the writer is the Kustomization's own account. `review_timeout` is the API server's, for the review.
    pub(super) async fn revision(
        &self,
        revision_query: &RevisionQuery,
        provenance: &Provenance,
        review_timeout: Option<Duration>,
    ) -> Option<String> {
        let deadline = review_timeout.map_or(DEADLINE, |review_timeout| DEADLINE.min(review_timeout / 2));
        let read = tokio::time::timeout(deadline, self.flux.as_ref()?.read(revision_query)).await;
        match read.unwrap_or_else(|_| Err(anyhow::anyhow!("no answer within {deadline:?}"))) {
            Ok(kustomization) => {
                let revision = kustomization.revision_for(revision_query, provenance);
                self.metrics.read_revision(if revision.is_some() { "ok" } else { "unconfirmed" });
                revision
            }
            Err(error) => {
                self.metrics.read_revision("failed");
                let kustomization = format!("{}/{}", revision_query.namespace, revision_query.name);
                tracing::warn!(kustomization, error = cluster::explain(&error), "no commit for this write");
                None
            }
        }
    }
}
