//! Whether the API server trusts demarc's certificate, and for how much longer.

use crate::cluster;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;
use tokio_rustls::TlsConnector;

use anyhow::Context;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Namespace, Secret};
use kube::api::PostParams;
use kube::{Api, Client};
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;

use super::report::Problems;
use crate::cluster::registration::WebhookEntry;
use crate::cluster::x509;

const REPUBLISH: &str = "With self-managed certificates, demarc's log says why it cannot write the \
    bundle. Otherwise put the CA that signed the certificate in the registration, with --ca-file \
    or cert-manager's injector.";

pub async fn check(
    client: &Client,
    webhooks: &[WebhookEntry],
    secret: Option<&(String, String)>,
    report: &mut Problems,
) {
    let mut seen = BTreeSet::new();
    for config in webhooks.iter().map(|webhook| &webhook.client_config) {
        let pem = config.ca_bundle.clone().unwrap_or_default().0;
        let url = config.url.as_deref().unwrap_or_default();
        let service = config.service.clone().unwrap_or_default();
        let bundle = x509::certificates(&pem);
        let beside_service = (service.namespace, format!("{}-tls", service.name));
        if !seen.insert((
            pem,
            url.rsplit_once('/').map(|(base, _)| base),
            beside_service.clone(),
        )) {
            continue;
        }
        if bundle.is_empty() {
            let problem =
                "a webhook of the registration has no CA bundle, so it trusts no certificate";
            report.error("certificate", problem.into(), REPUBLISH);
            continue;
        }
        if secret.is_none() && !url.is_empty() {
            match handshake(url, &bundle).await {
                Ok(chain) => check_chain(&chain, &bundle, report),
                Err(error) => report.error("certificate", format!("{error:#}"), REPUBLISH),
            }
            continue;
        }
        match stored(client, secret.unwrap_or(&beside_service)).await {
            Ok(chain) => check_chain(&chain, &bundle, report),
            Err(error) => {
                let cure = "Name its Secret with --tls-secret, as a user who may read it.";
                report.warn(
                    "certificate",
                    format!("the certificate was not checked: {error:#}"),
                    cure,
                );
                if let Some(ca) = bundle
                    .iter()
                    .max_by_key(|ca| x509::validity(ca).map(|it| it.until))
                {
                    check_expiry("the CA", ca, report);
                }
            }
        }
    }
    if !webhooks.is_empty() {
        probe(client, report).await;
    }
}

fn check_chain(chain: &[CertificateDer<'_>], bundle: &[CertificateDer<'_>], report: &mut Problems) {
    let problem = "no CA in the registration's bundle signed demarc's certificate";
    match bundle.iter().find(|ca| {
        chain
            .iter()
            .any(|certificate| x509::is_vouched_for(certificate, ca))
    }) {
        Some(ca) => check_expiry("the CA", ca, report),
        None => report.error("certificate", problem.into(), REPUBLISH),
    }
    if let Some(leaf) = chain.first().filter(|leaf| !bundle.contains(leaf)) {
        check_expiry("demarc's certificate", leaf, report);
    }
}

/// Warns of an expiry, but only well after demarc or cert-manager would have renewed the
/// certificate.
fn check_expiry(what: &str, certificate: &[u8], report: &mut Problems) {
    let Some(x509::Validity { from, until }) = x509::validity(certificate) else {
        return;
    };
    let left = until.duration_since(Timestamp::now());
    let notice = (until.duration_since(from) / 4).clamp(
        SignedDuration::from_hours(48),
        SignedDuration::from_hours(30 * 24),
    );
    let cure = "Renew it. If something should have, its log says why it did not.";
    if left.is_negative() {
        report.error("expiry", format!("{what} expired at {until}"), cure);
    } else if left < notice {
        report.warn("expiry", format!("{what} expires at {until}"), cure);
    }
}

/// The chain in a TLS Secret, or the CA in a self-managed one.
async fn stored(
    client: &Client,
    (namespace, name): &(String, String),
) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let secret = Api::<Secret>::namespaced(client.clone(), namespace)
        .get(name)
        .await;
    let data = secret
        .with_context(|| format!("cannot read Secret {namespace}/{name}"))?
        .data
        .unwrap_or_default();
    let pem = data.get("tls.crt").or(data.get("ca.crt"));
    let pem = pem.with_context(|| format!("Secret {namespace}/{name} has no tls.crt"))?;
    Ok(x509::certificates(&pem.0))
}

async fn handshake(
    url: &str,
    bundle: &[CertificateDer<'static>],
) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let uri: http::Uri = url.parse()?;
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let port = uri.port_u16().unwrap_or(443);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(bundle.iter().cloned());
    let builder = ClientConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ));
    let config = builder
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let connector = TlsConnector::from(Arc::new(config));
    let address = format!("{host}:{port}");
    let connect = async {
        let tcp = TcpStream::connect((host, port))
            .await
            .with_context(|| format!("cannot reach demarc at {address}"))?;
        let tls = connector
            .connect(ServerName::try_from(host.to_owned())?, tcp)
            .await;
        tls.with_context(|| {
            format!("the registration's CA bundle does not vouch for the certificate at {address}")
        })
    };
    let answer = tokio::time::timeout(Duration::from_secs(5), connect).await;
    let stream = answer.with_context(|| format!("{address} did not answer"))??;
    Ok(stream
        .get_ref()
        .1
        .peer_certificates()
        .unwrap_or_default()
        .to_vec())
}

/// Has the API server call demarc, with a dry run. Any verdict, even a denial, shows that demarc
/// can be reached.
async fn probe(client: &Client, report: &mut Problems) {
    let mut namespace = Namespace::default();
    namespace.metadata.generate_name = Some("demarc-doctor-".to_owned());
    let dry_run = PostParams {
        dry_run: true,
        field_manager: None,
    };
    let Err(error) = Api::<Namespace>::all(client.clone())
        .create(&dry_run, &namespace)
        .await
    else {
        return;
    };
    let why = cluster::explain(&error.into());
    let is_about = |words: &str| why.contains(words) && why.contains("demarc.dev");
    if is_about("failed calling webhook") {
        let cure = "Check that demarc's pods are ready, that its Service has endpoints, and that \
            the NetworkPolicy lets the API server in.";
        report.error(
            "reachability",
            format!("the API server cannot call demarc: {why}"),
            cure,
        );
    } else if !is_about("denied the request") {
        let problem = format!("whether the API server can call demarc was not checked: {why}");
        report.warn(
            "reachability",
            problem,
            "Run it as a user who may create Namespaces. It makes none.",
        );
    }
}
