//! Agrees on TLS and a version of HTTP with a client, with buffers that fit the budget.

use std::io;
use std::sync::Arc;

use hyper_util::rt::TokioExecutor;
use hyper_util::server::conn::auto::Builder;
use rustls::ServerConfig;
use rustls::server::Acceptor;
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::server::TlsStream;

use crate::server::budget::{
    BUFFER, HTTP2_WINDOW, MAX_HTTP2_CONNECTIONS, MAX_HTTP2_HEADER_BYTES, MAX_HTTP2_STREAMS,
};

const H2: &[u8] = b"h2";

static HTTP2_CONNECTIONS: Semaphore = Semaphore::const_new(MAX_HTTP2_CONNECTIONS);

pub enum Protocol {
    Http1,
    Http2 { _place: SemaphorePermit<'static> },
}

/// A client that offers HTTP/2 gets it while there is room for one more such connection.
pub async fn handshake(
    stream: TcpStream,
    mut config: Arc<ServerConfig>,
) -> io::Result<(TlsStream<TcpStream>, Protocol)> {
    let start = LazyConfigAcceptor::new(Acceptor::default(), stream).await?;
    let mut protocol = Protocol::Http1;
    let offered = start.client_hello().alpn();
    if offered.is_some_and(|mut offered| offered.any(|name| name == H2)) {
        match HTTP2_CONNECTIONS.try_acquire() {
            Ok(place) => protocol = Protocol::Http2 { _place: place },
            Err(_) => Arc::make_mut(&mut config)
                .alpn_protocols
                .retain(|name| name != H2),
        }
    }
    let mut stream = start.into_stream(config).await?;
    stream.get_mut().1.set_buffer_limit(Some(BUFFER));
    Ok((stream, protocol))
}

impl Protocol {
    pub fn builder(&self) -> Builder<TokioExecutor> {
        let mut builder = Builder::new(TokioExecutor::new());
        builder.http1().max_buf_size(BUFFER).auto_date_header(false);
        builder
            .http2()
            .auto_date_header(false)
            .max_concurrent_streams(MAX_HTTP2_STREAMS as u32)
            .max_header_list_size(MAX_HTTP2_HEADER_BYTES as u32)
            .initial_connection_window_size(HTTP2_WINDOW as u32)
            .initial_stream_window_size(HTTP2_WINDOW as u32);
        match self {
            Self::Http1 => builder.http1_only(),
            Self::Http2 { .. } => builder.http2_only(),
        }
    }
}
