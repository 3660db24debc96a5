//! The labels and annotations that Istio reads or writes on a pod, and the form of each one's
//! value.
//!
//! The injector pastes several into YAML, and the agent into Envoy's bootstrap, with no escaping.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::k8s::quantity;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Istio parses or escapes it, or a rule judges the key itself.
    Any,
    Plain,
    Flag,
    /// A flag for which Istio takes its default when the value is no flag.
    LenientFlag,
    Count,
    Quantity,
    LogLevels,
    ImageVariant,
    /// It follows `http://localhost:` in a URL that the agent fetches, uncaptured.
    LocalTarget,
    /// It is pasted between single quotes.
    Networks,
    /// It becomes the proxy's environment.
    DatadogVariables,
}

pub const KEYS: &[(&str, Form)] = &[
    // Read by the injector.
    ("apm.datadoghq.com/env", Form::DatadogVariables),
    ("inject.istio.io/templates", Form::Any),
    ("istio.io/reroute-virtual-interfaces", Form::Any),
    ("k8s.v1.cni.cncf.io/networks", Form::Networks),
    ("networking.istio.io/tunnel", Form::Plain),
    ("prometheus.istio.io/merge-metrics", Form::Flag),
    ("proxy.istio.io/config", Form::Any),
    ("proxy.istio.io/overrides", Form::Any),
    (
        "readiness.status.sidecar.istio.io/failureThreshold",
        Form::Count,
    ),
    (
        "readiness.status.sidecar.istio.io/initialDelaySeconds",
        Form::Count,
    ),
    (
        "readiness.status.sidecar.istio.io/periodSeconds",
        Form::Count,
    ),
    ("resource.opentelemetry.io/service.instance.id", Form::Plain),
    ("resource.opentelemetry.io/service.namespace", Form::Plain),
    ("resource.opentelemetry.io/service.version", Form::Plain),
    ("security.istio.io/tlsMode", Form::Any),
    ("service.istio.io/canonical-name", Form::Plain),
    ("service.istio.io/canonical-revision", Form::Plain),
    ("service.istio.io/workload-name", Form::Plain),
    ("sidecar.istio.io/agentLogLevel", Form::LogLevels),
    ("sidecar.istio.io/bootstrapOverride", Form::Any),
    ("sidecar.istio.io/capNetBindService", Form::LenientFlag),
    ("sidecar.istio.io/componentLogLevel", Form::LogLevels),
    ("sidecar.istio.io/inject", Form::Any),
    ("sidecar.istio.io/interceptionMode", Form::Any),
    ("sidecar.istio.io/logLevel", Form::LogLevels),
    ("sidecar.istio.io/nativeSidecar", Form::LenientFlag),
    ("sidecar.istio.io/proxyCPU", Form::Quantity),
    ("sidecar.istio.io/proxyCPULimit", Form::Quantity),
    ("sidecar.istio.io/proxyImage", Form::Any),
    ("sidecar.istio.io/proxyImageType", Form::ImageVariant),
    ("sidecar.istio.io/proxyMemory", Form::Quantity),
    ("sidecar.istio.io/proxyMemoryLimit", Form::Quantity),
    ("sidecar.istio.io/rewriteAppHTTPProbers", Form::LenientFlag),
    ("sidecar.istio.io/status", Form::Any),
    ("sidecar.istio.io/userVolume", Form::Any),
    ("sidecar.istio.io/userVolumeMount", Form::Any),
    ("status.sidecar.istio.io/port", Form::Any),
    ("topology.istio.io/network", Form::Plain),
    // Read by the agent.
    (
        "readiness.status.sidecar.istio.io/applicationPorts",
        Form::Plain,
    ),
    ("sidecar.istio.io/discoveryAddress", Form::Any),
    ("sidecar.istio.io/extraStatTags", Form::Plain),
    ("sidecar.istio.io/statsCompression", Form::Plain),
    ("sidecar.istio.io/statsEvictionInterval", Form::Plain),
    ("sidecar.istio.io/statsFlushInterval", Form::Plain),
    ("sidecar.istio.io/statsHistogramBins", Form::Plain),
    ("sidecar.istio.io/statsHistogramBuckets", Form::Any),
    ("sidecar.istio.io/statsInclusionPrefixes", Form::Plain),
    ("sidecar.istio.io/statsInclusionRegexps", Form::Any),
    ("sidecar.istio.io/statsInclusionSuffixes", Form::Plain),
    // Read or written by istiod, the CNI and istioctl.
    ("ambient.istio.io/bypass-inbound-capture", Form::Any),
    ("ambient.istio.io/dns-capture", Form::LenientFlag),
    ("ambient.istio.io/redirection", Form::Any),
    ("cni.istio.io/uninitialized", Form::Any),
    ("galley.istio.io/analyze-suppress", Form::Any),
    ("istio.io/dataplane-mode", Form::Any),
    ("istio.io/gateway-name", Form::Any),
    ("istio.io/ingress-use-waypoint", Form::Any),
    ("istio.io/rev", Form::Any),
    ("istio.io/use-waypoint", Form::Any),
    ("istio.io/use-waypoint-namespace", Form::Any),
    ("istio.io/waypoint-for", Form::Any),
    ("networking.istio.io/service-type", Form::Any),
    ("prometheus.istio.io/secure-port", Form::Any),
    ("topology.istio.io/cluster", Form::Any),
    ("topology.istio.io/locality", Form::Any),
    ("topology.istio.io/subzone", Form::Any),
];

/// The domains whose every key is Istio's own, or is judged as one by `baseline/capture`.
const WHOLE_DOMAINS: [&str; 4] = [
    "gateway.istio.io",
    "install.operator.istio.io",
    "operator.istio.io",
    "traffic.sidecar.istio.io",
];

/// The keys that say what to scrape, as the injector compares them: with `_` for any punctuation.
const SCRAPE_KEYS: [&str; 3] = [
    "prometheus_io_path",
    "prometheus_io_port",
    "prometheus_istio_io_scrape_targets",
];

const LOG_LEVELS: [&str; 11] = [
    "", "trace", "debug", "info", "warning", "warn", "error", "critical", "fatal", "off", "none",
];

/// The form of a key's value, or `None` if Istio neither reads nor writes the key on a pod.
pub fn form(key: &str) -> Option<Form> {
    if key.starts_with("prometheus")
        && SCRAPE_KEYS.contains(&key.replace(['.', '/', '-'], "_").as_str())
    {
        return Some(Form::LocalTarget);
    }
    if WHOLE_DOMAINS.contains(&key.split_once('/')?.0) {
        return Some(Form::Any);
    }
    KEYS.iter()
        .find(|(known, _)| *known == key)
        .map(|(_, form)| *form)
}

pub fn is_under_istio(key: &str) -> bool {
    key.split_once('/')
        .is_some_and(|(domain, _)| domain == "istio.io" || domain.ends_with(".istio.io"))
}

/// Whether YAML reads the text as one line. It also breaks lines at U+0085, which is a control
/// character, and at the two Unicode separators.
pub fn is_one_line(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'))
}

/// Whether it stays one string between double quotes, in YAML and in JSON.
pub fn is_plain(text: &str) -> bool {
    is_one_line(text) && !text.contains(['"', '\\'])
}

pub fn is_port_list(text: &str) -> bool {
    let mut ports = text.split(',').filter(|port| !port.is_empty());
    text == "*" || ports.all(|port| port.trim_matches(' ').parse::<u16>().is_ok())
}

impl Form {
    pub fn accepts(self, value: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Plain => is_plain(value),
            // As Go's `ParseBool` reads one.
            Self::Flag | Self::LenientFlag => [
                "1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE",
            ]
            .contains(&value),
            Self::Count => value.parse::<u32>().is_ok(),
            Self::Quantity => quantity::nanos(value).is_some(),
            Self::LogLevels => value.trim_end_matches('\n').split(',').all(|entry| {
                let (scope, level) = entry.split_once(':').unwrap_or(("", entry));
                is_word(scope.trim_matches(' ')) && LOG_LEVELS.contains(&level.trim_matches(' '))
            }),
            Self::ImageVariant => is_word(value),
            Self::LocalTarget => {
                is_one_line(value) && (value.starts_with('/') || !value.contains('@'))
            }
            Self::Networks => !value.contains('\''),
            Self::DatadogVariables => are_datadog_variables(value),
        }
    }

    /// What to write, for a message.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Any | Self::Plain => "one line with no double quote or backslash",
            Self::Flag | Self::LenientFlag => "\"true\" or \"false\"",
            Self::Count => "a whole number",
            Self::Quantity => "a quantity, such as 100m or 128Mi",
            Self::LogLevels => "log levels on one line, such as `debug` or `http:debug,rbac:info`",
            Self::ImageVariant => "the name of a variant, such as `distroless`",
            Self::LocalTarget => "a port or path of the pod itself, such as 9090 or /metrics",
            Self::Networks => "networks with no single quote",
            Self::DatadogVariables => {
                "a JSON map of DD_* variables, each one line with no double quote or backslash"
            }
        }
    }
}

fn is_word(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

fn are_datadog_variables(json: &str) -> bool {
    let Ok(variables) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) else {
        return false;
    };
    variables
        .iter()
        .all(|(name, value)| name.starts_with("DD_") && is_word(name) && is_plain_scalar(value))
}

fn is_plain_scalar(json: &RawValue) -> bool {
    if json.get().starts_with(['{', '[']) {
        return false;
    }
    match &json.get().parse().unwrap_or_default() {
        Value::String(text) => is_plain(text),
        other => other.is_number() || other.is_boolean(),
    }
}
