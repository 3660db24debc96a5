//! Which claims cover which values of an object, and which changes to them can be taken back.

pub mod coverage;
pub mod defaults;
pub mod walk;

use self::coverage::{ActiveClaim, Cursors};
use super::prelude::*;
use crate::k8s::Step;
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
    let active = |claim: &&'p Claim| ActiveClaim::new(policy, claim, [claim.mode.unwrap_or(Mode::Enforce); 2]);
    let mut active_claims: Vec<ActiveClaim<'p>> =
        claims.iter().map(active).filter(|it| it.field_mode != Mode::Off).collect();
    active_claims.sort_by_key(ActiveClaim::precedence);
    let at = |path: &Path| {
        let (mut coverage, mut change) = (Cursors::of(&active_claims, kind, false), Change::at(object));
        for step in &path.0 {
            change = Change::at(match step {
                Step::Key(key) => change.new.peek(key),
                Step::Index(index) => change.new.children().nth(*index).unwrap_or(change.new.absent("")),
            });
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
