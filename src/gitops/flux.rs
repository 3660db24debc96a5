//! Flux: Kustomizations and HelmReleases.

use super::tool::{Loop, Revisions, Tool};
use crate::k8s::names::account_user;
use crate::k8s::{Kind, Node, ObjectId, kinds};
use crate::text::{clipped, non_empty};

/// The field manager of every Kustomization.
pub const MANAGER: &str = "kustomize-controller";
pub const HELM_MANAGER: &str = "helm-controller";
pub const RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
pub const NAME_LABEL: &str = "kustomize.toolkit.fluxcd.io/name";
pub const NAMESPACE_LABEL: &str = "kustomize.toolkit.fluxcd.io/namespace";

pub static TOOL: Tool = Tool {
    loops: &[(kinds::FLUX_KUSTOMIZATION, kustomization), (kinds::FLUX_HELM_RELEASE, any_loop)],
    namespace: Some("flux-system"),
    tracking_marks: &[NAME_LABEL, NAMESPACE_LABEL, "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"],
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
    [namespace.unwrap_or(object.text_at("metadata.namespace")), object.text_at("spec.sourceRef.name")]
}

fn any_loop(object: Node<'_>) -> Loop {
    let inventory = if is_remote(object) {
        Some(Vec::new())
    } else {
        let inventory = object.at("status.inventory");
        inventory.exists().then(|| inventory.peek("entries").children().filter_map(inventory_entry).collect())
    };
    let account = service_account_name(object).map(|name| account_user(object.text_at("metadata.namespace"), name));
    Loop { account, inventory, ..Loop::default() }
}

/// Reads `NAMESPACE_NAME_GROUP_KIND`. Flux writes the colons in the names of RBAC objects as two underscores.
fn inventory_entry(entry: Node<'_>) -> Option<ObjectId> {
    let (namespace, rest) = entry.text_at("id").split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    Some(ObjectId::new(Kind { name: kind, group }, namespace, &name.replace("__", ":")))
}

fn kustomization(object: Node<'_>) -> Loop {
    let is_unready = |it: &Node<'_>| it.text_at("type") == "Ready" && it.text_at("status") == "False";
    let failure = object.at("status.conditions").children().find(is_unready);
    let failure = failure.map(|it| format!("{}: {}", it.text_at("reason"), it.text_at("message")));
    let applied = non_empty(object.text_at("status.lastAppliedRevision"));
    let revisions = Revisions {
        namespace: object.text_at("metadata.namespace").to_owned(),
        source: format!("{} {}", object.text_at("spec.sourceRef.kind"), source(object).join("/")),
        applied: applied.map(str::to_owned),
        attempted: attempted_revision(object).or(applied).map(str::to_owned),
        failure: failure.map(|text| clipped(&text, 400).into_owned()),
    };
    Loop { is_stamped: true, revisions: (!is_remote(object)).then_some(revisions), ..any_loop(object) }
}
