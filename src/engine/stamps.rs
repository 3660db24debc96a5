//! Which stamps a mesh object is to have after a write.

use super::generated;
use super::prelude::*;
use super::provenance;
use crate::gitops::{self, flux};
use crate::k8s::{FieldsV1, ObjectId, managed_fields};
use crate::policy::provenance::{GENERATION, STAMPS};

/// The values of the three annotations, each `None` where it is absent.
#[derive(Default, PartialEq)]
pub struct Stamps {
    commit: Option<String>,
    digest: Option<String>,
    authority: Option<String>,
}

impl Stamps {
    /// The values in the order of [`STAMPS`].
    fn into_values(self) -> [Option<String>; 3] {
        [self.commit, self.digest, self.authority]
    }

    /// The stamps that vouch for the new spec, as this writer's.
    fn fresh(review: &Review<'_>, commit: Option<&str>) -> Self {
        Self {
            commit: commit.map(str::to_owned),
            digest: review.spec_digests().after.clone(),
            authority: Some(review.authority().to_owned()),
        }
    }
}

/// The stamps that an object is to have after a write.
pub struct DueStamps {
    pub stamps: Stamps,
    pub is_new_spec: bool,
    /// Whether the loop's revision makes a difference.
    needs_revision: bool,
}

pub fn are_due(policy: &Policy, request: &Request<'_>) -> bool {
    policy.stamps(request.kind)
        && request.operation != Operation::Delete
        && request.subresource.is_empty()
        && matches!(request.writer, Writer::User { .. })
}

/// Whether the stamps stay as they are written. Those of a generated object do, unless its digest
/// would vouch for its spec, since anyone can make up an owner.
pub fn are_left_alone(review: &Review<'_>) -> bool {
    let digest = written(review.new_object().root()).digest;
    generated::stays_generated(review)
        && (digest.is_none() || digest != review.spec_digests().after)
}

/// The edits that write the stamps, and the loop whose revision would make a difference to them.
///
/// Restoring can put another loop's labels back, so `named` is the loop that the write named as it
/// arrived.
pub fn edits(
    review: &Review<'_>,
    named: Option<&ObjectId>,
    defaults: FindDefaults<'_>,
) -> (Vec<(Path, Edit)>, Option<ObjectId>) {
    if are_left_alone(review) {
        return Default::default();
    }
    let source = named
        .cloned()
        .or_else(|| provenance::source(review, review.new_object().root()));
    let DueStamps {
        stamps,
        needs_revision,
        ..
    } = due(
        review,
        source.is_some(),
        review.request.revision.text(),
        defaults,
    );
    let generation: Option<String> = due_generation(review, &stamps);
    let mut due: Vec<(&str, Option<String>)> = differing(review, stamps).collect();
    // istiod copies a Gateway's annotations to its pods, and this alone is not worth a restart.
    let is_worth_it: bool = review.request.kind != GATEWAY || !due.is_empty();
    if is_worth_it
        && generation.as_deref()
            != review
                .new_object()
                .root()
                .annotation(GENERATION)
                .peek_text()
    {
        due.push((GENERATION, generation));
    }
    let edit =
        |(key, due): (&str, Option<String>)| (path(key), due.map_or(Edit::Remove, Edit::set));
    (
        due.into_iter().map(edit).collect(),
        if needs_revision { source } else { None },
    )
}

/// The value of [`GENERATION`] that goes with these stamps. By it the API server can tell that a
/// spec has changed behind demarc's back, and calls demarc for the apply that repairs the stamps.
fn due_generation(review: &Review<'_>, stamps: &Stamps) -> Option<String> {
    let (old, digests) = (review.old_object().root(), review.spec_digests());
    let is_vouched_for: bool = review.request.field_manager == flux::MANAGER
        && stamps.commit.is_some()
        && stamps.digest.is_some()
        && stamps.digest == digests.after;
    let stored: Option<u64> = old.at("metadata.generation").to_json().as_u64();
    match stored {
        Some(stored) if is_vouched_for => {
            let next: u64 = stored.saturating_add((digests.after != digests.before).into());
            (next > 1).then(|| next.to_string())
        }
        _ => old.annotation(GENERATION).peek_text().map(str::to_owned),
    }
}

pub fn path(key: &str) -> Path {
    Path::of(&["metadata", "annotations", key])
}

pub fn written(object: Node<'_>) -> Stamps {
    let [commit, digest, authority] =
        STAMPS.map(|key| object.annotation(key).peek_text().map(str::to_owned));
    Stamps {
        commit,
        digest,
        authority,
    }
}

pub fn differing(
    review: &Review<'_>,
    due: Stamps,
) -> impl Iterator<Item = (&'static str, Option<String>)> {
    let all = STAMPS
        .into_iter()
        .zip(due.into_values())
        .zip(written(review.new_object().root()).into_values());
    all.filter(|((_, due), written)| due != written)
        .map(|(stamp, _)| stamp)
}

pub fn due(
    review: &Review<'_>,
    may_be_loop: bool,
    revision: Option<&str>,
    defaults: FindDefaults<'_>,
) -> DueStamps {
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let digests = review.spec_digests();
    let is_new_spec = digests.after != digests.before;
    let revision = if may_be_loop { revision } else { None };

    if is_new_spec {
        // A chart or an Application may bring a commit of its own, which it knows better than its
        // loop does.
        let is_of_kustomization = [old, new].into_iter().any(provenance::names_kustomization);
        let supplied = provenance::supplied(review).filter(|_| !is_of_kustomization);
        return DueStamps {
            stamps: Stamps::fresh(review, supplied.or(revision)),
            is_new_spec,
            needs_revision: supplied.is_none(),
        };
    }
    // Git has caught up with a hand edit, or the revision could not be read last time. Left so, the
    // object would show as edited by hand until its spec next changed.
    let kept = match written(old) {
        // Whoever wrote a generated object chose these.
        Stamps { digest: None, .. } if gitops::is_generated(old) => Stamps::default(),
        kept => kept,
    };
    let is_suspect =
        kept.digest.is_some() && (kept.commit.is_none() || kept.digest != digests.after);
    let needs_revision = may_be_loop && is_suspect && is_all_from_flux(review, defaults);
    let stamps = if needs_revision && revision.is_some() {
        Stamps::fresh(review, revision)
    } else {
        kept
    };
    DueStamps {
        stamps,
        is_new_spec,
        needs_revision,
    }
}

/// Whether this apply declares every field of the spec, so that none is left over from someone
/// else.
fn is_all_from_flux(review: &Review<'_>, defaults: FindDefaults<'_>) -> bool {
    let (Some(old), Some(new)) = (review.request.old, review.request.new) else {
        return false;
    };
    let Some(applied) = managed_fields::applied_by(flux::MANAGER, old, new) else {
        return false;
    };
    let defaults = defaults();
    is_within(
        review.new_object().root().peek("spec"),
        applied.get("f:spec"),
        &|node| defaults.contains(&node.id()),
    )
}

/// Whether `fields` or a default accounts for all of `node`. A list counts only where it is owned
/// as one value.
fn is_within(
    node: Node<'_>,
    fields: Option<&FieldsV1>,
    is_default: &dyn Fn(Node<'_>) -> bool,
) -> bool {
    match fields {
        None => !node.exists() || is_default(node),
        Some(fields) if node.is_map() => node
            .children()
            .all(|child| is_within(child, fields.get(&format!("f:{}", child.key())), is_default)),
        Some(fields) => fields.is_empty(),
    }
}
