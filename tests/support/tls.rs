//! Certificates for servers and clients, and the client's side of a connection.

use std::net::TcpStream;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

pub type Stream = StreamOwned<ClientConnection, TcpStream>;

/// A certificate and its key.
pub struct Identity {
    pub cert: Certificate,
    pub key: KeyPair,
}

pub fn self_signed(host: &str) -> Identity {
    let key = KeyPair::generate().unwrap();
    Identity {
        cert: for_host(host).self_signed(&key).unwrap(),
        key,
    }
}

/// The parameters of a server's certificate.
pub fn for_host(host: &str) -> CertificateParams {
    CertificateParams::new([host.to_owned()]).unwrap()
}

/// The parameters of a certificate that has only a common name.
pub fn named(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

pub struct Ca(CertifiedIssuer<'static, KeyPair>);

impl Ca {
    pub fn new(name: &str) -> Self {
        let mut params = named(name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn issue(&self, params: &CertificateParams) -> Identity {
        let key = KeyPair::generate().unwrap();
        Identity {
            cert: params.signed_by(&key, &self.0).unwrap(),
            key,
        }
    }
}

/// A client that trusts only the certificates in `roots_pem`.
pub fn client(roots_pem: &str, identity: Option<Identity>) -> ClientConfig {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(roots_pem.as_bytes()).flatten());
    let builder = ClientConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ));
    let builder = builder
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots);
    match identity {
        Some(Identity { cert, key }) => builder
            .with_client_auth_cert(
                vec![cert.into()],
                PrivateKeyDer::Pkcs8(key.serialize_der().into()),
            )
            .unwrap(),
        None => builder.with_no_client_auth(),
    }
}

/// Expects a certificate for `localhost`. The handshake happens at the first read or write.
pub fn connect(client: ClientConfig, socket: TcpStream) -> Stream {
    connect_to("localhost", client, socket)
}

pub fn connect_to(host: &'static str, client: ClientConfig, socket: TcpStream) -> Stream {
    StreamOwned::new(
        ClientConnection::new(Arc::new(client), host.try_into().unwrap()).unwrap(),
        socket,
    )
}

/// The certificate that the server presents, if `roots_pem` vouches for it.
pub fn served(socket: TcpStream, roots_pem: &str) -> Option<CertificateDer<'static>> {
    let mut stream = connect(client(roots_pem, None), socket);
    stream.conn.complete_io(&mut stream.sock).ok()?;
    stream.conn.peer_certificates()?.first().cloned()
}
