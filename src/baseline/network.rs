//! The NetworkPolicies. They hold a pod that is in ambient mode, or gets round its sidecar, to the
//! namespaces and addresses that a sidecar would have let it reach.
//!
//! Each is written as the API server stores it, with no field left to a default, so that an audit can
//! compare the two.

use std::collections::BTreeSet;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::manifest::{Manifest, NAME, Part, SIDECARS_NAME, WAYPOINT};
use super::plan::Plan;
use super::scope::{API_SERVER, Scope};
use crate::k8s::kinds::{GATEWAY, ISTIO_GATEWAY, NETWORK_POLICY};
use crate::mesh::{Host, waypoint};
use crate::policy::Tenant;

/// The addresses of one IP version.
struct Family {
    all: &'static str,
    /// The ranges that hold pods, nodes and a cloud's metadata service.
    private: &'static [&'static str],
}

const FAMILIES: [Family; 2] = [
    Family {
        all: "0.0.0.0/0",
        private: &[
            "10.0.0.0/8",
            "100.64.0.0/10",
            "169.254.0.0/16",
            "172.16.0.0/12",
            "192.168.0.0/16",
        ],
    },
    Family {
        all: "::/0",
        private: &["fc00::/7", "fe80::/10"],
    },
];

/// The port of the tunnel that leads to a waypoint.
pub(super) const HBONE: u16 = 15008;
/// The port on which istiod serves its proxies.
const XDS: u16 = 15012;
/// The addresses from which Istio's CNI makes the kubelet's probes of an ambient pod come.
const PROBE_SOURCES: [&str; 2] = [
    "169.254.7.127/32",
    "fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128",
];
/// The label that the injector gives each pod with a sidecar.
pub(super) const SIDECAR_LABEL: &str = "security.istio.io/tlsMode";

pub fn policy(plan: &Plan<'_>, scope: &Scope<'_>) -> Manifest {
    let mut ingress = vec![json!({"from": sources(scope)})];
    if plan.has_ambient_tenants {
        ingress.push(json!({"from": PROBE_SOURCES.map(block)}));
    }
    let tunnels = &scope.tunnels_from - &scope.callers;
    if !tunnels.is_empty() {
        ingress.push(json!({"from": [namespaces(&tunnels)], "ports": [tcp(HBONE)]}));
    }
    let body = json!({"spec": {
        "podSelector": {},
        "policyTypes": ["Ingress", "Egress"],
        "ingress": ingress,
        "egress": egress(plan, scope),
    }});
    Manifest::new(Part::Network, NETWORK_POLICY, scope.namespace, NAME, body)
}

/// The way out for the granted names of a pod with a sidecar, which does not use the egress waypoint.
/// It selects by the pod, so it is right before, during and after a namespace's move.
pub fn for_sidecars(plan: &Plan<'_>, scope: &Scope<'_>) -> Option<Manifest> {
    if !has_name_grant(scope.tenant) || opens_public_addresses(plan, scope.tenant) {
        return None;
    }
    let body = json!({"spec": {
        "podSelector": {"matchLabels": {SIDECAR_LABEL: "istio"}},
        "policyTypes": ["Egress"],
        "egress": [{"to": FAMILIES.map(public_addresses)}],
    }});
    let namespace = scope.namespace;
    Some(Manifest::new(
        Part::Network,
        NETWORK_POLICY,
        namespace,
        SIDECARS_NAME,
        body,
    ))
}

/// The body of the egress waypoint's NetworkPolicy. Whoever runs the DNS of a granted name chooses
/// its address, and must not be able to choose a pod, a node or a cloud's metadata service.
pub(super) fn of_egress_waypoint<'p>(tenants: impl Iterator<Item = &'p Tenant>) -> Value {
    let mut rules = vec![json!({"to": [own_pods()], "ports": [tcp(XDS)]})];
    rules.extend(name_resolution());
    let grantees = tenants.filter(|tenant| has_name_grant(tenant));
    rules.extend(to_addresses(grantees.flat_map(granted_addresses).collect()));
    rules.push(json!({"to": FAMILIES.map(public_addresses)}));
    json!({"spec": {
        "podSelector": {"matchLabels": {waypoint::GATEWAY_NAME_LABEL: WAYPOINT}},
        "policyTypes": ["Egress"],
        "egress": rules,
    }})
}

/// Whether every pod of the tenant may reach every public address.
fn opens_public_addresses(plan: &Plan<'_>, tenant: &Tenant) -> bool {
    if plan.has_ambient_tenants {
        has_any_name(tenant)
    } else {
        has_name_grant(tenant)
    }
}

fn has_any_name(tenant: &Tenant) -> bool {
    tenant.egress.iter().any(|host| host.name() == Some("*"))
}

/// Whether the tenant is granted every outside name, or every address of an IP version.
pub fn may_call_anywhere(tenant: &Tenant) -> bool {
    has_any_name(tenant) || granted_addresses(tenant).any(|range| range.prefix_len() == 0)
}

/// Whether the tenant is granted a name, which a NetworkPolicy cannot tell from any other.
pub fn has_name_grant(tenant: &Tenant) -> bool {
    tenant.egress.iter().any(|host| host.name().is_some())
}

pub fn has_address_grant(tenant: &Tenant) -> bool {
    granted_addresses(tenant).next().is_some()
}

fn granted_addresses(tenant: &Tenant) -> impl Iterator<Item = IpNet> {
    tenant.egress.iter().filter_map(|host| match host {
        Host::Addresses(addresses) => Some(addresses.trunc()),
        _ => None,
    })
}

fn sources(scope: &Scope<'_>) -> Vec<Value> {
    let mut peers = vec![own_pods(), namespaces(&scope.callers)];
    // A gateway of the tenant's own takes connections from anywhere.
    if scope.tenant.may_write(GATEWAY) || scope.tenant.may_write(ISTIO_GATEWAY) {
        peers.extend(FAMILIES.iter().map(|family| block(family.all)));
    }
    peers
}

fn egress(plan: &Plan<'_>, scope: &Scope<'_>) -> Vec<Value> {
    let tenant = scope.tenant;
    let mut callees = scope.imported.clone();
    for (namespace, service) in &tenant.dependencies {
        // The API server is not a pod of `default`.
        if (namespace.as_str(), service.as_str()) != API_SERVER {
            callees.insert(namespace);
        }
    }
    let mut rules = vec![json!({"to": [own_pods(), namespaces(&callees)]})];
    rules.extend(name_resolution());
    let tunnels = &scope.tunnels_to - &callees;
    if !tunnels.is_empty() {
        rules.push(json!({"to": [namespaces(&tunnels)], "ports": [tcp(HBONE)]}));
    }
    rules.extend(to_addresses(granted_addresses(tenant).collect()));
    if opens_public_addresses(plan, tenant) {
        rules.push(json!({"to": FAMILIES.map(public_addresses)}));
    }
    rules
}

fn to_addresses(addresses: BTreeSet<IpNet>) -> Option<Value> {
    let blocks = addresses.iter().map(|range| block(&range.to_string()));
    (!addresses.is_empty()).then(|| json!({"to": Vec::from_iter(blocks)}))
}

fn tcp(port: u16) -> Value {
    json!({"protocol": "TCP", "port": port})
}

/// The rules for DNS. A cluster's resolver is a pod, a cache on the node or a service of the cloud,
/// so port 53 is open on every private address. OpenShift's pods listen on 5353.
fn name_resolution() -> [Value; 2] {
    let mut resolvers = vec![namespaces(&["kube-system"].into())];
    let private = FAMILIES.iter().flat_map(|family| family.private);
    resolvers.extend(private.map(|range| block(range)));
    [
        json!({"to": resolvers, "ports": udp_and_tcp(53)}),
        json!({"to": [namespaces(&["openshift-dns"].into())], "ports": udp_and_tcp(5353)}),
    ]
}

fn udp_and_tcp(port: u16) -> [Value; 2] {
    ["UDP", "TCP"].map(|protocol| json!({"protocol": protocol, "port": port}))
}

fn own_pods() -> Value {
    json!({"podSelector": {}})
}

fn namespaces(names: &BTreeSet<&str>) -> Value {
    json!({"namespaceSelector": by_name(names)})
}

/// A label selector for the Namespaces of these names.
pub(super) fn by_name(names: &BTreeSet<&str>) -> Value {
    let key = "kubernetes.io/metadata.name";
    json!({"matchExpressions": [{"key": key, "operator": "In", "values": names}]})
}

fn block(range: &str) -> Value {
    json!({"ipBlock": {"cidr": range}})
}

fn public_addresses(family: Family) -> Value {
    json!({"ipBlock": {"cidr": family.all, "except": family.private}})
}
