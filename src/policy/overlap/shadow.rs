//! Whether a higher claim leaves a lower one nothing. In doubt it leaves something.

use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Kind, ObjectRef};
use crate::policy::claim::{Claim, Effect, ZonePart};
use crate::policy::compiled::Policy;
use crate::policy::matcher::{Matcher, or_any};

pub(super) fn takes_all(higher: &Claim, lower: &Claim) -> bool {
    (higher.lifecycle || !lower.lifecycle)
        && lower
            .with(Effect::Cover)
            .all(|own| takes(higher, lower, own))
}

fn takes(higher: &Claim, lower: &Claim, own: &Pattern) -> bool {
    let is_left_to_it = |except: &Pattern| {
        pattern::common(except, own).is_some()
            && !lower
                .with(Effect::Except)
                .any(|too| pattern::contains_common(too, except, own))
    };
    higher
        .with(Effect::Cover)
        .any(|cover| pattern::contains(cover, own) && keeps_filters(cover, own))
        && !higher.with(Effect::Except).any(is_left_to_it)
}

/// A claim also covers the key that its filter tests. `outer` takes that key only if it has the
/// same filter, or covers all of the entry.
fn keeps_filters(outer: &[Segment], inner: &[Segment]) -> bool {
    let above_last = outer.iter().zip(inner).take(outer.len().saturating_sub(1));
    above_last
        .filter(|(_, inner)| matches!(inner, Segment::Where(..)))
        .all(|(outer, inner)| outer == inner)
}

pub(super) fn matches_all(policy: &Policy, higher: &Claim, lower: &Claim) -> bool {
    let inner = &lower.objects;
    match higher.zone {
        _ if lower.zone.is_some() => false,
        None => higher.objects.contains(inner),
        Some(part) => {
            !inner.kinds.is_empty()
                && inner
                    .kinds
                    .iter()
                    .all(|kind| is_in_zone(policy, part, Kind::parse(kind), inner))
        }
    }
}

/// Whether that part of the zone holds every object of this kind among `objects`.
fn is_in_zone(policy: &Policy, part: ZonePart, kind: Kind<'_>, objects: &Matcher) -> bool {
    let tenants = || {
        policy
            .teams()
            .iter()
            .filter_map(|team| team.tenant.as_ref())
    };
    or_any(objects.namespaces_for(kind))
        .iter()
        .all(|namespace| {
            // A glob is tried below as if it were a name, which holds for all that it matches only
            // if they are alike.
            let is_uniform = if part == ZonePart::PlatformOnlyKind {
                let mut granted = tenants()
                    .filter(|tenant| tenant.may_write(kind))
                    .flat_map(|tenant| &tenant.namespaces);
                granted.all(|glob| glob.overlap(namespace).is_none())
            } else {
                let mut zones = policy
                    .platform_namespaces
                    .iter()
                    .chain(tenants().flat_map(|tenant| &tenant.namespaces));
                zones.any(|glob| glob.contains(namespace))
            };
            is_uniform
                && or_any(&objects.names).iter().all(|name| {
                    let target = ObjectRef::new(kind, namespace.as_str(), name.as_str());
                    policy
                        .zone_claims(target)
                        .any(|zone| zone.zone == Some(part))
                })
        })
}
