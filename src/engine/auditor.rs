//! What a rule is shown during an audit.

use jiff::Timestamp;

use super::finding::Finding;
use crate::baseline::Survey;
use crate::gitops::Loops;
use crate::k8s::{ObjectId, Resource};
use crate::policy::{Claim, Policy, TeamId};
use crate::source::Manifest;

/// What holds for a whole audit.
pub struct Cluster<'a> {
    pub policy: &'a Policy,
    pub now: Timestamp,
    pub loops: &'a Loops,
    /// Each repository that was given, as a loop.
    pub repos: Option<&'a Loops>,
}

/// One object of the cluster, with what the policy and the repositories say about it.
pub struct StoredObject<'a> {
    pub resource: &'a Resource<'a>,
    pub claims: &'a [&'a Claim],
    /// The manifests that declare it in the repositories, each with its team.
    pub manifests: &'a [(TeamId, Manifest)],
}

/// How much of the cluster could be read.
pub struct Coverage<'a> {
    pub is_complete: bool,
    pub survey: &'a Survey,
}

/// One rule's state during one audit. `findings` are those of the rules before it.
pub trait Auditor {
    /// Returns what is wrong with this object.
    fn visit(
        &mut self,
        _: &Cluster<'_>,
        _: &StoredObject<'_>,
        _findings: &[Finding],
    ) -> Option<String> {
        None
    }

    /// Returns what shows only once all objects have been seen.
    fn finish(
        &self,
        _: &Cluster<'_>,
        _: &Coverage<'_>,
        _findings: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        Vec::new()
    }
}
