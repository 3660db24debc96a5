//! Changes to claims, the platform zone's included.
//!
//! A claim refuses more, but it also lets its own team past every lower claim on the same value, and what it restores
//! is no longer there to be refused. A claim that is new or stricter is harmless if it does neither.

use super::change::{Comparison, Doubt, Proof, Width, is_subset, proved_if, side_effect};
use super::patches;
use crate::analysis::sample::{self, may_be_on_mesh};
use crate::engine::{self, Ownership};
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Kind, kinds};
use crate::policy::{Claim, Effect, FIELD_RULE, LIFECYCLE_RULE, Mode, Policy, ZONE_RULE};

/// What is new about a claim that is not weaker than it was.
enum Growth {
    None,
    /// It denies what it restored.
    Denial,
    /// It covers the same, in a stricter mode, so its team could already write all of it.
    Mode,
    /// It also covers these values of the same objects.
    Values(Vec<Pattern>),
    /// It is judged as a new claim.
    All,
}

pub fn compare<'a>(comparison: &mut Comparison<'a>, claims: impl Iterator<Item = &'a Claim>) {
    let (old, new) = (comparison.old, comparison.new);
    for is in claims {
        let was = counterpart(old, new, is);
        let proof = match was.map_or(Ok(Growth::All), |was| growth((old, was), (new, is))) {
            Ok(Growth::None) => continue,
            Ok(growth) => only_restricts(old, new, is, &growth),
            Err(doubt) => Err(doubt),
        };
        record(comparison, was, is, proof);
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

fn record(comparison: &mut Comparison<'_>, was: Option<&Claim>, is: &Claim, proof: Proof) {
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
            "changes",
            format!("platform.onConflict: {what}"),
            Width::Narrow,
            proof,
        );
    } else if matches!(proof, Err(Doubt::SideEffect(_))) {
        // Any other change to the zone is one of its mode or its authority, and each has a row.
        comparison.add(
            "Mesh",
            "changes",
            "the platform zone is stricter".to_owned(),
            Width::Narrow,
            proof,
        );
    }
}

/// Fails if the claim is weaker in any way. Each comes with its policy.
fn growth((old, was): (&Policy, &Claim), (new, is): (&Policy, &Claim)) -> Result<Growth, Doubt> {
    let Claim {
        // These identify or describe it.
        name: _,
        zone: _,
        summary: _,
        location: _,
        // This is resolved into the two modes below.
        own_mode: _,
        // This is compared as a claim of its own.
        on_secrets,
        owner,
        objects,
        patterns,
        lifecycle,
        restores,
        first_value_is_free,
        binds_where_held,
        defaults,
        field_mode,
        lifecycle_mode,
    } = is;
    let modes = [
        (was.field_mode, *field_mode),
        (was.lifecycle_mode, *lifecycle_mode),
    ];
    let modes = if was.lifecycle {
        &modes[..]
    } else {
        &modes[..1]
    };
    proved_if(new.team(*owner).name == old.team(was.owner).name)?;
    proved_if(modes.iter().all(|(was, is)| is >= was))?;
    proved_if(
        objects.contains(&was.objects) && covers_all(is, was) && (*lifecycle || !was.lifecycle),
    )?;
    proved_if(
        on_secrets.is_some()
            || was
                .on_secrets
                .as_deref()
                .is_none_or(|was| covers_all(is, was)),
    )?;
    proved_if(*restores <= was.restores && *first_value_is_free <= was.first_value_is_free)?;
    proved_if(*binds_where_held == was.binds_where_held && *defaults == was.defaults)?;

    let added = Vec::from_iter(patterns.iter().filter(|it| !was.patterns.contains(it)));
    let keeps_terms = was.objects.contains(objects)
        && is_subset(
            &Vec::from_iter(was.with(Effect::Except)),
            &Vec::from_iter(is.with(Effect::Except)),
        )
        && (*lifecycle, *first_value_is_free) == (was.lifecycle, was.first_value_is_free);
    let keeps_modes = modes.iter().all(|(was, is)| was == is);
    Ok(match (keeps_terms, added.is_empty(), keeps_modes) {
        (true, true, true) if *restores == was.restores => Growth::None,
        (true, true, true) => Growth::Denial,
        (true, true, false) if modes.iter().all(|(was, _)| *was != Mode::Off) => Growth::Mode,
        (true, false, true) => Growth::Values(
            added
                .into_iter()
                .map(|(_, pattern)| pattern.clone())
                .collect(),
        ),
        _ => Growth::All,
    })
}

/// Whether `outer` covers every value that `inner` does.
fn covers_all(outer: &Claim, inner: &Claim) -> bool {
    // A filter also covers the key that it tests, so a path with one is kept only by itself or from above the filter.
    let is_covered = |own: &Pattern| {
        outer
            .with(Effect::Cover)
            .any(|it| it == own || (is_plain(it) && pattern::contains(it, own)))
    };
    let is_excepted = |own: &Pattern| {
        inner
            .with(Effect::Except)
            .any(|it| pattern::contains(it, own))
    };
    let is_pinned = |own: &Pattern| {
        outer.with(Effect::Pin).any(|it| it == own)
            || (is_covered(own) && outer.with(Effect::Except).next().is_none())
    };
    // Where a selector is dropped, its label is no longer a way out of the claim, but it is no longer guarded either.
    inner.with(Effect::Cover).all(is_covered)
        && outer.with(Effect::Except).all(is_excepted)
        && inner.with(Effect::Pin).all(is_pinned)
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

/// `unclaimed: precedence` holds for the kinds that claims name, and for the values that they do not cover.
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

/// Proves that `other` still refuses all that it did. With `had_values`, the claim's team could already write them.
fn leaves_in_force(policy: &Policy, claim: &Claim, other: &Claim, had_values: bool) -> Proof {
    let (owner, name) = (&policy.team(claim.owner).name, &other.name);
    let is_higher = policy.team(claim.owner).rank < policy.team(other.owner).rank;
    // An enforced claim hides the lower ones from third parties too. That is safe if it denies whatever they did.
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
    let (ours, theirs) = (guarded(claim, other), guarded(other, claim));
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

/// The zone and the Claims are guarded by different rules, so an Exception can lift one and not the other.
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

/// Whether the pattern names only keys of maps.
fn is_plain(pattern: &[Segment]) -> bool {
    pattern::leading_names(pattern).len() == pattern.len()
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

/// Whether the claim could get a value put back for which `other` denied. A restoring claim denies where there is
/// nothing to restore into, or it is unclear which entry of a list has changed, and a second claim can settle that.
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
