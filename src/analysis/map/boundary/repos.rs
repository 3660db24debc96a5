//! The boundary of an object in repositories, which say who declares each field.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Boundary, Declarer, Entry, FieldView, owner};
use crate::analysis::map::suggestion::suggest;
use crate::inventory::merge::{Merged, MergedField};
use crate::inventory::secrets::shown;
use crate::k8s::{ObjectId, pattern};
use crate::policy::{Aspect, Policy, TeamId};
use crate::source::Manifest;

impl Entry {
    pub fn of_repos(policy: &Policy, id: &ObjectId, declared: &[(TeamId, Manifest)], merged: &Merged<'_>) -> Self {
        let name = |team: TeamId| policy.team(team).name.clone();
        let declarer = |(team, manifest): &(TeamId, Manifest)| Declarer {
            team: Some(name(*team)),
            through: manifest.source.name.clone(),
        };
        let teams: BTreeSet<TeamId> = declared.iter().map(|(team, _)| *team).collect();
        let mut entry = Self::new(policy, id, &merged.claims, declared.iter().map(declarer).collect());

        // The team with the most unclaimed values is taken to be the object's main author. The others add to it.
        let unclaimed = || merged.fields.iter().filter(|field| field.owner.is_none());
        let count = |team: &TeamId| unclaimed().filter(|field| field.declared.iter().any(|(by, _)| by == team)).count();
        let author = teams.iter().copied().max_by_key(|team| (count(team), policy.team(*team).rank));
        let is_undecided = |field: &&MergedField<'_>| {
            field.is_disputed() || field.declared.iter().all(|(team, _)| Some(*team) != author)
        };
        let undecided: Vec<&MergedField> = unclaimed().filter(|field| teams.len() > 1 && is_undecided(field)).collect();
        let is_decided = |field: &&MergedField<'_>| {
            // A loop that leaves the label out would prune it, and only the platform may.
            let is_agreed = field.is_enrollment && field.declared.len() == declared.len();
            !is_agreed
                && field.owner.is_some_and(|claim| {
                    field.declared.iter().any(|(team, _)| *team != claim.owner)
                        || (teams.len() > 1 && !claim.is_whole())
                })
        };
        let decided: Vec<&MergedField> = merged.fields.iter().filter(is_decided).collect();
        let lifecycle = crate::engine::lifecycle_owner(policy, &merged.claims).owner();
        let lifecycle = lifecycle.filter(|claim| teams.iter().any(|team| *team != claim.owner));

        let owners = decided.iter().filter_map(|field| field.owner).chain(lifecycle).map(|claim| claim.owner);
        entry.teams = owners.chain(teams.clone()).collect();
        let is_declared = !decided.is_empty() || lifecycle.is_some();
        if !undecided.is_empty() || (teams.len() > 1 && !is_declared) {
            entry.boundary = Boundary::Assumed;
            let others = undecided.iter().flat_map(|field| &field.declared).map(|(team, _)| *team);
            entry.undecided = if undecided.is_empty() { teams.clone() } else { others.chain(author).collect() };
            let fields = undecided.iter().filter_map(|field| Some((field.declared.first()?.0, &field.pattern)));
            entry.suggested_claim = Some(suggest(policy, id, &teams, fields.collect()));
        } else if is_declared {
            entry.boundary = Boundary::Declared;
        }
        let view = |field: &&MergedField<'_>| FieldView {
            path: pattern::describe(&field.pattern),
            owner: field.owner.map(|claim| owner(policy, claim, Aspect::Fields)),
            value: if !field.is_kept && field.is_disputed() && (field.owner.is_some() || !policy.settles(id.kind())) {
                None
            } else {
                field.value().map(|value| shown(id, value))
            },
            declared: field.declared.iter().map(|(team, value)| (name(*team), told_apart(id, value, field))).collect(),
        };
        entry.fields = undecided.iter().chain(&decided).map(view).collect();
        entry
    }
}

/// Text is quoted where another team declares the number or flag that reads the same.
fn told_apart(id: &ObjectId, value: &Value, field: &MergedField<'_>) -> String {
    let has_twin =
        || field.declared.iter().any(|(_, other)| !other.is_string() && shown(id, other) == shown(id, value));
    if value.is_string() && field.is_disputed() && has_twin() {
        shown(id, &value.to_string().into())
    } else {
        shown(id, value)
    }
}
