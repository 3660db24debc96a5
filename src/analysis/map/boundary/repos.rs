//! The boundary of an object in repositories, which say who declares each field.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::Value;

use super::declared::{DeclaredField, Settled, declared_fields};
use super::{ABSENT, Boundary, Declarer, FieldView, IN_TURNS, MappedObject, labels, owner};
use crate::analysis::map::suggestion::suggest;
use crate::analysis::replay::rounds::Rounds;
use crate::engine::{self, Request, Writer};
use crate::inventory::secrets::shown;
use crate::k8s::{ObjectId, Resource, kinds, pattern};
use crate::policy::{Aspect, Policy, TeamId, Zone, ZonePart};
use crate::source::Manifest;

impl MappedObject {
    pub fn of_repos(
        policy: &Policy,
        id: &ObjectId,
        declared: &[(TeamId, Manifest)],
        rounds: &Rounds<'_>,
    ) -> Self {
        let teams: BTreeSet<TeamId> = declared.iter().map(|(team, _)| *team).collect();
        let mut entry = Self::new(policy, id, &rounds.claims, declarers(policy, declared));
        entry.labels = settled_labels(policy, id, rounds);

        let mut fields = declared_fields(policy, id, rounds);
        // Where the platform declares the Namespace too, its applies decide which mesh labels stay.
        if !teams.contains(&policy.platform) && is_enrollment(policy, id, rounds.object(policy)) {
            fields.retain(|field| !is_agreed_mesh_label(field, declared.len()));
        }
        let is_shared = teams.len() > 1;
        let undecided = Vec::from_iter(
            fields
                .iter()
                .filter(|field| is_shared && is_undecided(field, rounds.author)),
        );
        let decided = Vec::from_iter(fields.iter().filter(|field| is_decided(field, is_shared)));
        let lifecycle = engine::lifecycle_owner(policy, &rounds.claims).owner();
        let lifecycle = lifecycle.filter(|claim| teams.iter().any(|team| *team != claim.owner));

        let owners = decided
            .iter()
            .filter_map(|field| field.owner)
            .chain(lifecycle)
            .map(|claim| claim.owner);
        entry.teams = owners.chain(teams.clone()).collect();
        let is_declared = !decided.is_empty() || lifecycle.is_some();
        if !undecided.is_empty() || (is_shared && !is_declared) {
            entry.boundary = Boundary::Assumed;
            let others = undecided
                .iter()
                .flat_map(|field| &field.declared)
                .map(|(team, _)| *team);
            entry.undecided = if undecided.is_empty() {
                teams.clone()
            } else {
                others.chain(rounds.author).collect()
            };
            let fields = undecided
                .iter()
                .filter_map(|field| Some((field.declared.first()?.0, &field.pattern)));
            entry.suggested_claim = Some(suggest(policy, id, &teams, fields.collect()));
        } else if is_declared {
            entry.boundary = Boundary::Declared;
        }
        entry.fields = undecided
            .iter()
            .chain(&decided)
            .map(|field| view(policy, id, field))
            .collect();
        entry
    }

    pub fn with_refused(self, policy: &Policy, refused: &[(TeamId, Manifest)]) -> Self {
        Self {
            refused: declarers(policy, refused),
            ..self
        }
    }
}

fn declarers(policy: &Policy, declared: &[(TeamId, Manifest)]) -> Vec<Declarer> {
    let all = declared.iter().map(|(team, manifest)| Declarer {
        team: Some(policy.team(*team).name.clone()),
        through: manifest.source.name.clone(),
    });
    all.collect()
}

/// The labels that the object has whichever loop applied last.
fn settled_labels(policy: &Policy, id: &ObjectId, rounds: &Rounds<'_>) -> BTreeMap<String, String> {
    let mut versions = Vec::from_iter(rounds.stored());
    if versions.is_empty() && rounds.manifests.len() == 1 {
        versions.push(rounds.object(policy));
    }
    let mut all = versions.into_iter().map(|version| {
        let json = serde_json::json!({"metadata": version.get("metadata")}).to_string();
        labels(id, Resource::declared(id.clone(), &json).root())
    });
    let mut settled = all.next().unwrap_or_default();
    for other in all {
        settled.retain(|key, value| other.get(key) == Some(value));
    }
    settled
}

/// Whether no claim covers the field, and a team other than the main author adds it or disputes it.
fn is_undecided(field: &DeclaredField<'_>, author: Option<TeamId>) -> bool {
    field.owner.is_none()
        && (field.values_differ || field.declared.iter().all(|(team, _)| Some(*team) != author))
}

/// Whether a claim on the field keeps it from some team that declares the object.
fn is_decided(field: &DeclaredField<'_>, is_shared: bool) -> bool {
    let Some(claim) = field.owner else {
        return false;
    };
    field.declared.iter().any(|(team, _)| *team != claim.owner) || (is_shared && !claim.is_whole())
}

/// Whether this is a tenant's Namespace with only such mesh labels as its creator may set.
fn is_enrollment(policy: &Policy, id: &ObjectId, object: &Value) -> bool {
    if id.kind() != kinds::NAMESPACE || !matches!(policy.zone(&id.namespace), Zone::Tenant(..)) {
        return false;
    }
    let json = object.to_string();
    let findings = engine::validate(
        policy,
        &Request::create(Writer::Owner, id, &json),
        Timestamp::now(),
    );
    findings.iter().all(|finding| finding.conflict.is_none())
}

/// Every loop must declare the label. One that left it out would prune it, and only the platform
/// may.
fn is_agreed_mesh_label(field: &DeclaredField<'_>, loops: usize) -> bool {
    let is_mesh_label = field
        .owner
        .is_some_and(|claim| claim.zone == Some(ZonePart::MeshLabels));
    is_mesh_label && !field.values_differ && field.declared.len() == loops
}

fn view(policy: &Policy, id: &ObjectId, field: &DeclaredField<'_>) -> FieldView {
    let declared = field.declared.iter();
    let mut view = FieldView {
        path: pattern::describe(&field.pattern),
        owner: field
            .owner
            .map(|claim| owner(policy, claim, Aspect::Fields)),
        value: None,
        declared: declared
            .map(|(team, it)| (policy.team(*team).name.clone(), told_apart(id, it, field)))
            .collect(),
    };
    view.value = match &field.stored {
        Settled::Value(value) => Some(shown(id, value)),
        Settled::Absent => (view.meaning_of_none() != ABSENT).then(|| ABSENT.to_owned()),
        Settled::InTurns => (view.meaning_of_none() != IN_TURNS).then(|| IN_TURNS.to_owned()),
    };
    view
}

/// Text is quoted where another team declares the number or flag that reads the same.
fn told_apart(id: &ObjectId, value: &Value, field: &DeclaredField<'_>) -> String {
    let has_twin = field
        .declared
        .iter()
        .any(|(_, other)| !other.is_string() && shown(id, other) == shown(id, value));
    if value.is_string() && field.values_differ && has_twin {
        shown(id, &value.to_string().into())
    } else {
        shown(id, value)
    }
}
