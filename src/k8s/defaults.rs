//! What the API server adds to a manifest of a common built-in kind, and what it drops. What its
//! admission plugins and its allocators add is not here.

use self::Fill::{Chosen, Copy, Flag, Map, Null, Number, Text};
use super::kinds::Kind;
use super::object::{Content, Node};

/// One of the API's structures.
pub struct Form {
    /// The values of the fields that a manifest leaves out.
    pub fills: &'static [(&'static str, Fill)],
    /// The fields that are dropped if they are zero, false or empty.
    zeros: &'static [&'static str],
    parts: &'static [(&'static str, &'static Form)],
}

pub enum Fill {
    Null,
    Flag(bool),
    Number(i64),
    Text(&'static str),
    /// The part of this name, with its own defaults.
    Map,
    /// The value of another field, if that is there.
    Copy(&'static str),
    /// What a function of the map says.
    Chosen(fn(Node<'_>) -> Option<Fill>),
}

impl Form {
    /// `None` for a kind whose defaults are not known.
    pub fn of(object: Node<'_>) -> Option<&'static Self> {
        let kind = Kind::of(object.text_at("apiVersion"), object.text_at("kind"));
        Some(match (kind.group, kind.name) {
            ("", "Pod") => &POD,
            ("", "Service") => &SERVICE,
            ("", "Secret") => &SECRET,
            ("", "ReplicationController") | ("apps", "ReplicaSet") => &REPLICA_SET,
            ("apps", "Deployment") => &DEPLOYMENT,
            ("apps", "StatefulSet") => &STATEFUL_SET,
            ("apps", "DaemonSet") => &DAEMON_SET,
            ("batch", "Job") => &JOB,
            ("batch", "CronJob") => &CRON_JOB,
            ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => &ROLE,
            ("storage.k8s.io", "StorageClass") => &STORAGE_CLASS,
            _ => return None,
        })
    }

    pub fn of_part(&self, key: &str) -> Option<&'static Self> {
        let (_, form) = self.parts.iter().find(|(name, _)| *name == key)?;
        Some(form)
    }

    /// An empty list is dropped too, unless the field is always there.
    pub fn drops(&self, field: Node<'_>) -> bool {
        let is_listed: bool = self.zeros.contains(&field.key());
        let is_empty: bool = field.children().next().is_none();
        match field.content() {
            Some(Content::List) => is_empty && self.fills.iter().all(|it| it.0 != field.key()),
            Some(Content::Map) => is_listed && is_empty,
            Some(Content::Text(text)) => is_listed && text.is_empty(),
            Some(Content::Number(number)) => is_listed && number.as_i64() == Some(0),
            Some(Content::Flag(flag)) => is_listed && !flag,
            Some(Content::Null) | None => false,
        }
    }
}

const PLAIN: Form = Form {
    fills: &[],
    zeros: &[],
    parts: &[],
};

const fn filling(fills: &'static [(&'static str, Fill)]) -> Form {
    Form { fills, ..PLAIN }
}

const fn dropping(zeros: &'static [&'static str]) -> Form {
    Form { zeros, ..PLAIN }
}

const fn holding(parts: &'static [(&'static str, &'static Form)]) -> Form {
    Form { parts, ..PLAIN }
}

pub const METADATA: Form = dropping(&["labels", "annotations"]);

const HTTP_GET: Form = filling(&[("path", Text("/")), ("scheme", Text("HTTP"))]);

const PROBE: Form = Form {
    fills: &[
        ("timeoutSeconds", Number(1)),
        ("periodSeconds", Number(10)),
        ("successThreshold", Number(1)),
        ("failureThreshold", Number(3)),
    ],
    zeros: &["initialDelaySeconds"],
    parts: &[("httpGet", &HTTP_GET)],
};

const PORT: Form = Form {
    fills: &[("protocol", Text("TCP"))],
    ..dropping(&["hostPort"])
};

const FIELD_REF: Form = filling(&[("apiVersion", Text("v1"))]);

const VARIABLE: Form = Form {
    zeros: &["value"],
    ..holding(&[("valueFrom", &holding(&[("fieldRef", &FIELD_REF)]))])
};

const RESOURCES: Form = dropping(&["limits", "requests"]);

const CONTAINER: Form = Form {
    fills: &[
        ("imagePullPolicy", Chosen(pull_policy)),
        ("resources", Map),
        ("terminationMessagePath", Text("/dev/termination-log")),
        ("terminationMessagePolicy", Text("File")),
    ],
    zeros: &["stdin", "stdinOnce", "tty", "workingDir"],
    parts: &[
        ("env", &VARIABLE),
        ("ports", &PORT),
        ("resources", &RESOURCES),
        ("livenessProbe", &PROBE),
        ("readinessProbe", &PROBE),
        ("startupProbe", &PROBE),
        ("securityContext", &holding(&[("capabilities", &PLAIN)])),
        ("volumeMounts", &dropping(&["readOnly", "subPath"])),
    ],
};

const FILES: Form = filling(&[("defaultMode", Number(0o644))]);

const VOLUME: Form = holding(&[
    ("configMap", &FILES),
    ("secret", &FILES),
    ("projected", &FILES),
    ("downwardAPI", &FILES),
    ("hostPath", &filling(&[("type", Text(""))])),
]);

const POD_SPEC: Form = Form {
    fills: &[
        ("dnsPolicy", Text("ClusterFirst")),
        ("restartPolicy", Text("Always")),
        ("schedulerName", Text("default-scheduler")),
        ("securityContext", Map),
        ("serviceAccount", Copy("serviceAccountName")),
        ("serviceAccountName", Copy("serviceAccount")),
        ("terminationGracePeriodSeconds", Number(30)),
    ],
    zeros: &["hostNetwork", "hostPID", "hostIPC", "nodeSelector"],
    parts: &[
        ("containers", &CONTAINER),
        ("initContainers", &CONTAINER),
        ("ephemeralContainers", &CONTAINER),
        ("securityContext", &PLAIN),
        ("volumes", &VOLUME),
    ],
};

pub const POD: Form = holding(&[("metadata", &METADATA), ("spec", &POD_SPEC)]);

const ROLLING: Fill = Text("RollingUpdate");

const STRATEGY: Form = Form {
    fills: &[("type", ROLLING), ("rollingUpdate", Chosen(if_rolling))],
    ..holding(&[(
        "rollingUpdate",
        &filling(&[("maxSurge", Text("25%")), ("maxUnavailable", Text("25%"))]),
    )])
};

const DEPLOYMENT_SPEC: Form = Form {
    fills: &[
        ("progressDeadlineSeconds", Number(600)),
        ("replicas", Number(1)),
        ("revisionHistoryLimit", Number(10)),
        ("strategy", Map),
    ],
    zeros: &["minReadySeconds", "paused"],
    parts: &[("strategy", &STRATEGY), ("template", &POD)],
};

const STATEFUL_SET_SPEC: Form = Form {
    fills: &[
        ("podManagementPolicy", Text("OrderedReady")),
        ("replicas", Number(1)),
        ("revisionHistoryLimit", Number(10)),
        ("updateStrategy", Map),
    ],
    zeros: &["minReadySeconds"],
    parts: &[
        ("template", &POD),
        ("updateStrategy", &filling(&[("type", ROLLING)])),
    ],
};

const DAEMON_SET_SPEC: Form = Form {
    fills: &[
        ("revisionHistoryLimit", Number(10)),
        ("updateStrategy", Map),
    ],
    ..STATEFUL_SET_SPEC
};

const REPLICA_SET_SPEC: Form = Form {
    fills: &[("replicas", Number(1))],
    ..holding(&[("template", &POD)])
};

/// A CronJob's template of a Job gets none of a Job's own defaults.
const JOB_TEMPLATE_SPEC: Form = holding(&[("template", &POD)]);

const JOB_SPEC: Form = Form {
    fills: &[
        ("backoffLimit", Number(6)),
        ("completionMode", Text("NonIndexed")),
        ("parallelism", Number(1)),
        ("suspend", Flag(false)),
    ],
    ..JOB_TEMPLATE_SPEC
};

const CRON_JOB_SPEC: Form = Form {
    fills: &[
        ("concurrencyPolicy", Text("Allow")),
        ("failedJobsHistoryLimit", Number(1)),
        ("successfulJobsHistoryLimit", Number(3)),
        ("suspend", Flag(false)),
    ],
    ..holding(&[("jobTemplate", &holding(&[("spec", &JOB_TEMPLATE_SPEC)]))])
};

const SERVICE_SPEC: Form = Form {
    fills: &[
        ("sessionAffinity", Text("None")),
        ("type", Text("ClusterIP")),
    ],
    ..holding(&[(
        "ports",
        &filling(&[("protocol", Text("TCP")), ("targetPort", Copy("port"))]),
    )])
};

const DEPLOYMENT: Form = holding(&[("spec", &DEPLOYMENT_SPEC)]);
const STATEFUL_SET: Form = holding(&[("spec", &STATEFUL_SET_SPEC)]);
const DAEMON_SET: Form = holding(&[("spec", &DAEMON_SET_SPEC)]);
const REPLICA_SET: Form = holding(&[("spec", &REPLICA_SET_SPEC)]);
const JOB: Form = holding(&[("spec", &JOB_SPEC)]);
const CRON_JOB: Form = holding(&[("spec", &CRON_JOB_SPEC)]);
const SERVICE: Form = holding(&[("spec", &SERVICE_SPEC)]);
const SECRET: Form = filling(&[("type", Text("Opaque"))]);
const ROLE: Form = filling(&[("rules", Null)]);
const STORAGE_CLASS: Form = filling(&[
    ("reclaimPolicy", Text("Delete")),
    ("volumeBindingMode", Text("Immediate")),
]);

/// An image with neither a tag nor a digest is `latest`.
fn pull_policy(container: Node<'_>) -> Option<Fill> {
    let image: &str = container.text_at("image");
    let name: &str = image.split('@').next()?.rsplit('/').next()?;
    let is_latest: bool = match name.split_once(':') {
        Some((_, tag)) => tag == "latest",
        None => !image.contains('@'),
    };
    Some(Text(if is_latest { "Always" } else { "IfNotPresent" }))
}

fn if_rolling(strategy: Node<'_>) -> Option<Fill> {
    (strategy.text_at("type") != "Recreate").then_some(Map)
}
