//! Host names and addresses, in the form in which Istio compares them.

use std::borrow::Cow;
use std::net::IpAddr;

use ipnet::IpNet;

use crate::k8s::Node;

const MAX_NAME_LENGTH: usize = 255;

/// A host in the form in which hosts are compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host<'a> {
    /// A name in lower case and without a trailing dot. It may be `*`, or start with `*.`.
    Name(Cow<'a, str>),
    /// An IP address or a CIDR.
    Addresses(IpNet),
    /// Text that is neither a name nor an address. No grant covers it.
    Invalid(Cow<'a, str>),
}

impl<'a> Host<'a> {
    pub fn parse(written: &'a str) -> Self {
        let trimmed = written.strip_suffix('.').unwrap_or(written);
        let has_capitals = trimmed.bytes().any(|byte| byte.is_ascii_uppercase());
        let name = if has_capitals {
            Cow::Owned(trimmed.to_ascii_lowercase())
        } else {
            Cow::Borrowed(trimmed)
        };
        if is_name(&name) {
            return Self::Name(name);
        }
        let address = name.parse::<IpAddr>().map(IpNet::from).ok();
        address
            .or_else(|| name.parse().ok())
            .map_or(Self::Invalid(name), Self::Addresses)
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            _ => None,
        }
    }

    /// Whether this host, as a grant, covers all of `other`.
    pub fn covers(&self, other: &Host<'_>) -> bool {
        match (self, other) {
            (Self::Name(grant), Host::Name(name)) => match grant.strip_prefix('*') {
                Some(suffix) => name.ends_with(suffix),
                None => grant == name,
            },
            (Self::Addresses(grant), Host::Addresses(addresses)) => grant.contains(addresses),
            _ => false,
        }
    }

    pub fn into_owned(self) -> Host<'static> {
        match self {
            Self::Name(name) => Host::Name(Cow::Owned(name.into_owned())),
            Self::Addresses(addresses) => Host::Addresses(addresses),
            Self::Invalid(text) => Host::Invalid(Cow::Owned(text.into_owned())),
        }
    }
}

impl std::fmt::Display for Host<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Name(text) | Self::Invalid(text) => f.write_str(text),
            Self::Addresses(addresses) => addresses.fmt(f),
        }
    }
}

fn is_name(name: &str) -> bool {
    // Resolvers read `127.1` and `0x7f.0x1` as addresses, so a name may not end in a number.
    let is_number = |label: &[u8]| label.starts_with(b"0x") || label.iter().all(u8::is_ascii_digit);
    let fixed = name.strip_prefix("*.").unwrap_or(name);
    let labels = || fixed.as_bytes().split(|byte| *byte == b'.');
    name == "*"
        || (name.len() <= MAX_NAME_LENGTH
            && labels().all(is_label)
            && !labels().next_back().is_some_and(is_number))
}

fn is_label(label: &[u8]) -> bool {
    !label.is_empty()
        && label
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

/// A host as an object writes it.
pub struct WrittenHost<'a> {
    pub text: &'a str,
    pub host: Host<'a>,
    /// Whether Istio appends the object's namespace to it.
    pub is_expanded: bool,
}

impl<'a> WrittenHost<'a> {
    /// The host in a field where Istio expands a name with no dot.
    pub fn short_or_full(node: Node<'a>) -> Option<Self> {
        Some(Self::literal(node.text()?).expanded())
    }

    /// The host as Istio reads it in a field where it expands a name with no dot.
    pub fn expanded(self) -> Self {
        Self {
            is_expanded: self.host.name().is_some() && !self.text.contains(['.', '*']),
            ..self
        }
    }

    pub fn full(node: Node<'a>) -> Option<Self> {
        node.text().map(Self::literal)
    }

    /// The host in `host`, `host:port` or `[address]:port`.
    pub fn of_authority(text: &'a str) -> Self {
        let text = text.trim();
        let host = match text.strip_prefix('[') {
            Some(rest) => rest.split(']').next(),
            None => text.split(':').next(),
        };
        Self::literal(host.unwrap_or(text))
    }

    pub fn literal(text: &'a str) -> Self {
        Self {
            text,
            host: Host::parse(text),
            is_expanded: false,
        }
    }
}
