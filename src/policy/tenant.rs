//! What a tenant is granted.

use super::settings::{self, Layer};
use super::site::Site;
use super::{Glob, Host, Reach, RuleSpec, Settings, format};
use crate::kinds::Kind;
use crate::text::quoted;

pub struct Tenant {
    pub namespaces: Vec<Glob>,
    pub hosts: Vec<Host<'static>>,
    pub gateways: Vec<GatewayGrant>,
    pub egress: Vec<Host<'static>>,
    /// Namespace and service.
    pub dependencies: Vec<(String, String)>,
    pub kinds: Vec<String>,
    /// `None` where the Mesh's settings hold.
    pub(super) settings: Option<Vec<Settings>>,
}

/// All that a tenant may do on one gateway.
pub struct GatewayGrant {
    pub namespace: String,
    pub name: String,
    /// Empty where only ports are granted.
    pub hosts: Vec<Host<'static>>,
    pub ports: Vec<u16>,
}

impl Tenant {
    pub(super) fn compile(
        spec: &format::Tenant,
        site: &Site<'_>,
        catalogue: &[&'static RuleSpec],
        mesh: &Layer<'_>,
    ) -> Self {
        let layer = Layer::compile(&spec.rules, site, catalogue, Reach::Content);
        let hosts: Vec<Host> = site.each("hosts", &spec.hosts).map(|(host, site)| public_name(host, &site)).collect();
        let mut gateways = Vec::new();
        site.each("gateways", &spec.gateways).for_each(|(grant, site)| add_grant(&mut gateways, grant, &hosts, &site));
        Self {
            namespaces: spec.namespaces.iter().map(|name| Glob::new(name)).collect(),
            egress: site.each("egress", &spec.egress).map(|(host, site)| egress(host, &site)).collect(),
            dependencies: site.each("dependencies", &spec.dependencies).map(|(name, site)| pair(name, &site)).collect(),
            kinds: site.each("kinds", &spec.kinds).map(|(kind, site)| granted_kind(kind, catalogue, &site)).collect(),
            settings: (!spec.rules.is_empty()).then(|| settings::resolve(catalogue, &[&layer, mesh])),
            hosts,
            gateways,
        }
    }

    pub fn gateway(&self, namespace: &str, name: &str) -> Option<&GatewayGrant> {
        self.gateways.iter().find(|grant| grant.namespace == namespace && grant.name == name)
    }

    pub fn depends_on(&self, namespace: &str, service: &str) -> bool {
        self.dependencies.iter().any(|(granted, name)| granted == namespace && name == service)
    }

    pub fn may_write(&self, kind: Kind<'_>) -> bool {
        !kind.is_platform_only() || self.kinds.iter().any(|granted| Kind::parse(granted) == kind)
    }
}

fn add_grant(grants: &mut Vec<GatewayGrant>, written: &format::Gateway, own: &[Host<'_>], site: &Site<'_>) {
    let any_host = || vec![Host::parse("*")];
    let ((namespace, name), hosts, ports) = match written {
        format::Gateway::Whole(name) => (pair(name, site), any_host(), &[][..]),
        format::Gateway::Part { name, hosts: None, ports } if ports.is_empty() => {
            (pair(name, &site.key("name")), any_host(), &[][..])
        }
        format::Gateway::Part { name, hosts, ports } => {
            let hosts = site.narrowing("hosts", hosts).into_iter().map(|(host, site)| {
                let host = public_name(host, &site);
                if host.name().is_some() && !own.iter().any(|own| own.covers(&host) || host.covers(own)) {
                    site.warn(format!("{host} is not among the tenant's `hosts`, so this grants nothing"));
                }
                host
            });
            (pair(name, &site.key("name")), hosts.collect(), ports.as_slice())
        }
    };
    match grants.iter_mut().find(|grant| grant.namespace == namespace && grant.name == name) {
        Some(grant) => {
            grant.hosts.extend(hosts);
            grant.ports.extend(ports);
        }
        None => grants.push(GatewayGrant { namespace, name, hosts, ports: ports.to_vec() }),
    }
}

fn pair(text: &str, site: &Site<'_>) -> (String, String) {
    crate::names::namespaced(text).unwrap_or_else(|_| {
        site.error(format!("expected namespace/name, in lower case and without globs, but found {}", quoted(text)));
        Default::default()
    })
}

fn public_name(text: &str, site: &Site<'_>) -> Host<'static> {
    let host = Host::parse(text).into_owned();
    if host.name().is_none() {
        site.error(format!("{} is no host name. Write a.example or *.a.example.", quoted(text)));
    }
    host
}

fn egress(text: &str, site: &Site<'_>) -> Host<'static> {
    let host = Host::parse(text).into_owned();
    if matches!(host, Host::Invalid(_)) {
        let forms = "a.example, *.a.example, 192.0.2.0/24 or \"*\", with no scheme or port";
        site.error(format!("{} is no host name or CIDR. Write {forms}.", quoted(text)));
    }
    host
}

fn granted_kind(text: &str, catalogue: &[&RuleSpec], site: &Site<'_>) -> String {
    let kind = Kind::parse(text);
    if kind.is_platform_only() && !catalogue.iter().any(|rule| rule.kinds.contains(&kind)) {
        site.warn(format!("no content rule reads {kind}, so this tenant can write anything into one"));
    } else if kind.is_known() && !kind.is_platform_only() {
        site.warn(format!("{kind} is not platform-only, so it needs no grant"));
    }
    site.kind(text)
}

impl std::fmt::Display for GatewayGrant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
