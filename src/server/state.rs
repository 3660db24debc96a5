//! What all requests share. What can be replaced is built aside and swapped in, so a request never
//! waits for it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::{ArcSwap, ArcSwapOption};
use jiff::Timestamp;

use super::log::Log;
use super::losses::Losses;
use super::metrics::Metrics;
use super::reads::ClusterReader;
use super::tls::{Certificate, ClientCheck};
use super::turns::Turns;
use crate::admission::Webhook;
use crate::engine::Facts;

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
    pub losses: Losses,
    pub client_check: Option<ClientCheck>,
    pub is_stopping: AtomicBool,
    pub turns: Turns,
    pub metrics: Metrics,
    pub log: Log,
}

impl Server {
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
