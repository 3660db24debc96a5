mod listeners;
pub(super) mod pods;

use super::service::GATEWAY_KEYS;
use crate::engine::prelude::*;
use crate::policy::{GatewayGrant, Use};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/gateway",
        summary: "A tenant attaches routes only to its own gateways and those it is granted.",
        mode: Mode::Enforce,
        kinds: &[
            VIRTUAL_SERVICE,
            HTTP_ROUTE,
            GRPC_ROUTE,
            TCP_ROUTE,
            TLS_ROUTE,
            ISTIO_GATEWAY,
            GATEWAY,
            LISTENER_SET,
            X_LISTENER_SET,
        ],
        parameters: &[pods::SELECTOR_SCOPE, pods::SHARED_LABELS],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Each gateway of a VirtualService, and each Gateway or ListenerSet parent of a route, is in the object's namespace or
in the Tenant's `gateways`. No parent is of an unknown kind.

- Where a grant lists `hosts`, the object's public hosts are within them.
- A TCP route has no host to tell it from a neighbour's, so it takes a whole port. It must name one that is granted
  on each gateway outside its namespace.
- A grant with `ports` and no `hosts` admits only TCP routes.
- A match with `gateways` of its own counts only on those.

In a VirtualService, `name` and `./name` mean its own namespace, and `gw.ns[.anything]` means `ns/gw`.

```yaml
gateways: [mesh, istio-ingress/public]
```

A tenant whose `kinds` grant it Gateways, waypoints or ListenerSets keeps those to pods of its own. So does an
operator in a tenant's namespace. The platform's own, in the namespace of a tenant with no such grant, are not read.

| Kind | Requires |
|---|---|
| Istio's Gateway | Its `selector` picks pods in every namespace, so one of the values is the namespace's name, or starts with that and `-`, as in `istio: shop-gateway`. A key under `istio.io` does not count, nor a value that starts with a neighbour's namespace. Without such a value, an empty selector and one with any of `sharedLabels` are refused, and any other depends on `selectorScope`. No server has `AUTO_PASSTHROUGH`. |
| The Gateway API's Gateway | An address of type `Hostname` is an own service. It is no gateway between networks, by its class, by the listener option `auto-passthrough`, or by a label or annotation that `isolation/service` refuses, since istiod copies those to its Service. What istiod pastes into manifests is one word: each listener's `protocol`, and `gateway.istio.io/name-override` and `service-account`. |
| ListenerSet | Its parent is in its namespace or granted, as for a route. Its listeners and labels are held to the same as a Gateway's. On a granted parent, a listener has a standard `protocol`, a name of at most 63 characters, and a port that is granted. HTTP may also use 80, and HTTPS and TLS 443, unless that port is granted to another tenant. |
"#,
    check: Check::Tenant(check, AlreadyThere::Spec(GATEWAY_KEYS)),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    match scan.request.kind {
        _ if scan.is_platforms_own(tenancy) => {}
        VIRTUAL_SERVICE => check_virtual_service(scan, tenancy),
        ISTIO_GATEWAY => pods::check_selector(scan, tenancy),
        GATEWAY => {
            pods::check_addresses(scan, tenancy);
            pods::check_marks(scan, tenancy);
            listeners::check(scan, tenancy);
        }
        LISTENER_SET | X_LISTENER_SET => check_listener_set(scan, tenancy),
        HTTP_ROUTE | GRPC_ROUTE | TCP_ROUTE | TLS_ROUTE => check_route(scan, tenancy),
        _ => check_operators_gateways(scan, tenancy),
    }
}

fn check_listener_set(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    pods::check_marks(scan, tenancy);
    listeners::check(scan, tenancy);
    let Some(parent) = gateway_api::parent(scan.spec(), tenancy.namespace) else {
        return;
    };
    let Some(grant) = granted(scan, tenancy, parent.node, parent.namespace, parent.name) else {
        return;
    };
    for listener in scan.spec().each("listeners") {
        listeners::check_shared(scan, tenancy, listener, grant);
    }
}

/// Checks the gateways that an operator will attach its routes to.
fn check_operators_gateways(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    for node in scan.used_as(Use::Gateway) {
        if node.is_map() {
            let parent = gateway_api::copied_parent(node, tenancy.namespace);
            if parent.is_gateway() {
                granted(scan, tenancy, node, parent.namespace, parent.name);
            }
        } else if let Some(text) = node.text() {
            let (namespace, name) = virtual_service::resolve_gateway(text, tenancy.namespace);
            granted(scan, tenancy, node, namespace, name);
        }
    }
}

fn check_virtual_service(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    let mut grants: Vec<&GatewayGrant> = Vec::new();
    for node in virtual_service::gateways(spec) {
        let Some((namespace, name)) = node
            .text()
            .map(|text| virtual_service::resolve_gateway(text, tenancy.namespace))
        else {
            continue;
        };
        let Some(grant) = granted(scan, tenancy, node, namespace, name) else {
            continue;
        };
        if grants.iter().any(|seen| std::ptr::eq(*seen, grant)) {
            continue;
        }
        grants.push(grant);
        let is_this = |text: &str| {
            virtual_service::resolve_gateway(text, tenancy.namespace) == (namespace, name)
        };
        let matches = |list| virtual_service::matches_on(spec, list, is_this);
        if !grant.hosts.is_empty() || !matches("http").is_empty() || !matches("tls").is_empty() {
            check_hosts(
                scan,
                tenancy,
                node,
                grant,
                virtual_service::hosts(spec).map(|(_, host)| host),
            );
        }
        for one in matches("tcp") {
            let port = if one.is_list_entry() {
                one.get("port")
            } else {
                one
            };
            check_port(scan, tenancy, port, one.peek("port").number(), grant);
        }
    }
}

fn check_route(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    if spec
        .get("useDefaultGateways")
        .text()
        .is_some_and(|scope| scope != "None")
    {
        scan.report(
            spec.get("useDefaultGateways"),
            "default gateways may be anyone's. Name yours under `parentRefs`.",
        );
    }
    let mut checked: Vec<&GatewayGrant> = Vec::new();
    for parent in
        gateway_api::parents(spec, tenancy.namespace).filter(|parent| !parent.is_service_or_entry())
    {
        if !parent.is_gateway() {
            let known = "a Gateway, a ListenerSet, a Service with `group: \"\"`, or a ServiceEntry \
                 with `group: networking.istio.io`";
            let message = format!(
                "{} is an unknown kind of parent. Use {known}.",
                quoted(&parent.kind.to_string())
            );
            scan.report(parent.node, message);
        } else if let Some(grant) =
            granted(scan, tenancy, parent.node, parent.namespace, parent.name)
        {
            if scan.request.kind == TCP_ROUTE {
                check_port(
                    scan,
                    tenancy,
                    parent.node.get("port"),
                    parent.node.get("port").number(),
                    grant,
                );
            } else if !checked.iter().any(|seen| std::ptr::eq(*seen, grant)) {
                checked.push(grant);
                check_hosts(
                    scan,
                    tenancy,
                    parent.node,
                    grant,
                    spec.each("hostnames").filter_map(WrittenHost::full),
                );
            }
        }
    }
}

/// The grant for a gateway outside the object's namespace. Reports one that has none.
fn granted<'a>(
    scan: &Scan<'_>,
    tenancy: Tenancy<'a>,
    at: Node<'_>,
    namespace: &str,
    name: &str,
) -> Option<&'a GatewayGrant> {
    if namespace == tenancy.namespace {
        return None;
    }
    let grant = tenancy.tenant.gateway(namespace, name);
    if grant.is_none() {
        let gateway = quoted(&format!("{namespace}/{name}"));
        let own = listed(&tenancy.tenant.gateways);
        let platform = tenancy.platform();
        scan.report(
            at,
            format!(
                "gateway {gateway} is not among yours ({own}). Use one of those, or ask \
                 {platform} to add it to your `gateways`."
            ),
        );
    }
    grant
}

fn check_hosts<'a>(
    scan: &Scan<'_>,
    tenancy: Tenancy<'_>,
    at: Node<'_>,
    grant: &GatewayGrant,
    hosts: impl Iterator<Item = WrittenHost<'a>>,
) {
    let platform = tenancy.platform();
    if grant.hosts.is_empty() {
        let ports = listed(&grant.ports);
        return scan.report(
            at,
            format!(
                "gateway {grant} is yours only for TCP routes, on port {ports}. Use another, or \
             ask {platform} for hosts on it."
            ),
        );
    }
    for host in hosts.filter(|host| {
        !grant.hosts.iter().any(|granted| granted.covers(&host.host)) && tenancy.is_public(host)
    }) {
        let (own, host) = (listed(&grant.hosts), quoted(host.text));
        scan.report(
            at,
            format!(
                "gateway {grant} is yours only for {own}, not for {host}. Use another, or ask \
             {platform} to grant that host on it."
            ),
        );
    }
}

fn check_port(
    scan: &Scan<'_>,
    tenancy: Tenancy<'_>,
    at: Node<'_>,
    port: Option<f64>,
    grant: &GatewayGrant,
) {
    if !listeners::has_port(grant, port) {
        let taken = port.map_or(
            "a TCP route with no port takes every port".to_owned(),
            |port| format!("this takes the whole of port {port}"),
        );
        let (own, platform) = (listed(&grant.ports), tenancy.platform());
        let message = format!(
            "{taken} on gateway {grant}. Name a `port` that is yours there ({own}), or ask \
             {platform} for one."
        );
        scan.report(at, message);
    }
}
