//! The hosts that an operator takes from a tenant's object, as its integration names them.

use std::collections::HashSet;

use crate::engine::prelude::*;

pub fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let mut all = scan
        .policy
        .integrations
        .host_fields(scan.request.kind)
        .peekable();
    if all.peek().is_none() {
        return;
    }
    let mut reported: HashSet<_> = scan
        .scanned
        .borrow()
        .violations
        .iter()
        .map(|violation| violation.slot)
        .collect();
    for fields in all {
        let wanted = Wanted {
            own: fields.are_routed(),
            whole: fields.are_published,
            ..Wanted::PUBLIC
        };
        for node in fields.values(scan.object) {
            let names = node
                .text()
                .unwrap_or_default()
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty());
            let mut hosts = names.map(WrittenHost::literal).map(|host| {
                if fields.are_routed() {
                    host.expanded()
                } else {
                    host
                }
            });
            if let Some(host) = hosts.find(|host| !tenancy.admits(host, wanted))
                && reported.insert(node.id())
            {
                scan.report(node, tenancy.explain(&host, wanted));
            }
        }
    }
}
