//! Which commit a write came from, for the stamps and the change record.

use super::prelude::*;
use crate::gitops::flux;
use crate::k8s::names::is_name;
use crate::policy::provenance::COMMIT;

/// The Kustomization whose revision the engine would use.
#[derive(Clone)]
pub struct Kustomization {
    pub namespace: String,
    pub name: String,
}

impl Kustomization {
    pub(super) fn is_in_labels(object: Node<'_>) -> bool {
        object.label(flux::NAME_LABEL).is_some()
    }

    /// The one that the labels name, if the writer could be its account.
    pub(super) fn of(review: &Review<'_>, object: Node<'_>) -> Option<Self> {
        let (namespace, name) = (object.label(flux::NAMESPACE_LABEL)?, object.label(flux::NAME_LABEL)?);
        (is_name(namespace) && is_name(name) && review.policy.provenance.may_apply(review.request.user().0, namespace))
            .then(|| Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }
}

pub(super) fn commit(object: Node<'_>) -> Option<&str> {
    object.annotation(COMMIT).peek_text().filter(|commit| !commit.trim().is_empty())
}

/// The commit that a pipeline has put on the object with this write.
pub(super) fn supplied<'a>(review: &Review<'a>) -> Option<&'a str> {
    commit(review.new_object().root()).filter(|new| Some(*new) != commit(review.old_object().root()))
}
