//! What an object's labels and annotations say of who keeps it. Anyone can write them, so they are no proof.

use super::{argocd, flux};
use crate::k8s::names::is_name;
use crate::k8s::{Content, Kind, Node, ObjectId, kinds};

/// The loop that the marks name. Where those of several tools are there, the one that writes as `manager` is meant.
pub fn named_loop(object: Node<'_>, manager: &str, argo_namespace: &str) -> Option<ObjectId> {
    let labelled = |kind: Kind<'_>| {
        let label = |key: &str| object.label(&format!("{}/{key}", kind.group));
        label("namespace").zip(label("name"))
    };
    let all = [
        (kinds::FLUX_KUSTOMIZATION, flux::MANAGER, labelled(kinds::FLUX_KUSTOMIZATION)),
        (kinds::FLUX_HELM_RELEASE, flux::HELM_MANAGER, labelled(kinds::FLUX_HELM_RELEASE)),
        (kinds::ARGO_APPLICATION, argocd::MANAGER, argocd::tracked_by(object, argo_namespace)),
    ];
    let present = all.into_iter().filter_map(|(kind, own, named)| Some((kind, own, named?)));
    let (kind, _, (namespace, name)) = present.min_by_key(|(_, own, _)| *own != manager)?;
    (is_name(namespace) && is_name(name)).then(|| ObjectId::new(kind, namespace, name))
}

/// The entry of `ownerReferences` that controls the object, without regard to type.
pub fn generator(object: Node<'_>) -> Option<Node<'_>> {
    let controls = |owner: &Node<'_>| owner.peek("controller").content() == Some(&Content::Flag(true));
    object.at("metadata.ownerReferences").children().find(controls)
}

/// Whether a controller keeps the object. One that adopts an object may set no owner, and tell Flux to keep off instead.
pub fn is_generated(object: Node<'_>) -> bool {
    let is_adopted = object.annotation(flux::RECONCILE).peek_text() == Some("disabled")
        && named_loop(object, "", argocd::NAMESPACE).is_none();
    is_adopted || generator(object).is_some()
}
