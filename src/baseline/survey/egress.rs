//! What limits the egress of each namespace, and what goes round the egress waypoint.

use std::collections::BTreeSet;

use crate::baseline::manifest::is_baselines;
use crate::baseline::network::SIDECAR_LABEL;
use crate::k8s::{Node, ObjectId};
use crate::mesh::{Host, service_entry, waypoint};

#[derive(Default)]
pub struct Egress {
    /// The namespaces in which a NetworkPolicy limits the egress of every pod.
    pub limited: BTreeSet<String>,
    /// The NetworkPolicies that let a pod with no sidecar reach every public address.
    pub open: Vec<ObjectId>,
    /// The NetworkPolicies that allow some egress, and are not the baseline's.
    pub further: Vec<ObjectId>,
    /// The ServiceEntries whose names ztunnel answers for, and that are not the baseline's.
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub id: ObjectId,
    pub hosts: Vec<Host<'static>>,
    pub ports: Vec<String>,
    pub names_waypoint: bool,
}

impl Egress {
    pub(super) fn add_policy(&mut self, id: &ObjectId, spec: Node<'_>) {
        let selector = spec.peek("podSelector");
        let mut types = spec.peek("policyTypes").children();
        if !types.any(|it| it.peek_text() == Some("Egress")) {
            return;
        }
        if selector.children().all(|it| it.children().next().is_none()) {
            self.limited.insert(id.namespace.clone());
        }
        let rules = spec.peek("egress");
        let is_for_sidecars = selector.peek("matchLabels").peek(SIDECAR_LABEL).exists();
        if !is_for_sidecars && rules.children().any(opens_everything) {
            self.open.push(id.clone());
        }
        if rules.has_items() && !is_baselines(id) {
            self.further.push(id.clone());
        }
    }

    pub(super) fn add_entry(&mut self, id: &ObjectId, object: Node<'_>) {
        let spec = object.peek("spec");
        if !service_entry::is_called_by_name(object) || is_baselines(id) {
            return;
        }
        let hosts = spec.peek("hosts").children().filter_map(Node::peek_text);
        let ports = spec.peek("ports").children();
        self.entries.push(Entry {
            id: id.clone(),
            hosts: hosts.map(|it| Host::parse(it).into_owned()).collect(),
            ports: ports.filter_map(|it| it.peek("number").plain()).collect(),
            names_waypoint: waypoint::named(object, &id.namespace).next().is_some(),
        });
    }
}

/// Whether an egress rule allows every public address, for more than DNS.
fn opens_everything(rule: Node<'_>) -> bool {
    let (peers, ports) = (rule.peek("to"), rule.peek("ports"));
    let is_dns = |port: Node<'_>| port.peek("port").plain().as_deref() == Some("53");
    let is_any = |peer: Node<'_>| peer.text_at("ipBlock.cidr").ends_with("/0");
    (!peers.has_items() || peers.children().any(is_any))
        && !(ports.has_items() && ports.children().all(is_dns))
}
