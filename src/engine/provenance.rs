//! Which commit a write came from, for the stamps and the change record.

use super::prelude::*;
use crate::gitops::{self, flux};
use crate::k8s::ObjectId;
use crate::policy::provenance::COMMIT;

pub(super) fn names_kustomization(object: Node<'_>) -> bool {
    object.label(flux::NAME_LABEL).is_some()
}

/// The loop that the object's marks name, if the writer could be its account.
pub(super) fn source(review: &Review<'_>, object: Node<'_>) -> Option<ObjectId> {
    let (request, provenance) = (review.request, &review.policy.provenance);
    let named = gitops::named_loop(object, request.field_manager, &provenance.argo_namespace);
    named.filter(|id| provenance.may_apply(request.user().0, id))
}

pub(super) fn commit(object: Node<'_>) -> Option<&str> {
    object
        .annotation(COMMIT)
        .peek_text()
        .filter(|commit| !commit.trim().is_empty())
}

/// The commit that a pipeline has put on the object with this write.
pub(super) fn supplied<'a>(review: &Review<'a>) -> Option<&'a str> {
    commit(review.new_object().root())
        .filter(|new| Some(*new) != commit(review.old_object().root()))
}
