//! Which claims cover which values of an object, and which changes to them can be taken back.

pub mod coverage;
pub mod defaults;
pub mod next_edit;
pub mod walk;

use self::coverage::{ActiveClaim, Cursors};
use super::ownership::mode_of_claims;
use super::prelude::*;
use crate::k8s::diff::Change;
use crate::policy::Effect;

/// Those of `claims` that cover the value at each of `paths` in an object. The first is its owner's.
pub fn covering<'p>(
    policy: &Policy,
    claims: &[&'p Claim],
    kind: Kind<'_>,
    object: Node<'_>,
    paths: &[Path],
) -> Vec<Vec<&'p Claim>> {
    if claims.is_empty() {
        return vec![Vec::new(); paths.len()];
    }
    let active = |claim: &&'p Claim| {
        let modes =
            [false, true].map(|of_lifecycle| claim.mode.unwrap_or_else(|| mode_of_claims(policy, claim, of_lifecycle)));
        ActiveClaim::new(policy, claim, modes)
    };
    let mut active_claims: Vec<ActiveClaim<'p>> =
        claims.iter().map(active).filter(|it| it.field_mode != Mode::Off).collect();
    active_claims.sort_by_key(ActiveClaim::precedence);
    let at = |path: &Path| {
        let (mut coverage, mut change) = (Cursors::of(&active_claims, kind, false), Change::at(object));
        for step in &path.0 {
            change = Change::at(change.new.step(step));
            coverage = coverage.step(&change);
        }
        let as_lifecycle = coverage.mode_of(Effect::Lifecycle) == Mode::Enforce;
        let covers = |active: &&ActiveClaim<'_>| {
            coverage.covering(&change, as_lifecycle).any(|(it, _)| std::ptr::eq(it, *active))
        };
        active_claims.iter().filter(covers).map(|active| active.claim).collect()
    };
    paths.iter().map(at).collect()
}

/// The one of `claims` that decides who creates and deletes their object.
pub fn lifecycle_claim<'p>(policy: &Policy, claims: &[&'p Claim]) -> Option<&'p Claim> {
    let is_on = |claim: &Claim| claim.mode.unwrap_or_else(|| mode_of_claims(policy, claim, true)) != Mode::Off;
    claims.iter().copied().find(|claim| claim.lifecycle && is_on(claim))
}
