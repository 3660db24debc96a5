//! The services that a route's or a DestinationRule's host stands for.

use crate::mesh::Host;

#[derive(Clone, PartialEq)]
pub struct Target {
    /// The host, with a short name expanded as far as `.svc`.
    pub host: Host<'static>,
}

impl Target {
    pub(super) fn parse(text: &str, namespace: &str) -> Self {
        let host = if text.contains(['.', '*']) {
            Host::parse(text).into_owned()
        } else {
            Host::parse(&[text, ".", namespace, ".svc"].concat()).into_owned()
        };
        Self { host }
    }

    /// Whether it stands for this host. istiod adds the cluster's domain to a short name.
    pub fn covers(&self, host: &Host<'_>) -> bool {
        let short = self.host.name().filter(|name| name.ends_with(".svc"));
        let domain = short.and_then(|short| host.name()?.strip_prefix(short));
        self.host.covers(host) || domain.is_some_and(|domain| domain.starts_with('.'))
    }

    /// The namespace and name of the Service that it names. Either may be `*`.
    pub fn service(&self) -> Option<(&str, &str)> {
        let mut labels = self.host.name()?.splitn(4, '.');
        match [(); 4].map(|()| labels.next()) {
            [Some(name), Some(namespace), Some("svc"), _] => Some((namespace, name)),
            [Some("*"), None | Some("svc" | "local"), ..]
            | [Some("*"), Some("cluster"), Some("local"), None] => Some(("*", "*")),
            _ => None,
        }
    }
}
