//! What the engine knows of the rest of the cluster. It is gathered elsewhere, ahead of any
//! request.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::relatives::index::Relatives;
use crate::gitops::Loops;
use crate::k8s::Kind;
use crate::mesh::relative::Relative;

#[derive(Clone, Default)]
pub struct Facts {
    /// Why the namespaces' facts cannot be relied on at present.
    pub stale: Option<String>,
    /// What each namespace holds. One that has not changed is shared with the previous facts.
    pub namespaces: HashMap<String, Arc<Contents>>,
    /// The cluster's loops, each with the objects that it declares.
    pub loops: Arc<Loops>,
    /// The kinds of which `loops` has every one.
    pub loop_kinds: Vec<Kind<'static>>,
    /// The kinds whose watch has yet to start, or has failed. A kind in neither list is not served.
    pub stale_loop_kinds: Vec<Kind<'static>>,
    /// The Services, ServiceEntries, DestinationRules and routes.
    pub relatives: Arc<Relatives>,
    /// Why some relatives may be missing at present.
    pub relatives_stale: Option<String>,
}

/// The relatives that were read for one write, in its object's namespace.
pub enum Fresh {
    /// All that there are of these kinds.
    Read {
        kinds: Vec<Kind<'static>>,
        relatives: Vec<Relative>,
    },
    /// Why they could not be read.
    Failed(String),
}

#[derive(Default)]
pub struct Contents {
    /// The namespace's workloads, each with the name of its team if that is known.
    pub workloads: Vec<(Arc<Workload>, Option<String>)>,
    /// Whether there is a LimitRange, which may fill in what a container leaves out.
    pub has_limit_range: bool,
    /// Objects, by the name of a team that declares them or owns their lifecycle.
    pub objects_by_team: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, PartialEq)]
pub struct Workload {
    /// The workload, as `Kind namespace/name`.
    pub object: String,
    pub replicas: u32,
    /// Whether a rollout must start a pod before it may stop one.
    pub surges: bool,
    /// What one pod is charged, in billionths, by the quota's name for it: `pods`, `requests.cpu`,
    /// `limits.memory`.
    pub charges: BTreeMap<String, i128>,
    /// What a quota would require of every container, and some container does not set.
    pub unset: BTreeSet<String>,
}
