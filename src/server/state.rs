//! What all requests share. What can be replaced is built aside and swapped in, so a request never
//! waits for it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, ArcSwapOption};
use jiff::Timestamp;

use super::caller::{Caller, Standing};
use super::effects::{Effects, UnreadRevision};
use super::log::Log;
use super::losses::Losses;
use super::metrics::Metrics;
use super::proofs::Proofs;
use super::reads::ClusterReader;
use super::tls::{Certificate, ClientCheck};
use super::turns::Turns;
use crate::admission::{LoopWrite, Webhook};
use crate::engine::Facts;

/// For this long after a write, its loop is taken to be at the same attempt.
const SAME_ATTEMPT: Duration = Duration::from_secs(5);

pub struct Server {
    pub webhook: ArcSwap<Webhook>,
    /// What new connections are served with. There is none until a self-managed certificate has
    /// been made.
    pub tls: ArcSwapOption<rustls::ServerConfig>,
    /// What `tls` was built from, to build it again for a new client CA.
    pub certificate: Mutex<Option<Certificate>>,
    /// The cache of the cluster, which only `--cluster` keeps.
    pub facts: ArcSwapOption<Facts>,
    pub reader: Option<ClusterReader>,
    /// Without `--cluster` there is nothing to prove with, and every caller is believed.
    pub proofs: Option<Arc<Proofs>>,
    pub losses: Losses,
    pub client_check: Option<ClientCheck>,
    pub is_stopping: AtomicBool,
    pub turns: Turns,
    pub metrics: Metrics,
    pub log: Log,
}

impl Server {
    pub fn standing(&self, caller: Caller, now: Instant) -> Standing {
        let Some(proofs) = &self.proofs else {
            return Standing::Believed;
        };
        // A client's certificate has been checked in the handshake.
        if self.client_check.is_some() || (proofs.check(caller.address, now) && !caller.is_relay) {
            Standing::Believed
        } else {
            Standing::Unproven
        }
    }

    /// Carries out a review's effects, or holds them until its caller is proven.
    pub async fn record(
        &self,
        caller: Caller,
        standing: Standing,
        effects: Effects,
        deadline: tokio::time::Instant,
    ) {
        let due: Option<Effects> = match (standing, &self.proofs) {
            (Standing::Unproven, Some(proofs)) => proofs.hold(caller, effects, Instant::now()),
            _ => Some(effects),
        };
        if let Some(effects) = due {
            self.carry_out(effects, Some(deadline)).await;
        }
    }

    pub async fn carry_out_held(&self, effects: Effects) {
        let waited: Duration = Timestamp::now().duration_since(effects.time).unsigned_abs();
        let left: Option<Duration> = SAME_ATTEMPT.checked_sub(waited);
        let deadline = left.map(|left| tokio::time::Instant::now() + left);
        self.carry_out(effects, deadline).await;
    }

    /// `deadline` is for the read of a losing loop's attempt. With none, it is not read.
    async fn carry_out(&self, effects: Effects, deadline: Option<tokio::time::Instant>) {
        match effects.loop_write {
            Some(LoopWrite::Lost(mut loss)) => {
                if let (Some(reader), Some(deadline)) = (&self.reader, deadline) {
                    loss.attempt = reader.attempt(&loss.loser, deadline).await;
                }
                self.losses.add(*loss);
            }
            Some(LoopWrite::Unopposed { user, object }) => self.losses.end(&user, &object),
            None => {}
        }
        if let Some(notice) = effects.notice {
            self.losses.add_notice(*notice);
        }
        self.metrics
            .answered(effects.phase, effects.decision.as_ref(), effects.took);
        if let Some(UnreadRevision { source, error }) = effects.unread_revision {
            tracing::warn!("loop" = source, error, "no commit for this write");
        }
        if let Some(decision) = &effects.decision {
            self.log.review(decision, effects.time);
        }
    }

    /// Puts the policy's digest in the metrics and the log. Call it after the swap, so that whoever
    /// sees a digest gets that policy's verdicts.
    pub fn announce_policy(&self) {
        let policy = &self.webhook.load().policy;
        self.metrics.set_policy(policy);
        tracing::info!(digest = policy.digest, "policy loaded");
        if policy.provenance.stamps && self.reader.is_none() {
            tracing::warn!(
                "without --cluster, what a loop applies is stamped with no commit, as a hand \
                 edit is"
            );
        }
    }

    /// New connections get this certificate. Open ones carry on.
    pub fn present(&self, certificate: Certificate) -> anyhow::Result<()> {
        let mut current = self
            .certificate
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let expires = certificate.expiry()?;
        anyhow::ensure!(
            current.is_none() || expires > Timestamp::now(),
            "the certificate expired at {expires}"
        );
        self.configure_tls(&certificate)?;
        *current = Some(certificate);
        Ok(())
    }

    pub fn has_expired(&self) -> bool {
        self.metrics.expiry.get() < Timestamp::now().as_second()
    }

    /// Takes up a changed client CA.
    pub fn present_again(&self) -> anyhow::Result<()> {
        let current = self
            .certificate
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        current
            .as_ref()
            .map_or(Ok(()), |certificate| self.configure_tls(certificate))
    }

    fn configure_tls(&self, certificate: &Certificate) -> anyhow::Result<()> {
        let expires = certificate.expiry()?;
        let config = certificate.server_config(self.client_check.as_ref())?;
        self.metrics.expiry.set(expires.as_second());
        self.tls.store(Some(Arc::new(config)));
        tracing::info!(%expires, "certificate loaded");
        Ok(())
    }
}
