//! `--client-ca` and `--client-name`.

use std::io::{Read, Write};
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::Folder;
use crate::reload::replace;
use crate::serve::{Server, admitted};

type Ca = CertifiedIssuer<'static, KeyPair>;

fn named(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

fn ca() -> Ca {
    let mut params = named("clients");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    Ca::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn start(ca: &Ca, flags: &str) -> Server {
    let folder = Folder::new();
    folder.write("clients.crt", ca.pem());
    Server::start(folder, &format!("--dev-cert-out tls.crt --client-ca clients.crt {flags}"))
}

/// `client` is the CA and the common name of its certificate.
fn is_answered(server: &Server, client: Option<(&Ca, &str)>) -> bool {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(server.folder.path("tls.crt")).unwrap()).unwrap();
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let config = match client {
        Some((ca, name)) => {
            let key = KeyPair::generate().unwrap();
            let chain = vec![named(name).signed_by(&key, ca).unwrap().into()];
            builder.with_client_auth_cert(chain, PrivateKeyDer::Pkcs8(key.serialize_der().into())).unwrap()
        }
        None => builder.with_no_client_auth(),
    };
    let connection = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    let (mut stream, body) = (StreamOwned::new(connection, server.connect("listen")), admitted().to_string());
    let request = format!("POST /validate HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    let mut status = [0; 12];
    let is_answered = stream.write_all(request.as_bytes()).and_then(|()| stream.read_exact(&mut status)).is_ok();
    assert!(!is_answered || &status == b"HTTP/1.1 200");
    is_answered
}

#[test]
fn answers_only_clients_of_the_ca() {
    let (trusted, other) = (ca(), ca());
    let server = start(&trusted, "");
    let clients = [Some((&trusted, "anyone")), Some((&other, "anyone")), None];
    assert_eq!(clients.map(|client| is_answered(&server, client)), [true, false, false]);
    server.reports(r#"demarc_refusals_total{limit="handshake"} 2"#);
}

#[test]
fn answers_only_the_named_client() {
    let (trusted, other) = (ca(), ca());
    let server = start(&trusted, "--client-name apiserver");
    let clients = [(&trusted, "apiserver"), (&trusted, "apiserver-2"), (&other, "apiserver")];
    assert_eq!(clients.map(|client| is_answered(&server, Some(client))), [true, false, false]);
}

#[test]
fn reloads_the_ca_and_keeps_it_when_the_file_is_broken() {
    let (old, new) = (ca(), ca());
    let server = start(&old, "");
    let answered = || [Some((&old, "a")), Some((&new, "a")), None].map(|client| is_answered(&server, client));
    replace(&server, "clients.crt", "");
    server.reports(r#"demarc_reload_failing{what="certificate"} 1"#);
    assert_eq!(answered(), [true, false, false]);
    replace(&server, "clients.crt", new.pem());
    server.reports(r#"demarc_reload_failing{what="certificate"} 0"#);
    assert_eq!(answered(), [false, true, false]);
}

#[test]
fn an_unusable_ca_stops_start_up() {
    let folder = Folder::new();
    folder.write("empty.crt", "");
    folder.run("serve --policy policy --client-ca empty.crt").exits(2).complains("empty.crt holds no PEM certificate");
    folder.run("serve --policy policy --client-name apiserver").exits(2).complains("--client-ca <FILE>");
}
