//! Advice on two claims that can apply to one object. The engine says which of them decides.

use crate::analysis::sample;
use crate::engine::{self, Ownership};
use crate::k8s::pattern::{Pattern, Segment};
use crate::k8s::{Kind, kinds};
use crate::policy::{Claim, ClaimOverlap, Effect, Mode, Policy, ZonePart};
use crate::source::{Diagnostic, Severity};

pub fn advice(policy: &Policy, pair: &ClaimOverlap<'_>) -> Option<Diagnostic> {
    if pair.higher.owner == pair.lower.owner {
        return None;
    }
    shadow(policy, pair).or_else(|| stall(policy, pair))
}

fn shadow(policy: &Policy, pair: &ClaimOverlap<'_>) -> Option<Diagnostic> {
    let ClaimOverlap { higher, lower, .. } = *pair;
    let is_shadowed = pair.takes_all
        && pair.matches_all
        && decides_all(policy, higher, lower)
        && !has_other_effects(policy, higher, lower);
    is_shadowed.then(|| {
        let name = &lower.name;
        let winner = &higher.name;
        let owner = &policy.team(higher.owner).name;
        let message = format!(
            "claim {name} never decides anything: {winner} of {owner} outranks it and covers all \
             of it. Remove it, or carve it out with `except`."
        );
        Diagnostic::new(Severity::Warning, message, lower.location.clone())
    })
}

/// Whether `higher` is the enforced owner of each thing that `lower` guards.
fn decides_all(policy: &Policy, higher: &Claim, lower: &Claim) -> bool {
    // A held claim leaves the next one in force wherever its owner has not set the value.
    if higher.binds_where_held || policy.team(higher.owner).rank == policy.team(lower.owner).rank {
        return false;
    }
    let claims = [higher, lower];
    let guards_lifecycle = lower.lifecycle && lower.lifecycle_mode != Mode::Off;
    if guards_lifecycle && !is_enforced_by(&engine::lifecycle_owner(policy, &claims), higher) {
        return false;
    }
    lower.field_mode == Mode::Off
        || guarded(lower).iter().all(|pattern| {
            sample::value_owners(policy, &claims, pattern)
                .is_some_and(|it| is_enforced_by(&it, higher))
        })
}

fn is_enforced_by(ownership: &Ownership<'_>, claim: &Claim) -> bool {
    ownership
        .enforced()
        .is_some_and(|enforced| std::ptr::eq(enforced, claim))
}

/// The values that a claim covers, pins or gives a default.
fn guarded(claim: &Claim) -> Vec<Pattern> {
    let defaults = claim
        .defaults
        .iter()
        .map(|it| ["metadata", it.map, &it.key].map(Segment::name).to_vec());
    claim
        .with(Effect::Cover)
        .chain(claim.with(Effect::Pin))
        .chain(claim.with(Effect::Track))
        .cloned()
        .chain(defaults)
        .collect()
}

/// Whether removing `lower` would change something, although `higher` owns all that it covers.
fn has_other_effects(policy: &Policy, higher: &Claim, lower: &Claim) -> bool {
    // A claim with no kinds holds only where another has demarc registered.
    let registers =
        higher.zone.is_none() && higher.objects.kinds.is_empty() && !lower.objects.kinds.is_empty();
    let alone_settles = policy.settles_unclaimed
        && lower
            .objects
            .kinds
            .iter()
            .any(|kind| !is_settled_without(policy, kind, lower));
    registers || alone_settles || higher.on_secrets.is_some() || lower.on_secrets.is_some()
}

/// Precedence settles Namespaces, and the kinds that some Claim names.
fn is_settled_without(policy: &Policy, kind: &String, claim: &Claim) -> bool {
    let mut others = policy
        .claims
        .documents
        .iter()
        .filter(|other| other.name != claim.name);
    Kind::parse(kind) == kinds::NAMESPACE || others.any(|other| other.objects.kinds.contains(kind))
}

/// Flux loops share one field manager, so each apply prunes what the other declared. A denial of
/// that stops the batch.
fn stall(policy: &Policy, pair: &ClaimOverlap<'_>) -> Option<Diagnostic> {
    let ClaimOverlap {
        higher,
        lower,
        ref object,
        ..
    } = *pair;
    if pair.takes_all {
        return None;
    }
    let (strict, other) = [(higher, lower), (lower, higher)]
        .into_iter()
        .find(|(a, b)| denies(policy, a, b))?;
    let owner = &policy.team(strict.owner).name;
    let guest = &policy.team(other.owner).name;
    let cause = format!(
        "{owner} and {guest} can share {object}, where {} denies. An apply by {guest} that prunes \
         what {owner} declared is refused, and stalls that Flux loop.",
        strict.name
    );
    // The mesh's labels overlap every claim on Namespaces, and the policy cannot change that.
    let severity = if strict.zone == Some(ZonePart::MeshLabels) {
        Severity::Note
    } else {
        Severity::Warning
    };
    let cure = if strict.zone.is_some() {
        format!("Have {guest} declare the same values.")
    } else {
        "Use `onConflict: restore`.".to_owned()
    };
    let location = strict.location.clone().or_else(|| other.location.clone());
    Some(Diagnostic::new(
        severity,
        format!("{cause} {cure}"),
        location,
    ))
}

/// Whether `strict` refuses some change of a value by the team of `guest`.
fn denies(policy: &Policy, strict: &Claim, guest: &Claim) -> bool {
    if strict.restores || strict.zone == Some(ZonePart::PlatformNamespace) {
        return false;
    }
    guarded(strict)
        .iter()
        .filter_map(|pattern| sample::value_owners(policy, &[strict, guest], pattern))
        .any(|it| {
            is_enforced_by(&it, strict)
                && it
                    .claims
                    .first()
                    .is_some_and(|first| first.owner != guest.owner)
        })
}
