use crate::engine::prelude::*;
use crate::engine::rules::baseline::pod_settings;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/capture",
        summary: "A pod's traffic goes through its proxy.",
        mode: Mode::Enforce,
        reach: Reach::Content,
        kinds: WORKLOADS,
        parameters: &[pod_settings::ALLOW],
    },
    explanation: r#"
Refuses, on a Pod or pod template:

- user or group 1337, the proxy's own, whose traffic is not captured;
- `traffic.sidecar.istio.io/*`, except `includeOutboundPorts`;
- `sidecar.istio.io/interceptionMode` and `status.sidecar.istio.io/port`;
- `istio.io/reroute-virtual-interfaces` and `ambient.istio.io/bypass-inbound-capture`.

A Pod arrives after injection, so on a Pod it accepts what the injector writes: user 1337 in the containers that
`baseline/proxy` accepts, `interceptionMode: REDIRECT`, `includeInboundPorts` and `includeOutboundIPRanges` of `*`, and
`excludeInboundPorts` of 15020, 15021 and 15090.

To let one database port past the proxy:

```yaml
rules:
  baseline/capture:
    allow: {traffic.sidecar.istio.io/excludeOutboundPorts: ["5432"]}
```
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

const PROXY_ID: f64 = 1337.0;

const REFUSED: [&str; 4] = [
    "sidecar.istio.io/interceptionMode",
    "status.sidecar.istio.io/port",
    "istio.io/reroute-virtual-interfaces",
    "ambient.istio.io/bypass-inbound-capture",
];

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    pod_settings::report_marks(scan, |key, value| {
        let is_refused = REFUSED.contains(&key)
            || key.strip_prefix("traffic.sidecar.istio.io/").is_some_and(|name| name != "includeOutboundPorts");
        (is_refused && !(scan.request.kind == POD && is_injectors(key, value)))
            .then(|| "lets traffic go round the proxy".into())
    });
    let template = scan.pod_template();
    let is_proxy = |holder: Node<'_>| {
        pod_settings::could_be_injected(scan, holder)
            && pod_settings::has_proxy_image(holder, scan.settings_of(&super::proxy::RULE))
    };
    for holder in [template.get("spec")].into_iter().chain(pod::containers(template)) {
        for id in ["runAsUser", "runAsGroup"].map(|key| holder.get("securityContext").get(key)) {
            if id.number() == Some(PROXY_ID) && !is_proxy(holder) {
                scan.report(id, "1337 is the proxy's own id, whose traffic is not captured. Use any other.");
            }
        }
    }
}

fn is_injectors(key: &str, value: &str) -> bool {
    match key {
        "sidecar.istio.io/interceptionMode" => value == "REDIRECT",
        "traffic.sidecar.istio.io/includeInboundPorts" | "traffic.sidecar.istio.io/includeOutboundIPRanges" => {
            value == "*"
        }
        "traffic.sidecar.istio.io/excludeInboundPorts" => {
            value.split(',').all(|port| matches!(port.trim(), "15020" | "15021" | "15090"))
        }
        _ => false,
    }
}
