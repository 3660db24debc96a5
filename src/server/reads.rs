//! Bounds the only I/O that a review can wait for: the reads of what a loop is applying, and of an
//! object's relatives.

use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::metrics::{Metrics, RevisionRead};
use crate::admission::{Answer, RevisionQuery};
use crate::cluster::{self, applying, relatives};
use crate::engine::{Fresh, Query};
use crate::gitops::Attempt;
use crate::k8s::ObjectId;
use crate::policy::provenance::Provenance;

const MAX_WAIT: Duration = Duration::from_secs(1);

/// A burst of writes must not become a burst of reads that slows the API server further.
const MAX_CONCURRENT_READS: usize = 32;

/// When all the reads of a review that starts now must have ended.
pub fn deadline(review_timeout: Option<Duration>) -> Instant {
    Instant::now() + review_timeout.map_or(MAX_WAIT, |timeout| MAX_WAIT.min(timeout / 2))
}

pub struct ClusterReader {
    client: kube::Client,
    reads: Semaphore,
}

impl ClusterReader {
    pub fn new(client: kube::Client) -> Self {
        Self {
            client,
            reads: Semaphore::new(MAX_CONCURRENT_READS),
        }
    }

    /// Reads the revision and the relatives that a first answer asks for.
    pub async fn answer(
        &self,
        first: &Answer,
        provenance: &Provenance,
        deadline: Instant,
        metrics: &Metrics,
    ) -> (Option<String>, Option<Fresh>) {
        let revision = async {
            self.revision(
                first.revision_query.as_ref()?,
                provenance,
                deadline,
                metrics,
            )
            .await
        };
        let relatives = async {
            Some(
                self.relatives(first.relatives_query.as_ref()?, deadline)
                    .await,
            )
        };
        tokio::join!(revision, relatives)
    }

    async fn relatives(&self, query: &Query, deadline: Instant) -> Fresh {
        match self
            .in_turn(deadline, relatives::read(&self.client, query))
            .await
        {
            Ok(relatives) => Fresh::Read {
                kinds: query.kinds.clone(),
                relatives,
            },
            Err(error) => Fresh::Failed(cluster::explain(&error)),
        }
    }

    /// The revision that the loop is applying, if the writer is the loop's own account.
    async fn revision(
        &self,
        query: &RevisionQuery,
        provenance: &Provenance,
        deadline: Instant,
        metrics: &Metrics,
    ) -> Option<String> {
        let read = self
            .in_turn(
                deadline,
                applying::revision(&self.client, &query.source, &query.user, provenance),
            )
            .await;
        match &read {
            Ok(Some(_)) => metrics.read_revision(RevisionRead::Ok),
            Ok(None) => metrics.read_revision(RevisionRead::Unconfirmed),
            Err(error) => {
                metrics.read_revision(RevisionRead::Failed);
                let RevisionQuery { source, .. } = query;
                tracing::warn!("loop" = %source, error = cluster::explain(error), "no commit for this write");
            }
        }
        read.ok()?
    }

    pub async fn attempt(&self, id: &ObjectId, deadline: Instant) -> Option<Attempt> {
        self.in_turn(deadline, applying::attempt(&self.client, id))
            .await
            .ok()?
    }

    async fn in_turn<T>(
        &self,
        deadline: Instant,
        read: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let wait = deadline.saturating_duration_since(Instant::now());
        let in_turn = async {
            let _turn = self.reads.acquire().await?;
            read.await
        };
        timeout_at(deadline, in_turn)
            .await
            .unwrap_or_else(|_| Err(anyhow!("no answer within {wait:.0?}")))
    }
}
