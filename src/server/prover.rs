//! Challenges the API server for as long as a caller waits for a proof, and at no other time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use tokio::time::{sleep, timeout_at};

use super::metrics::ChallengeResult;
use super::proofs::{Dropped, Proofs};
use super::state::Server;
use crate::cluster::challenge::{self, Connection};
use crate::cluster::{self, Access};
use crate::text::listed;

/// This many challenges may follow each other at once. It takes several to meet a certain one of
/// the API servers, or of the agents that carry their calls.
const BURST: u32 = 32;
/// The pause between further challenges, and so all the load that a stranger can cause.
const PAUSE: Duration = Duration::from_secs(1);
const REPORT_PAUSE: Duration = Duration::from_secs(60);

pub struct Prover {
    state: Arc<Server>,
    proofs: Arc<Proofs>,
    access: Access,
    /// When a whole burst is allowed again.
    rested_at: Instant,
    /// Why the last challenge failed, if it did.
    failure: Option<String>,
    unreported: Dropped,
    next_report: Instant,
}

impl Prover {
    pub fn new(state: Arc<Server>, proofs: Arc<Proofs>, access: Access) -> Self {
        Self {
            state,
            proofs,
            access,
            rested_at: Instant::now(),
            failure: None,
            unreported: Dropped::default(),
            next_report: Instant::now(),
        }
    }

    /// Works until `stop`, and then reports what is still held.
    pub async fn run(mut self, stop: oneshot::Receiver<()>) {
        tokio::select! {
            () = self.work() => {}
            _ = stop => {}
        }
        self.count(self.proofs.abandon());
        self.report();
    }

    async fn work(&mut self) {
        let mut connection = Connection::Keep;
        loop {
            self.count(self.proofs.expire(Instant::now()));
            if Instant::now() >= self.next_report {
                self.report();
            }
            if self.proofs.is_wanted() {
                self.pace().await;
                self.challenge(connection).await;
                connection = Connection::Close;
            } else {
                connection = Connection::Keep;
                self.rest().await;
            }
        }
    }

    /// Returns when there is work, or a report is due.
    async fn rest(&self) {
        let work = self.proofs.has_work.notified();
        if self.unreported.reviews == 0 {
            work.await;
        } else {
            let _ = timeout_at(self.next_report.into(), work).await;
        }
    }

    async fn pace(&mut self) {
        let now = Instant::now();
        self.rested_at = self.rested_at.max(now) + PAUSE;
        sleep((self.rested_at - now).saturating_sub(PAUSE * BURST)).await;
    }

    async fn challenge(&mut self, connection: Connection) {
        match challenge::ask(&self.access, connection).await {
            Ok(addresses) => {
                self.failure = None;
                for address in addresses {
                    for effects in self.proofs.prove(address, Instant::now()) {
                        self.state.carry_out_held(effects).await;
                    }
                }
                self.state.metrics.challenged(ChallengeResult::Answered);
            }
            Err(error) => {
                self.failure = Some(cluster::explain(&error));
                self.state.metrics.challenged(ChallengeResult::Failed);
                sleep(PAUSE).await;
            }
        }
    }

    fn count(&mut self, dropped: Dropped) {
        self.state.metrics.unproven.inc_by(dropped.reviews);
        self.unreported.absorb(dropped);
    }

    fn report(&mut self) {
        let Dropped { reviews, callers } = std::mem::take(&mut self.unreported);
        if reviews == 0 {
            return;
        }
        self.next_report = Instant::now() + REPORT_PAUSE;
        tracing::warn!(
            reviews,
            callers = listed(callers),
            error = self.failure.as_deref(),
            "reviews were answered but not recorded: their callers are not proven to be the API server"
        );
    }
}
