//! Where two claims overlap, decided from the policy alone. In doubt they overlap, and neither
//! shadows the other.

mod candidates;
mod objects;
mod shadow;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

pub(super) use self::candidates::candidate_pairs;
pub(super) use self::objects::shared_object;
use self::objects::zone_objects;
use self::shadow::{matches_all, takes_all};
use super::claim::{Claim, Effect};
use super::compiled::Policy;
use super::format::Mode;
use crate::glob::Glob;
use crate::glob::neighbours::Neighbours;
use crate::k8s::pattern::{self, Pattern};

/// Two claims that can apply to one object.
pub struct ClaimOverlap<'p> {
    /// It outranks `lower`, unless both have one owner.
    pub higher: &'p Claim,
    pub lower: &'p Claim,
    /// An example of an object that both match.
    pub object: String,
    /// An example of what both cover. `None` where they divide the object between them.
    pub path: Option<SharedPart>,
    /// On the objects that both match, `higher` covers all that `lower` does.
    pub takes_all: bool,
    /// `higher` matches every object that `lower` does.
    pub matches_all: bool,
}

/// What two claims both cover.
#[derive(Clone)]
pub enum SharedPart {
    Lifecycle,
    Value(Pattern),
}

impl Display for SharedPart {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lifecycle => f.write_str("the lifecycle"),
            Self::Value(pattern) => f.write_str(&pattern::describe(pattern)),
        }
    }
}

impl<'p> ClaimOverlap<'p> {
    fn new(policy: &Policy, a: &'p Claim, b: &'p Claim, object: String) -> Self {
        let rank = |claim: &Claim| policy.team(claim.owner).rank;
        let (higher, lower) = if rank(a) <= rank(b) { (a, b) } else { (b, a) };
        Self {
            higher,
            lower,
            object,
            path: shared_parts(higher, lower).into_iter().next(),
            takes_all: takes_all(higher, lower),
            matches_all: matches_all(policy, higher, lower),
        }
    }

    /// The lifecycle and an example of a value, as far as both claims cover them. Each can have an
    /// owner of its own.
    pub fn shared_parts(&self) -> Vec<SharedPart> {
        shared_parts(self.higher, self.lower)
    }
}

pub fn claim_overlaps(policy: &Policy) -> Vec<ClaimOverlap<'_>> {
    let documents = &policy.claims.documents;
    let pairs = candidate_pairs(documents, |claim| claim)
        .into_iter()
        .filter_map(|(a, b)| Some((a, b, shared_object(a, b)?)));
    let tenants = policy
        .teams()
        .iter()
        .filter_map(|team| team.tenant.as_ref())
        .flat_map(|tenant| &tenant.namespaces);
    let tenants: Vec<&Glob> = tenants.collect();
    let neighbours = Neighbours::new(tenants.iter().copied().zip(0..));
    let tenants_near = |wanted: &[Glob]| {
        let positions = BTreeSet::from_iter(neighbours.of_any(wanted).positions());
        positions
            .into_iter()
            .filter_map(|position| tenants.get(position).copied().cloned())
            .collect()
    };
    let with_zone = documents.iter().flat_map(|claim| {
        zone_objects(policy, claim, &tenants_near)
            .into_iter()
            .map(move |(zone, object)| (zone, claim, object))
    });

    pairs
        .chain(with_zone)
        .filter(|(a, b, _)| !a.is_off() && !b.is_off())
        .map(|(a, b, object)| ClaimOverlap::new(policy, a, b, object))
        .collect()
}

/// Each pattern by which a claim owns something, with whether its `except` can take from it.
fn owned(claim: &Claim) -> impl Iterator<Item = (&Pattern, bool)> {
    let pinned = claim.with(Effect::Pin).map(|pattern| (pattern, false));
    claim
        .with(Effect::Cover)
        .map(|pattern| (pattern, true))
        .chain(pinned)
}

pub(super) fn shared_parts(a: &Claim, b: &Claim) -> Vec<SharedPart> {
    let mut parts = Vec::new();
    if [a, b]
        .iter()
        .all(|claim| claim.lifecycle && claim.lifecycle_mode != Mode::Off)
    {
        parts.push(SharedPart::Lifecycle);
    }
    if a.field_mode != Mode::Off && b.field_mode != Mode::Off {
        parts.extend(shared_value(a, b).map(SharedPart::Value));
    }
    parts
}

fn shared_value(a: &Claim, b: &Claim) -> Option<Pattern> {
    for (ours, we_except) in owned(a) {
        for (theirs, they_except) in owned(b) {
            let is_excepted = (we_except && excepts_common(a, ours, theirs))
                || (they_except && excepts_common(b, ours, theirs));
            if !is_excepted && let Some(common) = pattern::common(ours, theirs) {
                return Some(common);
            }
        }
    }
    None
}

/// Whether the claim's `except` takes out all that both patterns cover.
fn excepts_common(claim: &Claim, ours: &Pattern, theirs: &Pattern) -> bool {
    claim
        .with(Effect::Except)
        .any(|except| pattern::contains_common(except, ours, theirs))
}
