//! What a GitOps tool is made of, and what is read of each of its loops.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::k8s::{Kind, Node, ObjectId};

pub struct Tool {
    /// Each kind whose objects are loops, with its reader.
    pub loops: &'static [(Kind<'static>, ReadLoop)],
    /// The namespace in which its controllers usually run.
    pub namespace: Option<&'static str>,
    /// Globs of the labels and annotations that it writes on the objects that it may prune.
    pub tracking_marks: &'static [&'static str],
    /// Globs of those that tell it to skip, prune or keep an object.
    pub steering_keys: &'static [&'static str],
    /// The names under which its loops appear in `managedFields`.
    pub field_managers: &'static [&'static str],
    /// How its field managers' names start. `None` for Flux, whose writes demarc stamps with their
    /// commit itself.
    pub manager_prefix: Option<&'static str>,
}

type ReadLoop = fn(Node<'_>) -> Loop;

#[derive(Clone, Default, PartialEq)]
pub struct Loop {
    /// Such as `Kustomization flux-system/apps`, or a repository's path.
    pub label: String,
    /// `None` for a repository.
    pub id: Option<ObjectId>,
    pub activity: Activity,
    /// Whether it is a Kustomization that has yet to apply the whole of the commit that it is at.
    pub has_new_revision: bool,
    /// Whether it applies again when an object differs from its manifest, with no new commit.
    pub corrects_drift: bool,
    /// Whether it may yet delete an object that has left its inventory, without another look at
    /// the object's marks. An Application decides what to prune at the start of a sync.
    pub may_be_pruning: bool,
    /// Whether demarc stamps a commit at every apply that declares the whole spec, as it does for a
    /// Kustomization.
    pub is_stamped: bool,
    /// Its destination does not say that it is this cluster.
    pub may_be_elsewhere: bool,
    /// The user that it writes as, where it says.
    pub account: Option<String>,
    /// Set for a repository, whose team is given.
    pub team: Option<String>,
    /// `None` until it has applied something.
    pub inventory: Option<Vec<ObjectId>>,
    pub revisions: Option<Revisions>,
    /// `None` for a repository.
    pub running: Option<Running>,
}

/// How far a loop's inventory can be relied on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Activity {
    /// The inventory lists all that the loop declares.
    #[default]
    Idle,
    /// The loop is applying new manifests, or has failed to. It may have written objects that its
    /// inventory lacks.
    Applying,
    /// The loop is being deleted.
    Deleting,
}

impl Activity {
    pub(super) fn of(object: Node<'_>, has_current_inventory: bool) -> Self {
        if object.at("metadata.deletionTimestamp").exists() {
            Self::Deleting
        } else if has_current_inventory {
            Self::Idle
        } else {
            Self::Applying
        }
    }
}

/// A loop as an object of the cluster.
#[derive(Clone, PartialEq)]
pub struct Running {
    pub id: ObjectId,
    pub api_version: String,
    pub uid: String,
    pub created: Option<Timestamp>,
    pub attempt: Attempt,
    /// How often it writes every object again, if only as a dry run. `None` where it does not.
    pub interval: Option<Duration>,
}

/// How far a loop has got with applying its manifests.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// Changes whenever its manifests may have.
    #[serde(rename = "attempt")]
    pub manifests: String,
    /// How often it has lately applied all of them, where its status says so.
    pub passes: Option<u64>,
}

impl Attempt {
    /// Whether the loop has since begun and ended another pass. The first to end was under way.
    pub fn has_passed_again_since(&self, earlier: &Self) -> bool {
        matches!((earlier.passes, self.passes), (Some(then), Some(now)) if now.saturating_sub(then) >= 2)
    }
}

impl Running {
    pub(super) fn new(
        kind: Kind<'_>,
        object: Node<'_>,
        manifests: String,
        interval: Option<Duration>,
    ) -> Self {
        let id = ObjectId::new(
            kind,
            object.text_at("metadata.namespace"),
            object.text_at("metadata.name"),
        );
        let [api_version, uid] =
            ["apiVersion", "metadata.uid"].map(|path| object.text_at(path).to_owned());
        Self {
            id,
            api_version,
            uid,
            created: object.text_at("metadata.creationTimestamp").parse().ok(),
            attempt: Attempt {
                manifests,
                passes: passes(object),
            },
            interval,
        }
    }
}

/// The successful reconciliations in a Kustomization's history. Flux drops old entries, so the sum
/// can fall, but it never rises by more than one at a time.
fn passes(object: Node<'_>) -> Option<u64> {
    let entries = object.at("status.history").children();
    entries
        .filter(|it| it.text_at("lastReconciledStatus") == "ReconciliationSucceeded")
        .filter_map(|it| it.peek("totalReconciliations").to_json().as_u64())
        .reduce(u64::saturating_add)
}

/// Which commit a loop of this cluster has applied.
#[derive(Clone, PartialEq)]
pub struct Revisions {
    /// The loop's own namespace.
    pub namespace: String,
    /// The same for all loops that follow one branch.
    pub source: String,
    pub applied: Option<String>,
    pub attempted: Option<String>,
    /// The Git revision behind the applied one, where that is an OCI artifact's or a hydrated one.
    pub origin: Option<String>,
    pub dry: Option<DrySource>,
    pub is_suspended: bool,
    /// A loop can fail before it records an attempt, as when its path is gone.
    pub failure: Option<String>,
}

/// The branch that people commit to, where Argo CD's hydrator renders it into the loop's own.
#[derive(Clone, PartialEq)]
pub struct DrySource {
    /// The same for all loops that follow that branch.
    pub source: String,
    /// The commits of it that the hydrator has lately seen.
    pub seen: Option<String>,
}
