//! Asks from which address the API server calls demarc.
//!
//! A replica applies a ConfigMap in a dry run. The API server calls any replica about it, which
//! answers with the caller's address in a warning, and the API server hands that warning to the
//! first. The answer comes back through the API server, so nobody else can have made the call, and
//! the replicas need no secret.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use http::header::WARNING;
use http::{HeaderMap, HeaderValue};
use http_body_util::BodyExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Resource;
use kube::api::{Patch, PatchParams};
use kube::client::Body;
use kube::core::Request;
use serde_json::{Value, json};

use super::access::Access;
use super::registration::scope::proof::{CONFIG_MAP, LABEL, WEBHOOK};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Far above the size of a challenge's review, so that a large review is not searched.
const MAX_REVIEW_BYTES: usize = 16 << 10;
const CALLED_FROM: &str = "demarc was called from ";
const RELAYED: &str = "demarc was called through a proxy";

/// What the replica that gets a challenge does with the API server's connection.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Connection {
    Keep,
    /// The API server prefers the connection that it used last. Once that is closed it takes
    /// another or dials again, perhaps from another address.
    Close,
}

/// The addresses from which the API server called, one for each phase that is registered.
pub async fn ask(access: &Access, connection: Connection) -> Result<Vec<IpAddr>> {
    tokio::time::timeout(TIMEOUT, dry_run(access, connection))
        .await
        .unwrap_or_else(|_| Err(anyhow!("no answer within {TIMEOUT:?}")))
}

async fn dry_run(access: &Access, connection: Connection) -> Result<Vec<IpAddr>> {
    // A client that was kept would stay with one of several API servers.
    let client = access.client().await?;
    let namespace: &str = client.default_namespace();
    let config_map: Value = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": CONFIG_MAP, "labels": {LABEL: connection.into_str()}},
    });
    let request = Request::new(ConfigMap::url_path(&(), Some(namespace))).patch(
        CONFIG_MAP,
        &PatchParams::apply("demarc").force().dry_run(),
        &Patch::Apply(config_map),
    )?;
    let about = || format!("cannot apply ConfigMap {namespace}/{CONFIG_MAP} in a dry run");
    let response = client.send(request.map(Body::from)).await;
    let (head, body) = response.with_context(about)?.into_parts();
    // The addresses count even if another webhook has gone on to refuse the write.
    let addresses: Vec<IpAddr> = warnings(&head.headers)
        .filter_map(|text| text.strip_prefix(CALLED_FROM)?.parse().ok())
        .collect();
    if !addresses.is_empty() {
        return Ok(addresses);
    }
    if warnings(&head.headers).any(|text| text == RELAYED) {
        bail!("the API server calls through an HTTP proxy, which hides its address");
    }
    if head.status.is_success() {
        bail!("{WEBHOOK} is not registered, or the API server cannot call it");
    }
    let status: Value =
        serde_json::from_slice(&body.collect().await?.to_bytes()).unwrap_or_default();
    let why = status.get("message").and_then(Value::as_str);
    bail!("{}: {}", about(), why.unwrap_or(head.status.as_str()))
}

fn warnings(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    headers.get_all(WARNING).iter().filter_map(warning_text)
}

fn warning_text(header: &HeaderValue) -> Option<&str> {
    let text: &str = header.to_str().ok()?;
    text.strip_prefix("299 - \"")?.strip_suffix('"')
}

/// A challenge, as the replica that is called sees it.
pub struct Challenge {
    uid: String,
    pub connection: Connection,
}

impl Challenge {
    /// `None` for any other review. A real write is never a challenge, so none escapes its verdict.
    pub fn read(review: &[u8]) -> Option<Self> {
        if review.len() > MAX_REVIEW_BYTES || !str::from_utf8(review).ok()?.contains(LABEL) {
            return None;
        }
        let review: Value = serde_json::from_slice(review).ok()?;
        let request: &Value = review.get("request")?;
        let is_challenge: bool = request.get("dryRun")? == true
            && request.get("name")? == CONFIG_MAP
            && request.pointer("/kind/group")? == ""
            && request.pointer("/kind/kind")? == "ConfigMap";
        if !is_challenge {
            return None;
        }
        let label: &Value = request.pointer("/object/metadata/labels")?.get(LABEL)?;
        let connection = if label == Connection::Close.into_str() {
            Connection::Close
        } else {
            Connection::Keep
        };
        Some(Self {
            uid: request.get("uid")?.as_str()?.to_owned(),
            connection,
        })
    }

    /// The AdmissionReview to answer with. `caller` is `None` if a proxy has relayed the call.
    pub fn answer(&self, caller: Option<IpAddr>) -> String {
        let warning: String = match caller {
            Some(address) => format!("{CALLED_FROM}{address}"),
            None => RELAYED.to_owned(),
        };
        json!({
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "response": {"uid": self.uid, "allowed": true, "warnings": [warning]},
        })
        .to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dry_run_of_that_config_map_is_a_challenge() {
        let review = json!({"request": {
            "uid": "1",
            "dryRun": true,
            "name": CONFIG_MAP,
            "kind": {"group": "", "kind": "ConfigMap"},
            "object": {"metadata": {"labels": {LABEL: "close"}}},
        }});
        let read = |review: &Value| Challenge::read(review.to_string().as_bytes());
        assert!(read(&review).unwrap().connection == Connection::Close);
        for (pointer, value) in [
            ("/request/dryRun", json!(false)),
            ("/request/name", json!("istio")),
            ("/request/kind/kind", json!("Service")),
            ("/request/kind/group", json!("example.com")),
        ] {
            let mut other = review.clone();
            *other.pointer_mut(pointer).unwrap() = value;
            assert!(read(&other).is_none(), "{pointer}");
        }
    }
}
