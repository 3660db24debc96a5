use crate::engine::prelude::*;
use crate::engine::rules::baseline::pod_settings::{self, Objection};
use crate::mesh::pod_keys;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/capture",
        summary: "A pod's traffic goes through its proxy.",
        mode: Mode::Enforce,
        kinds: WORKLOADS,
        parameters: &[
            pod_settings::ALLOW,
            Parameter {
                name: "cni",
                of_type: ParameterType::OneOf(&["absent", "installed"]),
                default: Some(r#""absent""#),
                meaning: "Whether Istio's CNI sets capture up. `nativeSidecar: \"false\"` is \
                     refused if it is `absent`, and fine if it is `installed`.",
            },
            Parameter {
                name: "platform",
                of_type: ParameterType::OneOf(&["openshift", "other"]),
                default: Some(r#""other""#),
                meaning: "The last id of an OpenShift range is refused on `openshift`, and fine on \
                     any `other`.",
            },
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Refuses, on a Pod or pod template:

- user or group 1337, the proxy's own, whose traffic is not captured;
- `traffic.sidecar.istio.io/*`, except `includeOutboundPorts` with a list of ports;
- `sidecar.istio.io/interceptionMode` and `status.sidecar.istio.io/port`;
- `istio.io/reroute-virtual-interfaces` and `ambient.istio.io/bypass-inbound-capture`.

Two settings do harm only in some installations, and a parameter says which this is:

- `sidecar.istio.io/nativeSidecar: "false"`. Without the CNI, it runs the pod's init containers before capture starts.
- A user or group above 1000000000 that ends in 9999. On OpenShift, the proxy has the last id of the namespace's range.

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
    pod_settings::report_marks(scan, |key, value| objection(scan, key, value));
    let template = scan.pod_template();

    for holder in [template.get("spec")]
        .into_iter()
        .chain(pod::containers(template))
    {
        for id in ["runAsUser", "runAsGroup"].map(|key| holder.get("securityContext").get(key)) {
            if let Some(number) = id.number().filter(|_| !is_proxy(scan, holder)) {
                check_id(scan, id, number);
            }
        }
    }
}

fn objection(scan: &Scan<'_>, key: &str, value: &str) -> Option<Objection> {
    match key {
        "traffic.sidecar.istio.io/includeOutboundPorts" => (!pod_keys::is_port_list(value))
            .then_some(Objection::Malformed(
                "ports on one line, such as \"80,443\"",
            )),
        "sidecar.istio.io/nativeSidecar"
            if value == "false" && scan.settings.word("cni") == Some("absent") =>
        {
            Objection::refused("runs init containers before their traffic is captured")
        }
        _ if scan.request.kind == POD && is_injectors(key, value) => None,
        _ if REFUSED.contains(&key) || key.starts_with("traffic.sidecar.istio.io/") => {
            Objection::refused("lets traffic go round the proxy")
        }
        _ => None,
    }
}

fn is_proxy(scan: &Scan<'_>, container: Node<'_>) -> bool {
    pod_settings::could_be_injected(scan, container)
        && pod_settings::has_proxy_image(container, scan.settings_of(&super::proxy::RULE.spec))
}

fn check_id(scan: &Scan<'_>, at: Node<'_>, id: f64) {
    // OpenShift gives each namespace 10,000 ids, from 1,000,000,000 up.
    let ends_a_range = id > 1e9 && id % 1e4 == 9999.0;
    if id == PROXY_ID || (ends_a_range && scan.settings.word("platform") == Some("openshift")) {
        let message =
            format!("{id} is the proxy's own id, whose traffic is not captured. Use any other.");
        scan.report(at, message);
    }
}

fn is_injectors(key: &str, value: &str) -> bool {
    match key {
        "sidecar.istio.io/interceptionMode" => value == "REDIRECT",
        "traffic.sidecar.istio.io/includeInboundPorts"
        | "traffic.sidecar.istio.io/includeOutboundIPRanges" => value == "*",
        "traffic.sidecar.istio.io/excludeInboundPorts" => value
            .split(',')
            .all(|port| matches!(port.trim(), "15020" | "15021" | "15090")),
        _ => false,
    }
}
