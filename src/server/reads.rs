//! Bounds the only I/O that a request can wait for: the reads of what a loop is applying and of an
//! object's relatives, and the check of a token.

use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::caller::Standing;
use super::effects::UnreadRevision;
use super::metrics::{Metrics, RevisionRead};
use crate::admission::{Answer, RevisionQuery};
use crate::cluster::{self, applying, relatives, tokens};
use crate::engine::{Fresh, Query};
use crate::gitops::Attempt;
use crate::k8s::ObjectId;
use crate::policy::provenance::Provenance;

const MAX_WAIT: Duration = Duration::from_secs(1);

/// A burst of writes must not become a burst of reads that slows the API server further.
const MAX_CONCURRENT_READS: usize = 32;
const MAX_UNPROVEN_READS: usize = 8;
const MAX_TOKEN_CHECKS: usize = 2;

/// When all the reads of a review that starts now must have ended.
pub fn deadline(review_timeout: Option<Duration>) -> Instant {
    Instant::now() + review_timeout.map_or(MAX_WAIT, |timeout| MAX_WAIT.min(timeout / 2))
}

pub struct ClusterReader {
    client: kube::Client,
    reads: Semaphore,
    /// A verdict needs its reads whoever asks, but a stranger must not use up the API server's.
    unproven_reads: Semaphore,
    token_checks: Semaphore,
}

impl ClusterReader {
    pub fn new(client: kube::Client) -> Self {
        Self {
            client,
            reads: Semaphore::new(MAX_CONCURRENT_READS),
            unproven_reads: Semaphore::new(MAX_UNPROVEN_READS),
            token_checks: Semaphore::new(MAX_TOKEN_CHECKS),
        }
    }

    /// Reads the revision and the relatives that a first answer asks for.
    pub async fn answer(
        &self,
        first: &Answer,
        provenance: &Provenance,
        standing: Standing,
        deadline: Instant,
        metrics: &Metrics,
    ) -> (Result<Option<String>, UnreadRevision>, Option<Fresh>) {
        let turns: &Semaphore = match standing {
            Standing::Believed => &self.reads,
            Standing::Unproven => &self.unproven_reads,
        };
        let revision = async {
            let Some(query) = &first.revision_query else {
                return Ok(None);
            };
            self.revision(query, provenance, turns, deadline, metrics)
                .await
        };
        let relatives = async {
            let query: &Query = first.relatives_query.as_ref()?;
            Some(self.relatives(query, turns, deadline).await)
        };
        tokio::join!(revision, relatives)
    }

    async fn relatives(&self, query: &Query, turns: &Semaphore, deadline: Instant) -> Fresh {
        match in_turn(turns, deadline, relatives::read(&self.client, query)).await {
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
        turns: &Semaphore,
        deadline: Instant,
        metrics: &Metrics,
    ) -> Result<Option<String>, UnreadRevision> {
        let read = applying::revision(&self.client, &query.source, &query.user, provenance);
        let read = in_turn(turns, deadline, read).await;
        metrics.read_revision(match &read {
            Ok(Some(_)) => RevisionRead::Ok,
            Ok(None) => RevisionRead::Unconfirmed,
            Err(_) => RevisionRead::Failed,
        });
        read.map_err(|error| UnreadRevision {
            source: query.source.to_string(),
            error: cluster::explain(&error),
        })
    }

    pub async fn attempt(&self, id: &ObjectId, deadline: Instant) -> Option<Attempt> {
        in_turn(&self.reads, deadline, applying::attempt(&self.client, id))
            .await
            .ok()?
    }

    /// Whether RBAC lets the holder of the token get this path.
    pub async fn may_get(&self, token: &str, path: &str, deadline: Instant) -> Result<bool> {
        let check = tokens::may_get(&self.client, token, path);
        in_turn(&self.token_checks, deadline, check).await
    }
}

async fn in_turn<T>(
    turns: &Semaphore,
    deadline: Instant,
    read: impl Future<Output = Result<T>>,
) -> Result<T> {
    let wait = deadline.saturating_duration_since(Instant::now());
    let in_turn = async {
        let _turn = turns.acquire().await?;
        read.await
    };
    timeout_at(deadline, in_turn)
        .await
        .unwrap_or_else(|_| Err(anyhow!("no answer within {wait:.0?}")))
}
