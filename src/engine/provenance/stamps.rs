//! Which stamps a mesh object is to have after a write.

use serde_json::Value;

use super::{Kustomization, annotation};
use crate::engine::mutate::Patch;
use crate::engine::request::{Request, Writer};
use crate::engine::review::Review;
use crate::engine::{content, ownership};
use crate::k8s::patch::Edit;
use crate::k8s::{Node, Path, managed_fields};
use crate::policy::provenance::{FLUX_MANAGER, STAMPS};
use crate::policy::{Operation, Policy, service_account};

/// In the order of [`STAMPS`].
type Stamps = [Option<String>; 3];

struct Due {
    stamps: Stamps,
    is_new_spec: bool,
    /// Whether Flux's revision makes a difference.
    needs_revision: bool,
}

pub fn apply_to(policy: &Policy, request: &Request<'_>) -> bool {
    policy.stamps(request.kind)
        && request.operation != Operation::Delete
        && request.subresource.is_empty()
        && matches!(request.writer, Writer::User { .. })
}

/// No edit, and only the Kustomization that the write names. Restoring can put another loop's labels back.
pub fn source(review: &Review<'_>) -> Patch {
    Patch { source: Kustomization::of(review, review.new_object().root()), ..Patch::default() }
}

/// `named` is the [`source`] of the write as it arrived, if it has been restored since.
pub fn patch(review: &Review<'_>, named: Option<&Kustomization>) -> Patch {
    let source = named.cloned().or_else(|| source(review).source);
    let Due { stamps, needs_revision, .. } = due(review, source.is_some(), review.request.revision.text());
    let source = source.filter(|_| needs_revision);
    let edit =
        |(key, due): (&str, Option<String>)| (path(key), due.map_or(Edit::Remove, |text| Edit::Set(text.into())));
    Patch { edits: differing(review, stamps).map(edit).collect(), findings: Vec::new(), source }
}

/// The stamps that say something untrue. A missing one says nothing, unless an unchanged spec had it.
pub fn forged(review: &Review<'_>) -> Vec<Path> {
    if !apply_to(review.policy, review.request) {
        return Vec::new();
    }
    let new = review.new_object().root();
    // Flux may have moved on since `/mutate`, and on a shared object the labels may be another loop's again. So what
    // could be its revision is taken to be.
    let is_account = service_account(review.request.user().0).is_some();
    let may_be_flux = Kustomization::of(review, new).is_some() || (is_account && ownership::is_claimed(review));
    let Due { stamps, is_new_spec, .. } = due(review, may_be_flux, super::commit(new));
    if !is_new_spec && written(new) == written(review.old_object().root()) {
        return Vec::new();
    }
    let is_untrue = |key: &&'static str| !is_new_spec || annotation(new, key).exists();
    differing(review, stamps).map(|(key, _)| key).filter(is_untrue).map(path).collect()
}

fn path(key: &str) -> Path {
    Path::of(&["metadata", "annotations", key])
}

fn written(object: Node<'_>) -> Stamps {
    STAMPS.map(|key| annotation(object, key).peek_text().map(str::to_owned))
}

fn differing(review: &Review<'_>, due: Stamps) -> impl Iterator<Item = (&'static str, Option<String>)> {
    let all = STAMPS.into_iter().zip(due).zip(written(review.new_object().root()));
    all.filter(|((_, due), written)| due != written).map(|(stamp, _)| stamp)
}

fn due(review: &Review<'_>, may_be_flux: bool, revision: Option<&str>) -> Due {
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let [before, digest] = review.spec_digests();
    let is_new_spec = digest != before;
    let revision = revision.filter(|_| may_be_flux);
    let fresh = |commit: Option<&str>| [commit.map(str::to_owned), digest.clone(), Some(review.authority().to_owned())];
    if is_new_spec {
        let is_of_flux = Kustomization::labels(old) || Kustomization::labels(new);
        let commit = revision.or_else(|| super::supplied(review).filter(|_| !is_of_flux));
        return Due { stamps: fresh(commit), is_new_spec, needs_revision: true };
    }
    // Git has caught up with a hand edit, or the revision could not be read last time. Left so, the object would
    // show as edited by hand until its spec next changed.
    let kept = written(old);
    let [commit, stamped, _] = &kept;
    let is_doubted = stamped.is_some() && (commit.is_none() || stamped != digest);
    let needs_revision = may_be_flux && is_doubted && is_all_from_flux(review);
    let stamps = if needs_revision && revision.is_some() { fresh(revision) } else { kept };
    Due { stamps, is_new_spec, needs_revision }
}

/// Whether this apply declares every field of the spec, so that none is left over from someone else.
fn is_all_from_flux(review: &Review<'_>) -> bool {
    let (Some(old), Some(new)) = (review.request.old, review.request.new) else { return false };
    let Some(applied) = managed_fields::applied_by(FLUX_MANAGER, old, new) else { return false };
    let defaults = content::written_defaults(review);
    is_within(review.new_object().root().peek("spec"), applied.get("f:spec"), &|node| defaults.contains(&node.id()))
}

/// A list counts only where it is owned as one value.
fn is_within(node: Node<'_>, fields: Option<&Value>, is_default: &dyn Fn(Node<'_>) -> bool) -> bool {
    match fields.and_then(Value::as_object) {
        None => !node.exists() || is_default(node),
        Some(fields) if node.is_map() => {
            node.children().all(|child| is_within(child, fields.get(&format!("f:{}", child.key())), is_default))
        }
        Some(fields) => fields.is_empty(),
    }
}
