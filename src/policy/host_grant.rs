//! What a tenant is granted of one public host.

use std::fmt::{self, Display, Formatter};

use super::field::Field;
use super::format;
use crate::glob::Glob;
use crate::mesh::Host;
use crate::text::{listed, quoted};

/// The most segments in a granted path.
pub const MAX_PATH_DEPTH: usize = 32;

/// An entry of a Tenant's `hosts`.
#[derive(PartialEq)]
pub struct HostGrant {
    pub host: Host<'static>,
    /// The granted paths, without a trailing slash. With none, all of the host is granted.
    pub paths: Vec<String>,
    /// The namespaces that may use the grant. With none, all of the tenant's may.
    pub namespaces: Vec<Glob>,
}

impl HostGrant {
    pub(super) fn compile(written: &format::Host, own: &[Glob], at: &Field<'_>) -> Self {
        let (host, paths, namespaces) = match written {
            format::Host::Whole(host) => (public_name(host, at), &None, &None),
            format::Host::Part {
                host,
                paths,
                namespaces,
            } => (public_name(host, &at.key("host")), paths, namespaces),
        };

        Self {
            host,
            paths: at
                .narrowing("paths", paths)
                .iter()
                .map(|(text, at)| path(text, at))
                .collect(),
            namespaces: at
                .narrowing("namespaces", namespaces)
                .into_iter()
                .map(|(name, at)| own_namespace(name, own, &at))
                .collect(),
        }
    }

    pub fn holds_in(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|glob| glob.matches(namespace))
    }
}

impl Display for HostGrant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.host.fmt(f)?;
        if !self.paths.is_empty() {
            write!(f, " under [{}]", listed(&self.paths))?;
        }
        if !self.namespaces.is_empty() {
            write!(f, " from [{}]", listed(&self.namespaces))?;
        }
        Ok(())
    }
}

/// A glob of namespaces, which must match some of the tenant's `own`.
fn own_namespace(name: &str, own: &[Glob], at: &Field<'_>) -> Glob {
    let glob = at.namespace_glob(name);
    if own.iter().all(|own| own.overlap(&glob).is_none()) {
        at.error(format!(
            "{} is not among the tenant's `namespaces`",
            quoted(name)
        ));
    }
    glob
}

pub(super) fn public_name(text: &str, at: &Field<'_>) -> Host<'static> {
    let host = Host::parse(text).into_owned();
    if host.name().is_none() {
        at.error(format!(
            "{} is no host name. Write a.example or *.a.example.",
            quoted(text)
        ));
    }
    host
}

pub fn is_path_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..")
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._~:@".contains(c))
}

fn path(text: &str, at: &Field<'_>) -> String {
    let path = text.strip_suffix('/').unwrap_or(text);
    if text == "/" {
        at.error("`/` is all of the host, so leave `paths` out");
    } else if path.matches('/').count() > MAX_PATH_DEPTH {
        at.error(format!("a path has at most {MAX_PATH_DEPTH} segments"));
    } else if !path
        .strip_prefix('/')
        .is_some_and(|rest| rest.split('/').all(is_path_segment))
    {
        at.error(format!(
            "{} is no path. Write /a or /a/b, with no glob: it covers what is below it.",
            quoted(text)
        ));
    }
    path.to_owned()
}

/// Whether `path` is `outer` or below it, by whole segments.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
