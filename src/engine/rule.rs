//! What a rule is made of, and when it runs.

use std::collections::HashSet;

use super::auditor::{Auditor, Cluster, StoredObject};
use super::finding::Verb;
use super::relatives::gaps::FindGaps;
use super::relatives::view::{Clash, View};
use super::review::Review;
use super::scan::Scan;
use super::tenancy::Tenancy;
use crate::k8s::{Path, SlotId};
use crate::mesh::relative::Relative;
use crate::policy::{Claim, RuleSpec};

/// Finds the values of the new object that demarc's own defaults would have written.
pub(super) type FindDefaults<'a> = &'a dyn Fn() -> HashSet<SlotId>;

/// Looks at a stored object for the traces of a write that crossed a seam.
type FindTraces = fn(&Cluster<'_>, &StoredObject<'_>) -> Option<String>;

pub struct Rule {
    pub spec: RuleSpec,
    /// What the rule does and why, in Markdown, for `demarc explain`.
    pub explanation: &'static str,
    pub(super) check: Check,
}

#[derive(Clone, Copy)]
pub(super) enum Check {
    /// Reads the review's objects, before any other rule.
    Parse,
    /// Checks the writer, and returns why it is refused.
    Writer(fn(&Review<'_>) -> Option<String>),
    /// Reads objects of the rule's kinds, or of all mesh kinds if it names none, in tenant
    /// namespaces.
    Tenant(fn(&Scan<'_>, Tenancy<'_>), AlreadyThere),
    /// Reads objects of the rule's kinds in every namespace.
    Everywhere(fn(&Scan<'_>), AlreadyThere),
    /// Looks at what a write of the rule's kinds does to other teams.
    /// The second function, if there is one, looks for the traces of such a write in an audit.
    Seam(fn(&Review<'_>) -> Vec<Seam>, Option<FindTraces>),
    /// Judges an object of the rule's kinds beside its relatives, in every namespace.
    Relatives(fn(&View<'_>, &Relative) -> Vec<Clash>),
    /// Finds the gaps of one object in its namespace, in a mesh that has ambient mode.
    Scene(FindGaps),
    /// Gives the message for a write that conflicts with a claim, from the claim and what the write
    /// does to it. `ownership` finds the conflicts of all claims in one comparison.
    Claim(fn(&Review<'_>, &Claim, Verb) -> String),
    /// Checks demarc's own annotations in a write that nothing else denies.
    Stamps(fn(&Review<'_>, FindDefaults<'_>) -> Vec<(Path, String)>),
    /// Is shown every stored object by `demarc audit`, and takes no part in admission.
    Audit(fn() -> Box<dyn Auditor>),
}

/// When a violation that the old object had too counts as older than this write, and so only warns.
#[derive(Clone, Copy)]
pub(super) enum AlreadyThere {
    /// Its route is unchanged but for weights. For a violation outside any route, the whole `spec`
    /// is unchanged.
    Route,
    /// As for `Route`, and the offending value is unchanged too.
    RouteAndValue,
    /// The same key has the same value, on the same container. For a name, so has all that it
    /// names.
    Key,
    /// `spec`, these labels and annotations, and the message are unchanged. On a workload, `Key`.
    Spec(&'static [&'static str]),
    /// As for `Spec`, in a kind that has its content beside `metadata` and not under `spec`.
    Body(&'static [&'static str]),
    /// `spec` is unchanged but for `suspend`, so that a loop can always be stopped.
    Loop,
    /// `Key` for a label or annotation. For anything else, `spec` is unchanged.
    KeyOrSpec,
    /// `spec` is unchanged but for what a rollout changes: weights, and the labels of subsets.
    Rollout,
    /// The labels of the Mesh's `enrollment` are unchanged.
    Enrollment,
}

/// A finding about what a write does to another team.
pub(super) struct Seam {
    pub path: Path,
    pub message: String,
    /// Whether it is an estimate, which warns at most.
    pub is_advice: bool,
}

impl Seam {
    pub fn violation(path: Path, message: String) -> Self {
        Self {
            path,
            message,
            is_advice: false,
        }
    }

    pub fn advice(path: Path, message: String) -> Self {
        Self {
            path,
            message,
            is_advice: true,
        }
    }

    /// Says what was not checked, if the facts are stale.
    pub fn stale(review: &Review<'_>, unchecked: &str) -> Option<Self> {
        let why = review.request.facts?.stale.as_ref()?;
        let message = format!(
            "{unchecked} was not checked, since demarc's cache of the cluster is stale: {why}."
        );
        Some(Self::advice(Path::default(), message))
    }
}
