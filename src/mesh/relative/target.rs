//! The services that a route's or a DestinationRule's host stands for.

use crate::mesh::Host;

#[derive(Clone, PartialEq)]
pub struct Target {
    /// The host, with a short name expanded as far as `.svc`.
    pub host: Host<'static>,
}

impl Target {
    pub(super) fn parse(text: &str, namespace: &str) -> Self {
        let expanded = format!("{text}.{namespace}.svc");
        let text = if text.contains(['.', '*']) {
            text
        } else {
            &expanded
        };
        Self {
            host: Host::parse(text).into_owned(),
        }
    }

    /// Whether it stands for this host. istiod adds the cluster's domain to a short name.
    pub fn covers(&self, host: &Host<'_>) -> bool {
        let short = self.host.name().filter(|name| name.ends_with(".svc"));
        let domain = short.and_then(|short| host.name()?.strip_prefix(short));
        self.host.covers(host) || domain.is_some_and(|domain| domain.starts_with('.'))
    }

    /// The namespace and name of the Service that it names. Either may be `*`.
    pub fn service(&self) -> Option<(&str, &str)> {
        let labels: Vec<&str> = self.host.name()?.splitn(4, '.').collect();
        match labels[..] {
            [name, namespace, "svc", ..] => Some((namespace, name)),
            ["*"] | ["*", "svc" | "local", ..] | ["*", "cluster", "local"] => Some(("*", "*")),
            _ => None,
        }
    }
}
