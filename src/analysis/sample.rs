//! Asks the engine who owns a part where there is no object, by making one up that has the part.

use serde_json::json;

use crate::engine::{self, Ownership, Part};
use crate::k8s::pattern::Segment;
use crate::k8s::{Extent, Kind, Object, fields, kinds};
use crate::policy::{Claim, Policy, SharedPart, ZonePart};

/// Who owns a value that the pattern matches, on an object that these claims all match.
pub fn value_owners<'p>(
    policy: &Policy,
    claims: &[&'p Claim],
    pattern: &[Segment],
) -> Option<Ownership<'p>> {
    let mut sample = json!({});
    let path = fields::set(&mut sample, pattern, None);
    let json = sample.to_string();
    let object = Object::parse(&json, Extent::WithStatus).ok()?;
    // The kind matters only to the label that every claim pins on mesh kinds.
    let kind = if claims.iter().all(|claim| may_be_on_mesh(claim)) {
        kinds::VIRTUAL_SERVICE
    } else {
        kinds::CONFIG_MAP
    };
    engine::owners(policy, claims, kind, object.root(), [Part::Value(&path)]).pop()
}

pub fn owners<'p>(
    policy: &Policy,
    claims: &[&'p Claim],
    part: &SharedPart,
) -> Option<Ownership<'p>> {
    match part {
        SharedPart::Lifecycle => Some(engine::lifecycle_owner(policy, claims)),
        SharedPart::Value(pattern) => value_owners(policy, claims, pattern),
    }
}

/// Whether a claim can be on an object of a mesh kind.
pub fn may_be_on_mesh(claim: &Claim) -> bool {
    let named = &claim.objects.kinds;
    !matches!(
        claim.zone,
        Some(ZonePart::MeshLabels | ZonePart::PlatformNamespace)
    ) && (named.is_empty() || named.iter().any(|kind| Kind::parse(kind).is_mesh()))
}
