//! The tenant's hosts on which other tenants' objects bear. Its map withholds those objects, and so
//! cannot tell what serves these hosts.

use std::collections::BTreeSet;

use crate::analysis::audience::Audience;
use crate::analysis::map::gateways::GatewayView;
use crate::analysis::map::routing::Routing;
use crate::mesh::Host;
use crate::policy::{HostGrant, Tenant};

/// The tenant's hosts for which a foreign object has routes that no grant confines.
pub fn by_routing(audience: &Audience<'_>, tenant: &Tenant, routing: &Routing) -> BTreeSet<String> {
    let mut contested: BTreeSet<String> = BTreeSet::new();
    let targets: Option<&Vec<String>> = routing.export_to.as_ref();
    if targets.is_some_and(|targets| targets.iter().all(|it| *it == routing.namespace)) {
        return contested;
    }
    let is_in_mesh: bool = routing.parents.iter().any(|it| it.gateway == "mesh");
    let is_on_own_gateway: bool = routing.parents.iter().any(|parent| {
        let mut granted = tenant.gateways.iter();
        !parent.gateway.contains('/') && parent.gateway != "mesh"
            || granted.any(|it| it.to_string() == parent.gateway)
    });
    for host in &routing.hosts {
        if audience.has_host(host) && !is_confined(audience, routing, host) {
            contested.insert(host.clone());
        }
        if host.starts_with('*') && is_on_own_gateway {
            contested.extend(covered(tenant, host));
        }
        let services: String = format!("*.svc.{}", audience.policy.cluster_domain);
        let is_of_services: bool = routing.parents.iter().any(|it| it.service.is_some());
        if is_in_mesh && !is_of_services && Host::parse(host).covers(&Host::parse(&services)) {
            contested.insert(services);
        }
    }
    contested
}

/// The tenant's hosts for which a Gateway has a server.
pub fn by_gateway(tenant: &Tenant, gateway: &GatewayView) -> BTreeSet<String> {
    let hosts = gateway.listeners.iter().flat_map(|it| &it.hosts);
    hosts.flat_map(|(_, host)| covered(tenant, host)).collect()
}

fn covered(tenant: &Tenant, written: &str) -> Vec<String> {
    let host = Host::parse(written);
    let grants = tenant.hosts.iter().filter(|grant| host.covers(&grant.host));
    grants.map(|grant| grant.host.to_string()).collect()
}

/// Whether the object's own tenant is granted the host, and its routes keep to the granted paths.
fn is_confined(audience: &Audience<'_>, routing: &Routing, host: &str) -> bool {
    let policy = audience.policy;
    let granted: Option<&str> = policy.hosts.grantees(host).map(|it| it.name.as_str());
    let owner = policy.zone_team(&routing.namespace);
    let grants: Vec<&HostGrant> = owner
        .iter()
        .flat_map(|team| &team.tenant)
        .flat_map(|tenant| &tenant.hosts)
        .filter(|grant| grant.host.name() == granted)
        .collect();
    let mut matches = routing.routes.iter().flat_map(|route| &route.matches);
    matches.all(|one| {
        let mut paths = grants.iter().flat_map(|grant| &grant.paths);
        paths.any(|path| one.path_match().is_within(path))
    })
}
