//! What a host is to the tenant in whose namespace it is written.

mod advice;

use crate::mesh::{Host, WrittenHost};
use crate::policy::{Policy, Team, Tenant, Zone};

#[derive(Clone, Copy)]
pub struct Tenancy<'a> {
    pub policy: &'a Policy,
    pub team: &'a Team,
    pub tenant: &'a Tenant,
    pub namespace: &'a str,
}

impl Tenancy<'_> {
    /// The service and the namespace in a full service name.
    fn service(self, name: &str) -> Option<(&str, &str)> {
        name.strip_suffix(self.policy.cluster_domain.as_str())?.strip_suffix(".svc.")?.rsplit_once('.')
    }

    pub fn is_own(self, written: &WrittenHost<'_>) -> bool {
        let service = || written.host.name().and_then(|name| self.service(name));
        written.is_expanded || service().is_some_and(|(_, namespace)| namespace == self.namespace)
    }

    pub fn is_dependency(self, written: &WrittenHost<'_>) -> bool {
        let service = written.host.name().and_then(|name| self.service(name));
        service.is_some_and(|(service, namespace)| self.tenant.depends_on(namespace, service))
    }

    pub fn is_egress(self, written: &WrittenHost<'_>) -> bool {
        self.tenant.egress.iter().any(|grant| grant.covers(&written.host)) && !self.is_cluster_name(written)
    }

    pub fn is_outbound(self, written: &WrittenHost<'_>) -> bool {
        !self.is_own(written) && (self.is_dependency(written) || self.is_egress(written))
    }

    pub fn is_public(self, written: &WrittenHost<'_>) -> bool {
        let (hosts, us) = (&self.policy.hosts, self.team.id);
        let is_ours = |name: &str| hosts.owner(name) == Some(us) && hosts.reached(name, us).is_none();
        // acme.shop ends like a namespace, but a grant of that very name says that it is public.
        let is_meant = |name: &str| {
            name.contains('.') && !self.policy.is_service_name(name) && self.tenant.hosts.contains(&written.host)
        };
        written.host.name().is_some_and(|name| is_ours(name) && (!self.is_cluster_name(written) || is_meant(name)))
    }

    /// Whether it can resolve to something inside the cluster.
    pub fn is_cluster_name(self, written: &WrittenHost<'_>) -> bool {
        let (Host::Name(name) | Host::Invalid(name)) = &written.host else { return false };
        self.policy.is_service_name(name) || !name.contains('.') || self.searched_namespace(name).is_some()
    }

    /// The namespace in `name.namespace`, which DNS search paths resolve.
    fn searched_namespace(self, name: &str) -> Option<&str> {
        let (_, namespace) = name.split_once('.').filter(|(_, rest)| !rest.contains('.'))?;
        let is_built_in = namespace == "default" || namespace.starts_with("kube-");
        (is_built_in || !matches!(self.policy.zone(namespace), Zone::Unassigned)).then_some(namespace)
    }

    /// Whether a host is of one of the `wanted` classes.
    pub fn admits(self, written: &WrittenHost<'_>, wanted: Wanted) -> bool {
        (wanted.own && self.is_own(written))
            || (wanted.public && self.is_public(written))
            || (wanted.dependency && self.is_dependency(written))
            || (wanted.egress && self.is_egress(written))
    }
}

/// The classes of host that a field may hold.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub own: bool,
    pub public: bool,
    pub dependency: bool,
    pub egress: bool,
}

impl Wanted {
    const NONE: Self = Self { own: false, public: false, dependency: false, egress: false };
    pub const OWN: Self = Self { own: true, ..Self::NONE };
    pub const PUBLIC: Self = Self { public: true, ..Self::NONE };
    pub const EGRESS: Self = Self { egress: true, ..Self::NONE };
    pub const OWN_OR_EGRESS: Self = Self { own: true, ..Self::EGRESS };
    pub const OWN_OR_PUBLIC: Self = Self { own: true, ..Self::PUBLIC };

    pub fn or_outbound_if(self, condition: bool) -> Self {
        Self { dependency: self.dependency || condition, egress: self.egress || condition, ..self }
    }
}
