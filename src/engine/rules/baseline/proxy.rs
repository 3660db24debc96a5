mod config;

use crate::engine::prelude::*;
use crate::engine::rules::baseline::pod_settings::{self, Objection};
use crate::mesh::pod_keys::{self, Form};
use crate::text::suggestion;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/proxy",
        summary: "A pod's proxy is the platform's, as the platform configures it.",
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
            GATEWAY,
        ],
        parameters: &[
            pod_settings::ALLOW,
            Parameter {
                name: "images",
                of_type: ParameterType::Globs,
                default: Some(r#"["*/proxyv2:*", "*/proxyv2@*"]"#),
                meaning: "The images of the containers that the injector adds.",
            },
            Parameter {
                name: "volumes",
                of_type: ParameterType::Globs,
                default: None,
                meaning: "The proxy's volumes that a pod may supply itself, such as \
                     `workload-socket` for SPIRE.",
            },
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Refuses, on a Pod or pod template:

- a container called `istio-proxy`, `istio-init` or `istio-validation`, which the injector merges over its own;
- `sidecar.istio.io/` `proxyImage`, `bootstrapOverride`, `userVolume`, `userVolumeMount`, `discoveryAddress` and `status`;
- in ambient mode, `security.istio.io/tlsMode: istio`, by which the baseline tells a pod with a sidecar;
- `sidecar.istio.io/capNetBindService: "true"`, which runs the proxy as root;
- a volume with the name of one of the proxy's, such as `workload-certs`, which is then mounted into it;
- `inject.istio.io/templates`, `proxy.istio.io/overrides` and `gateway.istio.io/agentgatewayImage`;
- `proxy.istio.io/config` with any key but `holdApplicationUntilProxyStarts`, `terminationDrainDuration`,
  `concurrency` and `proxyStatsMatcher`, in either of Istio's spellings.

Istio pastes other values into the proxy's containers and bootstrap unescaped, where a quote or a line break adds
arguments and fields. Each must have its form:

| Value | Form |
|---|---|
| `sidecar.istio.io/` `logLevel`, `componentLogLevel`, `agentLogLevel` | Levels, such as `debug` or `http:debug,rbac:info` |
| `sidecar.istio.io/` `proxyCPU`, `proxyMemory` and their limits | A quantity |
| `sidecar.istio.io/proxyImageType` | Letters, digits, `-`, `_` and `.` |
| The three numbers of `readiness.status.sidecar.istio.io/` | A whole number |
| `prometheus.istio.io/merge-metrics` | `"true"` or `"false"` |
| `prometheus.io/port`, `prometheus.io/path`, `prometheus.istio.io/scrape-targets` | One line that names no other host |
| `k8s.v1.cni.cncf.io/networks` | No single quote |
| `apm.datadoghq.com/env` | A JSON map of `DD_*` variables to plain values |
| Stat prefixes, suffixes and tags, `service.istio.io/*`, `resource.opentelemetry.io/service.*`, a container's `image` and `hostIP`, and a Pod's owner | Plain: one line, with no double quote or backslash |

A key under `istio.io` that Istio neither reads nor writes on a pod warns, and so does a switch that is neither true nor false.

A Pod arrives after injection, so on a Pod it accepts `sidecar.istio.io/status`, the injector's volumes, and those three
containers if their image is within `images`. A tenant who may create bare Pods can imitate that. The default matches any registry: set
`images` to your own.

istiod starts the pods of a Gateway or waypoint from its labels and annotations, and those under `infrastructure`, so these
are judged as a pod's. A tenant may not set `infrastructure.parametersRef`, which can patch those pods and their Service
in any way, to a ConfigMap or for a class with `istio` in its name.
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

const REFUSED: [&str; 8] = [
    "gateway.istio.io/agentgatewayImage",
    "sidecar.istio.io/proxyImage",
    "sidecar.istio.io/bootstrapOverride",
    "sidecar.istio.io/userVolume",
    "sidecar.istio.io/userVolumeMount",
    "sidecar.istio.io/discoveryAddress",
    "inject.istio.io/templates",
    "proxy.istio.io/overrides",
];

/// The volumes that the proxy takes its identity from. The injector keeps the source that a pod
/// gives them.
const OPEN_VOLUMES: [&str; 3] = ["workload-certs", "workload-socket", "credential-socket"];

/// The volumes that the injector merges its own over.
const MERGED_VOLUMES: [&str; 7] = [
    "gke-workload-certificate",
    "istio-ca-crl",
    "istio-data",
    "istio-envoy",
    "istio-podinfo",
    "istio-token",
    "istiod-ca-cert",
];

/// The most unknown keys to report, since finding the nearest known one takes time.
const MAX_UNKNOWN_KEYS: usize = 32;

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    check_marks(scan);
    if scan.request.kind == GATEWAY {
        let reference = scan.spec().get("infrastructure").get("parametersRef");
        let is_istios = scan
            .spec()
            .get("gatewayClassName")
            .text()
            .is_some_and(|class| class.contains("istio"));
        // A class of any name can be Istio's, and Istio reads only a ConfigMap.
        let is_config_map = reference.get("kind").text() == Some(CONFIG_MAP.name);
        if reference.exists() && (is_istios || is_config_map) && !scan.is_platforms_own(tenancy) {
            let what = "this can change the gateway's pods and Service in any way";
            let platform = scan.policy.platform();
            scan.report(
                reference,
                format!(
                    "{what}. Remove it, or ask {platform} for an Exception. For more replicas, \
                     give its Deployment a HorizontalPodAutoscaler."
                ),
            );
        }
        return;
    }
    check_containers(scan);
    check_volumes(scan);
    check_pasted_fields(scan);
}

fn check_marks(scan: &Scan<'_>) {
    let mut unknown_keys = 0;
    pod_settings::report_marks(scan, |key, value| match (key, pod_keys::form(key)) {
        ("proxy.istio.io/config", _) => config::check(value),
        ("sidecar.istio.io/status", _) if scan.request.kind != POD => {
            Objection::refused("is for the injector to write")
        }
        ("security.istio.io/tlsMode", _)
            if value == "istio" && pod_settings::gets_no_sidecar(scan) =>
        {
            Objection::refused(
                "is the injector's mark, by which the baseline lets a sidecar reach public addresses",
            )
        }
        ("sidecar.istio.io/capNetBindService", _) if value == "true" => {
            Objection::refused("runs the proxy as root")
        }
        _ if REFUSED.contains(&key) => Objection::refused("changes the platform's proxy"),
        (_, Some(form)) if form.accepts(value) => None,
        (_, Some(form @ Form::LenientFlag)) if pod_keys::is_plain(value) => {
            Some(Objection::Doubtful(format!(
                "is no value of this switch. Write {}.",
                form.describe()
            )))
        }
        (_, Some(form)) => Some(Objection::Malformed(form.describe())),
        (_, None)
            if pod_keys::is_under_istio(key)
                && scan.is_workload()
                && unknown_keys < MAX_UNKNOWN_KEYS =>
        {
            unknown_keys += 1;
            let nearest = suggestion(key, pod_keys::KEYS.iter().map(|(known, _)| *known));
            Some(Objection::Doubtful(format!(
                "is under a key that Istio is not known to read on a pod. {nearest}"
            )))
        }
        (_, None) => None,
    });
}

fn check_containers(scan: &Scan<'_>) {
    for container in
        pod::containers(scan.pod_template()).filter(|container| pod::has_proxy_name(*container))
    {
        let name = quoted(container.get("name").text().unwrap_or_default());
        if !pod_settings::could_be_injected(scan, container) {
            scan.report(
                container.get("name"),
                format!(
                    "a container called {name} replaces the injector's own. Rename or remove it; \
                 annotations such as sidecar.istio.io/proxyCPU size the proxy."
                ),
            );
        } else if !pod_settings::has_proxy_image(container, scan.settings) {
            let images = listed(scan.settings.globs("images"));
            scan.report(
                container.get("image"),
                format!(
                    "container {name} does not run the mesh's proxy image ({images}). Remove it, \
                 and let the injector add it."
                ),
            );
        }
    }
}

fn check_volumes(scan: &Scan<'_>) {
    for volume in scan.pod_template().get("spec").each("volumes") {
        let name = volume.get("name").text().unwrap_or_default();
        let is_the_pods_own = if scan.request.kind == POD {
            // An installation with SPIRE injects a CSI volume.
            OPEN_VOLUMES.contains(&name)
                && volume
                    .entries()
                    .any(|it| !matches!(it.key(), "name" | "emptyDir" | "csi"))
        } else {
            OPEN_VOLUMES.contains(&name) || MERGED_VOLUMES.contains(&name)
        };
        if is_the_pods_own
            && !scan
                .settings
                .globs("volumes")
                .iter()
                .any(|glob| glob.matches(name))
        {
            let message = format!(
                "a volume called {} is mounted into the proxy. Rename it.",
                quoted(name)
            );
            scan.report(volume.get("name"), message);
        }
    }
}

/// The fields that the injector pastes, and that the API server does not check as it does names and
/// labels.
fn check_pasted_fields(scan: &Scan<'_>) {
    let template = scan.pod_template();
    let containers = template.get("spec").each("containers");
    let addresses = containers
        .clone()
        .flat_map(|it| it.each("ports"))
        .map(|port| port.get("hostIP"));
    let owners = template.get("metadata").each("ownerReferences");
    let owners = owners.flat_map(|owner| ["apiVersion", "kind", "name"].map(|key| owner.get(key)));
    for node in containers
        .map(|container| container.get("image"))
        .chain(addresses)
        .chain(owners)
    {
        if let Some(text) = node.peek_text().filter(|text| !Form::Plain.accepts(text)) {
            scan.report(node, pod_settings::malformed(text, Form::Plain.describe()));
        }
    }
}
