//! What an object's labels and annotations say of who keeps it. Anyone can write them, so they are
//! no proof.

use super::{argocd, flux, helm};
use crate::k8s::names::is_name;
use crate::k8s::{Content, FieldSet, Kind, Node, ObjectId, kinds};

/// Each kind of loop, with its field manager.
const MANAGERS: [(Kind<'static>, &str); 3] = [
    (kinds::FLUX_KUSTOMIZATION, flux::MANAGER),
    (kinds::FLUX_HELM_RELEASE, flux::HELM_MANAGER),
    (kinds::ARGO_APPLICATION, argocd::MANAGER),
];

/// The field manager of every loop of this kind.
pub fn manager_of(kind: Kind<'_>) -> Option<&'static str> {
    MANAGERS
        .iter()
        .find(|(own, _)| *own == kind)
        .map(|(_, manager)| *manager)
}

/// Whether a label or annotation with this key is a tracking mark of loops of this kind.
pub fn is_mark_of(kind: Kind<'_>, key: &str) -> bool {
    match kind {
        kinds::FLUX_KUSTOMIZATION => key == flux::NAME_LABEL || key == flux::NAMESPACE_LABEL,
        kinds::FLUX_HELM_RELEASE => {
            key == flux::HELM_NAME_LABEL
                || key == flux::HELM_NAMESPACE_LABEL
                || key.starts_with(helm::MARK_PREFIX)
        }
        _ => kind == kinds::ARGO_APPLICATION && key == argocd::TRACKING_ID,
    }
}

/// Whether these fields hold the mark that names a loop of this kind.
pub fn declares_marks(fields: &FieldSet, kind: Kind<'_>) -> bool {
    let keys = match kind {
        kinds::FLUX_KUSTOMIZATION => ["metadata", "labels", flux::NAME_LABEL],
        kinds::FLUX_HELM_RELEASE => ["metadata", "labels", flux::HELM_NAME_LABEL],
        _ => ["metadata", "annotations", argocd::TRACKING_ID],
    };
    fields.at(&keys).is_some()
}

/// The loop of this kind that the marks name.
pub fn marked_loop(object: Node<'_>, kind: Kind<'_>, argo_namespace: &str) -> Option<ObjectId> {
    let [namespace, name] = match kind {
        kinds::FLUX_KUSTOMIZATION => [flux::NAMESPACE_LABEL, flux::NAME_LABEL],
        kinds::FLUX_HELM_RELEASE => [flux::HELM_NAMESPACE_LABEL, flux::HELM_NAME_LABEL],
        _ => return argocd::tracked_by(object, argo_namespace),
    };
    let (namespace, name) = (object.label(namespace)?, object.label(name)?);
    (is_name(namespace) && is_name(name)).then(|| ObjectId::new(kind, namespace, name))
}

/// The loop that the marks name. Where those of several tools are there, the one that writes as
/// `manager` is meant.
pub fn named_loop(object: Node<'_>, manager: &str, argo_namespace: &str) -> Option<ObjectId> {
    let present = MANAGERS
        .iter()
        .filter_map(|(kind, own)| Some((marked_loop(object, *kind, argo_namespace)?, *own)));
    present
        .min_by_key(|(_, own)| *own != manager)
        .map(|(id, _)| id)
}

/// The entry of `ownerReferences` that controls the object, without regard to type.
pub fn generator(object: Node<'_>) -> Option<Node<'_>> {
    let controls =
        |owner: &Node<'_>| owner.peek("controller").content() == Some(&Content::Flag(true));
    object
        .at("metadata.ownerReferences")
        .children()
        .find(controls)
}

/// Whether a controller keeps the object. One that adopts an object may set no owner, and tell Flux
/// to keep off instead.
pub fn is_generated(object: Node<'_>) -> bool {
    let is_adopted = object.annotation(flux::RECONCILE).peek_text() == Some("disabled")
        && named_loop(object, "", argocd::NAMESPACE).is_none();
    is_adopted || generator(object).is_some()
}
