use crate::engine::prelude::*;
use crate::engine::rules::baseline::pod_settings::{self, Objection};
use crate::glob::Glob;
use crate::mesh::waypoint::{self, Waypoint};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/injection",
        summary: "A tenant's pods get a proxy, and stay behind their waypoint.",
        mode: Mode::Enforce,
        kinds: &[
            DEPLOYMENT,
            STATEFUL_SET,
            DAEMON_SET,
            REPLICA_SET,
            REPLICATION_CONTROLLER,
            JOB,
            CRON_JOB,
            POD,
            SERVICE,
            SERVICE_ENTRY,
            GATEWAY,
        ],
        parameters: &[
            pod_settings::ALLOW,
            Parameter {
                name: "waypointNames",
                of_type: ParameterType::Globs,
                default: Some(r#"["*"]"#),
                meaning: "The names of the waypoints that exist in a tenant's own namespaces.",
            },
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
A pod with no proxy is outside mutual TLS, authorization and the egress limit. Refuses, on a Pod or pod template:

- `sidecar.istio.io/inject` other than `"true"`, unless the pod is in ambient mode;
- `istio.io/dataplane-mode: none`;
- `hostNetwork: true`, which the injector skips.

A pod is in ambient mode if every set of the Mesh's `enrollment` has `istio.io/dataplane-mode: ambient`, or if one set
has it and so does the pod. Where the Mesh has no `enrollment`, a pod with that label and no sidecar gets a warning.

Refuses, on those and on a Service or ServiceEntry:

- `istio.io/use-waypoint: none`;
- `gateway.istio.io/managed` with a waypoint's or an east-west gateway's value, which Istio puts behind no waypoint;
- `istio.io/ingress-use-waypoint` other than `"true"`, except on a pod, where it has no effect;
- a waypoint or canary waypoint outside the tenant's namespaces, unless the Tenant lists it under `waypoints`;
- one inside them whose name is not within `waypointNames`.

istiod copies a Gateway's labels to its Service, so the waypoints that they name are held to the same.

Istio takes a waypoint that does not exist for none, and demarc cannot see which exist, so name them:

```yaml
rules:
  baseline/injection: {waypointNames: [waypoint]}
```
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

const DATAPLANE_MODE: &str = "istio.io/dataplane-mode";

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if scan.request.kind == GATEWAY {
        return check_gateway(scan, tenancy);
    }
    let is_pod = scan.is_workload();
    pod_settings::report_marks(scan, |key, value| match (key, value) {
        ("sidecar.istio.io/inject", _) if is_pod && value != "true" => without_sidecar(scan),
        (DATAPLANE_MODE, "none") if is_pod => Objection::refused("leaves the pod without a proxy"),
        ("istio.io/use-waypoint", "none" | "") => {
            Objection::refused("takes this from behind its waypoint")
        }
        (
            "gateway.istio.io/managed",
            "istio.io-mesh-controller" | "istio.io-eastwest-controller",
        ) if !is_stored_gateway(scan) => Objection::refused(
            "marks this as one of Istio's own gateways, which are behind no waypoint",
        ),
        ("istio.io/ingress-use-waypoint", _) if !is_pod && !value.eq_ignore_ascii_case("true") => {
            Objection::refused("lets traffic from gateways go round the waypoint")
        }
        _ => None,
    });
    for waypoint in waypoint::named(pod_settings::marked(scan), tenancy.namespace) {
        check_waypoint(scan, tenancy, waypoint);
    }
    if is_pod {
        let host_network = scan.pod_template().get("spec").get("hostNetwork");
        if host_network.is_true() {
            scan.report(
                host_network,
                "a pod on the host's network gets no proxy. Remove it.",
            );
        }
    }
}

fn check_gateway(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if scan.is_platforms_own(tenancy) {
        return;
    }
    for holder in [
        scan.object.get("metadata"),
        scan.spec().get("infrastructure"),
    ] {
        for waypoint in waypoint::in_labels(holder.get("labels"), tenancy.namespace) {
            check_waypoint(scan, tenancy, waypoint);
        }
    }
}

/// The objection to a pod that declines its sidecar. The ambient label alone proves nothing: where
/// ambient mode is not installed, nothing reads it.
fn without_sidecar(scan: &Scan<'_>) -> Option<Objection> {
    let sets = &scan.policy.enrollment;
    let is_ambient = |set: &Vec<(String, Glob)>| {
        set.iter()
            .any(|(key, value)| key == DATAPLANE_MODE && value.matches("ambient"))
    };
    if !sets.is_empty() && sets.iter().all(is_ambient) {
        None
    } else if scan.pod_template().label(DATAPLANE_MODE) != Some("ambient") {
        Objection::refused("leaves the pod without a proxy")
    } else if sets.is_empty() {
        Some(Objection::Doubtful(
            "leaves the pod without a proxy, unless ambient mode is installed.".to_owned(),
        ))
    } else if sets.iter().any(is_ambient) {
        None
    } else {
        Objection::refused(
            "leaves the pod without a proxy, since the Mesh's `enrollment` has no ambient mode",
        )
    }
}

/// Whether an audit meets what istiod made for a Gateway. A write does not count, since its writer
/// could name any owner.
fn is_stored_gateway(scan: &Scan<'_>) -> bool {
    let mut owners = scan.object.at("metadata.ownerReferences").children();
    !scan.request.has_writer() && owners.any(|owner| owner.text_at("kind") == GATEWAY.name)
}

fn check_waypoint(scan: &Scan<'_>, tenancy: Tenancy<'_>, waypoint: Waypoint<'_>) {
    let Waypoint {
        name,
        namespace,
        name_label,
        namespace_label,
    } = waypoint;
    let (granted, platform) = (&tenancy.tenant.waypoints, tenancy.platform());
    if granted
        .iter()
        .any(|(in_namespace, called)| in_namespace == namespace && called == name)
    {
        return;
    }
    let waypoint = quoted(&format!("{namespace}/{name}"));
    let names = scan.settings.globs("waypointNames");
    if scan
        .policy
        .zone_team(namespace)
        .is_none_or(|team| team.id != tenancy.team.id)
    {
        let granted = listed(
            granted
                .iter()
                .map(|(namespace, name)| format!("{namespace}/{name}")),
        );
        scan.report(
            namespace_label,
            format!(
                "waypoint {waypoint} is neither in your namespaces nor granted to you \
                 ({granted}). Use one that is, or ask {platform} to add it to your `waypoints`."
            ),
        );
    } else if !names.iter().any(|glob| glob.matches(name)) {
        scan.report(
            name_label,
            format!(
                "{waypoint} is no known waypoint, and Istio takes a missing one for none. Use \
                 one of {}, or ask {platform} to add it to `waypointNames`.",
                listed(names)
            ),
        );
    }
}
