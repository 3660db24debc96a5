//! The boundary of an object in a cluster.

use std::collections::{BTreeMap, BTreeSet};

use super::{Boundary, Declarer, Entry, FieldView, owner};
use crate::analysis::map::suggestion::suggest;
use crate::engine;
use crate::gitops::{self, Loop, Loops};
use crate::inventory::secrets::shown;
use crate::k8s::managed_fields::{self, Manager};
use crate::k8s::{Resource, fields, pattern};
use crate::policy::{Policy, TeamId, ZonePart};

impl Entry {
    /// Flux loops share one field manager, so a cluster says who declares an object but not who declares each field.
    /// `None` for an object that is neither of the mesh, nor claimed, nor shared.
    pub fn of_cluster(policy: &Policy, resource: &Resource<'_>, loops: &Loops) -> Option<Self> {
        let (id, object) = (&resource.id, resource.root());
        let mut claims = policy.claims_on(resource);
        claims.retain(|claim| claim.zone != Some(ZonePart::MeshLabels));
        let teams: BTreeSet<TeamId> = loops.declaring(id).filter_map(|one| policy.team_of_loop(one)).collect();
        let declarer = |one: &Loop| Declarer {
            team: policy.team_of_loop(one).map(|team| policy.team(team).name.clone()),
            through: one.label.clone(),
        };
        let mut declared_by: Vec<Declarer> = loops.declaring(id).map(declarer).collect();
        let appliers = managed_fields::read(resource.json).unwrap_or_default().into_iter().filter(Manager::is_applier);
        let managers: BTreeSet<String> = appliers
            .map(|it| it.manager)
            .filter(|name| declared_by.is_empty() || !gitops::is_loops_manager(name))
            .collect();
        for manager in managers {
            declared_by.push(Declarer { team: None, through: format!("field manager {manager}") });
        }
        let is_shared = teams.len() + declared_by.iter().filter(|it| it.team.is_none()).count() > 1;
        if !is_shared && claims.is_empty() && !id.kind().is_mesh() {
            return None;
        }

        let mut entry = Self::new(policy, id, &claims, declared_by);
        let leaves = if claims.iter().all(|claim| claim.is_whole()) {
            Vec::new()
        } else {
            fields::leaves(object, &|keys| policy.is_free(id.kind(), keys))
        };
        let mut scratch = object.to_json();
        let paths: Vec<_> = leaves.iter().map(|(field, _)| fields::set(&mut scratch, field, None)).collect();
        let mut owners = BTreeSet::new();
        let coverings = engine::covering(policy, &claims, id.kind(), object, &paths);
        for ((field, value), covering) in leaves.iter().zip(coverings) {
            if let Some(claim) = covering.first().filter(|claim| !claim.is_whole()) {
                let (path, value) = (pattern::describe(field), Some(shown(id, value)));
                let owner = Some(owner(policy, claim));
                entry.fields.push(FieldView { path, owner, value, declared: BTreeMap::new() });
                owners.insert(claim.owner);
            }
        }
        owners.extend(claims.iter().find(|claim| claim.lifecycle || claim.is_whole()).map(|claim| claim.owner));
        entry.teams = teams.union(&owners).copied().collect();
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
