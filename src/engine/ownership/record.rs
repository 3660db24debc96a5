//! The record, kept on an object, of which team declares which of its fields.
//!
//! `managedFields` cannot tell, since all loops of one tool share a manager. Nor could demarc keep the record there:
//! Flux skips an apply that changes nothing else.

use serde::{Deserialize, Serialize};

use crate::engine::prelude::*;
use crate::gitops::{self, Loop, argocd, flux};
use crate::k8s::FieldSet;
use crate::k8s::managed_fields::Manager;
use crate::policy::{DECLARED, RELEASE, Team, TeamId};

/// An object's annotations may take 256 KiB in all.
const MAX_LENGTH: usize = 64 << 10;

/// What the record names in place of a loop where Helm was run by hand or by a pipeline.
pub const HELM: &str = "Helm";

/// One entry as it is written.
#[derive(Serialize, Deserialize)]
struct Written {
    team: String,
    #[serde(rename = "loop", default, skip_serializing_if = "Option::is_none")]
    through: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fields: Option<FieldSet>,
}

pub struct Declaration<'p> {
    pub team: &'p Team,
    /// The loop that last applied for the team. `None` for what the owner of a held claim has set in some other way.
    pub through: Option<String>,
    pub fields: FieldSet,
}

/// In the order in which the teams came.
#[derive(Default)]
pub struct Declarations<'p>(pub Vec<Declaration<'p>>);

impl<'p> Declarations<'p> {
    /// Teams that have left the policy are forgotten, and so is a record that cannot be read or was never checked.
    pub fn read(policy: &'p Policy, kind: Kind<'_>, object: Node<'_>, managers: &[Manager]) -> Self {
        if is_checked(object, managers) { Self::as_written(policy, kind, object, managers) } else { Self::default() }
    }

    fn as_written(policy: &'p Policy, kind: Kind<'_>, object: Node<'_>, managers: &[Manager]) -> Self {
        let text = object.annotation(DECLARED).peek_text().filter(|text| text.len() <= MAX_LENGTH);
        let mut written: Vec<Written> = text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        if let [Written { fields: fields @ None, through: Some(through), .. }] = written.as_mut_slice() {
            let applier = managers.iter().find(|it| it.is_applier() && it.manager == manager_of(through));
            *fields = Some(recorded(policy, kind, applier.map(Manager::fields).unwrap_or_default()));
        }
        let known = |Written { team, through, fields }: Written| {
            Some(Declaration { team: policy.team_named(&team)?, through, fields: fields? })
        };
        Self(written.into_iter().filter_map(known).collect())
    }

    pub fn stored(review: &Review<'p>) -> Self {
        Self::read(review.policy, review.request.kind, review.old_object().root(), &review.managers().old)
    }

    /// The record that a write brings, against the managers that the stored object has.
    pub fn written(review: &Review<'p>) -> Self {
        Self::as_written(review.policy, review.request.kind, review.new_object().root(), &review.managers().old)
    }

    /// Those that say something.
    fn entries(&self) -> impl Iterator<Item = &Declaration<'p>> {
        self.0.iter().filter(|it| it.through.is_some() || !it.fields.is_empty())
    }

    pub fn of_loops(&self) -> impl Iterator<Item = &Declaration<'p>> {
        self.0.iter().filter(|it| it.through.is_some())
    }

    /// An Application does not name its account, so only the record knows its team.
    pub fn team_of(&self, policy: &Policy, one: &Loop) -> Option<TeamId> {
        let recorded = || self.0.iter().find(|it| it.through.as_ref() == Some(&one.label));
        policy.team_of_loop(one).or_else(|| Some(recorded()?.team.id))
    }

    /// All that the team has declared or set.
    pub fn of_team(&self, team: &Team) -> FieldSet {
        FieldSet::union(self.0.iter().filter(|it| it.team.id == team.id).map(|it| &it.fields))
    }

    /// The entries of the teams that are not among these.
    pub fn of_others(&self, teams: &[TeamId]) -> Vec<(TeamId, Option<&str>, &FieldSet)> {
        let others = self.entries().filter(|it| !teams.contains(&it.team.id));
        others.map(|it| (it.team.id, it.through.as_deref(), &it.fields)).collect()
    }

    /// A team has one entry for all its loops of one kind, and one for its other writers.
    pub fn entry(&mut self, team: &'p Team, through: Option<String>) -> Option<&mut FieldSet> {
        let is_it = |it: &Declaration<'_>| {
            it.team.id == team.id && it.through.as_deref().map(manager_of) == through.as_deref().map(manager_of)
        };
        let position = self.0.iter().position(is_it).unwrap_or(self.0.len());
        if position == self.0.len() {
            self.0.push(Declaration { team, through: None, fields: FieldSet::default() });
        }
        let entry = self.0.get_mut(position)?;
        entry.through = through;
        Some(&mut entry.fields)
    }

    /// The annotation's value. `None` if there is nothing to record, and an error if there is too much.
    ///
    /// A lone loop's fields are left out if `applier` is its tool's field manager: `managedFields` has them.
    pub fn text(&self, applier: Option<&str>) -> Result<Option<String>, usize> {
        let all = Vec::from_iter(self.entries());
        let is_lone =
            matches!(all[..], [Declaration { through: Some(through), .. }] if Some(manager_of(through)) == applier);
        let written = all.iter().map(|it| Written {
            team: it.team.name.clone(),
            through: it.through.clone(),
            fields: (!is_lone).then(|| it.fields.clone()),
        });
        let written: Vec<Written> = written.collect();
        match serde_json::to_string(&written) {
            Ok(text) if text.len() > MAX_LENGTH => Err(MAX_LENGTH),
            _ if written.is_empty() => Ok(None),
            text => Ok(text.ok()),
        }
    }
}

/// Without what no team can keep for itself.
pub fn recorded(policy: &Policy, kind: Kind<'_>, fields: FieldSet) -> FieldSet {
    fields.without(&|keys| {
        policy.is_free(kind, keys)
            || gitops::is_tracking_mark(keys)
            || matches!(keys, ["metadata", "ownerReferences"] | ["metadata", "annotations", RELEASE])
    })
}

/// A controller may copy annotations into what it generates, so a record there counts only once a loop applies it.
pub fn is_checked(object: Node<'_>, managers: &[Manager]) -> bool {
    !gitops::is_generated(object) || managers.iter().any(|it| gitops::is_loops_manager(&it.manager))
}

/// The field manager of a loop as the record names it.
fn manager_of(through: &str) -> &'static str {
    match through.split(' ').next() {
        Some("Kustomization") => flux::MANAGER,
        Some("HelmRelease") => flux::HELM_MANAGER,
        Some("Application") => argocd::MANAGER,
        _ => "helm",
    }
}
