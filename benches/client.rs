//! Just enough HTTP/1.1 over TLS. The client shares the cores with the server, so it has to be light.

use std::future::Future;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

/// The limit of every wait, so that a broken server fails the benchmark and does not hang it.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// Runs all of a benchmark's clients on this one thread.
pub fn block_on(clients: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(clients)
}

/// The bytes of a request. `target` is a method and a path.
pub fn request(target: &str, headers: &[(&str, &str)], body: &[u8]) -> Vec<u8> {
    let headers: String = headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    let head = format!(
        "{target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n{headers}\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

#[derive(Clone)]
pub struct Endpoint {
    address: SocketAddr,
    connector: TlsConnector,
}

impl Endpoint {
    pub fn new(address: SocketAddr, ca_file: &Path) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_file_iter(ca_file)? {
            roots.add(certificate?)?;
        }
        let builder = ClientConfig::builder_with_provider(Arc::new(
            rustls::crypto::aws_lc_rs::default_provider(),
        ));
        let builder = builder.with_safe_default_protocol_versions()?;
        let mut config = builder.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Self {
            address,
            connector: Arc::new(config).into(),
        })
    }

    pub async fn connect(&self) -> Result<Connection> {
        let stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        let handshake = self.connector.connect(self.address.ip().into(), stream);
        let stream = tokio::time::timeout(TIMEOUT, handshake)
            .await
            .context("no TLS handshake")??;
        Ok(Connection {
            stream: BufReader::new(stream),
            line: String::new(),
            body: Vec::new(),
        })
    }
}

pub struct Connection {
    stream: BufReader<TlsStream<TcpStream>>,
    line: String,
    body: Vec<u8>,
}

impl Connection {
    /// The status and the body of the response.
    pub async fn send(&mut self, request: &[u8]) -> Result<(u16, &[u8])> {
        let status = tokio::time::timeout(TIMEOUT, self.exchange(request))
            .await
            .context("no response")??;
        Ok((status, &self.body))
    }

    async fn exchange(&mut self, request: &[u8]) -> Result<u16> {
        self.stream.write_all(request).await?;
        self.stream.flush().await?;
        let status = self
            .read_line()
            .await?
            .split(' ')
            .nth(1)
            .context("no status line")?
            .parse()?;
        let mut length = None;
        while let Some((name, value)) = self.read_line().await?.split_once(':') {
            if name.eq_ignore_ascii_case("content-length") {
                length = Some(value.trim().parse()?);
            }
        }
        self.body.clear();
        match length {
            Some(length) => self.read_body(length).await?,
            None => self.read_chunks().await?,
        }
        Ok(status)
    }

    async fn read_chunks(&mut self) -> Result<()> {
        loop {
            let length = usize::from_str_radix(self.read_line().await?, 16)?;
            self.read_body(length).await?;
            self.read_line().await?;
            if length == 0 {
                return Ok(());
            }
        }
    }

    async fn read_body(&mut self, length: usize) -> Result<()> {
        let start = self.body.len();
        self.body.resize(start + length, 0);
        self.stream.read_exact(&mut self.body[start..]).await?;
        Ok(())
    }

    async fn read_line(&mut self) -> Result<&str> {
        self.line.clear();
        ensure!(
            self.stream.read_line(&mut self.line).await? > 0,
            "the server closed the connection"
        );
        Ok(self.line.trim_end())
    }
}

/// The request in which the API server sends a review.
pub fn review(path: &str, body: &[u8]) -> Vec<u8> {
    let headers = [
        ("User-Agent", "kube-apiserver-admission"),
        ("Accept", "application/json, */*"),
        ("Content-Type", "application/json"),
        ("Accept-Encoding", "gzip"),
    ];
    request(&format!("POST {path}?timeout=5s"), &headers, body)
}
