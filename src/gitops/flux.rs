//! Flux: Kustomizations and HelmReleases.

use std::collections::HashSet;

use super::tool::{Activity, Loop, Revisions, Running, Tool};
use crate::k8s::names::{account_user, namespaced};
use crate::k8s::{Kind, Node, ObjectId, duration, kinds};
use crate::text::{clipped, non_empty};

/// The field manager of every Kustomization.
pub const MANAGER: &str = "kustomize-controller";
pub const HELM_MANAGER: &str = "helm-controller";
pub const RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
pub const NAME_LABEL: &str = "kustomize.toolkit.fluxcd.io/name";
pub const NAMESPACE_LABEL: &str = "kustomize.toolkit.fluxcd.io/namespace";
pub const HELM_NAME_LABEL: &str = "helm.toolkit.fluxcd.io/name";
pub const HELM_NAMESPACE_LABEL: &str = "helm.toolkit.fluxcd.io/namespace";

pub static TOOL: Tool = Tool {
    loops: &[
        (kinds::FLUX_KUSTOMIZATION, kustomization),
        (kinds::FLUX_HELM_RELEASE, helm_release),
    ],
    namespace: Some("flux-system"),
    tracking_marks: &[
        NAME_LABEL,
        NAMESPACE_LABEL,
        HELM_NAME_LABEL,
        HELM_NAMESPACE_LABEL,
    ],
    steering_keys: &["kustomize.toolkit.fluxcd.io/*"],
    field_managers: &[MANAGER, HELM_MANAGER],
    manager_prefix: None,
};

/// Whether the loop applies to another cluster.
pub fn is_remote(object: Node<'_>) -> bool {
    object.at("spec.kubeConfig").exists()
}

pub fn service_account_name(object: Node<'_>) -> Option<&str> {
    non_empty(object.text_at("spec.serviceAccountName"))
}

/// Flux records it just before it applies.
pub fn attempted_revision(object: Node<'_>) -> Option<&str> {
    non_empty(object.text_at("status.lastAttemptedRevision"))
}

/// The namespace and name of the loop's source.
pub fn source(object: Node<'_>) -> [&str; 2] {
    let namespace = non_empty(object.text_at("spec.sourceRef.namespace"));
    [
        namespace.unwrap_or(object.text_at("metadata.namespace")),
        object.text_at("spec.sourceRef.name"),
    ]
}

fn condition<'a>(object: Node<'a>, name: &str, status: &str) -> Option<Node<'a>> {
    object
        .at("status.conditions")
        .children()
        .find(|it| it.text_at("type") == name && it.text_at("status") == status)
}

/// Whether a HelmRelease is writing an earlier release than the one that it attempted.
pub fn is_rolled_back(release: Node<'_>) -> bool {
    let doing = condition(release, "Reconciling", "True").map_or("", |it| it.text_at("message"));
    let is_releasing = doing.contains("'install'") || doing.contains("'upgrade'");
    doing.contains("'rollback'")
        || (condition(release, "Remediated", "True").is_some() && !is_releasing)
}

/// The namespace and name of a HelmRelease's HelmChart.
pub fn helm_chart(release: Node<'_>) -> Option<(String, String)> {
    let reference = release.at("spec.chartRef");
    if reference.text_at("kind") != "HelmChart" {
        return namespaced(release.text_at("status.helmChart")).ok();
    }
    let namespace =
        non_empty(reference.text_at("namespace")).unwrap_or(release.text_at("metadata.namespace"));
    namespaced(&format!("{namespace}/{}", reference.text_at("name"))).ok()
}

/// The commit of a HelmChart that comes from Git, unless the chart has moved on from `version`.
pub fn commit_of_chart<'a>(chart: Node<'a>, version: &str) -> Option<&'a str> {
    let is_it = chart.text_at("spec.sourceRef.kind") == "GitRepository"
        && chart.text_at("status.artifact.revision") == version;
    non_empty(chart.text_at("status.observedSourceArtifactRevision")).filter(|_| is_it)
}

fn helm_release(object: Node<'_>) -> Loop {
    let attempt = [
        "status.lastAttemptedRevision",
        "status.lastAttemptedConfigDigest",
    ]
    .map(|it| object.text_at(it));
    let detects_drift = matches!(
        object.text_at("spec.driftDetection.mode"),
        "enabled" | "warn"
    );
    let interval = duration::parse(object.text_at("spec.interval")).filter(|_| detects_drift);
    let running = Running::new(
        kinds::FLUX_HELM_RELEASE,
        object,
        attempt.join(" "),
        interval,
    );
    Loop {
        activity: Activity::of(object, condition(object, "Ready", "Unknown").is_none()),
        corrects_drift: object.text_at("spec.driftDetection.mode") == "enabled"
            && !object.at("spec.suspend").is_true(),
        running: Some(running),
        ..any_loop(object)
    }
}

fn any_loop(object: Node<'_>) -> Loop {
    let inventory = if is_remote(object) {
        Some(Vec::new())
    } else {
        let inventory = object.at("status.inventory");
        inventory.exists().then(|| {
            inventory
                .peek("entries")
                .children()
                .filter_map(inventory_entry)
                .collect()
        })
    };
    let account = service_account_name(object)
        .map(|name| account_user(object.text_at("metadata.namespace"), name));
    Loop {
        may_be_elsewhere: is_remote(object),
        account,
        inventory,
        ..Loop::default()
    }
}

/// Reads `NAMESPACE_NAME_GROUP_KIND`. Flux writes the colons in the names of RBAC objects as two
/// underscores.
fn inventory_entry(entry: Node<'_>) -> Option<ObjectId> {
    let (namespace, rest) = entry.text_at("id").split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    Some(ObjectId::new(
        Kind { name: kind, group },
        namespace,
        &name.replace("__", ":"),
    ))
}

fn kustomization(object: Node<'_>) -> Loop {
    let failure = condition(object, "Ready", "False");
    let failure = failure.map(|it| format!("{}: {}", it.text_at("reason"), it.text_at("message")));
    // It is -1 until the first reconciliation.
    let observed = object
        .at("status.observedGeneration")
        .number()
        .filter(|number| *number >= 0.0);
    let is_stale = observed.is_some() && observed < object.at("metadata.generation").number();
    let failure =
        failure.or_else(|| is_stale.then(|| "its latest spec has not been applied".to_owned()));
    let applied = non_empty(object.text_at("status.lastAppliedRevision"));
    let revisions = Revisions {
        namespace: object.text_at("metadata.namespace").to_owned(),
        source: format!(
            "{} {}",
            object.text_at("spec.sourceRef.kind"),
            source(object).join("/")
        ),
        applied: applied.map(str::to_owned),
        attempted: attempted_revision(object).or(applied).map(str::to_owned),
        origin: non_empty(object.text_at("status.lastAppliedOriginRevision")).map(str::to_owned),
        dry: None,
        is_suspended: object.at("spec.suspend").is_true(),
        failure: failure.map(|text| clipped(&text, 400).into_owned()),
    };
    let attempt = format!(
        "{} {}",
        object.text_at("status.lastAttemptedRevision"),
        object.at("metadata.generation").to_json()
    );
    let interval = duration::parse(object.text_at("spec.interval"))
        .filter(|_| !object.at("spec.suspend").is_true());
    let running = Some(Running::new(
        kinds::FLUX_KUSTOMIZATION,
        object,
        attempt,
        interval,
    ));
    let has_applied_all = revisions.failure.is_none() && revisions.attempted == revisions.applied;
    let mut one = Loop {
        activity: Activity::of(object, has_applied_all || is_past_applying(object)),
        has_new_revision: revisions.attempted != revisions.applied,
        corrects_drift: !revisions.is_suspended,
        is_stamped: true,
        revisions: (!is_remote(object)).then_some(revisions),
        running,
        ..any_loop(object)
    };
    let unpruned = unpruned(object);
    if let Some(inventory) = one.inventory.as_mut().filter(|_| !unpruned.is_empty()) {
        inventory.retain(|id| !unpruned.contains(subject(id).as_str()));
    }
    one
}

/// Whether a Kustomization has applied its manifests and listed them, and is held up only by what
/// comes after.
fn is_past_applying(object: Node<'_>) -> bool {
    let reason = condition(object, "Ready", "False").map_or("", |it| it.text_at("reason"));
    let doing = condition(object, "Reconciling", "True").map_or("", |it| it.text_at("message"));
    matches!(reason, "PruneFailed" | "HealthCheckFailed")
        || doing.starts_with("Running health checks")
}

/// The objects that a Kustomization has dropped and failed to delete. It keeps them in its
/// inventory to try again, so only its message tells them from those that it declares:
/// `… Namespace/shop delete failed: …;ConfigMap/shop/a delete failed: …`.
fn unpruned(object: Node<'_>) -> HashSet<&str> {
    let failure =
        condition(object, "Ready", "False").filter(|it| it.text_at("reason") == "PruneFailed");
    let parts = failure
        .map_or("", |it| it.text_at("message"))
        .split(" delete failed: ");
    parts
        .filter_map(|before| before.rsplit([' ', ';']).next())
        .filter(|word| !word.is_empty())
        .collect()
}

/// An object as Flux's messages name it.
fn subject(id: &ObjectId) -> String {
    if id.namespace.is_empty() || id.kind() == kinds::NAMESPACE {
        format!("{}/{}", id.kind().name, id.name)
    } else {
        format!("{}/{}/{}", id.kind().name, id.namespace, id.name)
    }
}
