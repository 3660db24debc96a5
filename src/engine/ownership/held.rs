//! Which values the owner of a claim with `when: held` has set.
//!
//! A write to `scale` cannot change annotations, so there the evidence is the name of its field
//! manager.

use std::collections::HashSet;

use super::record::Declarations;
use super::standing::Standing;
use crate::engine::generated;
use crate::engine::prelude::*;
use crate::k8s::managed_fields::Manager;
use crate::k8s::patch::Entry;
use crate::k8s::{FieldSet, SlotId};
use crate::policy::{AUTOSCALER, Team, TeamId};

/// The name under which Kubernetes' own autoscaler writes. It needs no other, so demarc is not
/// called for its writes.
pub const AUTOSCALERS_MANAGER: &str = "kube-controller-manager";

/// The values of the old object that the team holds against this write.
pub fn values(review: &Review<'_>, owner: TeamId) -> HashSet<SlotId> {
    if review.request.is_scale()
        || review.request.operation != Operation::Update
        || generated::is_by_generator(review)
    {
        return HashSet::new();
    }
    let owner = review.policy.team(owner);
    let record = Declarations::stored(review);
    let entries = record
        .0
        .iter()
        .filter(|it| it.team_id() == Some(owner.id) && Standing::of(review, it).is_live());
    let mut fields = FieldSet::union(entries.filter_map(|it| it.fields.as_ref()));
    let scalers = review
        .managers()
        .old
        .iter()
        .filter(|it| is_scaler_of(review.policy, owner, it));
    fields.add(&FieldSet::union(&Vec::from_iter(
        scalers.map(Manager::fields),
    )));
    fields.slots(review.old_object().root())
}

/// The claims on the object that bind where they are held.
pub fn claims<'a>(review: &Review<'a>) -> impl Iterator<Item = &'a Claim> {
    review
        .claims()
        .into_iter()
        .filter(|claim| claim.binds_where_held)
}

/// The highest of the writer's teams that has such a claim on the object.
pub fn owner<'a>(review: &Review<'a>) -> Option<&'a Team> {
    claims(review)
        .find(|claim| review.identity.teams.contains(&claim.owner))
        .map(|claim| review.policy.team(claim.owner))
}

fn manager_of(team: &Team) -> String {
    format!("demarc.dev/{}", team.name)
}

fn is_scaler_of(policy: &Policy, team: &Team, it: &Manager) -> bool {
    let is_autoscaler =
        || it.manager == AUTOSCALERS_MANAGER && policy.teams_of(AUTOSCALER).contains(&team.id);
    it.is_scaler() && (it.manager == manager_of(team) || is_autoscaler())
}

/// The edit that credits an owner's write of a Scale to its team.
pub fn credit_scale(review: &Review<'_>) -> Option<(Path, Edit)> {
    let team = owner(review)?;
    let is_zero = |object: &Object<'_>| object.root().at("spec.replicas").to_scalar() == 0;
    // A Scale says zero by leaving its replicas out, and then the API server credits nobody with
    // them.
    if is_zero(review.new_object()) && !is_zero(review.old_object()) {
        let managers = serde_json::to_string(&[Manager::of_scale(manager_of(team))]).ok()?;
        return Some((
            Path::of(&["metadata", "managedFields"]),
            Edit::Set(managers),
        ));
    }
    let (position, writer) = review.managers().writer(review.request.field_manager)?;
    let path = Path::of(&["metadata", "managedFields"])
        .index(position)
        .key("manager");
    (!is_scaler_of(review.policy, team, writer)).then(|| (path, Edit::set(manager_of(team))))
}

/// The edit that forgets that the team has scaled the object.
pub fn release_scale(review: &Review<'_>, team: &Team) -> Option<(Path, Edit)> {
    let managers = &review.managers().new;
    let kept = managers
        .iter()
        .enumerate()
        .filter(|(_, it)| !is_scaler_of(review.policy, team, it));
    let kept: Vec<Entry> = kept.map(|(position, _)| Entry::Kept(position)).collect();
    (kept.len() < managers.len()).then(|| {
        (
            Path::of(&["metadata", "managedFields"]),
            Edit::Rebuild(kept),
        )
    })
}
