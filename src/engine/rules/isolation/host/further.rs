//! The hosts that an operator takes from a tenant's object, as its integration names them.

use std::collections::HashSet;

use crate::engine::prelude::*;
use crate::k8s::pattern;

pub fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let mut all = scan.policy.integrations.host_fields(scan.request.kind).peekable();
    if all.peek().is_none() {
        return;
    }
    let mut reported: HashSet<_> = scan.outcome.borrow().violations.iter().map(|violation| violation.slot).collect();
    for fields in all {
        let wanted = if fields.are_published { Wanted::WHOLE } else { Wanted::OWN_OR_PUBLIC };
        for node in fields.parts.iter().flat_map(|part| pattern::select(scan.object, part)) {
            let names = node.text().unwrap_or_default().split(',').map(str::trim).filter(|name| !name.is_empty());
            let mut hosts =
                names.map(WrittenHost::literal).map(|host| if fields.are_published { host } else { host.expanded() });
            if let Some(host) = hosts.find(|host| !tenancy.admits(host, wanted))
                && reported.insert(node.id())
            {
                scan.report(node, tenancy.explain(&host, wanted));
            }
        }
    }
}
