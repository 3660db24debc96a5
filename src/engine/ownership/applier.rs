//! Tells a loop's server-side apply from any other write.

use super::record::{Source, recordable};
use super::standing;
use crate::engine::prelude::*;
use crate::gitops::{self, argocd, helm};
use crate::k8s::{FieldSet, diff};

/// A server-side apply under the field manager of a GitOps tool or of Helm.
pub struct Applier {
    /// [`Source::Hand`] for someone who only borrows a tool's field manager.
    pub source: Source,
    /// The label by which an Application tracks the object, if it has no annotation for that.
    pub label: Option<String>,
    /// All that it declares.
    pub fields: FieldSet,
}

impl Applier {
    pub fn of(review: &Review<'_>) -> Option<Self> {
        let request = review.request;
        let is_tools = request.field_manager == helm::MANAGER
            || gitops::is_loops_manager(request.field_manager);
        if !is_tools || !request.subresource.is_empty() {
            return None;
        }
        let applied = review.managers().applied(request.field_manager)?;
        if only_renames_managers(review) {
            return None;
        }
        let (source, label) = match named_loop(review, &applied) {
            Some((id, label)) if may_write_as(review, &id) => (Source::Loop(id), label),
            _ if request.field_manager == helm::MANAGER => (Source::Helm, None),
            _ => (Source::Hand, None),
        };
        Some(Self {
            source,
            label,
            fields: recordable(review.policy, request.kind, applied),
        })
    }
}

/// Flux takes over kubectl's fields with a patch of `managedFields`, which looks like an apply of
/// all that its manager holds. No real apply ends another manager without changing a value.
fn only_renames_managers(review: &Review<'_>) -> bool {
    let (old, new) = (review.old_object().root(), review.new_object().root());
    review.managers().has_lost_one()
        && diff::objects(
            &|keys| review.policy.is_free(review.request.kind, keys),
            old,
            new,
        )
        .is_none()
}

/// The loop whose marks the apply itself brings. The object may also have another tool's, which say
/// nothing of it.
fn named_loop(review: &Review<'_>, applied: &FieldSet) -> Option<(ObjectId, Option<String>)> {
    let kind = gitops::loop_kinds()
        .find(|kind| gitops::manager_of(*kind) == Some(review.request.field_manager))?;
    if gitops::declares_marks(applied, kind) {
        let id = gitops::marked_loop(
            review.new_object().root(),
            kind,
            &review.policy.provenance.argo_namespace,
        )?;
        return Some((id, None));
    }
    if kind != ARGO_APPLICATION {
        return None;
    }
    let (id, key) = labelled_application(review, applied)?;
    Some((id, Some(key.to_owned())))
}

/// The Application that a label names. Argo CD can be told to use any key, so an unusual one counts
/// if the cache knows the Application to declare the object. A chart may set the usual key to
/// something else.
fn labelled_application<'a>(
    review: &Review<'_>,
    applied: &'a FieldSet,
) -> Option<(ObjectId, &'a str)> {
    let (object, home) = (
        review.new_object().root(),
        &review.policy.provenance.argo_namespace,
    );
    let mut candidates = Vec::new();
    for key in applied.at(&["metadata", "labels"])?.names() {
        let Some(id) = object
            .label(key)
            .and_then(|value| argocd::application_named(value, home))
        else {
            continue;
        };
        let is_declaring = standing::declaring(review).any(|it| it == &id);
        let position = argocd::TRACKING_LABELS
            .iter()
            .position(|usual| *usual == key);
        if is_declaring || position.is_some() {
            candidates.push(((!is_declaring, position.unwrap_or(usize::MAX)), id, key));
        }
    }
    candidates.into_iter().min().map(|(_, id, key)| (id, key))
}

/// Whether the writer can be that loop, as far as the cache knows. Anyone can copy a loop's marks
/// and field manager.
pub fn may_write_as(review: &Review<'_>, id: &ObjectId) -> bool {
    let (Some(known), Writer::User { name, .. }) =
        (standing::known(review, id), review.request.writer)
    else {
        return true;
    };
    match &known.account {
        Some(account) => account == name,
        None => known.may_be_elsewhere || standing::has_local_account(review, id),
    }
}
