//! Which claims cover which values of an object, and which changes to them can be taken back.

pub mod coverage;
pub mod walk;

use self::coverage::{ActiveClaim, Cursors};
use crate::k8s::diff::Change;
use crate::k8s::{Kind, Node, Path, Step};
use crate::policy::{Claim, Effect, Mode, Policy};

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
        let (rank, mode) = (policy.team(claim.owner).rank, claim.mode.unwrap_or(Mode::Enforce));
        ActiveClaim { claim, rank, field_mode: mode, lifecycle_mode: mode, is_lifted: false, permits_writer: false }
    };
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
        let covering: Vec<&ActiveClaim> = coverage.covering(&change, as_lifecycle).map(|(active, _)| active).collect();
        active_claims
            .iter()
            .filter(|active| covering.iter().any(|it| std::ptr::eq(*it, *active)))
            .map(|it| it.claim)
            .collect()
    };
    paths.iter().map(at).collect()
}
