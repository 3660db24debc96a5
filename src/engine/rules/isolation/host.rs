mod further;
mod listeners;
mod paths;
mod pickers;
mod published;
mod references;
mod signed;
mod target_groups;

use crate::engine::prelude::*;
use crate::mesh::gateway_api::Reference;
use crate::mesh::ingress;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/host",
        summary: "A tenant configures only hosts that are its own.",
        mode: Mode::Enforce,
        kinds: &[
            VIRTUAL_SERVICE,
            DESTINATION_RULE,
            SERVICE_ENTRY,
            HTTP_ROUTE,
            GRPC_ROUTE,
            TCP_ROUTE,
            TLS_ROUTE,
            INGRESS,
            ISTIO_GATEWAY,
            GATEWAY,
            LISTENER_SET,
            X_LISTENER_SET,
        ],
        parameters: &[
            Parameter {
                name: "ingressClasses",
                of_type: ParameterType::Globs,
                default: Some(r#"["istio"]"#),
                meaning: "The Ingress classes that Istio serves.",
            },
            Parameter {
                name: "ingressControllerMode",
                of_type: ParameterType::OneOf(&["DEFAULT", "STRICT"]),
                default: Some(r#""STRICT""#),
                meaning: "As in Istio's MeshConfig. An Ingress with no class is held to the rule \
                     under `DEFAULT`, and is not read under `STRICT`.",
            },
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Istio has no ownership check of its own: a VirtualService in any namespace can take any host, and on a shared gateway
a newcomer's `/login` beats the owner's `/`.

| Kind | Requires |
|---|---|
| VirtualService | Each of `hosts` and `sniHosts` is own or public. It may be outbound if the object names no gateway but `mesh`. |
| DestinationRule | `host` is own or outbound. |
| ServiceEntry | No host is a cluster name, unless it is own. |
| Gateway API routes | With a Gateway or ListenerSet parent, `hostnames` is public, and is non-empty unless the Gateways are the tenant's own; a TCPRoute is exempt. A Service parent is in the route's namespace, or is a dependency of an HTTPRoute or GRPCRoute. A ServiceEntry parent is in the route's namespace, on one of those two kinds. |
| Ingress of a class in `ingressClasses` | Every rule has a public host, every certificate under `tls` is for public hosts, and there is no default backend. |
| Istio's Gateway | Each server's host is public, with all of its paths. On the tenant's own pods, as `isolation/gateway` defines them, it may also be own, outbound or `*`. |
| The Gateway API's Gateway | A listener's `hostname` is public, own or outbound. |
| ListenerSet | On a Gateway of another namespace, each listener has a `hostname` that is public, with all of its paths. |

```yaml
hosts: [web, web.shop.svc.cluster.local]    # own, in namespace shop
hosts: [web.shop]                           # refused: Istio does not expand it
hosts: [ledger.payments.svc.cluster.local]  # refused
```

Where a tenant has only some `paths` of a host, every match of every route stays inside them. With `/shop`:

| Match | Verdict |
|---|---|
| `exact: /shop`, `prefix: /shop/`, `regex: /shop(/.*)?`, `regex: /shop/[0-9]+` | Admitted. |
| `prefix: /shop` in a VirtualService | Refused. It is a prefix of text, which takes `/shopping` too. |
| `PathPrefix` or `Prefix` of `/shop` in an HTTPRoute or Ingress | Admitted. These go by segments. |
| No path, `ignoreUriCase`, a regex with `\|`, a `delegate`, a TCP or TLS route | Refused. |

A VirtualService for such a host is not on `mesh` unless it is private, since a sidecar uses only one for each host.

On such a host, an HTTPRoute's rule with an InferencePool has no `name`, because Istio would give its endpoint picker to
every team's rule of that name. No rule has the name that Istio makes up for another team's, `NAMESPACE.ROUTE.POSITION`.

An integration names further annotations and fields by which a
tenant steers an operator, such as ExternalDNS's host names and the routes of a Rollout.
"#,
    check: Check::Tenant(check, AlreadyThere::Spec(&[ingress::CLASS_ANNOTATION])),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    match scan.request.kind {
        _ if scan.is_platforms_own(tenancy) => return,
        VIRTUAL_SERVICE => {
            let wanted = Wanted::OWN_OR_PUBLIC.or_outbound_if(virtual_service::is_local(spec));
            virtual_service::hosts(spec)
                .for_each(|(node, host)| scan.require(tenancy, node, Some(host), wanted));
            paths::check_virtual_service(scan, tenancy);
        }
        DESTINATION_RULE => {
            let host = spec.get("host");
            scan.require(
                tenancy,
                host,
                WrittenHost::short_or_full(host),
                Wanted::OWN.or_outbound_if(true),
            );
        }
        SERVICE_ENTRY => {
            for node in spec.each("hosts") {
                let cluster_name =
                    WrittenHost::full(node).filter(|host| tenancy.is_cluster_name(host));
                scan.require(tenancy, node, cluster_name, Wanted::OWN);
            }
        }
        INGRESS => check_ingress(scan, tenancy),
        ISTIO_GATEWAY => listeners::check_servers(scan, tenancy),
        GATEWAY | LISTENER_SET | X_LISTENER_SET => listeners::check_listeners(scan, tenancy),
        HTTP_ROUTE | GRPC_ROUTE | TCP_ROUTE | TLS_ROUTE => check_route(scan, tenancy),
        _ => {}
    }
    further::check(scan, tenancy);
}

fn check_route(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    let here = tenancy.namespace;
    let kind = scan.request.kind.name;
    let is_scoped = gateway_api::is_scoped_to_callers(scan.request.kind);
    if scan.request.kind != TCP_ROUTE
        && gateway_api::parents(spec, here).any(|parent| parent.is_gateway())
    {
        if !spec.get("hostnames").has_items() && !is_on_own_gateways(spec, tenancy) {
            scan.report(
                spec.get("hostnames"),
                every_host("a route with no hostnames", tenancy),
            );
        }
        let wanted = if scan.request.kind == TLS_ROUTE {
            Wanted::WHOLE
        } else {
            Wanted::PUBLIC
        };
        spec.each("hostnames")
            .for_each(|node| scan.require(tenancy, node, WrittenHost::full(node), wanted));
        paths::check_route(scan, tenancy);
        pickers::check(scan, tenancy);
    }
    for parent in gateway_api::parents(spec, here).filter(Reference::is_service_or_entry) {
        let is_dependency =
            parent.kind == SERVICE && tenancy.may_call(parent.namespace, parent.name);
        let (name, owner) = (|| parent.quoted(), || tenancy.owner_of(parent.namespace));
        let problem = match (parent.kind, parent.namespace == here) {
            (SERVICE, true) => continue,
            (SERVICE_ENTRY, true) if is_scoped => continue,
            (SERVICE, false) if is_scoped && is_dependency => continue,
            (SERVICE, false) if !is_dependency => format!(
                "{} is a service of {}. Attach only to services of namespace {here}, or ask {} \
                 to list it under your dependencies.",
                name(),
                owner(),
                tenancy.platform()
            ),
            (SERVICE_ENTRY, false) => {
                format!(
                    "{} is a ServiceEntry of {}. Attach to one in namespace {here}.",
                    name(),
                    owner()
                )
            }
            _ => format!(
                "a {kind} on {} would take everyone's calls to it. Use an HTTPRoute, or a \
                 private VirtualService.",
                name()
            ),
        };
        scan.report(parent.node, problem);
    }
}

/// Whether Istio serves the Ingress.
pub(in crate::engine::rules) fn is_served(scan: &Scan<'_>) -> bool {
    let settings = scan.settings_of(&RULE.spec);
    match ingress::class(scan.object) {
        Some(class) => settings
            .globs("ingressClasses")
            .iter()
            .any(|glob| glob.matches(class)),
        None => settings.word("ingressControllerMode") == Some("DEFAULT"),
    }
}

fn check_ingress(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if !is_served(scan) {
        return;
    }
    let spec = scan.spec();
    if spec.get("defaultBackend").exists() {
        let message =
            "a default backend takes every host. Remove it, and write a rule for each of yours.";
        scan.report(spec.get("defaultBackend"), message.to_owned());
    }
    for host in ingress::rule_hosts(spec) {
        if let Some(message) = not_public(tenancy, host, "a rule", Wanted::PUBLIC) {
            scan.report(host, message);
        }
    }
    paths::check_ingress(scan, tenancy);
    for tls in spec.each("tls") {
        let hosts = tls.get("hosts");
        if !hosts.has_items()
            && tls
                .get("secretName")
                .text()
                .is_some_and(|name| !name.is_empty())
        {
            scan.report(hosts, every_host("a certificate with no hosts", tenancy));
        }
        for host in hosts.items() {
            if let Some(message) = not_public(tenancy, host, "a certificate", Wanted::WHOLE) {
                scan.report(host, message);
            }
        }
    }
}

/// What is wrong with the host of an Ingress's rule or certificate, which `holder` names.
fn not_public(tenancy: Tenancy<'_>, at: Node<'_>, holder: &str, wanted: Wanted) -> Option<String> {
    let Some(host) = WrittenHost::full(at).filter(|host| !host.text.is_empty()) else {
        return Some(every_host(&format!("{holder} with no host"), tenancy));
    };
    (!tenancy.admits(&host, wanted)).then(|| tenancy.explain(&host, wanted))
}

fn every_host(what: &str, tenancy: Tenancy<'_>) -> String {
    let (own, platform) = (listed(&tenancy.tenant.hosts), tenancy.platform());
    format!(
        "{what} takes every host on the gateway. Name your hosts ({own}), or ask {platform} to \
         grant you one."
    )
}

/// Whether each gateway of a route is one that the tenant runs, where every host is its to route.
fn is_on_own_gateways(spec: Node<'_>, tenancy: Tenancy<'_>) -> bool {
    let mut gateways = gateway_api::parents(spec, tenancy.namespace).filter(Reference::is_gateway);
    tenancy.tenant.may_write(GATEWAY)
        && gateways.all(|parent| parent.kind == GATEWAY && parent.namespace == tenancy.namespace)
}
