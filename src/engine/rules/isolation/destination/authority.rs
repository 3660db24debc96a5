//! The `Host` that a route sends. An own Service can be an alias for a shared proxy, such as
//! Knative's local gateway, which passes the request on to whichever service that header names.

use crate::engine::prelude::*;
use crate::mesh::{headers, route};

/// `is_local` says whether the route is only for sidecars, which may name a dependency.
pub fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>, is_local: bool) {
    let kind = scan.request.kind;
    let routes = route::routes(kind, scan.spec());
    for node in routes.flat_map(|route| headers::authorities(kind, route.node)) {
        let Some(written) = node.text().map(WrittenHost::of_authority) else {
            continue;
        };
        let Some((service, namespace)) = tenancy.resolved_service(&written) else {
            continue;
        };
        if namespace == tenancy.namespace
            || tenancy.shares_with(namespace)
            || (is_local && tenancy.may_call(namespace, service))
        {
            continue;
        }
        let message = format!(
            "{} is a service of {}, and a proxy behind this route would pass the request on to \
             it. Name a service of namespace {}.",
            quoted(written.text),
            tenancy.owner_of(namespace),
            tenancy.namespace
        );
        scan.report(node, message);
    }
}
