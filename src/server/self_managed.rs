//! Certificates that demarc issues and renews by itself.
//!
//! The replicas share only a CA, in a Secret. The API server's check of `resourceVersion` picks
//! which replica makes or renews it. Each then adds it to the registration's bundle, and issues
//! itself a certificate that stays in memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};
use serde_json::Value;

use super::metrics::Reloadable;
use super::own_ca::{self, Ca};
use super::state::Server;
use crate::cluster::registration::{self, CONFIGURATIONS, REGISTRATION};
use crate::cluster::x509::{self, Der, Validity};

/// Marks a Secret that demarc made. It writes to no other.
const MADE_BY_DEMARC: &str = "demarc.dev/self-managed-ca";
const INTERVAL: Duration = Duration::from_secs(2);
/// How long every API server is given to see a new bundle.
const SETTLING: Duration = Duration::from_secs(3);
/// How long after that every replica is given to serve from a new CA. No old one leaves the bundle
/// sooner.
const SWITCHING: Duration = Duration::from_secs(10);
const API_TIMEOUT: Duration = Duration::from_secs(20);

pub struct SelfManaged {
    pub client: Client,
    pub namespace: String,
    pub secret: String,
    pub names: Vec<String>,
    pub ca_lifetime: Duration,
    pub lifetime: Duration,
}

#[derive(Default)]
struct Rotation {
    /// The CA that is in every bundle, and since when.
    published: Option<(Der, Instant)>,
    /// The CA of the certificate in use, and that certificate's validity.
    serving: Option<(Arc<Ca>, Validity)>,
}

impl Rotation {
    /// A CA can be published long after it was made, so its age alone does not show that replicas
    /// have moved to it.
    fn bundle(&self, ca: &Ca, mut current: Vec<Der>, now: Timestamp) -> Vec<Der> {
        let is_settled = |since: &Instant| since.elapsed() >= SETTLING + SWITCHING;
        if self
            .published
            .as_ref()
            .is_some_and(|(der, since)| *der == ca.der && is_settled(since))
        {
            return ca.bundle(current, now);
        }
        for needed in self
            .serving
            .iter()
            .map(|(serving, _)| &serving.der)
            .chain([&ca.der])
        {
            if !current.contains(needed) {
                current.push(needed.clone());
            }
        }
        current
    }
}

impl SelfManaged {
    pub(super) async fn run(self: Box<Self>, state: Arc<Server>) {
        let mut rotation = Rotation::default();
        let mut last_error = None;
        loop {
            let shared = tokio::time::timeout(API_TIMEOUT, self.share(&mut rotation)).await;
            let shared = shared.context("the API server did not answer").flatten();
            // Without the API server, the CA in hand can still renew the certificate.
            let renewed = self.renew(
                shared.as_ref().ok().cloned().flatten(),
                &mut rotation,
                &state,
            );
            let error = shared
                .err()
                .or(renewed.err())
                .map(|error| format!("{error:#}"));
            if error != last_error {
                match &error {
                    Some(error) => tracing::error!(
                        what = "certificate",
                        error,
                        "cannot keep the certificate current"
                    ),
                    None => tracing::info!(
                        what = "certificate",
                        "the certificate is kept current again"
                    ),
                }
                state
                    .metrics
                    .reloaded(Reloadable::Certificate, error.is_none());
                last_error = error;
            }
            tokio::time::sleep(if rotation.serving.is_some() {
                INTERVAL
            } else {
                INTERVAL / 4
            })
            .await;
        }
    }

    /// The Secret's CA, once the API servers trust it. `None` until then, and when another replica
    /// won a write.
    async fn share(&self, rotation: &mut Rotation) -> Result<Option<Arc<Ca>>> {
        let Some(ca) = self.agree_on_ca().await? else {
            return Ok(None);
        };
        if !self.publish(&ca, rotation).await? {
            return Ok(None);
        }
        rotation
            .published
            .take_if(|(published, _)| *published != ca.der);
        let (_, since) = rotation
            .published
            .get_or_insert_with(|| (ca.der.clone(), Instant::now()));
        Ok((since.elapsed() >= SETTLING).then(|| Arc::new(ca)))
    }

    async fn agree_on_ca(&self) -> Result<Option<Ca>> {
        let secrets = Api::<Secret>::namespaced(self.client.clone(), &self.namespace);
        let name = &self.secret;
        let about = || format!("Secret {}/{name}", self.namespace);
        let existing = secrets
            .get_opt(name)
            .await
            .with_context(|| format!("cannot read {}", about()))?;
        if let Some(secret) = &existing {
            anyhow::ensure!(
                secret.labels().contains_key(MADE_BY_DEMARC),
                "demarc did not make {}, and leaves it alone. Mount it and pass --tls-cert, or \
                 name another in --tls-secret.",
                about()
            );
            let text =
                |key: &str| String::from_utf8(secret.data.as_ref()?.get(key)?.0.clone()).ok();
            let ca = text("ca.crt")
                .zip(text("ca.key"))
                .and_then(|(certificate, key)| Ca::read(certificate, key));
            if let Some(ca) = ca.filter(|ca| !ca.is_due(Timestamp::now())) {
                return Ok(Some(ca));
            }
        }
        let ca = Ca::make(Timestamp::now(), self.ca_lifetime)?;
        let mut secret = existing.clone().unwrap_or_default();
        secret.metadata.name = Some(name.clone());
        secret
            .labels_mut()
            .insert(MADE_BY_DEMARC.to_owned(), "true".to_owned());
        let data = [("ca.crt", &ca.certificate_pem), ("ca.key", &ca.key_pem)];
        secret.data = Some(
            data.map(|(key, pem)| (key.to_owned(), ByteString(pem.clone().into())))
                .into(),
        );
        let written = match existing {
            Some(_) => secrets.replace(name, &PostParams::default(), &secret).await,
            None => secrets.create(&PostParams::default(), &secret).await,
        };
        let has_won = has_won(written).with_context(|| format!("cannot write {}", about()))?;
        if has_won {
            tracing::info!(secret = about(), "made a new CA");
        }
        Ok(has_won.then_some(ca))
    }

    /// Whether every webhook that exists now has the CA in its bundle.
    async fn publish(&self, ca: &Ca, rotation: &Rotation) -> Result<bool> {
        let mut is_published = true;
        for (_, kind) in CONFIGURATIONS {
            let api = registration::configurations(&self.client, kind);
            let found = api
                .get_opt(REGISTRATION)
                .await
                .with_context(|| format!("cannot read {kind} {REGISTRATION}"))?;
            let Some(mut configuration) = found else {
                continue;
            };
            let webhooks = configuration
                .data
                .get_mut("webhooks")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            let mut is_changed = false;
            for webhook in webhooks {
                let current = x509::ca_bundle(webhook);
                let wanted = rotation.bundle(ca, current.clone(), Timestamp::now());
                if wanted != current
                    && let Some(config) = webhook
                        .get_mut("clientConfig")
                        .and_then(Value::as_object_mut)
                {
                    config.insert(
                        "caBundle".to_owned(),
                        x509::encode_ca_bundle(&wanted).into(),
                    );
                    is_changed = true;
                }
            }
            if is_changed {
                let params = PostParams {
                    field_manager: Some("demarc".to_owned()),
                    ..PostParams::default()
                };
                let written = api.replace(REGISTRATION, &params, &configuration).await;
                is_published &= has_won(written).with_context(|| {
                    format!("cannot write the CA bundle of {kind} {REGISTRATION}")
                })?;
            }
        }
        Ok(is_published)
    }

    fn renew(
        &self,
        trusted: Option<Arc<Ca>>,
        rotation: &mut Rotation,
        state: &Server,
    ) -> Result<()> {
        let now = Timestamp::now();
        let Some(ca) = trusted.or_else(|| rotation.serving.as_ref().map(|(ca, _)| ca.clone()))
        else {
            return Ok(());
        };
        if let Some((issuer, validity)) = &rotation.serving
            && issuer.der == ca.der
            && !own_ca::is_due(*validity, now)
        {
            return Ok(());
        }
        anyhow::ensure!(
            now < ca.validity.until,
            "the CA has expired, and no new one could be published"
        );
        let (certificate, validity) = ca.issue(&self.names, now, self.lifetime)?;
        state.present(certificate)?;
        state.metrics.renewed();
        rotation.serving = Some((ca, validity));
        Ok(())
    }
}

/// Whether the write went through. A 409 means that another replica wrote first, which is as good.
fn has_won<T>(written: kube::Result<T>) -> kube::Result<bool> {
    match written {
        Err(kube::Error::Api(status)) if status.code == 409 => Ok(false),
        other => other.map(|_| true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ca_that_is_published_late_does_not_push_out_the_one_in_use() {
        let now = Timestamp::now();
        let day = Duration::from_secs(86_400);
        let [old, new] = [70, 10].map(|age| Arc::new(Ca::make(now - age * day, 90 * day).unwrap()));
        let (_, validity) = old.issue(&["a.example".into()], now, day).unwrap();
        let rotation = Rotation {
            published: None,
            serving: Some((old.clone(), validity)),
        };
        for current in [vec![old.der.clone()], Vec::new()] {
            assert_eq!(
                rotation.bundle(&new, current, now),
                [old.der.clone(), new.der.clone()]
            );
        }
    }
}
