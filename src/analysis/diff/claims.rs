//! Changes to claims, the platform zone's included.
//!
//! A claim refuses more, but it also lets its own team past every lower claim on the same value,
//! and what it restores is no longer there to be refused. A claim that is new or stricter is
//! harmless if it does neither.

use super::change::{Comparison, Doubt, Proof, Verb, Width, proved_if, side_effect};
use super::displacement::leaves_in_force;
use super::growth::{Growth, growth};
use super::patches;
use crate::k8s::{Kind, kinds};
use crate::policy::{Claim, Effect, Mode, Policy};

pub fn compare<'a>(comparison: &mut Comparison<'a>, claims: impl Iterator<Item = &'a Claim>) {
    let old = comparison.old;
    let new = comparison.new;
    for is in claims {
        let was = counterpart(old, new, is);
        let proof = match was.map_or(Ok(Growth::All), |was| growth((old, was), (new, is))) {
            Ok(Growth::None) => continue,
            Ok(growth) => only_restricts(old, new, is, &growth),
            Err(doubt) => Err(doubt),
        };
        add_change(comparison, was, is, proof);
    }
    for was in old
        .claims
        .all()
        .filter(|was| counterpart(new, old, was).is_none())
    {
        comparison.document(
            "Claim",
            &was.name,
            Width::Wide,
            proved_if(was.is_off() && !names_kinds_alone(old, was)),
        );
    }
}

/// The claim of `policy` that holds where this one of `home` does.
fn counterpart<'p>(policy: &'p Policy, home: &Policy, claim: &Claim) -> Option<&'p Claim> {
    if claim.zone.is_some() {
        return policy
            .claims
            .all()
            .find(|it| it.zone == claim.zone && it.objects == claim.objects);
    }
    let is_on_secrets = !home
        .claims
        .documents
        .iter()
        .any(|it| std::ptr::eq(it, claim));
    let document = policy
        .claims
        .documents
        .iter()
        .find(|it| it.name == claim.name);
    document.map(|it| {
        if is_on_secrets {
            it.on(kinds::SECRET)
        } else {
            it
        }
    })
}

fn add_change(comparison: &mut Comparison<'_>, was: Option<&Claim>, is: &Claim, proof: Proof) {
    let keeps_terms =
        was.is_some_and(|was| was.own_mode == is.own_mode && was.restores == is.restores);
    let has_new_mode = was.is_some_and(|was| {
        (was.field_mode, was.lifecycle_mode) != (is.field_mode, is.lifecycle_mode)
    });
    // The row of the rule's own mode says enough, unless the claim adds a side effect to it.
    if keeps_terms && has_new_mode && proof.is_ok() {
        return;
    }
    if is.zone.is_none() {
        comparison.document("Claim", &is.name, Width::Narrow, proof);
    } else if !keeps_terms {
        let what = if is.restores {
            "deny → restore"
        } else {
            "restore → deny"
        };
        comparison.add(
            "Mesh",
            Verb::Changes,
            format!("platform.onConflict: {what}"),
            Width::Narrow,
            proof,
        );
    } else if matches!(proof, Err(Doubt::SideEffect(_))) {
        // Any other change to the zone is one of its mode or its authority, and each has a row.
        comparison.add(
            "Mesh",
            Verb::Changes,
            "the platform zone is stricter".to_owned(),
            Width::Narrow,
            proof,
        );
    }
}

fn only_restricts(old: &Policy, new: &Policy, claim: &Claim, growth: &Growth) -> Proof {
    if matches!(growth, Growth::None | Growth::Denial) {
        return Ok(());
    }
    if claim.binds_where_held {
        return side_effect("which never denies, and patches instead");
    }
    leaves_precedence_alone(old, new, claim)?;
    if claim.is_off() {
        return Ok(());
    }
    let mut claim = claim.clone();
    if let Growth::Values(added) = growth {
        claim
            .patterns
            .retain(|(effect, pattern)| *effect == Effect::Except || added.contains(pattern));
        claim.lifecycle = false;
        claim.defaults.clear();
    }
    let is_another = |other: &&Claim| other.zone != claim.zone || other.name != claim.name;
    for other in new
        .claims
        .all()
        .filter(is_another)
        .filter(|it| !it.is_off() && new.may_meet(&claim, it))
    {
        leaves_in_force(new, &claim, other, matches!(growth, Growth::Mode))?;
    }
    patches::of_claim_clear_nothing(new, &claim, None)
}

/// Whether `unclaimed: precedence` holds for a kind only because this claim names it.
fn names_kinds_alone(policy: &Policy, claim: &Claim) -> bool {
    let others = || {
        policy
            .claims
            .documents
            .iter()
            .filter(|other| other.name != claim.name)
    };
    policy.settles_unclaimed
        && claim
            .objects
            .kinds
            .iter()
            .any(|it| others().all(|other| !other.objects.kinds.contains(it)))
}

/// `unclaimed: precedence` holds for the kinds that claims name, and for the values that they do
/// not cover.
fn leaves_precedence_alone(old: &Policy, new: &Policy, claim: &Claim) -> Proof {
    if !new.settles_unclaimed || claim.zone.is_some() {
        return Ok(());
    }
    let named = &claim.objects.kinds;
    if let Some(kind) = named
        .iter()
        .find(|kind| !old.settles(Kind::parse(kind)) && patches::has_rules(new, kind))
    {
        return side_effect(format!(
            "so precedence puts back values of a {kind} that a rule would refuse"
        ));
    }
    let was_settled = named.is_empty() || named.iter().any(|kind| old.settles(Kind::parse(kind)));
    if was_settled && claim.field_mode == Mode::Enforce && new.team(claim.owner).rank > 0 {
        return side_effect("which gives its team values that precedence gave to higher teams");
    }
    Ok(())
}
