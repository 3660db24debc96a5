mod gateway_route;
mod headers;
mod ingress_path;
mod istio_route;
mod policy;
mod server_names;
mod traffic_policy;
mod values;
mod waypoint;

use crate::engine::prelude::*;
use crate::engine::rules::isolation::host;
use crate::mesh::{DataPlane, route};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "route/valid",
        summary: "Envoy accepts what istiod makes of a route, a DestinationRule or an AuthorizationPolicy.",
        mode: Mode::Enforce,
        kinds: &[
            VIRTUAL_SERVICE,
            DESTINATION_RULE,
            HTTP_ROUTE,
            GRPC_ROUTE,
            TLS_ROUTE,
            INGRESS,
            AUTHORIZATION_POLICY,
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
```yaml
content-disposition: "attachment; filename*=UTF-8''a%20b%20c.pdf"    # refused: Envoy reads %20b% as a command
content-disposition: "attachment; filename*=UTF-8''a%%20b%%20c.pdf"  # sends a%20b%20c.pdf
```

A proxy takes a route table or a set of clusters whole or not at all. One value that istiod lets through and Envoy
rejects therefore stops every team's updates, and a proxy that starts then has no routes. A waypoint has the routes and
AuthorizationPolicies of all its services in one listener, and some values end its process. This rule refuses such values:

| Value | Must be |
|---|---|
| A regex | Valid for RE2, which has no look-ahead and no back-references, and within Istio's limit on the size of its program. |
| A header's value | At most 16,384 bytes. `%` starts one of Envoy's commands, such as `%REQ(x-id)%`, and `%%` is a percent sign. |
| A header's name, a rewrite or a redirect | Free of line breaks and NUL. A name is not empty. |
| A VirtualService's `http` route | One with `route`, `redirect`, `directResponse` or `delegate`. |
| A prefix path of an Ingress that Istio serves | Free of `?` and `#`. Istio takes a path that ends in `.*` for a prefix, and never for a regex. |
| A match on a JWT claim | One with `exact`, `prefix` or `regex`, and with no empty step in its name. |
| A status, duration, hash table or SNI name | Within the range that Envoy takes. The message gives it. |
| `sniHosts`, and a TLSRoute's `hostnames` | Free of repeats. For sidecars, two matches on one port list the same names or share none. |
| The body of a `directResponse` | At most 1 MiB. Where the Mesh enrols ambient mode, at most 4,096 bytes on `mesh` and in a delegate, which is what a waypoint takes. |
| A policy's path with `{*}` or `{**}` | One that starts with `/`, has no `//`, and has at most 256 characters besides braces. Each operator is a whole segment, and none follows `{**}`. |
| A policy's `when` key | One with a name in each `[]`. A header's name is free of line breaks and NUL. |
| A policy's namespace, or its principal or trust domain with `*` | Short enough for the regex that istiod makes of it. |

The spelling of hosts and `sniHosts`, timeouts, weights and mirror percentages are left to their own rules.
"#,
    check: Check::Everywhere(check, AlreadyThere::Route),
};

fn check(scan: &Scan<'_>) {
    let spec = scan.spec();
    match scan.request.kind {
        DESTINATION_RULE => destination_rule::settings(spec)
            .for_each(|settings| traffic_policy::check(scan, settings)),
        AUTHORIZATION_POLICY => policy::check(scan),
        INGRESS if host::is_served(scan) => ingress_path::check(scan),
        TLS_ROUTE => server_names::check_repeats(scan, spec.get("hostnames")),
        VIRTUAL_SERVICE => {
            server_names::check(scan, spec);
            check_routes(scan, istio_route::check);
            if scan.policy.enrols(DataPlane::Ambient) {
                waypoint::check(scan, spec);
            }
        }
        HTTP_ROUTE | GRPC_ROUTE => check_routes(scan, gateway_route::check),
        _ => {}
    }
}

fn check_routes(scan: &Scan<'_>, check_route: fn(&Scan<'_>, Node<'_>)) {
    for route in route::routes(scan.request.kind, scan.spec()) {
        check_route(scan, route.node);
        headers::check(scan, route.node);
    }
}
