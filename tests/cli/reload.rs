//! Changed files take effect, and broken ones do not.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::local_server::LocalServer;
use crate::reviews::{admitted, review};
use crate::support::http::exchange;
use crate::support::tls::{Ca, Identity, for_host, self_signed};
use crate::{Folder, MESH, assert_has};

fn digests(server: &LocalServer) -> Vec<String> {
    server
        .metrics()
        .lines()
        .filter(|line| line.starts_with("demarc_policy_info"))
        .map(str::to_owned)
        .collect()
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
    let second = [format!(
        "demarc_policy_info{{digest={}}} 1",
        server.next_logged("policy loaded")["digest"]
    )];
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
    let (folder, old, new) = (
        Folder::new(),
        self_signed("localhost"),
        self_signed("localhost"),
    );
    folder.write("tls.crt", old.cert.pem());
    folder
        .write("served.crt", old.cert.pem())
        .write("served.key", old.key.serialize_pem());
    let server = LocalServer::start(folder, "--tls-cert served.crt --tls-key served.key");

    server.replace("served.crt", new.cert.pem());
    let line = server.next_logged("reload failed; keeping the last good one");
    assert_eq!(line["what"], "certificate");
    assert_has(
        line["error"].as_str().unwrap(),
        "the key does not fit the certificate",
    );
    server.reports(r#"demarc_reload_failing{what="certificate"} 1"#);
    let (mut open, body) = (server.tls("http/1.1"), admitted().to_string());
    assert_eq!(
        exchange(&mut open, "POST", "/validate", body.as_bytes()).0,
        200
    );

    server.replace("served.key", new.key.serialize_pem());
    server.reports(r#"demarc_reload_failing{what="certificate"} 0"#);
    server.folder.write("tls.crt", new.cert.pem());
    assert_eq!(server.ask("/validate", &admitted())["allowed"], true);
    assert_eq!(
        exchange(&mut open, "POST", "/validate", body.as_bytes()).0,
        200
    );
}

fn expired() -> Identity {
    let mut params = for_host("localhost");
    params.not_after = (SystemTime::now() - Duration::from_secs(60)).into();
    Ca::new("old").issue(&params)
}

#[test]
fn an_expired_certificate_never_replaces_a_good_one_and_leaves_a_new_replica_unready() {
    let (folder, old, good) = (Folder::new(), expired(), self_signed("localhost"));
    let pem = |it: &Identity| it.cert.pem() + &it.key.serialize_pem();
    folder
        .write("tls.crt", good.cert.pem())
        .write("served.pem", pem(&old));
    let server = LocalServer::start(folder, "--tls-cert served.pem --tls-key served.pem");
    assert_eq!(
        server.get("/readyz"),
        (503, "the certificate has expired\n".to_owned())
    );
    server.replace("served.pem", pem(&good));
    server.reports(r#"demarc_reloads_total{what="certificate",result="ok"} 1"#);

    server.replace("served.pem", pem(&old));
    assert_has(
        server.next_logged("reload failed; keeping the last good one")["error"]
            .as_str()
            .unwrap(),
        "expired at",
    );
    assert_eq!(server.get("/readyz").0, 200);
    assert_eq!(server.ask("/validate", &admitted())["allowed"], true);
}

#[test]
fn an_emptied_file_keeps_the_last_good_policy_and_a_shortened_one_is_reported() {
    let server = LocalServer::new();
    let tenant = |name: &str| {
        format!(
            "apiVersion: demarc.dev/v1\nkind: Tenant\nmetadata: {{name: {name}}}\nspec: {{namespaces: [{name}]}}\n---\n"
        )
    };
    server.replace("policy/more.yaml", tenant("one") + &tenant("two"));
    server.reports(r#"demarc_reloads_total{what="policy",result="ok"} 1"#);
    let whole = digests(&server);

    server.replace("policy/more.yaml", "\n");
    let error = &server.next_logged("reload failed; keeping the last good one")["error"];
    assert_has(
        error.as_str().unwrap(),
        "more.yaml had documents, and is now empty",
    );
    assert_eq!(digests(&server), whole);

    server.replace("policy/more.yaml", tenant("one"));
    let line = server.next_logged("documents have left the policy");
    assert_eq!(
        [&line["level"], &line["kind"], &line["names"]],
        ["WARN", "Tenant", "two"]
    );
    server.reports(r#"demarc_policy_removed_documents_total{kind="Tenant"} 1"#);
}
