//! A mutating webhook that the API server calls after demarc's.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::harness::{Cluster, Writer};
use crate::support::tls;

/// Gives every update of this Istio resource the patch.
pub fn register(cluster: &Cluster, resource: &str, patch: &Value) {
    let identity = tls::self_signed("127.0.0.1");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = json!({"url": format!("https://{}", listener.local_addr().unwrap()), "caBundle": STANDARD.encode(identity.cert.pem())});
    let key = PrivateKeyDer::Pkcs8(identity.key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ))
    .with_safe_default_protocol_versions()
    .unwrap()
    .with_no_client_auth()
    .with_single_cert(vec![identity.cert.into()], key);
    let (config, patch) = (
        Arc::new(config.unwrap()),
        STANDARD.encode(patch.to_string()),
    );
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let connection = ServerConnection::new(config.clone()).unwrap();
            answer(StreamOwned::new(connection, socket), &patch);
        }
    });
    let rule = json!({"apiGroups": ["networking.istio.io"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": [resource]});
    let webhook = json!({"name": "later.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": client, "rules": [rule]});
    let configuration = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "later"}, "webhooks": [webhook]});
    cluster
        .kubectl(Writer::Admin)
        .send("create", &configuration)
        .assert_succeeded();
}

fn answer(stream: impl Read + Write, patch: &str) {
    let mut stream = BufReader::new(stream);
    let head: Vec<String> = (&mut stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("Content-Length: "));
    let mut body = vec![0; length.unwrap().parse().unwrap()];
    stream.read_exact(&mut body).unwrap();
    let uid = &serde_json::from_slice::<Value>(&body).unwrap()["request"]["uid"];
    let response = json!({"uid": uid, "allowed": true, "patchType": "JSONPatch", "patch": patch});
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}).to_string();
    let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
    write!(
        stream.get_mut(),
        "{head}\r\nContent-Length: {}\r\n\r\n{review}",
        review.len()
    )
    .unwrap();
}
