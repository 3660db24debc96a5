use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/egress",
        summary: "A tenant opens only the egress that it is granted.",
        mode: Mode::Enforce,
        kinds: &[
            SERVICE_ENTRY,
            DESTINATION_RULE,
            SIDECAR,
            REQUEST_AUTHENTICATION,
        ],
        parameters: &[Parameter {
            name: "meshConfigMode",
            of_type: ParameterType::OneOf(&["ALLOW_ANY", "REGISTRY_ONLY"]),
            default: Some(r#""ALLOW_ANY""#),
            meaning: "The `outboundTrafficPolicy.mode` of Istio's MeshConfig. A Sidecar with no \
                 outbound policy is refused under `ALLOW_ANY`, and fine under `REGISTRY_ONLY`.",
        }],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
The mesh lets out only what is in its registry (`REGISTRY_ONLY`). These objects add to that, or go round it.

| Kind | Requires |
|---|---|
| ServiceEntry | Each host that is not a cluster name, each of `addresses`, and each endpoint address is within `egress`. A `unix://` endpoint never is. |
| DestinationRule | No load balancer is `PASSTHROUGH`, which sends a call to whichever IP the client picked. |
| Sidecar | No `ALLOW_ANY`, `egressProxy` or `ingress`. It has an `outboundTrafficPolicy`: without one it takes the MeshConfig's, not that of the mesh-wide Sidecar. |
| RequestAuthentication | The host of `jwksUri` is an own full name, or within `egress`: istiod itself fetches it. |

Resolution `NONE`, which is the default, and `DYNAMIC_DNS` let a client pick the IP. They need `addresses`, or a
`workloadSelector` with labels, or else only wildcard hosts on ports that name a host (HTTP, HTTP2, GRPC, HTTPS, TLS).

```yaml
hosts: [api.partner.example]
exportTo: ["."]
resolution: DNS
ports: [{number: 443, name: tls, protocol: TLS}]
```
"#,
    check: Check::Tenant(check, AlreadyThere::Rollout),
};

const PROTOCOLS_WITH_A_HOST: [&str; 5] = ["HTTP", "HTTP2", "GRPC", "HTTPS", "TLS"];

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    match scan.request.kind {
        SERVICE_ENTRY => check_service_entry(scan, tenancy),
        DESTINATION_RULE => check_load_balancers(scan),
        SIDECAR => check_sidecar(scan),
        _ => check_key_sets(scan, tenancy),
    }
}

fn check_service_entry(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    for node in spec.each("hosts") {
        scan.require(
            tenancy,
            node,
            WrittenHost::full(node).filter(|host| !tenancy.is_cluster_name(host)),
            Wanted::EGRESS,
        );
    }
    for node in spec.each("addresses").chain(
        spec.each("endpoints")
            .map(|endpoint| endpoint.get("address")),
    ) {
        scan.require(tenancy, node, WrittenHost::full(node), Wanted::EGRESS);
    }
    let resolution = spec.get("resolution");
    if matches!(
        resolution.text(),
        Some("STATIC" | "DNS" | "DNS_ROUND_ROBIN")
    ) {
        return;
    }

    let is_wildcard = |host: Node<'_>| host.text().is_none_or(|text| text.starts_with('*'));
    let is_bounded = spec.get("addresses").has_items()
        || spec
            .get("workloadSelector")
            .get("labels")
            .entries()
            .next()
            .is_some()
        || (spec.each("hosts").all(is_wildcard) && spec.each("ports").all(names_a_host));
    if !is_bounded {
        let mode = resolution
            .text()
            .map_or("no resolution means NONE, which".to_owned(), quoted);
        let cure = if spec.each("hosts").all(is_wildcard) {
            format!(
                "Give each port a protocol that names its host ({})",
                listed(PROTOCOLS_WITH_A_HOST)
            )
        } else {
            "Write `resolution: DNS`".to_owned()
        };
        let message = format!(
            "{mode} lets a client reach any IP on these ports. {cure}, or give `addresses`."
        );
        scan.report(resolution, message);
    }
}

fn names_a_host(port: Node<'_>) -> bool {
    let protocol = port.get("protocol").text().unwrap_or_default();
    PROTOCOLS_WITH_A_HOST
        .iter()
        .any(|it| it.eq_ignore_ascii_case(protocol))
}

fn check_load_balancers(scan: &Scan<'_>) {
    for simple in
        destination_rule::settings(scan.spec()).map(|it| it.get("loadBalancer").get("simple"))
    {
        if simple.text() == Some("PASSTHROUGH") {
            let message = "PASSTHROUGH lets a client reach any IP on this host's ports. \
                Remove it, or write LEAST_REQUEST.";
            scan.report(simple, message);
        }
    }
}

fn check_sidecar(scan: &Scan<'_>) {
    let outbound = scan.spec().get("outboundTrafficPolicy");
    let mode = outbound.get("mode");
    let proxy = outbound.get("egressProxy");
    let ingress = scan.spec().get("ingress");
    if let Some(text) = mode.text().filter(|text| *text != "REGISTRY_ONLY") {
        let message = format!(
            "{} opens all egress. Write `mode: REGISTRY_ONLY`, and a ServiceEntry for each host.",
            quoted(text)
        );
        scan.report(mode, message);
    }
    if !outbound.exists() && scan.settings.word("meshConfigMode") == Some("ALLOW_ANY") {
        let message = "a Sidecar with no outbound policy takes the MeshConfig's, which by \
             default opens all egress. Write `outboundTrafficPolicy: {mode: \
            REGISTRY_ONLY}`.";
        scan.report(outbound, message);
    }
    if proxy.exists() {
        let message = "this sends unknown traffic on to a proxy. Remove it, and write a \
             ServiceEntry for each host.";
        scan.report(proxy, message);
    }
    if ingress.has_items() {
        let message = "these listeners replace the mesh's own, and can take traffic \
            without mutual TLS. Remove them.";
        scan.report(ingress, message);
    }
}

fn check_key_sets(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    for node in scan
        .spec()
        .each("jwtRules")
        .flat_map(|rule| [rule.get("jwksUri"), rule.get("jwks_uri")])
    {
        let Some(text) = node.text().filter(|text| !text.is_empty()) else {
            continue;
        };
        let uri = text
            .parse::<http::Uri>()
            .ok()
            .filter(|uri| uri.scheme().is_some());
        match uri
            .as_ref()
            .and_then(http::Uri::host)
            .map(|host| WrittenHost::literal(host.trim_matches(['[', ']'])))
        {
            Some(host) => scan.require(tenancy, node, Some(host), Wanted::OWN_OR_EGRESS),
            None => scan.report(
                node,
                format!("{} is not a URL. Write https://host/path.", quoted(text)),
            ),
        }
    }
}
