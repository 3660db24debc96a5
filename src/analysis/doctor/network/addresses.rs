//! The addresses that a cluster's pods, Services and nodes have, or can get.

use std::collections::BTreeSet;

use ipnet::IpNet;
use kube::api::ListParams;

use crate::baseline::API_SERVER;
use crate::cluster::{Reader, Served, UNFINISHED_PODS};
use crate::k8s::{Kind, Node, Resource, kinds};
use crate::mesh::Host;

const NODE: Kind = Kind {
    name: "Node",
    group: "",
};
const SERVICE_CIDR: Kind = Kind {
    name: "ServiceCIDR",
    group: "networking.k8s.io",
};

#[derive(Default)]
pub struct Addresses {
    pods: BTreeSet<IpNet>,
    services: BTreeSet<IpNet>,
    nodes: BTreeSet<IpNet>,
    /// The addresses that a tenant must be granted if its pods call the API server.
    api_server: BTreeSet<IpNet>,
}

impl Addresses {
    /// Reads single addresses as well as ranges, since not every network plugin or release of
    /// Kubernetes shows its ranges.
    pub async fn read(&mut self, reader: &Reader) -> anyhow::Result<()> {
        reader
            .each(kinds::ENDPOINT_SLICE, |it| self.add_slice(&it))
            .await?;
        reader
            .each(kinds::SERVICE, |it| self.add_service(&it))
            .await?;
        let running = ListParams::default().fields(UNFINISHED_PODS);
        let add_pod = |pod: Resource<'_>| self.add_pod(pod.root());
        reader
            .list(&Served::core(kinds::POD), running, false, add_pod)
            .await?;
        reader.each(NODE, |it| self.add_node(it.root())).await?;
        let add_ranges = |it: Resource<'_>| self.services.extend(all(it.root().at("spec.cidrs")));
        reader.each(SERVICE_CIDR, add_ranges).await
    }

    fn add_slice(&mut self, slice: &Resource<'_>) {
        let service = slice.root().label("kubernetes.io/service-name");
        if (slice.id.namespace.as_str(), service.unwrap_or_default()) == API_SERVER {
            for endpoint in slice.root().peek("endpoints").children() {
                self.api_server.extend(all(endpoint.peek("addresses")));
            }
        }
    }

    fn add_service(&mut self, service: &Resource<'_>) {
        let addresses = all(service.root().at("spec.clusterIPs"));
        if (service.id.namespace.as_str(), service.id.name.as_str()) == API_SERVER {
            self.api_server.extend(addresses);
        } else {
            self.services.extend(addresses);
        }
    }

    fn add_pod(&mut self, pod: Node<'_>) {
        if !pod.at("spec.hostNetwork").is_true() {
            let entries = pod.at("status.podIPs").children();
            self.pods
                .extend(entries.filter_map(|it| one(it.peek("ip"))));
        }
    }

    fn add_node(&mut self, node: Node<'_>) {
        self.pods.extend(all(node.at("spec.podCIDRs")));
        // An external address offers a pod no more than it offers the internet.
        for entry in node.at("status.addresses").children() {
            if entry.text_at("type") == "InternalIP" {
                self.nodes.extend(one(entry.peek("address")));
            }
        }
    }

    /// Which of pods, Services and nodes have an address in `range`, outside the `excepted` ones.
    pub fn within(&self, range: IpNet, excepted: &[IpNet]) -> Vec<&'static str> {
        if self.api_server.contains(&range) {
            return Vec::new();
        }
        let is_reached = |own: &IpNet| {
            (range.contains(own) || own.contains(&range))
                && !excepted.iter().any(|it| it.contains(own))
        };
        let mut reached = Vec::new();
        for (name, own) in [
            ("pods", &self.pods),
            ("Services", &self.services),
            ("nodes", &self.nodes),
        ] {
            if own.iter().any(is_reached) {
                reached.push(name);
            }
        }
        reached
    }
}

fn one(node: Node<'_>) -> Option<IpNet> {
    match Host::parse(node.peek_text()?) {
        Host::Addresses(addresses) => Some(addresses),
        _ => None,
    }
}

fn all(list: Node<'_>) -> impl Iterator<Item = IpNet> {
    list.children().filter_map(one)
}
