//! The egress waypoint, which makes a grant of names exact in ambient mode.
//!
//! ztunnel has no REGISTRY_ONLY, and a NetworkPolicy knows no names. So a tenant's pods get no public
//! address, and ztunnel sends each granted name to a waypoint that admits only its grantees. The
//! waypoint is in the root namespace, where no tenant can attach a route to it or copy its labels.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::manifest::{Manifest, Part, WAYPOINT};
use super::network;
use super::plan::Plan;
use crate::glob::Glob;
use crate::k8s::kinds::{AUTHORIZATION_POLICY, CONFIG_MAP, GATEWAY, NETWORK_POLICY, SERVICE_ENTRY};
use crate::mesh::{Host, waypoint};
use crate::policy::{Policy, Tenant, Zone};

/// The number, name and protocol of each port that a name is served on. A grant names no port.
pub const PORTS: [(u16, &str, &str); 2] = [(80, "http", "HTTP"), (443, "tls", "TLS")];

/// The granted names that the waypoint serves.
pub fn names<'p>(plan: &Plan<'p>) -> BTreeSet<&'p str> {
    if !plan.has_ambient_tenants {
        return BTreeSet::new();
    }
    tenants(plan.policy)
        .flat_map(|tenant| &tenant.egress)
        .filter_map(Host::name)
        .filter(|name| can_be_served(plan.policy, name))
        .collect()
}

/// Whether Istio takes the name in a ServiceEntry, and it is no Service's. ztunnel answers every
/// pod's queries for it, so an entry for a Service's name would take that Service's calls.
fn can_be_served(policy: &Policy, name: &str) -> bool {
    let Some((_, parent)) = name.split_once('.') else {
        return false;
    };
    let is_searched = !parent.contains('.') && !matches!(policy.zone(parent), Zone::Unassigned);
    let service = format!("svc.{}", policy.cluster_domain);
    !name.contains('_')
        && !is_searched
        && !policy.is_service_name(name)
        && !Host::parse(name).covers(&Host::parse(&service))
}

fn tenants(policy: &Policy) -> impl Iterator<Item = &Tenant> {
    policy.teams().iter().filter_map(|it| it.tenant.as_ref())
}

pub(super) fn manifests(plan: &Plan<'_>) -> Vec<Manifest> {
    let names = names(plan);
    if names.is_empty() {
        return Vec::new();
    }
    let root = &plan.policy.root_namespace;
    let manifest = |kind, name: &str, body| Manifest::new(Part::Egress, kind, root, name, body);
    let reach = network::of_egress_waypoint(tenants(plan.policy));
    let mut all = vec![
        manifest(CONFIG_MAP, WAYPOINT, options()),
        manifest(GATEWAY, WAYPOINT, gateway()),
        manifest(NETWORK_POLICY, WAYPOINT, reach),
    ];
    for host in names {
        let name = match host.strip_prefix("*.") {
            Some(parent) => format!("{WAYPOINT}-below.{parent}"),
            None => format!("{WAYPOINT}.{host}"),
        };
        let allowance = allowance(plan, &name, host);
        all.push(manifest(SERVICE_ENTRY, &name, entry(host)));
        all.push(manifest(AUTHORIZATION_POLICY, &name, allowance));
    }
    all
}

/// What istiod lays over the waypoint's Deployment. Every tenant's names pass it, so it must
/// outlast the drain of a node.
fn options() -> Value {
    json!({"data": {
        "deployment": "spec: {replicas: 2}",
        "podDisruptionBudget": "spec: {maxUnavailable: 1}",
    }})
}

fn gateway() -> Value {
    json!({"spec": {
        "gatewayClassName": waypoint::CLASS,
        "infrastructure": {"parametersRef": {"group": "", "kind": "ConfigMap", "name": WAYPOINT}},
        "listeners": [{
            "name": "mesh",
            "port": network::HBONE,
            "protocol": "HBONE",
            "allowedRoutes": {"namespaces": {"from": "Same"}},
        }],
    }})
}

/// `exportTo` hides the entry from sidecars and from other waypoints, which would call the host
/// themselves. ztunnel does not read it.
fn entry(host: &str) -> Value {
    let ports = PORTS.map(
        |(number, name, protocol)| json!({"number": number, "name": name, "protocol": protocol}),
    );
    let is_wildcard = host.starts_with('*');
    json!({
        "metadata": {"labels": {waypoint::USE_LABEL: WAYPOINT}},
        "spec": {
            "hosts": [host],
            "exportTo": ["."],
            "resolution": if is_wildcard { "DYNAMIC_DNS" } else { "DNS" },
            "ports": ports,
        },
    })
}

fn allowance(plan: &Plan<'_>, entry: &str, host: &str) -> Value {
    let from = json!([{"source": {"namespaces": callers(plan, host)}}]);
    // Under a wildcard, the waypoint connects to whichever name the caller sends.
    let rules = if host.starts_with('*') {
        json!([
            {"from": from, "to": [{"operation": {"hosts": [host]}}]},
            {"from": from, "when": [{"key": "connection.sni", "values": [host]}]},
        ])
    } else {
        json!([{"from": from}])
    };
    let target = json!({"group": SERVICE_ENTRY.group, "kind": SERVICE_ENTRY.name, "name": entry});
    json!({"spec": {"targetRefs": [target], "rules": rules}})
}

/// The namespaces of the host's grantees, and those of the platform zone, whose calls ztunnel sends
/// to the waypoint too.
fn callers<'p>(plan: &Plan<'p>, host: &str) -> BTreeSet<&'p str> {
    let host = Host::parse(host);
    let globs = tenants(plan.policy)
        .filter(|tenant| tenant.egress.iter().any(|grant| grant.covers(&host)))
        .flat_map(|tenant| &tenant.namespaces)
        .chain(&plan.policy.platform_namespaces);
    let mut callers = BTreeSet::from([plan.policy.root_namespace.as_str()]);
    for glob in globs {
        if is_istios_form(glob) {
            callers.insert(glob.as_str());
        } else {
            let known = plan.scopes.keys().chain(&plan.platform);
            callers.extend(known.filter(|namespace| glob.matches(namespace)));
        }
    }
    callers
}

/// Whether Istio reads the glob as demarc does: it is a name, or a prefix and `*`.
fn is_istios_form(glob: &Glob) -> bool {
    glob.is_literal() || glob.as_str().strip_suffix('*') == Some(glob.prefix())
}
