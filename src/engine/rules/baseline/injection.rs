use crate::engine::prelude::*;
use crate::engine::rules::baseline::pod_settings;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/injection",
        summary: "A tenant's pods get a proxy.",
        mode: Mode::Enforce,
        reach: Reach::Content,
        kinds: WORKLOADS,
        parameters: &[pod_settings::ALLOW],
    },
    explanation: r#"
Refuses, on a Pod or pod template:

- `sidecar.istio.io/inject` other than `"true"`;
- `istio.io/dataplane-mode: none` and `istio.io/use-waypoint: none`;
- `hostNetwork: true`, which the injector skips.

A pod with no proxy is outside mutual TLS, authorization and the egress limit.
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    pod_settings::report_marks(scan, |key, value| match (key, value) {
        ("sidecar.istio.io/inject", "true") => None,
        ("sidecar.istio.io/inject", _) | ("istio.io/dataplane-mode", "none") => {
            Some("leaves the pod without a proxy".into())
        }
        ("istio.io/use-waypoint", "none") => Some("takes the pod from behind its waypoint".into()),
        _ => None,
    });
    let host_network = scan.pod_template().get("spec").get("hostNetwork");
    if host_network.is_true() {
        scan.report(host_network, "a pod on the host's network gets no proxy. Remove it.");
    }
}
