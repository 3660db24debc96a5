mod waypoints;

use crate::engine::modes::{Modes, labelled_mode};
use crate::engine::prelude::*;
use crate::engine::request::Revision;
use crate::engine::rules::baseline::pod_settings::{self, ALLOW, INJECT, Objection, REVISION};
use crate::mesh::DataPlane;
use crate::mesh::data_plane::MODE_LABEL;
use crate::mesh::relative::Selector;
use crate::mesh::waypoint;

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
            ALLOW,
            Parameter {
                name: "waypointNames",
                of_type: ParameterType::Globs,
                default: Some(r#"["*"]"#),
                meaning: "The names that a waypoint in a tenant's own namespaces may have.",
            },
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
A pod with no proxy is outside mutual TLS, authorization and the egress limit. Refuses, on a Pod or pod template:

- `istio.io/dataplane-mode: none`, and `hostNetwork: true`, which neither mode captures;
- in a namespace with sidecars, `sidecar.istio.io/inject` other than `"true"`;
- in a namespace in ambient mode, the labels `sidecar.istio.io/inject: "true"` and `istio.io/rev`, which bring a sidecar whose calls
  pass no waypoint.

A pod takes the other mode only where `allow` has the label that asks for it. This lets a tenant's pods try ambient mode one by one:

```yaml
rules:
  baseline/injection:
    allow: {istio.io/dataplane-mode: [ambient]}
```

Refuses, on those and on a Service or ServiceEntry:

- `istio.io/use-waypoint: none`;
- `gateway.istio.io/managed` with a waypoint's or an east-west gateway's value, which Istio puts behind no waypoint;
- on a pod, `gateway.networking.k8s.io/gateway-name` with the name of a waypoint;
- `istio.io/ingress-use-waypoint` other than `"true"`, except on a pod, where it has no effect;
- a waypoint or canary waypoint outside the tenant's namespaces, unless the Tenant lists it under `waypoints`;
- one inside them whose name is not within `waypointNames`.

istiod copies a Gateway's labels to its Service, so the waypoints that they name are held to the same.

Where the platform has put the Namespace behind a waypoint, an object names no other for the same traffic, unless `allow` has that label.
Elsewhere, Istio takes a waypoint that does not exist for none, so a name that is none of the namespace's waypoints is refused as a typo. A loop is
only warned of that, since it applies a commit's Services before its Gateways.
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if scan.request.kind == GATEWAY {
        return check_gateway(scan, tenancy);
    }
    let is_pod = scan.is_workload();
    let modes = Modes::of(scan.policy, scan.request);
    pod_settings::report_marks(scan, |key, value| match (key, value) {
        (INJECT, _) if is_pod && value != "true" => without_sidecar(scan, modes),
        (INJECT | REVISION, _) if is_pod && !modes.sidecar && brings_sidecar(scan, key) => {
            Objection::refused(
                "gives a pod of a namespace in ambient mode a sidecar, whose calls pass no waypoint",
            )
        }
        (MODE_LABEL, "none") if is_pod => Objection::refused("leaves the pod without a proxy"),
        ("istio.io/use-waypoint", "none" | "") => {
            Objection::refused("takes this from behind its waypoint")
        }
        (
            "gateway.istio.io/managed",
            "istio.io-mesh-controller" | "istio.io-eastwest-controller",
        ) if !is_stored_gateway(scan) => Objection::refused(
            "marks this as one of Istio's own gateways, which are behind no waypoint",
        ),
        (waypoint::GATEWAY_NAME_LABEL, _)
            if is_pod && !is_stored_gateway(scan) && waypoints::is_waypoint(scan, value) =>
        {
            Objection::refused(
                "makes the pod pass for one of that waypoint's, which is behind no waypoint",
            )
        }
        ("istio.io/ingress-use-waypoint", _) if !is_pod && !value.eq_ignore_ascii_case("true") => {
            Objection::refused("lets traffic from gateways go round the waypoint")
        }
        _ => None,
    });
    for waypoint in waypoint::named(pod_settings::marked(scan), tenancy.namespace) {
        if waypoints::check_grant(scan, tenancy, &waypoint) {
            waypoints::check_service(scan, tenancy, &waypoint);
        }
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
            waypoints::check_grant(scan, tenancy, &waypoint);
        }
    }
}

/// Whether the pod has this key as a label that makes the injector give it a sidecar.
fn brings_sidecar(scan: &Scan<'_>, key: &str) -> bool {
    let pod = scan.pod_template();
    pod.label(key).is_some() && pod.label(INJECT).is_none_or(|value| value == "true")
}

/// Whether these settings let a pod in a namespace in ambient mode ask for a sidecar.
pub fn allows_sidecars(settings: &Settings) -> bool {
    settings
        .values(ALLOW.name, INJECT)
        .iter()
        .any(|it| it == "true")
        || !settings.values(ALLOW.name, REVISION).is_empty()
}

/// The objection to a pod that declines its sidecar.
fn without_sidecar(scan: &Scan<'_>, modes: Modes) -> Option<Objection> {
    let asks_for_ambient = scan.pod_template().label(MODE_LABEL) == Some("ambient");
    let allowed = scan.settings.values(ALLOW.name, MODE_LABEL);
    if modes.is_only(DataPlane::Ambient) {
        None
    } else if asks_for_ambient && allowed.iter().any(|it| it == "ambient") {
        lost_policy(scan)
    } else if modes.ambient && scan.request.revision == Revision::ToCome {
        Some(Objection::Doubtful(
            "will be refused unless this namespace is in ambient mode. Give the Namespace's \
             manifest too, to settle that."
                .to_owned(),
        ))
    } else if modes.ambient {
        Objection::refused(
            "leaves the pod without its sidecar, unless its namespace is in ambient mode, which \
             demarc can tell only from the Namespace object",
        )
    } else if !asks_for_ambient {
        Objection::refused("leaves the pod without a proxy")
    } else if scan.policy.enrollment.is_empty() && labelled_mode(scan.request).is_none() {
        Some(Objection::Doubtful(
            "leaves the pod without a proxy, unless ambient mode is installed.".to_owned(),
        ))
    } else {
        Objection::refused(
            "takes the pod out of its namespace's mode, and so past the sidecar's limit on egress",
        )
    }
}

/// The warning for a pod that picks ambient mode, of a policy that only its sidecar could enforce.
fn lost_policy(scan: &Scan<'_>) -> Option<Objection> {
    let labels = Selector::of(scan.pod_template().at("metadata.labels"));
    let mut beside = scan
        .request
        .relatives()
        .in_namespace(scan.request.namespace);
    let policy = beside.find(|it| it.needs_sidecar() && it.selector.contains(&labels))?;
    Some(Objection::Doubtful(format!(
        "puts the pod in ambient mode, where {} does not do what it says. Move that policy to a \
         waypoint first.",
        policy.id
    )))
}

/// Whether an audit meets what istiod made for a Gateway. A write does not count, since its writer
/// could name any owner.
fn is_stored_gateway(scan: &Scan<'_>) -> bool {
    let mut owners = scan.object.at("metadata.ownerReferences").children();
    !scan.request.has_writer() && owners.any(|owner| owner.text_at("kind") == GATEWAY.name)
}
