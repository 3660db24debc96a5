//! One object of the map: who declares it, and whether a claim decides between them.

mod cluster;
mod declared;
mod repos;
mod withheld;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::engine;
use crate::k8s::ObjectId;
use crate::policy::{Aspect, Claim, Mode, Policy, TeamId, ZonePart};

const ABSENT: &str = "(absent)";
const IN_TURNS: &str = "(whichever applied last)";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Boundary {
    /// Two loops touch the object, and no claim decides.
    Assumed,
    /// A claim decides.
    Declared,
    /// Only one team has to do with it.
    None,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MappedObject {
    #[serde(skip)]
    pub id: ObjectId,
    /// The teams that declare it, or own a contested part of it.
    #[serde(skip)]
    pub teams: BTreeSet<TeamId>,
    /// The teams between whom no claim decides.
    #[serde(skip)]
    pub undecided: BTreeSet<TeamId>,
    pub object: String,
    pub boundary: Boundary,
    pub declared_by: Vec<Declarer>,
    /// The team whose namespace it is in.
    pub zone: Option<String>,
    /// The claims that match it, highest first.
    pub claims: Vec<String>,
    pub lifecycle: Option<Owner>,
    pub fields: Vec<FieldView>,
    /// Claims that would make an assumed boundary a declared one, as YAML.
    pub suggested_claim: Option<String>,
}

#[derive(Serialize)]
pub struct Declarer {
    pub team: Option<String>,
    /// A file, a loop, or a field manager.
    pub through: String,
}

#[derive(Serialize)]
pub struct Owner {
    pub team: String,
    pub claim: String,
    /// The claim's mode, unless it is enforced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<&'static str>,
}

#[derive(Serialize)]
pub struct FieldView {
    pub path: String,
    pub owner: Option<Owner>,
    /// The merged value. `None` stands for [`ABSENT`] under an enforced claim, and for [`IN_TURNS`]
    /// otherwise.
    pub value: Option<String>,
    /// Each team's value. A cluster says only whose an unclaimed value is, and only under
    /// `unclaimed: precedence`.
    pub declared: BTreeMap<String, String>,
}

fn owner(policy: &Policy, claim: &Claim, aspect: Aspect) -> Owner {
    let mode = claim.mode(aspect);
    let team = policy.team(claim.owner).name.clone();
    let mode = (mode != Mode::Enforce).then(|| mode.into_str());
    Owner {
        team,
        claim: claim.name.clone(),
        mode,
    }
}

/// A claim's name, with the part added for the platform zone, whose parts share one name.
pub fn claim_id(claim: &Claim) -> String {
    let part = match claim.zone {
        None => return claim.name.clone(),
        Some(ZonePart::Installation) => "installation",
        Some(ZonePart::PlatformOnlyKind) => "kinds",
        Some(ZonePart::MeshLabels) => "mesh-labels",
        Some(ZonePart::PlatformNamespace) => "namespaces",
    };
    format!("{}/{part}", claim.name)
}

impl Declarer {
    pub fn name(&self) -> &str {
        self.team.as_deref().unwrap_or(&self.through)
    }
}

impl FieldView {
    pub fn merged(&self) -> &str {
        self.value.as_deref().unwrap_or(self.meaning_of_none())
    }

    fn meaning_of_none(&self) -> &'static str {
        let is_kept = self
            .owner
            .as_ref()
            .is_some_and(|owner| owner.mode.is_none());
        if is_kept { ABSENT } else { IN_TURNS }
    }
}

impl MappedObject {
    fn new(policy: &Policy, id: &ObjectId, claims: &[&Claim], declared_by: Vec<Declarer>) -> Self {
        Self {
            id: id.clone(),
            teams: BTreeSet::new(),
            undecided: BTreeSet::new(),
            object: id.to_string(),
            boundary: Boundary::None,
            declared_by,
            lifecycle: engine::lifecycle_owner(policy, claims)
                .owner()
                .map(|claim| owner(policy, claim, Aspect::Lifecycle)),
            zone: policy
                .zone_team(&id.namespace)
                .map(|team| team.name.clone()),
            claims: claims.iter().copied().map(claim_id).collect(),
            fields: Vec::new(),
            suggested_claim: None,
        }
    }
}
