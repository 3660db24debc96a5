//! What a GitOps tool is made of, and what is read of each of its loops.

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
    /// How its field managers' names start. `None` for Flux, whose writes demarc stamps with their commit itself.
    pub manager_prefix: Option<&'static str>,
}

type ReadLoop = fn(Node<'_>) -> Loop;

#[derive(Clone, Default, PartialEq)]
pub struct Loop {
    /// Such as `Kustomization flux-system/apps`, or a repository's path.
    pub label: String,
    /// Whether demarc can stamp its writes with their commit, as it can for a Flux Kustomization.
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
    /// A loop can fail before it records an attempt, as when its path is gone.
    pub failure: Option<String>,
}
