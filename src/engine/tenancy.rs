//! What a host is to the tenant in whose namespace it is written.

mod advice;

use crate::mesh::{Host, WrittenHost};
use crate::policy::{HostGrant, Policy, Team, Tenant, Zone};

#[derive(Clone, Copy)]
pub struct Tenancy<'a> {
    pub policy: &'a Policy,
    pub team: &'a Team,
    pub tenant: &'a Tenant,
    pub namespace: &'a str,
}

impl<'a> Tenancy<'a> {
    /// The service and the namespace in a full service name.
    fn service(self, name: &str) -> Option<(&str, &str)> {
        name.strip_suffix(self.policy.cluster_domain.as_str())?
            .strip_suffix(".svc.")?
            .rsplit_once('.')
    }

    /// The service and the namespace that a pod reaches under this name, in any of its forms.
    pub fn resolved_service<'h>(self, written: &'h WrittenHost<'_>) -> Option<(&'h str, &'h str)> {
        let name = written.host.name().filter(|_| !self.is_public(written))?;
        self.service(name)
            .or_else(|| name.strip_suffix(".svc")?.rsplit_once('.'))
            .or_else(|| self.searched_namespace(name).and(name.split_once('.')))
    }

    pub fn is_own(self, written: &WrittenHost<'_>) -> bool {
        let service = || written.host.name().and_then(|name| self.service(name));
        written.is_expanded || service().is_some_and(|(_, namespace)| namespace == self.namespace)
    }

    pub fn is_dependency(self, written: &WrittenHost<'_>) -> bool {
        let service = written.host.name().and_then(|name| self.service(name));
        service.is_some_and(|(service, namespace)| self.may_call(namespace, service))
    }

    /// Whether it is another namespace of this tenant, whose services this one may route to.
    pub fn shares_with(self, namespace: &str) -> bool {
        self.tenant.shares_namespaces
            && namespace != self.namespace
            && !namespace.contains('*')
            && self.has_namespace(namespace)
    }

    pub fn has_namespace(self, namespace: &str) -> bool {
        self.policy
            .zone_team(namespace)
            .is_some_and(|team| team.id == self.team.id)
    }

    pub fn is_sibling(self, written: &WrittenHost<'_>) -> bool {
        written
            .host
            .name()
            .and_then(|name| self.service(name))
            .is_some_and(|(_, namespace)| self.shares_with(namespace))
    }

    /// Whether its callers here may be routed for a service of another namespace.
    pub fn may_call(self, namespace: &str, service: &str) -> bool {
        self.tenant.depends_on(namespace, service) || self.shares_with(namespace)
    }

    /// Whether it is another tenant's host or service, or only poses as the name of a service.
    pub fn is_foreign(self, host: &Host<'_>) -> bool {
        let Some(name) = host.name() else {
            return false;
        };
        if name.contains(".svc.") {
            return self
                .service(name)
                .is_none_or(|(_, namespace)| self.is_neighbours(namespace));
        }
        let grantees = self
            .policy
            .hosts
            .grantees(name)
            .filter(|grantees| grantees.name != "*");
        grantees.is_some_and(|it| it.other("", Some("/"), self.team.id).is_some())
    }

    pub fn is_neighbours(self, namespace: &str) -> bool {
        matches!(self.policy.zone(namespace), Zone::Tenant(team, _) if team.id != self.team.id)
    }

    pub fn is_egress(self, written: &WrittenHost<'_>) -> bool {
        self.tenant
            .egress
            .iter()
            .any(|grant| grant.covers(&written.host))
            && !self.is_cluster_name(written)
    }

    pub fn is_outbound(self, written: &WrittenHost<'_>) -> bool {
        !self.is_own(written) && (self.is_dependency(written) || self.is_egress(written))
    }

    /// The tenant's grants of the most specific name or wildcard that covers `name`, for any of its
    /// namespaces.
    fn grants(self, name: &str) -> impl Iterator<Item = &'a HostGrant> + use<'a> {
        let granted = self
            .policy
            .hosts
            .grantees(name)
            .map(|grantees| grantees.name.as_str());
        self.tenant
            .hosts
            .iter()
            .filter(move |grant| granted.is_some() && grant.host.name() == granted)
    }

    fn grants_here(self, name: &str) -> impl Iterator<Item = &'a HostGrant> + use<'a> {
        self.grants(name)
            .filter(move |grant| grant.holds_in(self.namespace))
    }

    fn has_whole(self, name: &str) -> bool {
        self.grants_here(name).any(|grant| grant.paths.is_empty())
    }

    /// The paths that it has here, if it has only some of the host.
    pub fn paths(self, name: &str) -> Option<Vec<&'a str>> {
        let paths = Vec::from_iter(
            self.grants_here(name)
                .flat_map(|grant| &grant.paths)
                .map(String::as_str),
        );
        (!paths.is_empty() && !self.has_whole(name)).then_some(paths)
    }

    /// A more specific grant of its own, below a wildcard, that gives this namespace less.
    fn narrower_grant(self, wildcard: &Host<'_>) -> Option<&'a HostGrant> {
        let is_narrower = |grant: &&HostGrant| {
            grant.host != *wildcard
                && wildcard.covers(&grant.host)
                && !grant.host.name().is_some_and(|it| self.has_whole(it))
        };
        self.tenant.hosts.iter().find(is_narrower)
    }

    /// Whether this namespace may serve it, or some paths of it.
    pub fn is_public(self, written: &WrittenHost<'_>) -> bool {
        let Some(name) = written.host.name() else {
            return false;
        };
        if self.grants_here(name).next().is_none() {
            return false;
        }
        if name.starts_with('*')
            && (self.policy.hosts.reached(name, self.team.id).is_some()
                || self.narrower_grant(&written.host).is_some())
        {
            return false;
        }
        if !self.is_cluster_name(written) {
            return true;
        }
        // acme.shop ends like a namespace, but a grant of that very name says that it is public.
        name.contains('.')
            && !self.policy.is_service_name(name)
            && self
                .tenant
                .hosts
                .iter()
                .any(|grant| grant.host == written.host)
    }

    /// Whether it can resolve to something inside the cluster.
    pub fn is_cluster_name(self, written: &WrittenHost<'_>) -> bool {
        let (Host::Name(name) | Host::Invalid(name)) = &written.host else {
            return false;
        };
        self.policy.is_service_name(name)
            || !name.contains('.')
            || self.searched_namespace(name).is_some()
    }

    /// The namespace in `name.namespace`, which DNS search paths resolve.
    fn searched_namespace(self, name: &str) -> Option<&str> {
        let (_, namespace) = name
            .split_once('.')
            .filter(|(_, rest)| !rest.contains('.'))?;
        let is_built_in = namespace == "default" || namespace.starts_with("kube-");
        (is_built_in || !matches!(self.policy.zone(namespace), Zone::Unassigned))
            .then_some(namespace)
    }

    /// Whether a host is of one of the `wanted` classes.
    pub fn admits(self, written: &WrittenHost<'_>, wanted: Wanted) -> bool {
        (wanted.own && self.is_own(written))
            || (wanted.sibling && self.is_sibling(written))
            || (wanted.public
                && self.is_public(written)
                && (!wanted.whole || written.host.name().is_some_and(|it| self.has_whole(it))))
            || (wanted.dependency && self.is_dependency(written))
            || (wanted.egress && self.is_egress(written))
    }
}

/// The classes of host that a field may hold.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub own: bool,
    pub sibling: bool,
    pub public: bool,
    /// Whether a public host must be the tenant's with all of its paths.
    pub whole: bool,
    pub dependency: bool,
    pub egress: bool,
}

impl Wanted {
    const NONE: Self = Self {
        own: false,
        sibling: false,
        public: false,
        whole: false,
        dependency: false,
        egress: false,
    };
    pub const OWN: Self = Self {
        own: true,
        ..Self::NONE
    };
    pub const PUBLIC: Self = Self {
        public: true,
        ..Self::NONE
    };
    pub const WHOLE: Self = Self {
        whole: true,
        ..Self::PUBLIC
    };
    pub const EGRESS: Self = Self {
        egress: true,
        ..Self::NONE
    };
    pub const OWN_OR_EGRESS: Self = Self {
        own: true,
        ..Self::EGRESS
    };
    pub const OWN_OR_PUBLIC: Self = Self {
        own: true,
        ..Self::PUBLIC
    };

    pub fn or_sibling(self) -> Self {
        Self {
            sibling: true,
            ..self
        }
    }

    pub fn or_outbound_if(self, condition: bool) -> Self {
        Self {
            dependency: self.dependency || condition,
            egress: self.egress || condition,
            ..self
        }
    }
}
