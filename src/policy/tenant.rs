//! What a tenant is granted.

use super::field::Field;
use super::format::{self, OwnNamespaces};
use super::host_grant::{HostGrant, public_name};
use super::overrides::{self, Overrides};
use super::rule_spec::{Reach, RuleSpec};
use super::settings::Settings;
use crate::glob::Glob;
use crate::k8s::Kind;
use crate::mesh::Host;
use crate::text::quoted;

pub struct Tenant {
    pub namespaces: Vec<Glob>,
    /// Whether it has `ownNamespaces: shared`.
    pub shares_namespaces: bool,
    pub hosts: Vec<HostGrant>,
    pub gateways: Vec<GatewayGrant>,
    pub egress: Vec<Host<'static>>,
    /// The namespace and name of each Service that it depends on.
    pub dependencies: Vec<(String, String)>,
    /// The namespace and name of each waypoint that it may use.
    pub waypoints: Vec<(String, String)>,
    pub kinds: Vec<String>,
    /// Each rule's settings in its namespaces, or `None` where the Mesh's hold.
    pub settings: Option<Vec<Settings>>,
}

/// All that a tenant may do on one gateway.
#[derive(PartialEq)]
pub struct GatewayGrant {
    pub namespace: String,
    pub name: String,
    /// The hosts that it may serve there. There are none where only ports are granted.
    pub hosts: Vec<Host<'static>>,
    pub ports: Vec<u16>,
}

impl Tenant {
    pub(super) fn compile(
        spec: &format::Tenant,
        at: &Field<'_>,
        catalogue: &[&'static RuleSpec],
        mesh: &Overrides<'_>,
    ) -> Self {
        let own = Overrides::compile(&spec.rules, at, catalogue, Reach::Content);
        let namespaces: Vec<Glob> = spec.namespaces.iter().map(|name| Glob::new(name)).collect();
        let hosts = Vec::from_iter(
            at.each("hosts", &spec.hosts)
                .map(|(it, at)| HostGrant::compile(it, &namespaces, &at)),
        );
        let mut gateways = Vec::new();
        at.each("gateways", &spec.gateways)
            .for_each(|(grant, at)| add_grant(&mut gateways, grant, &hosts, &at));
        Self {
            namespaces,
            shares_namespaces: spec.own_namespaces == Some(OwnNamespaces::Shared),
            egress: at
                .each("egress", &spec.egress)
                .map(|(host, at)| egress(host, &at))
                .collect(),
            dependencies: at
                .each("dependencies", &spec.dependencies)
                .map(|(name, at)| pair(name, &at))
                .collect(),
            waypoints: at
                .each("waypoints", &spec.waypoints)
                .map(|(name, at)| pair(name, &at))
                .collect(),
            kinds: at
                .each("kinds", &spec.kinds)
                .map(|(kind, at)| granted_kind(kind, catalogue, &at))
                .collect(),
            settings: (!spec.rules.is_empty())
                .then(|| overrides::resolve(catalogue, &[&own, mesh])),
            hosts,
            gateways,
        }
    }

    pub fn gateway(&self, namespace: &str, name: &str) -> Option<&GatewayGrant> {
        self.gateways
            .iter()
            .find(|grant| grant.namespace == namespace && grant.name == name)
    }

    pub fn depends_on(&self, namespace: &str, service: &str) -> bool {
        self.dependencies
            .iter()
            .any(|(granted, name)| granted == namespace && name == service)
    }

    pub fn may_write(&self, kind: Kind<'_>) -> bool {
        !kind.is_platform_only()
            || self
                .kinds
                .iter()
                .any(|granted| Kind::parse(granted) == kind)
    }
}

fn add_grant(
    grants: &mut Vec<GatewayGrant>,
    written: &format::Gateway,
    own: &[HostGrant],
    at: &Field<'_>,
) {
    let any_host = || vec![Host::parse("*")];
    let ((namespace, name), hosts, ports) = match written {
        format::Gateway::Whole(name) => (pair(name, at), any_host(), &[][..]),
        format::Gateway::Part {
            name,
            hosts: None,
            ports,
        } if ports.is_empty() => (pair(name, &at.key("name")), any_host(), &[][..]),
        format::Gateway::Part { name, hosts, ports } => {
            let hosts = at.narrowing("hosts", hosts).into_iter().map(|(host, at)| {
                let host = public_name(host, &at);
                if host.name().is_some()
                    && !own
                        .iter()
                        .any(|own| own.host.covers(&host) || host.covers(&own.host))
                {
                    at.warn(format!(
                        "{host} is not among the tenant's `hosts`, so this grants nothing"
                    ));
                }
                host
            });
            (
                pair(name, &at.key("name")),
                hosts.collect(),
                ports.as_slice(),
            )
        }
    };
    match grants
        .iter_mut()
        .find(|grant| grant.namespace == namespace && grant.name == name)
    {
        Some(grant) => {
            grant.hosts.extend(hosts);
            grant.ports.extend(ports);
        }
        None => grants.push(GatewayGrant {
            namespace,
            name,
            hosts,
            ports: ports.to_vec(),
        }),
    }
}

fn pair(text: &str, at: &Field<'_>) -> (String, String) {
    crate::k8s::names::namespaced(text).unwrap_or_else(|_| {
        at.error(format!(
            "expected namespace/name, in lower case and without globs, but found {}",
            quoted(text)
        ));
        Default::default()
    })
}

fn egress(text: &str, at: &Field<'_>) -> Host<'static> {
    let host = Host::parse(text).into_owned();
    if matches!(host, Host::Invalid(_)) {
        let forms = "a.example, *.a.example, 192.0.2.0/24 or \"*\", with no scheme or port";
        at.error(format!(
            "{} is no host name or CIDR. Write {forms}.",
            quoted(text)
        ));
    }
    host
}

fn granted_kind(text: &str, catalogue: &[&RuleSpec], at: &Field<'_>) -> String {
    let kind = Kind::parse(text);
    if kind.is_platform_only() && !catalogue.iter().any(|rule| rule.kinds.contains(&kind)) {
        at.warn(format!(
            "no content rule reads {kind}, so this tenant can write anything into one"
        ));
    } else if kind.is_known() && !kind.is_platform_only() {
        at.warn(format!("{kind} is not platform-only, so it needs no grant"));
    }
    at.kind(text)
}

impl std::fmt::Display for GatewayGrant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
