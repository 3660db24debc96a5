//! Host names and addresses, and the grants that cover them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::net::IpAddr;

use ipnet::IpNet;

use super::TeamId;

const LONGEST_NAME: usize = 255;

/// A host in the form in which hosts are compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host<'a> {
    /// In lower case and without a trailing dot. It may be `*`, or start with `*.`.
    Name(Cow<'a, str>),
    Addresses(IpNet),
    /// Neither. No grant covers it.
    Invalid(Cow<'a, str>),
}

impl<'a> Host<'a> {
    pub fn parse(written: &'a str) -> Self {
        let trimmed = written.strip_suffix('.').unwrap_or(written);
        let has_capitals = trimmed.bytes().any(|byte| byte.is_ascii_uppercase());
        let name = if has_capitals { Cow::Owned(trimmed.to_ascii_lowercase()) } else { Cow::Borrowed(trimmed) };
        if is_name(&name) {
            return Self::Name(name);
        }
        let address = name.parse::<IpAddr>().map(IpNet::from).ok();
        address.or_else(|| name.parse().ok()).map_or(Self::Invalid(name), Self::Addresses)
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
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
    };
    // Resolvers read `127.1` and `0x7f.0x1` as addresses, so a name may not end in a number.
    let is_number = |label: &str| label.starts_with("0x") || label.bytes().all(|byte| byte.is_ascii_digit());
    let fixed = name.strip_prefix("*.").unwrap_or(name);
    name == "*"
        || (name.len() <= LONGEST_NAME
            && fixed.split('.').all(is_label)
            && !fixed.rsplit('.').next().is_some_and(is_number))
}

/// `b.c` and `c` for `a.b.c`, then the empty suffix.
fn suffixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').filter_map(|(dot, _)| name.get(dot + 1..)).chain([""])
}

/// What a wildcard's names end in: `a.example` for `*.a.example`, and nothing for `*`.
fn wildcard_suffix(name: &str) -> Option<&str> {
    name.strip_prefix('*').map(|rest| rest.trim_start_matches('.'))
}

/// Which tenant serves which public name. The most specific grant owns a name.
#[derive(Default)]
pub struct HostOwners {
    names: HashMap<String, TeamId>,
    wildcards: HashMap<String, TeamId>,
    /// For a suffix, grants that end in it. Those of two tenants are enough to show that one is another's.
    below: HashMap<String, Vec<(TeamId, String)>>,
}

impl HostOwners {
    /// Returns the tenant that had this same grant before.
    pub(super) fn grant(&mut self, name: &str, tenant: TeamId) -> Option<TeamId> {
        for suffix in suffixes(name) {
            let grants = self.below.entry(suffix.to_owned()).or_default();
            if grants.len() < 2 && grants.iter().all(|(owner, _)| *owner != tenant) {
                grants.push((tenant, name.to_owned()));
            }
        }
        match wildcard_suffix(name) {
            Some(suffix) => self.wildcards.insert(suffix.to_owned(), tenant),
            None => self.names.insert(name.to_owned(), tenant),
        }
    }

    pub fn owner(&self, name: &str) -> Option<TeamId> {
        self.names.get(name).or_else(|| suffixes(name).find_map(|suffix| self.wildcards.get(suffix))).copied()
    }

    /// A grant of someone other than `tenant` that the wildcard `name` reaches into.
    pub fn reached(&self, name: &str, tenant: TeamId) -> Option<&(TeamId, String)> {
        self.below.get(wildcard_suffix(name)?)?.iter().find(|(owner, _)| *owner != tenant)
    }
}
