mod clusters;
mod limits;
mod policies;
mod routes;
mod server_names;

use self::limits::limit;
use crate::engine::prelude::*;
use crate::mesh::{DataPlane, export, header_value, headers, ingress, route};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/cost",
        summary: "What a tenant's object makes other teams' proxies hold or disclose is bounded.",
        mode: Mode::Enforce,
        kinds: &[
            VIRTUAL_SERVICE,
            DESTINATION_RULE,
            HTTP_ROUTE,
            GRPC_ROUTE,
            TCP_ROUTE,
            TLS_ROUTE,
            INGRESS,
            SERVICE,
            AUTHORIZATION_POLICY,
        ],
        parameters: &[
            Parameter {
                name: "maxMiB",
                of_type: ParameterType::Count,
                default: Some("25"),
                meaning: "The most MiB that all of a tenant's objects together make another team's \
                     proxy hold, as estimated.",
            },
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
                meaning: "The most entries of all of a DestinationRule's rings and tables. Each \
                     subset has its own.",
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
                meaning: "The most routes of an object, counting each once for every match and \
                     every host.",
            },
            Parameter {
                name: "maxKiB",
                of_type: ParameterType::Count,
                default: Some("2048"),
                meaning: "The most KiB that those routes hold together, with their compiled \
                     regexes, and the most that a waypoint holds for one AuthorizationPolicy.",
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
calls that tenant. `maxMiB` bounds the estimate for all of a tenant's objects, whichever comes last, and the denial names
the largest. The estimate counts 60 KiB for each port and subset of a service, 24 bytes for each entry of a ring on each of
those, and 5 KiB for each route on each host or port. A write that adds nothing is admitted above the limit. A loop may pass
it by a tenth with a new object, since it prunes a renamed one only afterwards.

The other parameters bound the hash rings and tables, subsets, ports, hosts and routes of one object.
A wildcard over a namespace's services, such as `*.shop.svc.cluster.local`, counts as 50 of them.

A proxy rejects a listener that has one SNI name twice, and istiod does not notice every repeat between two
VirtualServices. So `sniHosts` are in lower case, and a match that sidecars get has only one.

A header's value may not hold a command that reads the proxy's environment, files or secrets, such as
`%ENVIRONMENT(POD_NAME)%`. It would be expanded in the shared gateway or in a caller's sidecar.

An object that only the tenant's own proxies get is exempt: one that is private, or whose gateways are all in its own
namespace. A delegate is never exempt, since it goes wherever its root does.

Where the Mesh enrols ambient mode, a waypoint that other teams share may serve any of a tenant's services. The limits of one
object then also hold for a private Service, a route on a ServiceEntry, and an AuthorizationPolicy whose `targetRefs` name
Services or ServiceEntries. Such a policy counts about 3 KiB for each namespace, service account or path template, and
300 bytes for a plain value. istiod copies a rule's `when` into each of its sources or operations, and the policy to each target.
"#,
    check: Check::Tenant(check, AlreadyThere::Rollout),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if !reaches_others(scan, tenancy.namespace) {
        return;
    }
    let spec = scan.spec();
    match scan.request.kind {
        DESTINATION_RULE => clusters::check(scan),
        AUTHORIZATION_POLICY => policies::check(scan),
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
            routes::check(scan);
            check_commands(scan);
            if kind == VIRTUAL_SERVICE {
                server_names::check(scan);
            }
        }
    }
}

fn reaches_others(scan: &Scan<'_>, here: &str) -> bool {
    let (kind, spec) = (scan.request.kind, scan.spec());
    // A waypoint serves whatever names it, but gets no private route or DestinationRule.
    let has_waypoints = scan.policy.enrols(DataPlane::Ambient);
    match kind {
        AUTHORIZATION_POLICY => has_waypoints && policies::services(spec) > 0,
        DESTINATION_RULE => !export::is_private(kind, spec, here),
        SERVICE => has_waypoints || !export::is_private_service(scan.object, here),
        INGRESS => super::host::is_served(scan),
        VIRTUAL_SERVICE if virtual_service::is_delegate(spec) => true,
        VIRTUAL_SERVICE => {
            let is_own = |name: &str| {
                name != "mesh" && virtual_service::resolve_gateway(name, here).0 == here
            };
            let has_only_own_gateways = spec.get("gateways").has_items()
                && virtual_service::gateways(spec).all(|it| it.text().is_some_and(is_own));
            !has_only_own_gateways && !export::is_private(kind, spec, here)
        }
        // A route on one's own Service is for all its callers, and one on another's only for one's
        // own calls.
        _ => gateway_api::parents(spec, here).any(|parent| match parent.kind {
            SERVICE => parent.namespace == here,
            SERVICE_ENTRY => has_waypoints && parent.namespace == here,
            _ => parent.namespace != here,
        }),
    }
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
