//! The boundary of an object in a cluster.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Boundary, Declarer, FieldView, MappedObject, labels, owner};
use crate::analysis::map::suggestion::suggest;
use crate::analysis::replay::is_bookkeeping;
use crate::engine::{self, Declarations, Part};
use crate::gitops::{self, Loop, Loops};
use crate::inventory::secrets::shown;
use crate::k8s::managed_fields::{self, Manager};
use crate::k8s::pattern::{self, Pattern};
use crate::k8s::{Node, ObjectId, Resource, fields};
use crate::policy::{Aspect, Mode, Policy, Team, TeamId, ZonePart};

impl MappedObject {
    /// Flux loops share one field manager, so only demarc's own record says who declares each
    /// field. Returns `None` for an object that is neither of the mesh, nor claimed, nor shared, nor
    /// written into another team's zone.
    pub fn of_cluster(policy: &Policy, resource: &Resource<'_>, loops: &Loops) -> Option<Self> {
        let id = &resource.id;
        let object = resource.root();
        let matching = policy.claims_on(resource);
        let claims = Vec::from_iter(
            matching
                .iter()
                .copied()
                .filter(|claim| claim.zone != Some(ZonePart::MeshLabels)),
        );
        let managers = managed_fields::read(resource.json).unwrap_or_default();
        let record = Declarations::read(policy, id.kind(), object, &managers);
        let teams: BTreeSet<TeamId> = loops
            .declaring(id)
            .filter_map(|one| record.team_of(policy, one))
            .collect();
        let declarer = |one: &Loop| Declarer {
            team: record
                .team_of(policy, one)
                .map(|team| policy.team(team).name.clone()),
            through: one.label.clone(),
        };
        let mut declared_by: Vec<Declarer> = loops.declaring(id).map(declarer).collect();
        let appliers = managers.into_iter().filter(Manager::is_applier);
        let managers: BTreeSet<String> = appliers
            .map(|it| it.manager)
            .filter(|name| declared_by.is_empty() || !gitops::is_loops_manager(name))
            .collect();
        for manager in managers {
            declared_by.push(Declarer {
                team: None,
                through: format!("field manager {manager}"),
            });
        }
        let is_shared = teams.len() + declared_by.iter().filter(|it| it.team.is_none()).count() > 1;
        let zone = policy.zone_owner(&id.namespace);
        let has_guest = teams.iter().any(|team| policy.team(*team).name != zone);
        if !is_shared && !has_guest && claims.is_empty() && !id.kind().is_mesh() {
            return None;
        }

        let mut entry = Self::new(policy, id, &matching, declared_by);
        entry.labels = labels(id, object);
        let are_whole = claims.iter().all(|claim| claim.is_whole());
        let leaves = if are_whole {
            Vec::new()
        } else {
            leaves(policy, resource)
        };
        let paths: Vec<_> = leaves.iter().map(|(_, value)| value.path()).collect();
        let mut owners = BTreeSet::new();
        // A claim on the lifecycle alone stops no loop from overwriting a value, but precedence does.
        let mut decides_values = false;
        let ownerships = engine::owners(
            policy,
            &claims,
            id.kind(),
            object,
            paths.iter().map(Part::Value),
        );
        for ((field, value), ownership) in leaves.iter().zip(ownerships) {
            if let Some(claim) = ownership.owner().filter(|claim| !claim.is_whole()) {
                let path = pattern::describe(field);
                let value = Some(shown(id, &value.to_json()));
                let owner = Some(owner(policy, claim, ownership.aspect));
                entry.fields.push(FieldView {
                    path,
                    owner,
                    value,
                    declared: BTreeMap::new(),
                });
                owners.insert(claim.owner);
                decides_values |= claim.main_aspect() == Aspect::Fields
                    && !is_bookkeeping(&pattern::leading_names(field));
            }
        }
        let whole = claims
            .iter()
            .copied()
            .find(|claim| claim.is_whole() && claim.field_mode != Mode::Off);
        let lifecycle = engine::lifecycle_owner(policy, &claims).owner();
        let deciders = whole.into_iter().chain(lifecycle);
        owners.extend(
            deciders
                .map(|claim| claim.owner)
                .min_by_key(|owner| policy.team(*owner).rank),
        );
        decides_values |= whole.is_some() || (lifecycle.is_some() && policy.settles(id.kind()));
        entry.teams = teams.union(&owners).copied().collect();
        let added = if teams.len() > 1 {
            additions(policy, resource, &record)
        } else {
            Vec::new()
        };
        if !added.is_empty() {
            entry.boundary = Boundary::Assumed;
            entry.suggested_claim = Some(suggest(
                policy,
                id,
                &teams,
                added
                    .iter()
                    .map(|(team, field, _)| (*team, field))
                    .collect(),
            ));
            entry
                .fields
                .splice(0..0, added.iter().map(|it| view(policy, id, it)));
            entry.undecided = teams;
        } else if is_shared && !decides_values {
            entry.boundary = Boundary::Assumed;
            let highest = policy.highest(&teams).map_or(policy.platform, |it| it.id);
            let team = lifecycle.map_or(highest, |claim| claim.owner);
            let parts = parts_to_claim(policy, resource);
            let parts = parts.iter().map(|part| (team, part)).collect();
            entry.suggested_claim = Some(suggest(policy, id, &teams, parts));
            entry.undecided = teams;
        } else if is_shared || entry.teams.len() > 1 {
            entry.boundary = Boundary::Declared;
        }
        Some(entry)
    }

    /// An object outside a tenant's namespaces, of which it learns only that its own loops declare
    /// it.
    pub fn of_own_loops(
        policy: &Policy,
        id: &ObjectId,
        loops: &Loops,
        tenant: &Team,
    ) -> Option<Self> {
        let own = loops
            .declaring(id)
            .filter(|one| policy.team_of_loop(one) == Some(tenant.id));
        let declared_by = Vec::from_iter(own.map(|one| Declarer {
            team: Some(tenant.name.clone()),
            through: one.label.clone(),
        }));
        (!declared_by.is_empty()).then(|| Self::new(policy, id, &[], declared_by))
    }
}

fn leaves<'a>(policy: &Policy, resource: &'a Resource<'_>) -> Vec<(Pattern, Node<'a>)> {
    let fields = fields::across(&[resource.root()], &|keys| {
        policy.is_free(resource.id.kind(), keys)
    });
    fields
        .into_iter()
        .filter_map(|field| Some((field.pattern, *field.values.first()?)))
        .collect()
}

/// What a Claim must cover to decide between loops of which it is not known who declares what: the
/// top-level fields, or else the labels and annotations. Under precedence it need only name the kind.
fn parts_to_claim(policy: &Policy, resource: &Resource<'_>) -> Vec<Pattern> {
    if policy.settles_unclaimed {
        return Vec::new();
    }
    let mut content = Vec::new();
    let mut marks = Vec::new();
    for (field, _) in leaves(policy, resource) {
        let names = pattern::leading_names(&field);
        match names.as_slice() {
            ["metadata", "labels" | "annotations", _] if !is_bookkeeping(&names) => {
                marks.push(field.clone());
            }
            ["metadata", ..] | [] => {}
            [top, ..] => content.push(vec![pattern::Segment::name(top)]),
        }
    }
    if !content.is_empty() {
        content
    } else if !marks.is_empty() {
        marks
    } else {
        vec![Pattern::new()]
    }
}

/// An unclaimed value, with the team whose value it is.
type Addition = (TeamId, Pattern, Value);

/// The unclaimed values that precedence gives to a team other than the main author, who declares
/// the most.
fn additions(policy: &Policy, resource: &Resource<'_>, record: &Declarations<'_>) -> Vec<Addition> {
    let kind = resource.id.kind();
    let object = resource.root();
    let mut declared = Vec::from_iter(
        record
            .by_team()
            .map(|(team, fields)| (team, fields.slots(object))),
    );
    declared.sort_by_key(|(team, _)| team.rank);
    let author = declared
        .iter()
        .max_by_key(|(_, slots)| slots.len())
        .map(|(team, _)| team.id);
    let mut added = Vec::new();
    let mut paths = Vec::new();
    for (field, node) in leaves(policy, resource) {
        let winner = declared
            .iter()
            .find(|(_, slots)| slots.contains(&node.id()))
            .map(|(team, _)| team.id);
        if let Some(team) = winner.filter(|_| winner != author) {
            added.push((team, field, node.to_json()));
            paths.push(node.path());
        }
    }
    let ownerships = engine::owners(
        policy,
        &policy.claims_on(resource),
        kind,
        object,
        paths.iter().map(Part::Value),
    );
    added
        .into_iter()
        .zip(ownerships)
        .filter(|(_, ownership)| ownership.claims.is_empty())
        .map(|(it, _)| it)
        .collect()
}

fn view(policy: &Policy, id: &ObjectId, (team, field, value): &Addition) -> FieldView {
    let declared = BTreeMap::from([(policy.team(*team).name.clone(), shown(id, value))]);
    FieldView {
        path: pattern::describe(field),
        owner: None,
        value: Some(shown(id, value)),
        declared,
    }
}
