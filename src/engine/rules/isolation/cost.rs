mod server_names;

use crate::engine::prelude::*;
use crate::mesh::{export, header_value, headers, ingress, re2, route};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/cost",
        summary: "What a tenant's object makes other teams' proxies hold or disclose is bounded.",
        mode: Mode::Warn,
        kinds: &[
            VIRTUAL_SERVICE,
            DESTINATION_RULE,
            HTTP_ROUTE,
            GRPC_ROUTE,
            TCP_ROUTE,
            TLS_ROUTE,
            INGRESS,
            SERVICE,
        ],
        parameters: &[
            Parameter {
                name: "maxHashSize",
                of_type: ParameterType::Count,
                default: Some("100000"),
                meaning: "The most entries of one hash ring or Maglev table.",
            },
            Parameter {
                name: "maxHashTotal",
                of_type: ParameterType::Count,
                default: Some("300000"),
                meaning: "The most entries of all of a DestinationRule's rings and tables. Each subset has its own.",
            },
            Parameter {
                name: "maxSubsets",
                of_type: ParameterType::Count,
                default: Some("50"),
                meaning: "The most subsets of a DestinationRule.",
            },
            Parameter {
                name: "maxPorts",
                of_type: ParameterType::Count,
                default: Some("100"),
                meaning: "The most ports of a Service.",
            },
            Parameter {
                name: "maxHosts",
                of_type: ParameterType::Count,
                default: Some("100"),
                meaning: "The most hosts of a route.",
            },
            Parameter {
                name: "maxRoutes",
                of_type: ParameterType::Count,
                default: Some("2000"),
                meaning: "The most routes of an object, counting each once for every match and every host.",
            },
            Parameter {
                name: "maxKiB",
                of_type: ParameterType::Count,
                default: Some("2048"),
                meaning: "The most KiB that those routes hold together, with their compiled regexes.",
            },
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
```yaml
host: web
trafficPolicy:
  loadBalancer:
    consistentHash: {httpHeaderName: x-user, ringHash: {minimumRingSize: 8000000}}  # 183 MiB in every proxy
```

Every proxy in the mesh gets a tenant's routes and DestinationRules, and builds their tables whether or not it ever
calls that tenant. The parameters bound the hash rings and tables, subsets, ports, hosts and routes of one object.
A wildcard over a namespace's services, such as `*.shop.svc.cluster.local`, counts as 50 of them.

A proxy rejects a listener that has one SNI name twice, and istiod does not notice every repeat between two
VirtualServices. So `sniHosts` are in lower case, and a match that sidecars get has only one.

A header's value may not hold a command that reads the proxy's environment, files or secrets, such as
`%ENVIRONMENT(POD_NAME)%`. It would be expanded in the shared gateway or in a caller's sidecar.

An object that only the tenant's own proxies get is exempt: one that is private, or whose gateways are all in its own
namespace. A delegate is never exempt, since it goes wherever its root does. The limits hold for each object, so bound
the number of objects with a ResourceQuota.
"#,
    check: Check::Tenant(check, AlreadyThere::Rollout),
};

/// The sizes that Envoy uses where none is written.
const DEFAULT_RING_SIZE: f64 = 1024.0;
const DEFAULT_TABLE_SIZE: f64 = 65_537.0;
/// What one instruction of a regex's program adds to Envoy's memory, as measured.
const INSTRUCTION_BYTES: usize = 22;

/// A review does not show how many services a namespace has.
const SERVICES_OF_A_WILDCARD: usize = 50;

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if !reaches_others(scan, tenancy.namespace) {
        return;
    }
    let spec = scan.spec();
    match scan.request.kind {
        DESTINATION_RULE => check_clusters(scan),
        SERVICE => {
            let ports = spec.get("ports");
            limit(
                scan,
                ports,
                ports.items().count() as f64,
                "maxPorts",
                "ports",
                "Remove those that are not in use",
            );
        }
        INGRESS => {
            limit(
                scan,
                spec,
                ingress::paths(spec).count() as f64,
                "maxRoutes",
                "routes",
                "Merge some",
            );
        }
        kind => {
            check_routes(scan);
            check_commands(scan);
            if kind == VIRTUAL_SERVICE {
                server_names::check(scan);
            }
        }
    }
}

fn reaches_others(scan: &Scan<'_>, here: &str) -> bool {
    let (kind, spec) = (scan.request.kind, scan.spec());
    match kind {
        DESTINATION_RULE => !export::is_private(kind, spec, here),
        SERVICE => {
            let names = scan
                .object
                .annotation("networking.istio.io/exportTo")
                .text()
                .unwrap_or("*");
            !names
                .split(',')
                .all(|name| export::stays_in(name.trim(), here))
        }
        INGRESS => super::host::is_served(scan) == Some(true),
        VIRTUAL_SERVICE if virtual_service::is_delegate(spec) => true,
        VIRTUAL_SERVICE => {
            let is_own = |name: &str| {
                name != "mesh" && virtual_service::resolve_gateway(name, here).0 == here
            };
            let has_only_own_gateways = spec.get("gateways").has_items()
                && virtual_service::gateways(spec).all(|it| it.text().is_some_and(is_own));
            !has_only_own_gateways && !export::is_private(kind, spec, here)
        }
        // A route on one's own Service is for all its callers, and one on another's only for one's own calls.
        _ => gateway_api::parents(spec, here).any(|parent| match parent.kind {
            SERVICE => parent.namespace == here,
            SERVICE_ENTRY => false,
            _ => parent.namespace != here,
        }),
    }
}

/// Reports a count that is above the limit in `parameter`, and returns whether it was.
fn limit(
    scan: &Scan<'_>,
    at: Node<'_>,
    count: f64,
    parameter: &str,
    what: &str,
    cure: &str,
) -> bool {
    let (max, platform) = (scan.settings.count(parameter), scan.policy.platform());
    let is_above = count > f64::from(max);
    if is_above {
        let ask = format!("or ask {platform} to raise `{parameter}`");
        scan.report(
            at,
            format!("other teams' proxies would hold {count} {what}, and the limit is {max}. {cure}, {ask}."),
        );
    }
    is_above
}

fn check_clusters(scan: &Scan<'_>) {
    let spec = scan.spec();
    let subsets = spec.get("subsets");
    limit(
        scan,
        subsets,
        subsets.items().count() as f64,
        "maxSubsets",
        "subsets",
        "Remove those that are not in use",
    );

    let mut is_reported = false;
    for (node, size) in destination_rule::settings(spec).filter_map(hash_size) {
        is_reported |= limit(
            scan,
            node,
            size,
            "maxHashSize",
            "hash entries",
            "Write a smaller size, or `exportTo: [\".\"]`",
        );
    }
    // A subset inherits the load balancer of the rule, and builds a ring of its own from it.
    let entries = |policy: Node<'_>| {
        let all = [policy].into_iter().chain(policy.each("portLevelSettings"));
        all.filter_map(hash_size).map(|(_, size)| size).sum::<f64>()
    };
    let inherited = entries(spec.get("trafficPolicy"));
    let total: f64 = destination_rule::traffic_policies(spec)
        .map(|policy| entries(policy).max(inherited))
        .sum();
    if !is_reported {
        let total = total * copies(spec.get("host")) as f64;
        let what = "hash entries for its services, subsets and ports";
        limit(
            scan,
            spec,
            total,
            "maxHashTotal",
            what,
            "Write smaller sizes, fewer subsets or no wildcard",
        );
    }
}

/// A proxy holds a copy for each service that a host stands for.
fn copies(host: Node<'_>) -> usize {
    let is_many = host
        .text()
        .is_some_and(|text| text.starts_with('*') && text.to_ascii_lowercase().contains(".svc."));
    if is_many { SERVICES_OF_A_WILDCARD } else { 1 }
}

/// The size of the ring or table that these settings ask for, and where it is written.
fn hash_size(settings: Node<'_>) -> Option<(Node<'_>, f64)> {
    let hash = settings.get("loadBalancer").get("consistentHash");
    let sizes = [hash.get("maglev").get("tableSize")]
        .into_iter()
        .chain(destination_rule::ring_sizes(hash));
    let written = sizes
        .filter_map(|node| Some((node, node.number()?)))
        .find(|(_, size)| *size > 0.0);
    let default = if hash.get("maglev").exists() {
        DEFAULT_TABLE_SIZE
    } else {
        DEFAULT_RING_SIZE
    };
    hash.exists().then(|| written.unwrap_or((hash, default)))
}

/// istiod makes one route of each match, and gives each host its own copy of them all.
fn check_routes(scan: &Scan<'_>) {
    let (kind, spec) = (scan.request.kind, scan.spec());
    let (routes, matches): (Vec<Node>, _) = match kind {
        VIRTUAL_SERVICE => (virtual_service::routes(spec).collect(), "match"),
        _ => (spec.each("rules").collect(), "matches"),
    };
    let (mut count, mut bytes) = (0, 0);
    for route in routes {
        let (copies, of_matches) = (
            route.each(matches).count().max(1),
            held_bytes(route.get(matches)),
        );
        let of_rest: usize = route
            .children()
            .filter(|part| part.key() != matches)
            .map(held_bytes)
            .sum();
        count += copies;
        bytes += of_matches + copies * of_rest;
    }
    let hosts = route::hosts(kind, spec).map(copies).sum::<usize>().max(1);
    let list = route::hosts(kind, spec)
        .next()
        .and_then(Node::parent)
        .unwrap_or(spec);
    if limit(
        scan,
        list,
        route::hosts(kind, spec).count() as f64,
        "maxHosts",
        "hosts",
        "Use a wildcard",
    ) {
        return;
    }
    if limit(
        scan,
        spec,
        (hosts * count) as f64,
        "maxRoutes",
        "routes, one for each host and match",
        "Merge some",
    ) {
        return;
    }
    let what = "KiB of routes and compiled regexes, copied for each host and match";
    limit(
        scan,
        spec,
        (hosts * bytes / 1024) as f64,
        "maxKiB",
        what,
        "Serve large bodies from a backend, and write small counts in regexes",
    );
}

/// The keys and texts at and below a value, and the programs of the regexes among them.
fn held_bytes(node: Node<'_>) -> usize {
    let text = node.peek_text().unwrap_or_default();
    let program = if route::is_regex(node) {
        re2::check(text).unwrap_or(0) as usize * INSTRUCTION_BYTES
    } else {
        0
    };
    node.key().len() + text.len() + program + node.children().map(held_bytes).sum::<usize>()
}

fn check_commands(scan: &Scan<'_>) {
    let kind = scan.request.kind;
    let changes =
        route::routes(kind, scan.spec()).flat_map(|route| headers::changes(kind, route.node));
    for header in changes.flat_map(|changes| changes.written()) {
        if let Some(command) = header
            .value
            .text()
            .and_then(header_value::disclosing_command)
        {
            let cure = "Write the value itself, or have your service set the header.";
            scan.report(
                header.value,
                format!("%{command}% would disclose what another team's proxy holds. {cure}"),
            );
        }
    }
}
