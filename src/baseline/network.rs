//! The NetworkPolicy of a tenant's namespace. It holds a pod that gets round its proxy to the
//! namespaces and addresses that the proxy would have let it reach.
//!
//! It is written as the API server stores it, with no field left to a default, so that an audit can
//! compare the two.

use std::collections::BTreeSet;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::manifest::{Manifest, NAME, Part};
use super::scope::{API_SERVER, Scope};
use crate::k8s::kinds::{GATEWAY, ISTIO_GATEWAY, NETWORK_POLICY};
use crate::mesh::Host;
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
const HBONE: u16 = 15008;

pub fn policy(scope: &Scope<'_>) -> Manifest {
    let body = json!({"spec": {
        "podSelector": {},
        "policyTypes": ["Ingress", "Egress"],
        "ingress": [{"from": sources(scope)}],
        "egress": egress(scope),
    }});
    Manifest::new(Part::Network, NETWORK_POLICY, scope.namespace, NAME, body)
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

fn egress(scope: &Scope<'_>) -> Vec<Value> {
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
    let waypoints = BTreeSet::from_iter(tenant.waypoints.iter().map(|(home, _)| home.as_str()));
    if !waypoints.is_empty() {
        let port = json!({"protocol": "TCP", "port": HBONE});
        rules.push(json!({"to": [namespaces(&waypoints)], "ports": [port]}));
    }
    let addresses = BTreeSet::from_iter(granted_addresses(tenant));
    if !addresses.is_empty() {
        let blocks = addresses.iter().map(|range| block(&range.to_string()));
        rules.push(json!({"to": Vec::from_iter(blocks)}));
    }
    if has_name_grant(tenant) {
        rules.push(json!({"to": FAMILIES.map(public_addresses)}));
    }
    rules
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
