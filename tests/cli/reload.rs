//! Changed files take effect, and broken ones do not.

use std::fs;

use serde_json::json;

use crate::local_server::LocalServer;
use crate::reviews::{admitted, review};
use crate::support::http::exchange;
use crate::support::tls::self_signed;
use crate::{Folder, MESH, assert_has};

fn digests(server: &LocalServer) -> Vec<String> {
    server.metrics().lines().filter(|line| line.starts_with("demarc_policy_info")).map(str::to_owned).collect()
}

fn admits_a_minute(server: &LocalServer) -> bool {
    server.ask("/validate", &review("shop", json!("1m")))["allowed"] == true
}

#[test]
fn the_digest_is_that_of_the_policy_in_force() {
    let server = LocalServer::new();
    let first = digests(&server);
    assert!(admits_a_minute(&server));

    server.replace("policy/mesh.yaml", MESH.replace("5m", "30s"));
    let second = [format!("demarc_policy_info{{digest={}}} 1", server.next_logged("policy loaded")["digest"])];
    assert_has(&second[0], "\"sha256:");
    assert_eq!(digests(&server), second);
    assert_ne!(first, second);
    assert!(!admits_a_minute(&server));

    server.replace("policy/mesh.yaml", MESH);
    server.reports(r#"demarc_reloads_total{what="policy",result="ok"} 2"#);
    assert_eq!(digests(&server), first);
    assert!(admits_a_minute(&server));
}

#[test]
fn a_broken_policy_keeps_the_last_good_one() {
    let server = LocalServer::new();
    let good = digests(&server);
    server.replace("policy/mesh.yaml", MESH.replace("max: 5m", "maxx: 30s"));
    let line = server.next_logged("reload failed; keeping the last good one");
    assert_eq!([&line["level"], &line["what"]], ["ERROR", "policy"]);
    assert_has(line["error"].as_str().unwrap(), "policy/mesh.yaml:7");
    server.reports(r#"demarc_reload_failing{what="policy"} 1"#);
    server.reports(r#"demarc_reloads_total{what="policy",result="failed"} 1"#);
    assert_eq!((digests(&server), server.get("/readyz").0), (good, 200));
    assert!(admits_a_minute(&server));

    server.replace("policy/mesh.yaml", MESH.replace("5m", "30s"));
    server.reports(r#"demarc_reload_failing{what="policy"} 0"#);
    assert!(!admits_a_minute(&server));
}

#[test]
fn a_policy_folder_that_vanishes_keeps_the_last_good_one() {
    let server = LocalServer::new();
    fs::rename(server.folder.path("policy"), server.folder.path("gone")).unwrap();
    server.reports(r#"demarc_reload_failing{what="policy"} 1"#);
    assert!(admits_a_minute(&server));
}

#[test]
fn a_mismatched_key_keeps_the_last_good_certificate() {
    // The client trusts `tls.crt` alone, so an answer shows which certificate is served.
    let (folder, old, new) = (Folder::new(), self_signed("localhost"), self_signed("localhost"));
    folder.write("tls.crt", old.cert.pem());
    folder.write("served.crt", old.cert.pem()).write("served.key", old.key.serialize_pem());
    let server = LocalServer::start(folder, "--tls-cert served.crt --tls-key served.key");

    server.replace("served.crt", new.cert.pem());
    let line = server.next_logged("reload failed; keeping the last good one");
    assert_eq!(line["what"], "certificate");
    assert_has(line["error"].as_str().unwrap(), "the key does not fit the certificate");
    server.reports(r#"demarc_reload_failing{what="certificate"} 1"#);
    let (mut open, body) = (server.tls("http/1.1"), admitted().to_string());
    assert_eq!(exchange(&mut open, "POST", "/validate", body.as_bytes()).0, 200);

    server.replace("served.key", new.key.serialize_pem());
    server.reports(r#"demarc_reload_failing{what="certificate"} 0"#);
    server.folder.write("tls.crt", new.cert.pem());
    assert_eq!(server.ask("/validate", &admitted())["allowed"], true);
    assert_eq!(exchange(&mut open, "POST", "/validate", body.as_bytes()).0, 200);
}
