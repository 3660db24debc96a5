//! Whether a new or stricter claim displaces another, which then refuses less.

use super::change::{Proof, side_effect};
use super::growth::is_plain;
use crate::analysis::sample::{self, may_be_on_mesh};
use crate::engine::{self, Ownership};
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::policy::{Claim, Effect, FIELD_RULE, LIFECYCLE_RULE, Mode, Policy, ZONE_RULE};

/// Proves that `other` still refuses all that it did. With `had_values`, the claim's team could
/// already write them.
pub fn leaves_in_force(policy: &Policy, claim: &Claim, other: &Claim, had_values: bool) -> Proof {
    let owner = &policy.team(claim.owner).name;
    let name = &other.name;
    let is_higher = policy.team(claim.owner).rank < policy.team(other.owner).rank;
    // An enforced claim hides the lower ones from third parties too. That is safe if it denies
    // whatever they did.
    let may_lead = had_values
        && !claim.restores
        && other.defaults.is_empty()
        && !is_lifted_alone(policy, claim, other);
    if claim.lifecycle
        && other.lifecycle
        && !may_lead
        && leads(&engine::lifecycle_owner(policy, &[claim, other]), other)
    {
        return side_effect(format!(
            "which gives {owner} the lifecycle that {name} guards"
        ));
    }
    let ours = guarded(claim, other);
    let theirs = guarded(other, claim);
    for (our, their) in ours
        .iter()
        .flat_map(|our| theirs.iter().map(move |their| (our, their)))
    {
        if !may_touch(our.1, their.1)
            || is_excepted(claim, our, their.1)
            || is_excepted(other, their, our.1)
        {
            continue;
        }
        let shared = pattern::common(our.1, their.1);
        let what = pattern::describe(shared.as_ref().unwrap_or(their.1));
        let ownership =
            shared.and_then(|shared| sample::value_owners(policy, &[claim, other], &shared));
        let is_displaced =
            ownership.is_some_and(|it| !is_among(&it, other) || (!may_lead && leads(&it, other)));
        if is_displaced || (is_higher && !may_lead) {
            return side_effect(format!("which gives {owner} {what}, in place of {name}"));
        }
        if may_restore_for(policy, claim, other, their.1) {
            return side_effect(format!(
                "so that {what} may be put back where {name} refused the write"
            ));
        }
    }
    for default in other.defaults.iter().filter(|_| is_higher) {
        if claim
            .part_of(&["metadata", default.map, &default.key].map(Segment::name))
            .is_some()
        {
            return side_effect(format!("which stops the default {} of {name}", default.key));
        }
    }
    Ok(())
}

fn is_among(ownership: &Ownership<'_>, claim: &Claim) -> bool {
    ownership.claims.iter().any(|it| std::ptr::eq(*it, claim))
}

/// Whether another team's claim comes before this one, which lets that team past it.
fn leads(ownership: &Ownership<'_>, claim: &Claim) -> bool {
    is_among(ownership, claim)
        && ownership
            .claims
            .first()
            .is_some_and(|first| first.owner != claim.owner)
}

/// The zone and the Claims are guarded by different rules, so an Exception can lift one and not the
/// other.
fn is_lifted_alone(policy: &Policy, claim: &Claim, other: &Claim) -> bool {
    let rules = if claim.zone.is_some() {
        [ZONE_RULE; 2]
    } else {
        [FIELD_RULE, LIFECYCLE_RULE]
    };
    let mut lifting = policy
        .exceptions
        .all
        .iter()
        .filter(|it| rules.iter().any(|id| it.rules.contains(id)));
    claim.zone.is_some() != other.zone.is_some()
        && lifting
            .any(|it| policy.may_reach(other, &it.objects) && policy.may_reach(claim, &it.objects))
}

/// The patterns by which a claim owns something on the objects that it shares with `other`.
fn guarded<'c>(claim: &'c Claim, other: &Claim) -> Vec<(Effect, &'c Pattern)> {
    let is_on_mesh = may_be_on_mesh(claim) && may_be_on_mesh(other);
    let holds =
        |effect: Effect| effect != Effect::Except && (effect != Effect::PinOnMesh || is_on_mesh);
    claim
        .patterns
        .iter()
        .filter(|(effect, _)| holds(*effect))
        .map(|(effect, pattern)| (*effect, pattern))
        .collect()
}

/// Two paths into one list touch, since a change to one entry can move or rename another.
fn may_touch(a: &[Segment], b: &[Segment]) -> bool {
    let [a, b] = [a, b].map(|it| it.get(..pattern::leading_names(it).len()).unwrap_or(it));
    pattern::common(a, b).is_some()
}

/// Whether the claim's `except` takes out all that its pattern shares with another.
fn is_excepted(claim: &Claim, (effect, own): &(Effect, &Pattern), other: &[Segment]) -> bool {
    *effect == Effect::Cover
        && claim
            .with(Effect::Except)
            .any(|it| is_plain(it) && pattern::contains_common(it, own, other))
}

/// Whether the claim could get a value put back for which `other` denied. A restoring claim denies
/// where there is nothing to restore into, or it is unclear which entry of a list has changed, and
/// a second claim can settle that.
fn may_restore_for(policy: &Policy, claim: &Claim, other: &Claim, theirs: &[Segment]) -> bool {
    // A denial by the zone ends the review before anything is restored.
    if claim.field_mode != Mode::Enforce
        || other.field_mode != Mode::Enforce
        || (other.zone.is_some() && !other.restores)
    {
        return false;
    }
    let is_level = claim.owner != other.owner
        && policy.team(claim.owner).rank == policy.team(other.owner).rank;
    let is_mark = matches!(
        pattern::leading_names(theirs)[..],
        ["metadata", "labels" | "annotations", _]
    );
    match (claim.restores, other.restores) {
        (false, false) => false,
        (true, false) => is_level || !is_plain(theirs),
        (false, true) => !is_plain(theirs),
        (true, true) => !is_mark,
    }
}
