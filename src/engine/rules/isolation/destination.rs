mod authority;

use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/destination",
        summary: "A tenant sends traffic only to its own services, or to what it may call.",
        mode: Mode::Enforce,
        kinds: &[
            VIRTUAL_SERVICE,
            HTTP_ROUTE,
            GRPC_ROUTE,
            TCP_ROUTE,
            TLS_ROUTE,
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Otherwise a tenant could publish a neighbour's service under the gateway's identity, or mirror traffic into it.

| Kind | Requires |
|---|---|
| VirtualService | Each destination and mirror is own. It may be outbound if the object has hosts and names no gateway but `mesh`. A `delegate` is in the same namespace. |
| Gateway API routes | Each backend, mirror and external-auth target is in the route's namespace. It may be a dependency on an HTTPRoute or GRPCRoute that has no parent Service or ServiceEntry in its own namespace. |

A backend of kind `Hostname` goes round ReferenceGrant. It is an own full name, or an egress host when every parent
is a ServiceEntry.

A route that rewrites the authority, or sets the `Host` header, names no service of another namespace there, because a
proxy such as Knative's local gateway would pass the request on to it. A route for sidecars alone may name a dependency.

With `ownNamespaces: shared`, a destination or backend may also be a service of the tenant's other namespaces.
"#,
    check: Check::Tenant(check, AlreadyThere::Spec(&[])),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if scan.request.kind == VIRTUAL_SERVICE {
        check_virtual_service(scan, tenancy)
    } else {
        check_route(scan, tenancy)
    }
}

fn check_virtual_service(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let (spec, here) = (scan.spec(), tenancy.namespace);
    let is_local = virtual_service::is_local(spec);
    authority::check(scan, tenancy, is_local);
    for node in virtual_service::destinations(spec).map(|destination| destination.get("host")) {
        match WrittenHost::short_or_full(node) {
            Some(host) if !is_local && tenancy.is_outbound(&host) && !tenancy.is_sibling(&host) => {
                let message = format!(
                    "{} is yours to call, but not to route to from a gateway or a delegate. \
                     Route to a service of namespace {here} that calls it.",
                    quoted(host.text)
                );
                scan.report(node, message);
            }
            host => scan.require(
                tenancy,
                node,
                host,
                Wanted::OWN.or_sibling().or_outbound_if(is_local),
            ),
        }
    }
    for node in spec
        .each("http")
        .map(|route| route.get("delegate").get("namespace"))
    {
        if let Some(namespace) = node
            .text()
            .filter(|namespace| !namespace.is_empty() && *namespace != here)
        {
            let message = format!(
                "this delegates to {}. Delegate only within namespace {here}.",
                tenancy.owner_of(namespace)
            );
            scan.report(node, message);
        }
    }
}

fn check_route(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let (spec, here) = (scan.spec(), tenancy.namespace);
    let parents = || gateway_api::parents(spec, here);
    let only_entries =
        parents().next().is_some() && parents().all(|parent| parent.kind == SERVICE_ENTRY);
    let may_reach_dependencies = gateway_api::is_scoped_to_callers(scan.request.kind)
        && !parents().any(|parent| parent.is_service_or_entry() && parent.namespace == here);
    let is_local = parents().all(|parent| parent.is_service_or_entry());
    authority::check(scan, tenancy, is_local);
    for target in gateway_api::targets(spec, here) {
        if target.kind.name == "Hostname" {
            let wanted = if only_entries {
                Wanted::OWN_OR_EGRESS
            } else {
                Wanted::OWN
            }
            .or_sibling();
            match WrittenHost::literal(target.name) {
                host if !only_entries && tenancy.is_egress(&host) => {
                    let name = quoted(host.text);
                    let cure = "Make your ServiceEntry for it the route's only parent.";
                    scan.report(
                        target.node,
                        format!("{name} is yours to call, but not to publish. {cure}"),
                    );
                }
                host => scan.require(tenancy, target.node, Some(host), wanted),
            }
        } else if target.namespace != here
            && !(target.kind == SERVICE && tenancy.shares_with(target.namespace))
        {
            let is_dependency =
                target.kind == SERVICE && tenancy.tenant.depends_on(target.namespace, target.name);
            let advice = match (is_dependency, may_reach_dependencies) {
                (true, true) => continue,
                (true, false) => {
                    ": this route would send others' calls to your dependency".to_owned()
                }
                (false, true) => format!(
                    ", or ask {} to list it under your dependencies",
                    tenancy.platform()
                ),
                (false, false) => String::new(),
            };
            let (name, owner) = (target.quoted(), tenancy.owner_of(target.namespace));
            scan.report(
                target.node,
                format!("{name} is a backend of {owner}. Use one in namespace {here}{advice}."),
            );
        }
    }
}
