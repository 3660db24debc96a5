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
Refuses, on a Pod or pod template that may get a sidecar:

- user or group 1337, the proxy's own, whose traffic is not captured;
- `traffic.sidecar.istio.io/*`, except `includeOutboundPorts` with a list of ports;
- `sidecar.istio.io/interceptionMode` and `status.sidecar.istio.io/port`;
- `istio.io/reroute-virtual-interfaces`.

Two settings do harm only in some installations, and a parameter says which this is:

- `sidecar.istio.io/nativeSidecar: "false"`. Without the CNI, it runs the pod's init containers before capture starts.
- A user or group above 1000000000 that ends in 9999. On OpenShift, the proxy has the last id of the namespace's range.

A Pod arrives after injection, so on a Pod it accepts what the injector writes: user 1337 in the containers that
`baseline/proxy` accepts, `interceptionMode: REDIRECT`, `includeInboundPorts` and `includeOutboundIPRanges` of `*`, and
`excludeInboundPorts` of 15020, 15021 and 15090.

In ambient mode those ids are captured like any other, and a sidecar's annotations only warn that they do nothing. There the rule refuses:

- `ambient.istio.io/dns-capture` other than `"true"`, which takes a pod's calls past the ServiceEntries for their hosts;
- `ambient.istio.io/redirection: disabled`;
- `sidecar.istio.io/status` on a Pod, which the CNI takes for a sidecar, so that the pod gets no proxy at all;
- `istio.io/reroute-virtual-interfaces` with the pod's own `eth0`. Other interfaces, such as `docker0`, only add capture.

`ambient.istio.io/bypass-inbound-capture` is refused in both modes.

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

const REROUTE: &str = "istio.io/reroute-virtual-interfaces";
const GOES_ROUND: &str = "lets traffic go round the proxy";

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    let modes = pod_settings::modes(scan);
    pod_settings::report_marks(scan, |key, value| {
        let of_sidecar = sidecar_objection(scan, key, value);
        match ambient_objection(scan, key, value) {
            _ if key == "ambient.istio.io/bypass-inbound-capture" => Objection::refused(GOES_ROUND),
            Some(objection) if modes.ambient => Some(objection),
            _ if modes.sidecar => of_sidecar,
            _ if key == REROUTE => None,
            _ => of_sidecar.map(|_| {
                Objection::Doubtful(
                    "is for a sidecar, and does nothing in ambient mode. Remove it.".to_owned(),
                )
            }),
        }
    });
    if !modes.sidecar {
        return;
    }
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

fn ambient_objection(scan: &Scan<'_>, key: &str, value: &str) -> Option<Objection> {
    let has_sidecar = || {
        !pod_settings::gets_no_sidecar(scan)
            && pod::containers(scan.pod_template()).any(pod::has_proxy_name)
    };
    match key {
        "ambient.istio.io/dns-capture" if value != "true" => {
            Objection::refused("takes the pod's calls past the waypoints of outside hosts")
        }
        "ambient.istio.io/redirection" if value == "disabled" => Objection::refused(GOES_ROUND),
        "sidecar.istio.io/status" if scan.request.kind == POD && !has_sidecar() => {
            Objection::refused(
                "says that the pod has a sidecar, so in ambient mode it gets no proxy",
            )
        }
        REROUTE if value.split(',').any(is_pods_interface) => {
            Objection::refused("makes calls from outside look like the pod's own")
        }
        _ => None,
    }
}

/// Whether iptables reads the name as `eth0`. A trailing `+` stands for any ending.
fn is_pods_interface(name: &str) -> bool {
    match name.trim().strip_suffix('+') {
        Some(start) => "eth0".starts_with(start),
        None => name.trim() == "eth0",
    }
}

fn sidecar_objection(scan: &Scan<'_>, key: &str, value: &str) -> Option<Objection> {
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
        "sidecar.istio.io/interceptionMode" | "status.sidecar.istio.io/port" | REROUTE => {
            Objection::refused(GOES_ROUND)
        }
        _ if key.starts_with("traffic.sidecar.istio.io/") => Objection::refused(GOES_ROUND),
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
