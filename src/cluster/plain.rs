//! Plain HTTP to the port on which a pod serves its state.

use std::net::SocketAddr;

use anyhow::{Result, anyhow};
use axum::body::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, StatusCode};
use http_body_util::{BodyExt, Empty, Limited};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;

use crate::k8s::Node;

const MAX_REPLY_BYTES: usize = 256 << 20;

/// The number of the pod's port of this name.
pub fn port(pod: Node<'_>, name: &str) -> Option<u16> {
    let mut ports = pod
        .at("spec.containers")
        .children()
        .flat_map(|container| container.each("ports"));
    Some(
        ports
            .find(|port| port.text_at("name") == name)?
            .peek("containerPort")
            .number()? as u16,
    )
}

/// The pod's `ip:port`, once it has an IP.
pub fn address(pod: Node<'_>, port: u16) -> Option<String> {
    pod.text_at("status.podIP")
        .parse()
        .ok()
        .map(|ip| SocketAddr::new(ip, port).to_string())
}

/// The body, or the status if that is not 200.
pub async fn get(
    address: &str,
    path: &str,
    token: Option<&HeaderValue>,
) -> Result<Result<Bytes, StatusCode>> {
    let mut request =
        http::Request::get(format!("http://{address}{path}")).body(Empty::<Bytes>::new())?;
    request
        .headers_mut()
        .extend(token.map(|token| (AUTHORIZATION, token.clone())));
    let response = Client::builder(TokioExecutor::new())
        .build_http()
        .request(request)
        .await?;
    if response.status() != StatusCode::OK {
        return Ok(Err(response.status()));
    }
    let body = Limited::new(response.into_body(), MAX_REPLY_BYTES)
        .collect()
        .await;
    Ok(Ok(body
        .map_err(|error| anyhow!("cannot read a reply of at most 256 MiB: {error}"))?
        .to_bytes()))
}
