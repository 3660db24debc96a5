use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use crate::engine::prelude::*;
use crate::engine::rules::baseline::pod_settings;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/proxy",
        summary: "A pod's proxy is the platform's, as the platform configures it.",
        mode: Mode::Enforce,
        reach: Reach::Content,
        kinds: WORKLOADS,
        parameters: &[
            pod_settings::ALLOW,
            Parameter {
                name: "images",
                of_type: ParameterType::Globs,
                default: Some(r#"["*/proxyv2:*", "*/proxyv2@*"]"#),
                meaning: "The images of the containers that the injector adds.",
            },
        ],
    },
    explanation: r#"
Refuses, on a Pod or pod template:

- a container called `istio-proxy`, `istio-init` or `istio-validation`, which the injector merges over its own;
- `sidecar.istio.io/` `proxyImage`, `bootstrapOverride`, `userVolume`, `userVolumeMount`, `discoveryAddress` and `status`;
- `inject.istio.io/templates` and `proxy.istio.io/overrides`;
- `proxy.istio.io/config` with any key but `holdApplicationUntilProxyStarts`, `terminationDrainDuration`,
  `concurrency` and `proxyStatsMatcher`.

A Pod arrives after injection, so on a Pod it accepts `sidecar.istio.io/status`, and those three containers if their
image is within `images`. A tenant who may create bare Pods can imitate that. The default matches any registry: set
`images` to your own.
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

const REFUSED: [&str; 7] = [
    "sidecar.istio.io/proxyImage",
    "sidecar.istio.io/bootstrapOverride",
    "sidecar.istio.io/userVolume",
    "sidecar.istio.io/userVolumeMount",
    "sidecar.istio.io/discoveryAddress",
    "inject.istio.io/templates",
    "proxy.istio.io/overrides",
];

const TUNABLE: [&str; 4] =
    ["holdApplicationUntilProxyStarts", "terminationDrainDuration", "concurrency", "proxyStatsMatcher"];

/// All of an object's annotations together may be this long.
const MAX_CONFIG_LENGTH: usize = 256 << 10;

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    pod_settings::report_marks(scan, |key, value| match key {
        "proxy.istio.io/config" => check_config(value),
        "sidecar.istio.io/status" if scan.request.kind != POD => Some("is for the injector to write".into()),
        _ => REFUSED.contains(&key).then(|| "changes the platform's proxy".into()),
    });
    for container in pod::containers(scan.pod_template()).filter(|container| pod::has_proxy_name(*container)) {
        let name = quoted(container.get("name").text().unwrap_or_default());
        if !pod_settings::could_be_injected(scan, container) {
            scan.report(container.get("name"), format!(
                "a container called {name} replaces the injector's own. Rename or remove it; annotations such as sidecar.istio.io/proxyCPU size the proxy."
            ));
        } else if !pod_settings::has_proxy_image(container, scan.settings) {
            let images = listed(scan.settings.globs("images"));
            scan.report(container.get("image"), format!("container {name} does not run the mesh's proxy image ({images}). Remove it, and let the injector add it."));
        }
    }
}

fn check_config(yaml: &str) -> Option<String> {
    let parse = || serde_saphyr::from_str::<Option<BTreeMap<String, IgnoredAny>>>(yaml).ok();
    let Some(config) = (yaml.len() <= MAX_CONFIG_LENGTH).then(parse).flatten() else {
        return Some("is not a YAML map of at most 256 KiB".into());
    };
    let keys = config.unwrap_or_default().into_keys();
    let others: Vec<String> = keys.filter(|key| !TUNABLE.contains(&key.as_str())).map(|key| quoted(&key)).collect();
    (!others.is_empty()).then(|| format!("sets {}, and a tenant sets only {}", listed(others), listed(TUNABLE)))
}
