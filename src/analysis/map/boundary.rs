//! One object of the map: who declares it, and whether a claim decides between them.

mod cluster;
mod declared;
mod repos;
mod withheld;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::engine;
use crate::inventory::secrets::is_secret;
use crate::k8s::{Node, ObjectId};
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
    /// The labels that it is sure to be stored with.
    #[serde(skip)]
    pub labels: BTreeMap<String, String>,
    pub object: String,
    pub boundary: Boundary,
    pub declared_by: Vec<Declarer>,
    /// The manifests of tenants that may not write in its namespace.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<Declarer>,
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

/// An object's labels. No value of a Secret is shown, so it has none.
fn labels(id: &ObjectId, object: Node<'_>) -> BTreeMap<String, String> {
    if is_secret(id) {
        return BTreeMap::new();
    }
    let all = object.at("metadata.labels").children();
    all.filter_map(|it| Some((it.key().to_owned(), it.peek_text()?.to_owned())))
        .collect()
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
    /// Whether its teams can undo each other's work: no claim decides, or one that is not enforced.
    pub fn is_open(&self) -> bool {
        let of_fields = self.fields.iter().filter_map(|field| field.owner.as_ref());
        let mut owners = of_fields.chain(&self.lifecycle);
        match self.boundary {
            Boundary::Assumed => true,
            Boundary::Declared => owners.any(|owner| owner.mode.is_some()),
            Boundary::None => false,
        }
    }

    /// The teams that write it. Where none is known, this is the owner of its lifecycle, or else
    /// the team whose zone it is in.
    pub fn whom_to_ask(&self) -> Vec<&str> {
        let mut teams = Vec::new();
        for team in self.declared_by.iter().filter_map(|it| it.team.as_deref()) {
            if !teams.contains(&team) {
                teams.push(team);
            }
        }
        if teams.is_empty() {
            let owner = self.lifecycle.as_ref().map(|owner| owner.team.as_str());
            teams.extend(owner.or(self.zone.as_deref()));
        }
        teams
    }

    /// The owner of a field, or else the teams that declare it, or else those of the object.
    pub fn whom_to_ask_about(&self, path: &str) -> Vec<&str> {
        match self.fields.iter().find(|field| field.path == path) {
            Some(FieldView {
                owner: Some(owner), ..
            }) => vec![&owner.team],
            Some(field) if !field.declared.is_empty() => {
                field.declared.keys().map(String::as_str).collect()
            }
            _ => self.whom_to_ask(),
        }
    }

    fn new(policy: &Policy, id: &ObjectId, claims: &[&Claim], declared_by: Vec<Declarer>) -> Self {
        Self {
            id: id.clone(),
            teams: BTreeSet::new(),
            undecided: BTreeSet::new(),
            labels: BTreeMap::new(),
            object: id.to_string(),
            boundary: Boundary::None,
            declared_by,
            refused: Vec::new(),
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
