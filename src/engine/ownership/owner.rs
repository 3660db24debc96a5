//! Says who owns a part of an object. Every command asks here, and the webhook reads the same
//! patterns.

use super::claims::coverage::{ActiveClaim, Cursors};
use crate::engine::prelude::*;
use crate::k8s::diff::Change;
use crate::policy::{Aspect, Effect};

/// What can be owned of an object.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// The value at this path.
    Value(&'a Path),
    /// Its creation and deletion.
    Lifecycle,
}

/// The claims on one part of an object.
#[derive(Clone)]
pub struct Ownership<'p> {
    /// The claims that cover the part and are not off, highest first.
    pub claims: Vec<&'p Claim>,
    /// The aspect under which they hold. `metadata.ownerReferences` is a value that goes with the
    /// lifecycle.
    pub aspect: Aspect,
}

impl<'p> Ownership<'p> {
    /// The highest claim that is enforced. No team can write the part but its own, and those of the
    /// claims above it.
    pub fn enforced(&self) -> Option<&'p Claim> {
        self.claims
            .iter()
            .copied()
            .find(|claim| claim.mode(self.aspect) == Mode::Enforce)
    }

    /// The claim that names the owner: the enforced one or, where none is enforced, the highest.
    pub fn owner(&self) -> Option<&'p Claim> {
        self.enforced().or(self.claims.first().copied())
    }
}

/// Who owns each of these parts of an object, given the claims that match the object.
pub fn owners<'p, 'a>(
    policy: &Policy,
    claims: &[&'p Claim],
    kind: Kind<'_>,
    object: Node<'_>,
    parts: impl IntoIterator<Item = Part<'a>>,
) -> Vec<Ownership<'p>> {
    let mut active: Vec<ActiveClaim<'p>> = claims
        .iter()
        .map(|claim| ActiveClaim::new(policy, claim))
        .collect();
    active.sort_by_key(ActiveClaim::precedence);
    let mut all = Vec::new();
    for part in parts {
        let mut ownership = match part {
            Part::Value(path) => of_value(&active, kind, object, path),
            Part::Lifecycle => of_lifecycle(&active),
        };
        ownership
            .claims
            .retain(|claim| claim.mode(ownership.aspect) != Mode::Off);
        all.push(ownership);
    }
    all
}

/// [`owners`], asked about the lifecycle alone.
pub fn lifecycle_owner<'p>(policy: &Policy, claims: &[&'p Claim]) -> Ownership<'p> {
    let mut all = owners(
        policy,
        claims,
        NAMESPACE,
        Object::default().root(),
        [Part::Lifecycle],
    );
    all.pop().unwrap_or(Ownership {
        claims: Vec::new(),
        aspect: Aspect::Lifecycle,
    })
}

fn of_lifecycle<'p>(active: &[ActiveClaim<'p>]) -> Ownership<'p> {
    let claims = active
        .iter()
        .map(|it| it.claim)
        .filter(|claim| claim.lifecycle);
    Ownership {
        claims: claims.collect(),
        aspect: Aspect::Lifecycle,
    }
}

fn of_value<'p>(
    active: &[ActiveClaim<'p>],
    kind: Kind<'_>,
    object: Node<'_>,
    path: &Path,
) -> Ownership<'p> {
    let mut cursors = Cursors::of(active, kind, false);
    let mut change = Change::at(object);
    for step in &path.0 {
        change = Change::at(change.new.step(step));
        cursors = cursors.step(&change);
    }
    let is_lifecycle = cursors.mode_of(Effect::Lifecycle) == Mode::Enforce;
    let aspect = if is_lifecycle {
        Aspect::Lifecycle
    } else {
        Aspect::Fields
    };
    let covering: Vec<&ActiveClaim<'_>> = cursors
        .covering(&change, aspect)
        .map(|(it, _)| it)
        .collect();
    let claims = active
        .iter()
        .filter(|it| covering.iter().any(|other| std::ptr::eq(*it, *other)));
    Ownership {
        claims: claims.map(|it| it.claim).collect(),
        aspect,
    }
}
