//! `demarc serve`.

use std::time::Duration;

use anyhow::Context;

use super::prelude::*;
use crate::server::{
    self, Certificate, Certificates, ClientCheck, ListenAddress, Options, SelfManaged,
};

#[derive(clap::Args)]
#[command(
    after_help = "The policy and the certificate files are reloaded when they change.

Example:
  demarc serve --policy policies --listen :8443 --tls-cert tls.crt --tls-key tls.key"
)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// Where to serve POST /validate and /mutate, over TLS
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: ListenAddress,
    /// Where to serve GET /healthz, /readyz and /metrics, in plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    admin_listen: ListenAddress,
    /// After SIGTERM, how long to go on serving while unready
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = flags::duration)]
    shutdown_delay: Duration,
    /// The certificate chain, as PEM. Without it or --tls-secret, a development certificate for localhost is made
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Write the development certificate, without its key, here for clients to trust
    #[arg(long, value_name = "FILE", conflicts_with_all = ["tls_cert", "tls_secret"])]
    dev_cert_out: Option<PathBuf>,
    /// Answer only clients with a certificate from this CA
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,
    /// And only the one with this common name
    #[arg(long, value_name = "NAME", requires = "client_ca")]
    client_name: Option<String>,
    /// Watch workloads and Flux inventories, so that the seam rules can name who is affected
    #[arg(long)]
    cluster: bool,
    #[command(flatten)]
    access: ClusterFlags,
    #[command(flatten, next_help_heading = "Self-managed certificates")]
    own: OwnCertificates,
}

#[derive(clap::Args)]
struct OwnCertificates {
    /// Keep a CA in this Secret, in the Service's namespace, and keep the registration's CA bundle current
    #[arg(
        long,
        value_name = "NAME",
        requires = "service",
        conflicts_with = "tls_cert"
    )]
    tls_secret: Option<String>,
    /// The Service in front of demarc, for which the certificate is made
    #[arg(long, value_name = "NAMESPACE/NAME", requires = "tls_secret", value_parser = crate::k8s::names::namespaced)]
    service: Option<(String, String)>,
    /// A further name or IP for the certificate; may be repeated
    #[arg(long = "tls-name", value_name = "NAME", requires = "tls_secret")]
    tls_names: Vec<String>,
    /// The CA is replaced when a third of this is left
    #[arg(long, value_name = "DURATION", default_value = "8760h", value_parser = lifetime::<60>)]
    ca_lifetime: Duration,
    /// The certificate is replaced when a third of this is left
    #[arg(long, value_name = "DURATION", default_value = "720h", value_parser = lifetime::<15>)]
    cert_lifetime: Duration,
}

/// Renewal must fit into the last third. For a CA, that includes publishing the new one.
fn lifetime<const MIN_SECONDS: u64>(text: &str) -> Result<Duration, String> {
    let lifetime = flags::duration(text)?;
    let is_in_range = (MIN_SECONDS..=3_153_600_000).contains(&lifetime.as_secs());
    if is_in_range {
        Ok(lifetime)
    } else {
        Err(format!("expected from {MIN_SECONDS}s to 876000h"))
    }
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let (log, _flush_on_exit) = server::start_log();
    tokio::runtime::Runtime::new()?.block_on(async {
        let certificates = certificates(&args).await?;
        if args.access.is_given() && !args.cluster && args.own.tls_secret.is_none() {
            tracing::warn!(
                "--kubeconfig and --context have no effect without --cluster or --tls-secret"
            );
        }
        let (cluster, watched) = if args.cluster {
            let access = args.access.access();
            (Some(access.client().await?), Some(access.config().await?))
        } else {
            (None, None)
        };
        let client_check = args.client_ca.map(|ca_file| ClientCheck {
            ca_file,
            common_name: args.client_name,
        });
        client_check.as_ref().map(ClientCheck::roots).transpose()?;
        let Args {
            listen,
            admin_listen,
            shutdown_delay,
            policy: PolicyFolder { folders: policy },
            ..
        } = args;
        let options = Options {
            policy,
            listen,
            admin_listen,
            certificates,
            client_check,
            cluster,
            watched,
            shutdown_delay,
            log,
        };
        server::serve(options).await
    })?;
    Ok(Exit::Clean)
}

async fn certificates(args: &Args) -> anyhow::Result<Certificates> {
    let own = &args.own;
    if let (Some(cert), Some(key)) = (&args.tls_cert, &args.tls_key) {
        return Ok(Certificates::Files {
            cert: cert.clone(),
            key: key.clone(),
        });
    }
    if let (Some(secret), Some((namespace, service))) = (&own.tls_secret, &own.service) {
        return Ok(Certificates::SelfManaged(Box::new(SelfManaged {
            client: args.access.access().client().await?,
            namespace: namespace.clone(),
            secret: secret.clone(),
            names: [format!("{service}.{namespace}.svc")]
                .into_iter()
                .chain(own.tls_names.clone())
                .collect(),
            ca_lifetime: own.ca_lifetime,
            lifetime: own.cert_lifetime,
        })));
    }
    let (certificate, pem) = Certificate::development()?;
    if let Some(path) = &args.dev_cert_out {
        std::fs::write(path, pem).with_context(|| format!("cannot write {}", path.display()))?;
    }
    tracing::warn!("no --tls-cert was given, so a development certificate for localhost is in use");
    Ok(Certificates::Fixed(certificate))
}
