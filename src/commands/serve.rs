//! `demarc serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Context;

use super::{Exit, PolicyFolder};
use crate::server::{self, Certificate};
use crate::{Webhook, engine};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  demarc serve --policy policies --listen 0.0.0.0:8443 --tls-cert tls.crt --tls-key tls.key"
)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// Where to serve POST /validate and /mutate, over TLS
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// Where to serve GET /healthz, /readyz and /metrics, in plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    admin_listen: SocketAddr,
    /// The certificate chain, as PEM. Without it, a development certificate for localhost is made
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Write the development certificate, without its key, here for clients to trust
    #[arg(long, value_name = "FILE", conflicts_with = "tls_cert")]
    dev_cert_out: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let loaded = engine::load_policy(&args.policy.path)?;
    // A slow reader of the log must not stall a review, so lines are queued, and dropped if the queue is full.
    let queue = tracing_appender::non_blocking::NonBlockingBuilder::default().buffered_lines_limit(8192);
    let (writer, _flush_on_exit) = queue.finish(std::io::stderr());
    tracing_subscriber::fmt().json().flatten_event(true).with_target(false).with_writer(writer).init();
    for warning in &loaded.warnings {
        let (file, line) = warning.spot.as_ref().map(|spot| (&spot.file, spot.line)).unzip();
        tracing::warn!(file, line, problem = warning.message, "policy warning");
    }
    let certificate = match (&args.tls_cert, &args.tls_key) {
        (Some(cert), Some(key)) => Certificate::read(cert, key)?,
        _ => development_certificate(&args)?,
    };
    let serving = server::serve(Webhook { policy: loaded.policy }, certificate, args.listen, args.admin_listen);
    tokio::runtime::Runtime::new()?.block_on(serving)?;
    Ok(Exit::Clean)
}

fn development_certificate(args: &Args) -> anyhow::Result<Certificate> {
    let (certificate, pem) = Certificate::development()?;
    if let Some(path) = &args.dev_cert_out {
        std::fs::write(path, pem).with_context(|| format!("cannot write {}", path.display()))?;
    }
    tracing::warn!("no --tls-cert was given, so a development certificate for localhost is in use");
    Ok(certificate)
}
