//! The change record of an admitted write.

use super::prelude::*;
use super::provenance;
use super::review::Digests;
use super::stamps;
use crate::k8s::{ObjectId, canonical};

pub struct ChangeRecord {
    pub authority: String,
    /// The commit that this write came from.
    pub commit: Option<String>,
    /// The old digest: of a mesh object's spec, or of all that can be claimed in any other object.
    pub before: Option<String>,
    /// The new digest of the same part.
    pub after: Option<String>,
    pub policy_digest: String,
    /// The loop whose revision would be the commit.
    pub source: Option<ObjectId>,
}

impl ChangeRecord {
    /// The change record of a write. A mesh object, a claimed one and any in the platform zone gets
    /// one, and so does a write that needed an Exception or `breakGlass`.
    pub(super) fn of(review: &Review<'_>, findings: &[Finding]) -> Option<Self> {
        let (policy, request) = (review.policy, review.request);
        let breaks_glass: bool = findings.iter().any(|it| it.breaks_glass);
        let is_recorded: bool = request.kind.is_mesh()
            || matches!(review.zone, Zone::Platform)
            || breaks_glass
            || findings.iter().any(|it| it.exception.is_some())
            || review.is_claimed();
        if !is_recorded {
            return None;
        }
        let (old, new) = (review.old_object().root(), review.new_object().root());
        let Digests { before, after } = if request.kind.is_mesh() {
            review.spec_digests().clone()
        } else {
            let is_free = |keys: &[&str]| policy.is_free(request.kind, keys);
            Digests {
                before: canonical::of_claimable(old, &is_free),
                after: canonical::of_claimable(new, &is_free),
            }
        };
        // Operators report through these all the time.
        if !request.subresource.is_empty() && before == after && !breaks_glass {
            return None;
        }
        let subject = if request.operation == Operation::Delete {
            old
        } else {
            new
        };
        let supplied = provenance::supplied(review);
        let (commit, source) = if policy.stamps(request.kind) && after.is_some() && before != after
        {
            (
                provenance::commit(new).filter(|_| !stamps::are_left_alone(review)),
                None,
            )
        } else if policy.provenance.stamps
            && (supplied.is_none() || provenance::names_kustomization(subject))
        {
            (request.revision.text(), provenance::source(review, subject))
        } else {
            (supplied, None)
        };
        // A reader of the log could try guesses at a weak secret against its digest.
        let (before, after) = if request.kind == SECRET {
            (None, None)
        } else {
            (before, after)
        };
        Some(Self {
            authority: review.authority().to_owned(),
            commit: commit.map(str::to_owned),
            before,
            after,
            policy_digest: policy.digest.clone(),
            source,
        })
    }
}
