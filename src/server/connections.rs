//! Accepts TLS connections, and speaks HTTP/1.1 or HTTP/2 on each.

use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

pub async fn accept(mut listener: TcpListener, acceptor: TlsAcceptor, routes: Router) {
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        let (acceptor, service) = (acceptor.clone(), TowerToHyperService::new(routes.clone()));
        tokio::spawn(async move {
            stream.set_nodelay(true).ok()?;
            let stream = tokio::time::timeout(HANDSHAKE_TIME, acceptor.accept(stream)).await.ok()?.ok()?;
            Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service).await.ok()
        });
    }
}
