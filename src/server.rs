//! The HTTPS server around the webhook, and the plain HTTP one for probes and metrics.

mod admin;
mod connections;
mod log;
mod metrics;
mod reviews;
mod tls;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use self::metrics::Metrics;
pub use self::tls::Certificate;
use crate::Webhook;

/// What all requests share.
struct State {
    webhook: Webhook,
    metrics: Metrics,
    log: log::Log,
}

pub async fn serve(
    webhook: Webhook,
    certificate: Certificate,
    listen: SocketAddr,
    admin: SocketAddr,
) -> anyhow::Result<()> {
    let bind = async |address: SocketAddr| {
        TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
    };
    let acceptor = certificate.acceptor()?;
    let (listener, admin_listener) = (bind(listen).await?, bind(admin).await?);
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let state = Arc::new(State { webhook, metrics: Metrics::new(), log: log::Log::new() });
    tracing::info!(listen = %listener.local_addr()?, admin = %admin_listener.local_addr()?, "serving");
    tokio::select! {
        () = connections::accept(listener, acceptor, reviews::routes(state.clone())) => {}
        served = axum::serve(admin_listener, admin::routes(state)) => served?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Ok(())
}
