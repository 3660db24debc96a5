//! The boundary of an object in a cluster.

use std::collections::{BTreeMap, BTreeSet};

use super::{Boundary, Declarer, Entry, FieldView, owner};
use crate::cli::map::suggestion::suggest;
use crate::engine;
use crate::inventory::secrets::shown;
use crate::inventory::{Loop, Loops, Resource};
use crate::json::{items, text};
use crate::policy::provenance::FLUX_MANAGER;
use crate::policy::{Place, Policy, TeamId, ZonePart};

impl Entry {
    /// Flux loops share one field manager, so a cluster says who declares an object but not who declares each field.
    /// `None` for an object that is neither of the mesh, nor claimed, nor shared.
    pub fn live(policy: &Policy, resource: &Resource<'_>, loops: &Loops) -> Option<Self> {
        let (id, object) = (&resource.id, resource.value());
        let mut claims = id.claims(policy, &resource.metadata);
        claims.retain(|claim| claim.zone != Some(ZonePart::MeshLabels));
        let teams: BTreeSet<TeamId> = loops.declaring(id).filter_map(|one| one.team(policy)).collect();
        let declarer = |one: &Loop| Declarer {
            team: one.team(policy).map(|team| policy.team(team).name.clone()),
            through: one.label.clone(),
        };
        let mut declared_by: Vec<Declarer> = loops.declaring(id).map(declarer).collect();
        let appliers = items(object, "/metadata/managedFields")
            .iter()
            .filter(|it| text(it, "/operation") == "Apply" && text(it, "/subresource").is_empty());
        let is_a_loops = |manager: &&str| {
            !declared_by.is_empty() && matches!(*manager, FLUX_MANAGER | "helm-controller" | "argocd-controller")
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
        let leaves = if claims.iter().all(|claim| claim.is_whole()) {
            Vec::new()
        } else {
            Place::leaves(policy, id.kind(), object)
        };
        let mut scratch = object.clone();
        let paths: Vec<_> = leaves.iter().map(|(place, _)| place.set(&mut scratch, None)).collect();
        let mut owners = BTreeSet::new();
        for ((place, value), covering) in
            leaves.iter().zip(engine::covering(policy, &claims, id.kind(), resource.json, &paths))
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
            entry.undecided = teams;
        } else if is_shared || entry.teams.len() > 1 {
            entry.boundary = Boundary::Declared;
        }
        Some(entry)
    }
}
