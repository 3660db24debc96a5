//! `--client-ca` and `--client-name`.

use std::io::{Read, Write};

use crate::Folder;
use crate::local_server::LocalServer;
use crate::reviews::admitted;
use crate::support::tls::{self, Ca};

fn ca() -> Ca {
    Ca::new("clients")
}

fn start(ca: &Ca, flags: &str) -> LocalServer {
    let folder = Folder::new();
    folder.write("clients.crt", ca.pem());
    LocalServer::start(
        folder,
        &format!("--dev-cert-out tls.crt --client-ca clients.crt {flags}"),
    )
}

/// `client` is the CA and the common name of its certificate.
fn is_answered(server: &LocalServer, client: Option<(&Ca, &str)>) -> bool {
    let client = tls::client(
        &server.trusted_pem(),
        client.map(|(ca, name)| ca.issue(&tls::named(name))),
    );
    let (mut stream, body) = (
        tls::connect(client, server.connect()),
        admitted().to_string(),
    );
    let request = format!(
        "POST /validate HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut status = [0; 12];
    let is_answered = stream
        .write_all(request.as_bytes())
        .and_then(|()| stream.read_exact(&mut status))
        .is_ok();
    assert!(!is_answered || &status == b"HTTP/1.1 200");
    is_answered
}

#[test]
fn answers_only_clients_of_the_ca() {
    let (trusted, other) = (ca(), ca());
    let server = start(&trusted, "");
    let clients = [Some((&trusted, "anyone")), Some((&other, "anyone")), None];
    assert_eq!(
        clients.map(|client| is_answered(&server, client)),
        [true, false, false]
    );
    server.reports(r#"demarc_refusals_total{limit="handshake"} 2"#);
}

#[test]
fn answers_only_the_named_client() {
    let (trusted, other) = (ca(), ca());
    let server = start(&trusted, "--client-name apiserver");
    let clients = [
        (&trusted, "apiserver"),
        (&trusted, "apiserver-2"),
        (&other, "apiserver"),
    ];
    assert_eq!(
        clients.map(|client| is_answered(&server, Some(client))),
        [true, false, false]
    );
}

#[test]
fn reloads_the_ca_and_keeps_it_when_the_file_is_broken() {
    let (old, new) = (ca(), ca());
    let server = start(&old, "");
    let answered =
        || [Some((&old, "a")), Some((&new, "a")), None].map(|client| is_answered(&server, client));
    server.replace("clients.crt", "");
    server.reports(r#"demarc_reload_failing{what="certificate"} 1"#);
    assert_eq!(answered(), [true, false, false]);
    server.replace("clients.crt", new.pem());
    server.reports(r#"demarc_reload_failing{what="certificate"} 0"#);
    assert_eq!(answered(), [false, true, false]);
}

#[test]
fn an_unusable_ca_stops_start_up() {
    let folder = Folder::new();
    folder.write("empty.crt", "");
    folder
        .run("serve --policy policy --client-ca empty.crt")
        .exits(2)
        .complains("empty.crt holds no PEM certificate");
    folder
        .run("serve --policy policy --client-name apiserver")
        .exits(2)
        .complains("--client-ca <FILE>");
}
