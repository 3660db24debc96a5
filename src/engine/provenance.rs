//! Where a write came from: the stamps on a mesh object, and the record of a change.

mod change;
pub(super) mod stamps;

pub use self::change::ChangeRecord;
use super::review::Review;
use crate::k8s::Node;
use crate::k8s::names::is_name;

/// What is known of the revision that Flux is applying. Reading it is I/O, and so is the caller's part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Revision<'a> {
    Unread,
    /// Of the [`Kustomization`] that the engine asked for, whose own account the writer is.
    Read(&'a str),
    /// The object is a manifest, which Flux may yet apply.
    ToCome,
}

/// The Kustomization whose revision the engine would use.
#[derive(Clone)]
pub struct Kustomization {
    pub namespace: String,
    pub name: String,
}

impl Kustomization {
    const NAME: &str = "kustomize.toolkit.fluxcd.io/name";
    const NAMESPACE: &str = "kustomize.toolkit.fluxcd.io/namespace";

    pub(super) fn labels(object: Node<'_>) -> bool {
        object.label(Self::NAME).is_some()
    }

    /// The one that the labels name, if the writer could be its account.
    fn of(review: &Review<'_>, object: Node<'_>) -> Option<Self> {
        let (namespace, name) = (object.label(Self::NAMESPACE)?, object.label(Self::NAME)?);
        (is_name(namespace) && is_name(name) && review.policy.provenance.may_apply(review.request.user().0, namespace))
            .then(|| Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }
}

impl<'a> Revision<'a> {
    pub(super) fn text(self) -> Option<&'a str> {
        if let Self::Read(revision) = self { Some(revision) } else { None }
    }
}

pub(super) fn annotation<'a>(object: Node<'a>, key: &'static str) -> Node<'a> {
    object.peek("metadata").peek("annotations").peek(key)
}

pub(super) fn commit(object: Node<'_>) -> Option<&str> {
    annotation(object, crate::policy::provenance::COMMIT).peek_text().filter(|commit| !commit.trim().is_empty())
}

/// The commit that a pipeline has put on the object with this write.
fn supplied<'a>(review: &Review<'a>) -> Option<&'a str> {
    commit(review.new_object().root()).filter(|new| Some(*new) != commit(review.old_object().root()))
}
