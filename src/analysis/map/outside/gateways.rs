//! The listeners of shared gateways that can take a tenant's traffic.

use std::collections::BTreeSet;

use crate::analysis::audience::{Audience, Place, WITHHELD};
use crate::analysis::map::gateways::{GATEWAY_NAME, Listener};
use crate::analysis::map::mesh::MeshView;
use crate::analysis::map::routes::RouteProtocol;
use crate::policy::Tenant;

/// Moves the gateways that bear on the tenant from `candidates` to `mesh`, which already has all
/// its routes.
pub fn share(
    audience: &Audience<'_>,
    tenant: &Tenant,
    used: &BTreeSet<String>,
    candidates: &mut MeshView,
    mesh: &mut MeshView,
) {
    let parents = mesh.routing().flat_map(|routing| &routing.parents);
    let sections: BTreeSet<String> = parents
        .filter_map(|parent| parent.section.clone())
        .collect();
    for (namespace, contents) in &mut candidates.0 {
        for mut gateway in std::mem::take(&mut contents.gateways) {
            let mut hosts = gateway
                .listeners
                .iter()
                .flat_map(|listener| &listener.hosts);
            let has_own_host = hosts.any(|(_, host)| audience.has_host(host));
            if !(used.contains(&gateway.name)
                || has_own_host && audience.sees_gateway_name(&gateway.name))
            {
                continue;
            }
            gateway
                .listeners
                .retain(|listener| !is_port_of_another(audience, tenant, &gateway.name, listener));
            for listener in &mut gateway.listeners {
                narrow_hosts(audience, namespace, listener);
                // The name says whom a listener is for, and matters only to a route that picks it.
                if !sections.contains(&listener.name) {
                    listener.name.clear();
                }
            }
            gateway
                .listeners
                .retain(|listener| !listener.hosts.is_empty());
            gateway.selector.retain(|key, value| {
                key == GATEWAY_NAME
                    || !(audience.names_another(key) || audience.names_another(value))
            });
            mesh.0
                .entry(namespace.clone())
                .or_default()
                .gateways
                .push(gateway);
        }
    }
}

fn is_port_of_another(
    audience: &Audience<'_>,
    tenant: &Tenant,
    gateway: &str,
    listener: &Listener,
) -> bool {
    let mut tenants = audience
        .policy
        .teams()
        .iter()
        .filter_map(|team| team.tenant.as_ref());
    listener.takes == RouteProtocol::Tcp
        && !has_port(tenant, gateway, listener)
        && tenants.any(|other| has_port(other, gateway, listener))
}

fn has_port(tenant: &Tenant, gateway: &str, listener: &Listener) -> bool {
    let mut ports = tenant
        .gateways
        .iter()
        .filter(|grant| grant.to_string() == gateway)
        .flat_map(|grant| &grant.ports);
    ports.any(|port| listener.port == u32::from(*port))
}

fn narrow_hosts(audience: &Audience<'_>, here: &str, listener: &mut Listener) {
    listener.hosts.retain_mut(|(from, host)| {
        let is_for_another = from.as_deref().is_some_and(|from| {
            from != "*" && from != here && audience.place(from) == Place::Foreign
        });
        if is_for_another {
            *from = Some(WITHHELD.to_owned());
        }
        // A listener for another's routes still takes the connection from a less specific one.
        audience.sees_host(host) && !(is_for_another && host == "*")
    });
}
