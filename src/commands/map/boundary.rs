//! One object of the map: who declares it, and whether a claim decides between them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::merge::{Field, Merged};
use super::suggestion::suggest;
use crate::engine;
use crate::estate::{Found, Id, Loops};
use crate::json::{items, plain, text};
use crate::kinds;
use crate::manifests::Manifest;
use crate::policy::{Claim, Place, Policy, TeamId, ZonePart};
use crate::text::clipped;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Boundary {
    /// Two loops touch the object, and no claim decides.
    Assumed,
    /// A claim decides.
    Declared,
    /// Only one team has to do with it.
    None,
}

impl Boundary {
    pub fn name(self) -> &'static str {
        match self {
            Self::Assumed => "assumed",
            Self::Declared => "declared",
            Self::None => "none",
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    #[serde(skip)]
    pub id: Id,
    /// Those that declare it, or own a contested part of it.
    #[serde(skip)]
    pub teams: BTreeSet<TeamId>,
    pub object: String,
    pub boundary: Boundary,
    pub declared_by: Vec<Declarer>,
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
}

#[derive(Serialize)]
pub struct FieldView {
    pub path: String,
    pub owner: Option<Owner>,
    /// `None` where it ends up absent, or where nobody owns it and the loops take turns.
    pub value: Option<String>,
    /// By team. A cluster does not say.
    pub declared: BTreeMap<String, String>,
}

fn owner(policy: &Policy, claim: &Claim) -> Owner {
    Owner { team: policy.team(claim.owner).name.clone(), claim: claim.name.clone() }
}

/// Every value in the map comes through here, so that none of a Secret does.
fn shown(id: &Id, value: &Value) -> String {
    if id.kind() == kinds::SECRET { "(hidden)".to_owned() } else { clipped(&plain(value), 200).into_owned() }
}

impl Entry {
    fn new(policy: &Policy, id: &Id, claims: &[&Claim], declared_by: Vec<Declarer>, teams: BTreeSet<TeamId>) -> Self {
        let lifecycle = claims.iter().find(|claim| claim.lifecycle).map(|claim| owner(policy, claim));
        let (id, object, boundary) = (id.clone(), id.to_string(), Boundary::None);
        Self { id, teams, object, boundary, declared_by, lifecycle, fields: Vec::new(), suggested_claim: None }
    }

    pub fn declared(policy: &Policy, id: &Id, declared: &[(TeamId, Manifest)], merged: &Merged<'_>) -> Self {
        let name = |team: TeamId| policy.team(team).name.clone();
        let declarer = |(team, manifest): &(TeamId, Manifest)| Declarer {
            team: Some(name(*team)),
            through: manifest.source.name.clone(),
        };
        let teams: BTreeSet<TeamId> = declared.iter().map(|(team, _)| *team).collect();
        let mut entry = Self::new(policy, id, &merged.claims, declared.iter().map(declarer).collect(), teams.clone());

        // The team with the most unclaimed values is taken to be the object's own. The others are its guests.
        let unclaimed = || merged.fields.iter().filter(|field| field.owner.is_none());
        let count = |team: &TeamId| unclaimed().filter(|field| field.declared.iter().any(|(by, _)| by == team)).count();
        let host = teams.iter().copied().max_by_key(|team| (count(team), policy.team(*team).rank));
        let is_undecided =
            |field: &&Field<'_>| field.is_disputed() || field.declared.iter().all(|(team, _)| Some(*team) != host);
        let undecided: Vec<&Field> = unclaimed().filter(|field| teams.len() > 1 && is_undecided(field)).collect();
        let is_decided = |field: &&Field<'_>| {
            field.owner.is_some_and(|claim| {
                field.declared.iter().any(|(team, _)| *team != claim.owner) || (teams.len() > 1 && !claim.is_whole())
            })
        };
        let decided: Vec<&Field> = merged.fields.iter().filter(is_decided).collect();
        let lifecycle = merged
            .claims
            .iter()
            .find(|claim| claim.lifecycle)
            .filter(|claim| teams.iter().any(|team| *team != claim.owner));

        entry
            .teams
            .extend(decided.iter().filter_map(|field| field.owner).chain(lifecycle.copied()).map(|claim| claim.owner));
        let is_declared = !decided.is_empty() || lifecycle.is_some();
        if !undecided.is_empty() || (teams.len() > 1 && !is_declared) {
            entry.boundary = Boundary::Assumed;
            let places = undecided.iter().filter_map(|field| Some((field.declared.first()?.0, &field.place)));
            entry.suggested_claim = Some(suggest(policy, id, &teams, places.collect()));
        } else if is_declared {
            entry.boundary = Boundary::Declared;
        }
        let view = |field: &&Field<'_>| FieldView {
            path: field.place.to_string(),
            owner: field.owner.map(|claim| owner(policy, claim)),
            value: field
                .value()
                .filter(|_| field.owner.is_some() || !field.is_disputed())
                .map(|value| shown(id, value)),
            declared: field.declared.iter().map(|(team, value)| (name(*team), shown(id, value))).collect(),
        };
        entry.fields = undecided.iter().chain(&decided).map(view).collect();
        entry
    }

    /// Flux loops share one field manager, so a cluster says who declares an object but not who declares each field.
    /// `None` for an object that is neither of the mesh, nor claimed, nor shared.
    pub fn live(policy: &Policy, found: &Found<'_>, loops: &Loops) -> Option<Self> {
        let (id, object) = (&found.id, found.value());
        let mut claims = id.claims(policy, &found.metadata);
        claims.retain(|claim| claim.zone != Some(ZonePart::MeshLabels));
        let teams: BTreeSet<TeamId> = loops.declaring(id).filter_map(|one| one.team(policy)).collect();
        let declarer = |one: &crate::estate::Loop| Declarer {
            team: one.team(policy).map(|team| policy.team(team).name.clone()),
            through: one.label.clone(),
        };
        let mut declared_by: Vec<Declarer> = loops.declaring(id).map(declarer).collect();
        let appliers = items(&object, "/metadata/managedFields")
            .iter()
            .filter(|it| text(it, "/operation") == "Apply" && text(it, "/subresource").is_empty());
        let is_a_loops = |manager: &&str| {
            !declared_by.is_empty()
                && matches!(*manager, "kustomize-controller" | "helm-controller" | "argocd-controller")
        };
        let managers: BTreeSet<&str> =
            appliers.map(|it| text(it, "/manager")).filter(|manager| !is_a_loops(manager)).collect();
        declared_by.extend(
            managers.into_iter().map(|manager| Declarer { team: None, through: format!("field manager {manager}") }),
        );
        let is_shared = teams.len() + declared_by.iter().filter(|it| it.team.is_none()).count() > 1;
        if !is_shared && claims.is_empty() && !id.kind().is_mesh() {
            return None;
        }

        let mut entry = Self::new(policy, id, &claims, declared_by, teams.clone());
        let leaves =
            if claims.iter().all(|claim| claim.is_whole()) { Vec::new() } else { Place::leaves(id.kind(), &object) };
        let mut scratch = object.clone();
        let paths: Vec<_> = leaves.iter().map(|(place, _)| place.set(&mut scratch, None)).collect();
        let mut owners = BTreeSet::new();
        for ((place, value), covering) in
            leaves.iter().zip(engine::covering(policy, &claims, id.kind(), found.json, &paths))
        {
            if let Some(claim) = covering.first().filter(|claim| !claim.is_whole()) {
                let (path, value) = (place.to_string(), Some(shown(id, value)));
                entry.fields.push(FieldView {
                    path,
                    owner: Some(owner(policy, claim)),
                    value,
                    declared: BTreeMap::new(),
                });
                owners.insert(claim.owner);
            }
        }
        owners
            .extend(claims.iter().filter(|claim| claim.lifecycle || claim.is_whole()).take(1).map(|claim| claim.owner));
        entry.teams.extend(&owners);
        if is_shared && owners.is_empty() {
            entry.boundary = Boundary::Assumed;
            entry.suggested_claim = Some(suggest(policy, id, &teams, Vec::new()));
        } else if is_shared || entry.teams.len() > 1 {
            entry.boundary = Boundary::Declared;
        }
        Some(entry)
    }
}
