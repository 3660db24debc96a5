//! The hosts that a tenant's own Gateway or ListenerSet binds.

use crate::engine::prelude::*;
use crate::engine::rules::isolation::gateway::pods::{self, SelectedPods};

pub fn check_servers(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let is_on_own_pods = pods::selected(scan, tenancy) != SelectedPods::Others;
    let wanted = if is_on_own_pods {
        Wanted::OWN_OR_PUBLIC.or_outbound_if(true)
    } else {
        Wanted::WHOLE
    };
    for node in scan
        .spec()
        .each("servers")
        .flat_map(|server| server.each("hosts"))
    {
        let Some(text) = node.text() else { continue };
        // What stands before a slash says whose routes may attach.
        let name = text.split_once('/').map_or(text, |(_, name)| name);
        if name != "*" {
            scan.require(tenancy, node, Some(WrittenHost::literal(name)), wanted);
        } else if !is_on_own_pods {
            scan.report(node, super::every_host("`*`", tenancy));
        }
    }
}

pub fn check_listeners(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let is_shared = gateway_api::parent(scan.spec(), tenancy.namespace)
        .is_some_and(|it| it.namespace != tenancy.namespace);
    let wanted = if is_shared {
        Wanted::WHOLE
    } else {
        Wanted::OWN_OR_PUBLIC.or_outbound_if(true)
    };
    for listener in scan.spec().each("listeners") {
        let node = listener.get("hostname");
        match WrittenHost::full(node) {
            None if is_shared && !gateway_api::takes_its_port(listener) => {
                scan.report(
                    node,
                    super::every_host("a listener with no hostname", tenancy),
                );
            }
            host => scan.require(tenancy, node, host, wanted),
        }
    }
}
