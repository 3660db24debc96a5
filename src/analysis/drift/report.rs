//! The result of a join, as the table, the JSON and the exporter's series all show it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::rc::Rc;
use strum::VariantArray;

use serde::{Serialize, Serializer};

use crate::admission::LostFields;
use crate::cluster::istiod::Version;
use crate::gitops::{DrySource, Loops, Running};
use crate::k8s::ObjectId;
use crate::policy::Policy;
use crate::text::counted;

pub const INFERENCE: &str = "A proxy's commits are inferred: its replica held those objects, the \
    debounce has passed, and it has acknowledged all that it was sent.";

/// An enum of states, whose variants are declared gravest first.
pub trait Status: Copy + PartialEq + Display + VariantArray {
    /// Each status, with how many have it.
    fn tally(all: impl Iterator<Item = Self> + Clone) -> impl Iterator<Item = (Self, usize)> {
        Self::VARIANTS
            .iter()
            .map(move |status| (*status, all.clone().filter(|it| it == status).count()))
    }
}

impl<S: Copy + PartialEq + Display + VariantArray> Status for S {}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub in_effect: bool,
    /// Why it is not in effect.
    pub obstacles: Vec<String>,
    pub loops: Vec<LoopState>,
    pub objects: Vec<ObjectState>,
    #[serde(flatten)]
    pub mesh: Option<Mesh>,
    /// What could not be read, and so is missing here.
    pub errors: Vec<String>,
    /// What was not looked at, and need not be for a verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip)]
    pub overrulings: Vec<ConfirmedLoss>,
}

/// The values that a loop declares for an object, and does not get.
pub struct ConfirmedLoss {
    pub loser: Running,
    pub user: String,
    /// The team that the loop wrote as.
    pub team: String,
    pub object: ObjectId,
    pub lost: LostFields,
}

#[derive(Serialize)]
pub struct Mesh {
    pub replicas: Vec<Replica>,
    pub proxies: Vec<Proxy>,
    pub inference: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suspects: Vec<Suspect>,
}

/// An object that may be why a proxy rejects its configuration.
#[derive(Serialize)]
pub struct Suspect {
    pub object: String,
    pub tenant: String,
    pub reason: String,
}

#[derive(Serialize)]
pub struct LoopState {
    #[serde(rename = "loop")]
    pub label: String,
    #[serde(serialize_with = "as_text")]
    pub status: LoopStatus,
    pub applied: Option<String>,
    pub attempted: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    pub detail: Option<String>,
    #[serde(skip)]
    pub source: String,
    #[serde(skip)]
    pub dry: Option<DrySource>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum LoopStatus {
    Behind,
    Suspended,
    Applied,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectState {
    #[serde(rename = "object", serialize_with = "as_text")]
    pub id: ObjectId,
    pub kind: String,
    pub tenant: String,
    #[serde(serialize_with = "as_text")]
    pub status: ObjectStatus,
    pub detail: Option<String>,
    /// The stamped commit. `None` also where the stamps do not fit the spec.
    pub commit: Option<String>,
    pub authority: Option<String>,
    /// The digest of the spec as it is stored.
    pub digest: Option<String>,
    pub declared_by: Vec<String>,
    /// The teams that are overruled, or else those that declare it.
    #[serde(skip)]
    pub teams: BTreeSet<String>,
    /// The stored version. `None` if the object is missing, or is no mesh object.
    #[serde(skip)]
    pub version: Option<Version>,
}

pub fn blank(policy: &Policy, id: &ObjectId, intent: &Loops) -> ObjectState {
    ObjectState {
        id: id.clone(),
        kind: id.kind().to_string(),
        tenant: policy.zone_owner(&id.namespace).to_owned(),
        status: ObjectStatus::Unknown,
        detail: None,
        commit: None,
        authority: None,
        digest: None,
        declared_by: intent.declaring(id).map(|one| one.label.clone()).collect(),
        teams: intent
            .declaring(id)
            .filter_map(|one| Some(policy.team(policy.team_of_loop(one)?).name.clone()))
            .collect(),
        version: None,
    }
}

fn as_text<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum ObjectStatus {
    Edited,
    Differs,
    Overruled,
    Missing,
    Orphaned,
    Unknown,
    InSync,
}

impl ObjectStatus {
    /// `Unknown` is not drift, or one object older than the stamps would hold up every pipeline.
    pub fn is_drift(self) -> bool {
        self < Self::Unknown
    }
}

#[derive(Serialize)]
pub struct Replica {
    pub replica: String,
    #[serde(serialize_with = "as_text")]
    pub status: ReplicaStatus,
    pub detail: Option<String>,
    pub proxies: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum ReplicaStatus {
    Unreachable,
    Lagging,
    Current,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proxy {
    pub proxy: String,
    pub tenant: String,
    #[serde(serialize_with = "as_text")]
    pub status: ProxyStatus,
    pub detail: Option<String>,
    pub replica: Option<String>,
    /// The commits that a converged proxy has. Those of one namespace share the list.
    #[serde(serialize_with = "as_list")]
    pub inferred_commits: Option<Rc<[String]>>,
}

fn as_list<S: Serializer>(
    commits: &Option<Rc<[String]>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    commits.as_deref().unwrap_or_default().serialize(serializer)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum ProxyStatus {
    Rejected,
    Pending,
    Unknown,
    Converged,
}

/// The namespace in `pod.namespace`. A pod's name may have dots, and a namespace's may not.
pub fn namespace_of(proxy: &str) -> &str {
    proxy
        .rsplit_once('.')
        .map_or("", |(_, namespace)| namespace)
}

impl Report {
    /// Adds to `obstacles` those that the statuses show.
    pub fn new(
        mut obstacles: Vec<String>,
        loops: Vec<LoopState>,
        objects: Vec<ObjectState>,
        mesh: Option<Mesh>,
        errors: Vec<String>,
    ) -> Self {
        if !errors.is_empty() {
            obstacles.push(format!(
                "{} could not be read",
                counted(errors.len(), "source")
            ));
        }
        obstacles.extend(summary(
            "loops",
            loops
                .iter()
                .map(|it| it.status)
                .filter(|it| *it != LoopStatus::Applied),
        ));
        obstacles.extend(summary(
            "objects",
            objects
                .iter()
                .map(|it| it.status)
                .filter(|it| it.is_drift()),
        ));
        if let Some(Mesh {
            replicas, proxies, ..
        }) = &mesh
        {
            if replicas.is_empty() {
                let why = "no pod has the label app=istiod: give --istiod, --istiod-namespace or \
                    --objects-only";
                obstacles.push(why.to_owned());
            }
            let replicas = replicas
                .iter()
                .map(|it| it.status)
                .filter(|it| *it != ReplicaStatus::Current);
            obstacles.extend(summary("replicas", replicas));
            let proxies = proxies
                .iter()
                .map(|it| it.status)
                .filter(|it| *it != ProxyStatus::Converged);
            obstacles.extend(summary("proxies", proxies));
        }
        Self {
            in_effect: obstacles.is_empty(),
            obstacles,
            loops,
            objects,
            mesh,
            errors,
            notes: Vec::new(),
            overrulings: Vec::new(),
        }
    }
}

/// A count by status, such as `proxies: 1 rejected, 2 pending`. `None` if there are none.
pub fn summary<S: Status>(what: &str, all: impl Iterator<Item = S> + Clone) -> Option<String> {
    let present = S::tally(all).filter(|(_, count)| *count > 0);
    let counts: Vec<String> = present
        .map(|(status, count)| format!("{count} {status}"))
        .collect();
    (!counts.is_empty()).then(|| format!("{what}: {}", counts.join(", ")))
}
