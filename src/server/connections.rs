//! Accepts connections, speaks HTTP/1.1 or HTTP/2 on each, and closes those that stay idle.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::serve::Listener;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::metrics::Limit;
use super::state::State;

/// Below the usual limit of 1,024 open files, so that probes and reloads still get one.
const MAX_CONNECTIONS: usize = 900;
const MAX_ADMIN_CONNECTIONS: usize = 64;
const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
const FIRST_ADMIN_REQUEST_TIME: Duration = Duration::from_secs(10);
/// Above the API server's own 90 s, so that it never sends a review on a connection that is just being closed.
/// That goes for a first request too: it keeps connections that it dialled and then did not need.
const IDLE_TIME: Duration = Duration::from_secs(100);
const MAX_HEADER_BYTES: usize = 64 << 10;

pub async fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

/// Sending on `drain` asks each connection to finish. It has no receivers once all have.
pub async fn accept_tls(listener: TcpListener, routes: Router, state: Arc<State>, drain: watch::Sender<()>) {
    let serve = |stream: TcpStream| serve_tls(stream, routes.clone(), state.clone(), drain.subscribe());
    accept(listener, MAX_CONNECTIONS, |limit| state.metrics.refused(limit), serve).await;
}

async fn serve_tls(stream: TcpStream, routes: Router, state: Arc<State>, drain: watch::Receiver<()>) {
    let Some(config) = state.tls.load_full() else { return };
    let refused = |limit: Limit| state.metrics.refused(limit);
    match timeout(HANDSHAKE_TIME, TlsAcceptor::from(config).accept(stream)).await {
        Ok(Ok(stream)) if state.client_check.as_ref().is_none_or(|check| check.accepts(stream.get_ref().1)) => {
            serve_http(stream, routes, IDLE_TIME, refused, drain).await
        }
        Ok(_) => refused(Limit::Handshake),
        Err(_) => refused(Limit::HandshakeTime),
    }
}

/// `refused` is called for each connection that is turned away.
pub async fn accept_plain(
    listener: TcpListener,
    routes: Router,
    refused: impl Fn(Limit) + Clone + Send + Sync + 'static,
) {
    let (never, _) = watch::channel(());
    let serve = |tcp| serve_http(tcp, routes.clone(), FIRST_ADMIN_REQUEST_TIME, refused.clone(), never.subscribe());
    accept(listener, MAX_ADMIN_CONNECTIONS, &refused, serve).await;
}

async fn accept<F: Future<Output = ()> + Send + 'static>(
    mut listener: TcpListener,
    limit: usize,
    refused: impl Fn(Limit),
    serve: impl Fn(TcpStream) -> F,
) {
    let permits = Arc::new(Semaphore::new(limit));
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        let Ok(permit) = permits.clone().try_acquire_owned() else {
            refused(Limit::Connections);
            continue;
        };
        // This fails only on a socket that is already closed.
        let _ = stream.set_nodelay(true);
        let connection = serve(stream);
        tokio::spawn(async move {
            connection.await;
            drop(permit);
        });
    }
}

async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    routes: Router,
    first_request_time: Duration,
    refused: impl Fn(Limit),
    mut drain: watch::Receiver<()>,
) {
    // A request only sets this flag, so that it needs no timer of its own.
    let was_used = AtomicBool::new(false);
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|request| {
        was_used.store(true, Ordering::Relaxed);
        routes.call(request)
    });
    let unused = async {
        sleep(first_request_time).await;
        if !was_used.load(Ordering::Relaxed) {
            refused(Limit::ReadTime);
        }
        while was_used.swap(false, Ordering::Relaxed) {
            sleep(IDLE_TIME).await;
        }
    };
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(MAX_HEADER_BYTES).auto_date_header(false);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = unused => return,
        _ = drain.changed() => connection.as_mut().graceful_shutdown(),
    }
    // A client that breaks off is no fault of the server's.
    let _ = connection.await;
}
