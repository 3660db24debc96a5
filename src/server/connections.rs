//! Accepts connections, speaks HTTP/1.1 or HTTP/2 on each, and closes those that stay idle.

mod open;
mod protocol;
mod self_wakes;

use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use self::open::{Open, Usage};
use self::protocol::Protocol;
use super::budget::MAX_CONNECTIONS;
use super::caller::Peer;
use super::metrics::Limit;
use super::state::Server;

const MAX_ADMIN_CONNECTIONS: usize = 64;
const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
const FIRST_ADMIN_REQUEST_TIME: Duration = Duration::from_secs(10);
/// Above the API server's own 90 s, so that it never sends a review on a connection that is just
/// being closed. That goes for a first request too: it keeps connections that it dialled and then
/// did not need.
const IDLE_TIME: Duration = Duration::from_secs(100);

/// Sending on `drain` asks each connection to finish. It has no receivers once all have.
pub async fn accept_tls(
    listener: TcpListener,
    routes: Router,
    state: Arc<Server>,
    drain: watch::Sender<()>,
) {
    let serve = |stream: TcpStream, peer: IpAddr, usage: Usage| {
        serve_tls(
            stream,
            peer,
            usage,
            routes.clone(),
            state.clone(),
            drain.subscribe(),
        )
    };
    accept(
        listener,
        MAX_CONNECTIONS,
        |limit| state.metrics.refused(limit),
        serve,
    )
    .await;
}

async fn serve_tls(
    stream: TcpStream,
    peer: IpAddr,
    usage: Usage,
    routes: Router,
    state: Arc<Server>,
    drain: watch::Receiver<()>,
) {
    let Some(config) = state.tls.load_full() else {
        return;
    };
    let refused = |limit: Limit| state.metrics.refused(limit);
    match timeout(HANDSHAKE_TIME, protocol::handshake(stream, config)).await {
        Ok(Ok((stream, protocol)))
            if state
                .client_check
                .as_ref()
                .is_none_or(|check| check.accepts(stream.get_ref().1)) =>
        {
            serve_http(
                stream,
                (protocol, peer),
                usage,
                routes,
                IDLE_TIME,
                refused,
                drain,
            )
            .await
        }
        Ok(_) => refused(Limit::Handshake),
        Err(_) => refused(Limit::HandshakeTime),
    }
}

/// `refused` is called for each connection that is closed at a limit.
pub async fn accept_plain(
    listener: TcpListener,
    routes: Router,
    refused: impl Fn(Limit) + Clone + Send + Sync + 'static,
) {
    let (never, _) = watch::channel(());
    let serve = |tcp, peer, usage| {
        serve_http(
            tcp,
            (Protocol::Http1, peer),
            usage,
            routes.clone(),
            FIRST_ADMIN_REQUEST_TIME,
            refused.clone(),
            never.subscribe(),
        )
    };
    accept(listener, MAX_ADMIN_CONNECTIONS, &refused, serve).await;
}

async fn accept<F: Future<Output = ()> + Send + 'static>(
    mut listener: TcpListener,
    limit: usize,
    refused: impl Fn(Limit),
    serve: impl Fn(TcpStream, IpAddr, Usage) -> F,
) {
    let mut open = Open::default();
    loop {
        let (stream, peer) = Listener::accept(&mut listener).await;
        if open.make_room(limit) {
            refused(Limit::Connections);
        }
        // This fails only on a socket that is already closed.
        let _ = stream.set_nodelay(true);
        let usage = Usage::new();
        open.add(
            peer.ip(),
            usage.clone(),
            tokio::spawn(self_wakes::absorb(serve(stream, peer.ip(), usage))).abort_handle(),
        );
    }
}

async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    (protocol, peer): (Protocol, IpAddr),
    usage: Usage,
    routes: Router,
    first_request_time: Duration,
    refused: impl Fn(Limit),
    mut drain: watch::Receiver<()>,
) {
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|mut request: http::Request<Incoming>| {
        usage.note();
        request.extensions_mut().insert(Peer(peer));
        routes.call(request)
    });
    let unused = async {
        sleep(first_request_time).await;
        if usage.requests() == 0 {
            refused(Limit::ReadTime);
        }
        // A request is only counted, so that it needs no timer of its own.
        let mut seen = 0;
        while std::mem::replace(&mut seen, usage.requests()) < seen {
            sleep(IDLE_TIME).await;
        }
    };
    let builder = protocol.builder();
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
