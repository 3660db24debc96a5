//! Where a request comes from.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use axum::extract::FromRequestParts;
use http::header::FORWARDED;
use http::request::Parts;
use http::{HeaderName, StatusCode};

/// The far end of a request's connection, which the listener adds to its extensions.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

#[derive(Clone, Copy)]
pub struct Caller {
    pub address: IpAddr,
    /// Whether it passes on another's request, as the API server does for `pods/proxy`.
    pub is_relay: bool,
}

/// Whether a review is taken for the API server's.
#[derive(Clone, Copy)]
pub enum Standing {
    Believed,
    /// It gets the same verdict, but its effects wait for a proof, and it shares the processor and
    /// the reads of the cluster with all other such reviews.
    Unproven,
}

impl Caller {
    /// Whether it is in the same pod, as `kubectl port-forward` is. The rest of 127.0.0.0/8 does not
    /// count, because Istio's sidecar hands every request over from 127.0.0.6.
    pub fn is_local(self) -> bool {
        self.address == Ipv4Addr::LOCALHOST || self.address == Ipv6Addr::LOCALHOST
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = StatusCode;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, StatusCode> {
        let Some(Peer(address)) = head.extensions.get() else {
            return Err(StatusCode::INTERNAL_SERVER_ERROR);
        };
        Ok(Self {
            address: address.to_canonical(),
            is_relay: head.headers.keys().any(is_of_relay),
        })
    }
}

fn is_of_relay(header: &HeaderName) -> bool {
    header == FORWARDED || header.as_str().starts_with("x-forwarded-")
}
