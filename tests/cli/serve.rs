//! `demarc serve`: start-up, answers, metrics and the log.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::local_server::LocalServer;
use crate::reviews::{CONTENT, admitted, denied, patched, review};
use crate::support::http::exchange;
use crate::support::tls::self_signed;
use crate::{Folder, SHOP, assert_has, assert_lacks, items};

const SERVE: &str = "serve --policy policy --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0";

#[track_caller]
fn assert_admits(response: &Value) {
    assert_eq!(
        *response,
        json!({"uid": "uid-shop", "allowed": true, "auditAnnotations": response["auditAnnotations"]})
    );
}

#[test]
fn admits_over_a_development_certificate_and_keeps_its_key() {
    let server = LocalServer::new();
    assert_admits(&server.ask("/validate?timeout=5s", &admitted()));
    assert_lacks(
        &std::fs::read_to_string(server.folder.path("tls.crt")).unwrap(),
        "PRIVATE KEY",
    );
}

#[test]
fn says_which_policy_it_has_and_that_a_kubeconfig_alone_does_nothing() {
    let server = LocalServer::start(Folder::new(), "--dev-cert-out tls.crt --kubeconfig absent");
    let status: Value = serde_json::from_str(&server.get("/status").1).unwrap();
    assert_eq!(
        status,
        json!({"policy": server.folder.run("lint --policy policy -o json").json()["digest"], "errors": []})
    );
    assert_has(
        &json!(server.log()).to_string(),
        "have no effect without --cluster",
    );
}

#[test]
fn announces_when_each_exception_expires() {
    let (folder, spec) = (
        Folder::new(),
        "{rules: [route/grpc], reason: old, authorities: [shop], expires: 2030-01-01}",
    );
    folder.write(
        "policy/old.yaml",
        format!(
            "{{apiVersion: demarc.dev/v1, kind: Exception, metadata: {{name: old}}, spec: {spec}}}"
        ),
    );
    let server = LocalServer::start(folder, "--dev-cert-out tls.crt");
    server.reports("demarc_exception_uses_total{exception=\"old\"} 0");
    server.reports("demarc_exception_expiry_timestamp_seconds{exception=\"old\"} 1893456000");
}

#[test]
fn serves_the_given_certificate() {
    let (folder, made) = (Folder::new(), self_signed("localhost"));
    folder
        .write("tls.crt", made.cert.pem())
        .write("tls.key", made.key.serialize_pem());
    let server = LocalServer::start(folder, "--tls-cert tls.crt --tls-key tls.key");
    assert_eq!(server.ask("/validate", &admitted())["allowed"], true);
}

#[test]
fn rejects_an_unusable_certificate_with_the_cause() {
    let folder = Folder::new();
    folder
        .write("tls.crt", self_signed("localhost").cert.pem())
        .write("other.key", self_signed("localhost").key.serialize_pem());
    for (flags, message) in [
        (
            "--tls-cert tls.crt --tls-key other.key",
            "the key does not fit the certificate",
        ),
        (
            "--tls-cert other.key --tls-key other.key",
            "other.key holds no PEM certificate",
        ),
        (
            "--tls-cert tls.crt --tls-key tls.crt",
            "cannot read a private key from tls.crt",
        ),
        (
            "--tls-cert absent.crt --tls-key other.key",
            "cannot read a certificate from absent.crt",
        ),
        ("--tls-cert tls.crt", "--tls-key <FILE>"),
    ] {
        folder
            .run(&format!("{SERVE} {flags}"))
            .exits(2)
            .complains(message);
    }
}

#[test]
fn a_bad_policy_stops_start_up() {
    let folder = Folder::new();
    folder.write(
        "policy/x.yaml",
        "apiVersion: demarc.dev/v1\nkind: Tennant\n",
    );
    folder
        .run(SERVE)
        .exits(2)
        .complains("policy/x.yaml:2:7")
        .complains("Did you mean `Tenant`?");
}

#[test]
fn serves_on_an_ipv6_address() {
    let server = LocalServer::start(
        Folder::new(),
        "--listen [::1]:0 --admin-listen [::1]:0 --dev-cert-out tls.crt",
    );
    assert!(server.listen.starts_with("[::1]:"), "{}", server.listen);
    let (status, _) = crate::support::http::request(&server.admin, "GET", "/readyz", "").unwrap();
    assert_eq!(status, 200);
    assert_eq!(server.ask("/validate", &denied())["allowed"], false);
}

#[test]
fn an_address_in_use_stops_start_up() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let run = Folder::new().run(&format!(
        "serve --policy policy --listen {address} --admin-listen 127.0.0.1:0"
    ));
    run.exits(2)
        .complains(&format!("cannot listen on {address}"));
}

#[test]
fn only_validate_denies() {
    let server = LocalServer::new();
    let response = server.ask("/validate", &denied());
    let status = &response["status"];
    assert_eq!(response["allowed"], false);
    assert_eq!(
        (&status["code"], &status["reason"]),
        (&json!(403), &json!("Forbidden"))
    );
    let [cause] = items(&status["details"]["causes"]) else {
        panic!("not one cause: {status}")
    };
    assert_eq!(
        [&cause["reason"], &cause["field"]],
        ["route/timeout", "spec.http[0].timeout"]
    );
    assert_has(
        status["message"].as_str().unwrap(),
        "shop/web has 1 problem:\n[route/timeout] spec.http[0].timeout: ",
    );
    assert_eq!(
        server.ask("/mutate", &denied()),
        json!({"uid": "uid-shop", "allowed": true})
    );
}

#[test]
fn mutate_patches_with_a_warning() {
    let response = LocalServer::new().ask("/mutate", &patched());
    let patch: Value = serde_json::from_slice(
        &STANDARD
            .decode(response["patch"].as_str().unwrap())
            .unwrap(),
    )
    .unwrap();
    assert_eq!(response["patchType"], "JSONPatch");
    assert_eq!(
        patch,
        json!([{"op": "add", "path": "/spec/http/0/timeout", "value": "20s"}])
    );
    assert_has(
        response["warnings"][0].as_str().unwrap(),
        "[route/timeout] spec.http[0].timeout: ",
    );
}

#[test]
fn a_body_that_is_no_review_gets_400_with_the_cause() {
    let server = LocalServer::new();
    let old_version = admitted()
        .to_string()
        .replace("admission.k8s.io/v1", "admission.k8s.io/v1beta1");
    let cases: [(&[u8], &str); 5] = [
        (b"", "EOF"),
        (b"\xff", "invalid utf-8"),
        (b"{}", "missing field `apiVersion`"),
        (
            br#"{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}"#,
            "missing field `request`",
        ),
        (old_version.as_bytes(), "\"admission.k8s.io/v1beta1\""),
    ];
    for path in ["/validate", "/mutate"] {
        for (body, cause) in cases {
            let (status, text) = server.post(path, body);
            assert_eq!(status, 400, "{text}");
            assert_has(&text, cause);
        }
    }
}

#[test]
fn a_malformed_object_is_denied_at_its_field() {
    let response = LocalServer::new().ask("/validate", &review("shop", json!(15)));
    assert_eq!(response["allowed"], false);
    assert_eq!(
        response["status"]["details"]["causes"][0]["field"],
        "spec.http[0].timeout"
    );
}

#[test]
fn admits_a_review_of_several_megabytes() {
    let mut review = admitted();
    review["request"]["object"]["metadata"]["annotations"]["note"] = "x".repeat(3 << 20).into();
    assert_eq!(
        LocalServer::new().ask("/validate", &review)["allowed"],
        true
    );
}

#[test]
fn keeps_a_connection_alive() {
    let server = LocalServer::new();
    let mut stream = server.tls("http/1.1");
    let review = admitted().to_string();
    let statuses = [review.as_str(), "{}", &review]
        .map(|it| exchange(&mut stream, "POST", "/validate", it.as_bytes()).0);
    assert_eq!(statuses, [200, 400, 200]);
}

#[test]
fn answers_over_http_2() {
    const DATA: u8 = 0;
    const HEADERS: u8 = 1;
    const SETTINGS: u8 = 4;
    const END_STREAM: u8 = 1;
    const END_HEADERS: u8 = 4;
    let frame = |kind: u8, flags: u8, stream: u8, payload: &[u8]| {
        [
            &(payload.len() as u32).to_be_bytes()[1..],
            &[kind, flags, 0, 0, 0, stream],
            payload,
        ]
        .concat()
    };
    let request = [
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec(),
        frame(SETTINGS, 0, 0, b""),
        // POST, https, the path and the authority, in HPACK.
        frame(
            HEADERS,
            END_HEADERS,
            1,
            b"\x83\x87\x04\x09/validate\x01\x09localhost",
        ),
        frame(DATA, END_STREAM, 1, admitted().to_string().as_bytes()),
    ];
    let server = LocalServer::new();
    let mut stream = server.tls("h2");
    stream.write_all(&request.concat()).unwrap();
    assert_eq!(stream.conn.alpn_protocol(), Some(&b"h2"[..]));
    let answer: Value = loop {
        let mut head = [0; 9];
        stream.read_exact(&mut head).unwrap();
        let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
        stream.read_exact(&mut payload).unwrap();
        if head[3] == DATA {
            break serde_json::from_slice(&payload).unwrap();
        }
    };
    assert_admits(&answer["response"]);
}

#[test]
fn probes_are_on_the_admin_address_and_reviews_are_not() {
    let server = LocalServer::new();
    assert_eq!(
        [server.get("/healthz").0, server.get("/readyz").0],
        [200, 200]
    );
    assert_eq!(
        exchange(&mut server.connect_to_admin(), "POST", "/validate", b"").0,
        404
    );
    assert_eq!(
        exchange(&mut server.tls("http/1.1"), "GET", "/validate", b"").0,
        405
    );
}

#[test]
fn metrics_count_verdicts_and_findings() {
    let server = LocalServer::new();
    for (path, review) in [
        ("/validate", admitted()),
        ("/validate", denied()),
        ("/mutate", patched()),
    ] {
        server.ask(path, &review);
    }
    server.post("/validate", b"{}");
    let (status, metrics) = server.get("/metrics");
    assert_eq!(status, 200);
    for line in [
        r#"demarc_reviews_total{webhook="validate",verdict="allowed"} 1"#,
        r#"demarc_reviews_total{webhook="validate",verdict="denied"} 1"#,
        r#"demarc_reviews_total{webhook="validate",verdict="unreadable"} 1"#,
        r#"demarc_reviews_total{webhook="mutate",verdict="allowed"} 0"#,
        r#"demarc_reviews_total{webhook="mutate",verdict="patched"} 1"#,
        r#"demarc_review_duration_seconds_count{webhook="validate"} 2"#,
        r#"demarc_findings_total{rule="route/timeout",action="deny",dry_run="false"} 1"#,
    ] {
        assert_has(&metrics, &format!("\n{line}\n"));
    }
}

#[test]
fn logs_one_line_for_a_change_denial_or_patch_with_nothing_of_the_object() {
    let server = LocalServer::new();
    let mut dry_run = denied();
    dry_run["request"]["dryRun"] = true.into();
    for (path, review) in [
        ("/validate", admitted()),
        ("/validate", dry_run),
        ("/mutate", patched()),
    ] {
        server.ask(path, &review);
    }
    let (change, denial, patch) = (server.next_line(), server.next_line(), server.next_line());
    assert_eq!(
        [&change["message"], &change["actor"], &change["authority"]],
        ["change", SHOP, "shop"]
    );
    for (field, value) in [
        ("message", json!("denied")),
        ("uid", json!("uid-shop")),
        ("operation", json!("CREATE")),
        ("object", json!("VirtualService shop/web")),
        ("user", json!(SHOP)),
        ("dry_run", json!(true)),
        ("findings", json!("deny route/timeout spec.http[0].timeout")),
    ] {
        assert_eq!(denial[field], value, "{denial}");
    }
    assert_eq!(
        [&patch["message"], &patch["object"]],
        ["patched", "VirtualService payments/web"]
    );
    assert_lacks(&format!("{change}{denial}{patch}"), CONTENT);
}

#[test]
fn a_log_line_that_is_cut_short_keeps_the_denial() {
    let folder = Folder::new();
    folder.write(
        "policy/mesh.yaml",
        crate::MESH.replace("rules: {", "rules: {isolation/host: {mode: warn}, "),
    );
    let (server, mut review) = (
        LocalServer::start(folder, "--dev-cert-out tls.crt"),
        denied(),
    );
    review["request"]["object"]["spec"]["hosts"] =
        (0..9).map(|n| format!("{n}.example.org")).collect();
    server.ask("/validate", &review);
    let findings = server.next_line()["findings"].take();
    assert!(
        findings
            .as_str()
            .is_some_and(|it| it.starts_with("deny route/timeout") && it.ends_with("2 more")),
        "{findings}"
    );
}
