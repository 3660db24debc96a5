//! The protocol that Istio gives a port.

use crate::k8s::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// HTTP in any version, or gRPC. A sidecar listens for it on the port of every address.
    Http,
    /// The same, as a forward proxy that takes every connection to the port.
    HttpProxy,
    /// Plain TCP or a database's protocol, in which the server may speak first.
    Opaque,
    /// TLS, or none that is declared. The client speaks first.
    Sniffed,
    /// UDP, for which a proxy holds nothing.
    Udp,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Port {
    pub number: u32,
    pub protocol: Protocol,
}

impl Port {
    /// `appProtocol` names the protocol, or else the start of the port's name does.
    pub fn of_service(port: Node<'_>) -> Self {
        let name = port
            .peek("appProtocol")
            .peek_text()
            .unwrap_or(port.text_at("name"));
        let protocol = match name {
            _ if port.text_at("protocol") == "UDP" => Protocol::Udp,
            "kubernetes.io/h2c" | "kubernetes.io/ws" => Protocol::Http,
            _ => named(name.split('-').next().unwrap_or_default()),
        };
        Self {
            number: number(port.peek("port")),
            protocol,
        }
    }

    pub(super) fn of_entry(port: Node<'_>) -> Self {
        Self {
            number: number(port.peek("number")),
            protocol: named(port.text_at("protocol")),
        }
    }
}

fn number(node: Node<'_>) -> u32 {
    node.to_scalar()
        .as_u64()
        .and_then(|number| number.try_into().ok())
        .unwrap_or_default()
}

fn named(name: &str) -> Protocol {
    match name.to_ascii_lowercase().as_str() {
        "http" | "http2" | "grpc" | "grpc-web" => Protocol::Http,
        "http_proxy" => Protocol::HttpProxy,
        "tcp" | "mongo" | "mysql" | "redis" => Protocol::Opaque,
        "udp" => Protocol::Udp,
        _ => Protocol::Sniffed,
    }
}
