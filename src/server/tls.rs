//! The server's certificate, and the check of its clients'.

use jiff::Timestamp;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection};

use crate::cluster::x509::{self, Der};

pub struct Certificate {
    chain: Vec<Der>,
    key: PrivateKeyDer<'static>,
}

impl Certificate {
    pub fn new(certificate: &rcgen::Certificate, key: &rcgen::KeyPair) -> Self {
        Self {
            chain: vec![certificate.der().clone()],
            key: PrivateKeyDer::Pkcs8(key.serialize_der().into()),
        }
    }

    pub fn read(cert: &Path, key: &Path) -> Result<Self> {
        let chain = read_certificates(cert)?;
        let key = PrivateKeyDer::from_pem_file(key)
            .with_context(|| format!("cannot read a private key from {}", key.display()))?;
        Ok(Self { chain, key })
    }

    /// A self-signed one for loopback, with its PEM. The key never leaves memory.
    pub fn development() -> Result<(Self, String)> {
        let made = rcgen::generate_simple_self_signed(
            ["localhost", "127.0.0.1", "::1"].map(String::from),
        )?;
        Ok((Self::new(&made.cert, &made.signing_key), made.cert.pem()))
    }

    pub fn expiry(&self) -> Result<Timestamp> {
        let leaf: Option<&Der> = self.chain.first();
        Ok(leaf
            .and_then(|leaf| x509::validity(leaf))
            .context("the certificate is not X.509")?
            .until)
    }

    pub fn server_config(&self, client_check: Option<&ClientCheck>) -> Result<ServerConfig> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let verifier = match client_check.map(ClientCheck::roots).transpose()? {
            Some(roots) => {
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .build()?
            }
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let builder =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let config = builder
            .with_client_cert_verifier(verifier)
            .with_single_cert(self.chain.clone(), self.key.clone_key());
        let mut config: ServerConfig = config.context("the key does not fit the certificate")?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(config)
    }
}

fn read_certificates(file: &Path) -> Result<Vec<Der>> {
    let certificates: Vec<CertificateDer> = CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read a certificate from {}", file.display()))?;
    anyhow::ensure!(
        !certificates.is_empty(),
        "{} holds no PEM certificate",
        file.display()
    );
    Ok(certificates)
}

pub struct ClientCheck {
    pub ca_file: PathBuf,
    /// A cluster's CA also signs every kubelet and user, so the name says which of them may call.
    pub common_name: Option<String>,
}

impl ClientCheck {
    pub fn roots(&self) -> Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        read_certificates(&self.ca_file)?
            .into_iter()
            .try_for_each(|ca| roots.add(ca))?;
        Ok(roots)
    }

    pub fn accepts(&self, connection: &ServerConnection) -> bool {
        let name = || x509::common_name(connection.peer_certificates()?.first()?);
        self.common_name.is_none() || name() == self.common_name
    }
}
