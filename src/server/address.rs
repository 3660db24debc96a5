//! Where a server listens.

use std::fmt::{self, Display, Formatter};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use anyhow::Context;
use tokio::net::TcpListener;

#[derive(Clone, Copy)]
pub enum ListenAddress {
    One(SocketAddr),
    /// This port of every address, in IPv4 and IPv6 alike.
    Every(u16),
}

impl ListenAddress {
    /// The addresses to try. IPv6's wildcard takes IPv4 too, but a kernel may lack IPv6.
    fn candidates(self) -> Vec<SocketAddr> {
        match self {
            Self::One(address) => vec![address],
            Self::Every(port) => vec![
                (Ipv6Addr::UNSPECIFIED, port).into(),
                (Ipv4Addr::UNSPECIFIED, port).into(),
            ],
        }
    }

    pub(super) async fn bind(self) -> anyhow::Result<TcpListener> {
        TcpListener::bind(self.candidates().as_slice())
            .await
            .with_context(|| format!("cannot listen on {self}"))
    }
}

impl FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match text.strip_prefix(':') {
            Some(port) => port.parse().ok().map(Self::Every),
            None => text.parse().ok().map(Self::One),
        };
        parsed.ok_or(
            "expected IP:PORT, such as 127.0.0.1:8443 or [::1]:8443, or :PORT for every address",
        )
    }
}

impl Display for ListenAddress {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(address) => address.fmt(f),
            Self::Every(port) => write!(f, ":{port}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidates(text: &str) -> Option<Vec<String>> {
        let all = text.parse::<ListenAddress>().ok()?.candidates();
        Some(all.iter().map(SocketAddr::to_string).collect())
    }

    #[test]
    fn a_bare_port_is_for_both_families() {
        assert_eq!(candidates(":8443").unwrap(), ["[::]:8443", "0.0.0.0:8443"]);
        assert_eq!(candidates("[::1]:8443").unwrap(), ["[::1]:8443"]);
        for wrong in ["8443", ":", "::1:8443", ":70000", "localhost:8443"] {
            assert_eq!(candidates(wrong), None, "{wrong}");
        }
    }
}
