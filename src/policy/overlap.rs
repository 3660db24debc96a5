//! Where two claims overlap, decided from the policy alone. In doubt they overlap, and neither shadows the other.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use super::claim::{Claim, Effect, ISTIO_CONFIG_MAPS, ZonePart};
use super::compiled::Policy;
use super::format::Mode;
use super::matcher::{Matcher, accepted, or_any};
use crate::glob::Glob;
use crate::glob::neighbours::{Near, Neighbours};
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Kind, ObjectRef, kinds};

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

impl ClaimOverlap<'_> {
    /// The lifecycle and an example of a value, as far as both claims cover them. Each can have an owner of its own.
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
    let pair = |(a, b, object)| {
        let rank = |claim: &Claim| policy.team(claim.owner).rank;
        let (higher, lower) = if rank(a) <= rank(b) { (a, b) } else { (b, a) };
        let (takes_all, matches_all) =
            (takes_all(higher, lower), matches_all(policy, higher, lower));
        ClaimOverlap {
            higher,
            lower,
            object,
            path: shared_parts(higher, lower).into_iter().next(),
            takes_all,
            matches_all,
        }
    };
    pairs
        .chain(with_zone)
        .filter(|(a, b, _)| !a.is_off() && !b.is_off())
        .map(pair)
        .collect()
}

/// The pairs of claims that can be on one object, in order, without trying every pair.
pub(super) fn candidate_pairs<T>(items: &[T], claim: impl Fn(&T) -> &Claim) -> Vec<(&T, &T)> {
    let matchers = || items.iter().map(|item| &claim(item).objects).enumerate();
    let of_any_kind = Vec::from_iter(matchers().filter(|(_, it)| it.kinds.is_empty()));
    let mut by_kind: BTreeMap<&str, Vec<(usize, &Matcher)>> =
        BTreeMap::from([("", of_any_kind.clone())]);
    for (position, matcher) in matchers() {
        for kind in &matcher.kinds {
            by_kind
                .entry(kind)
                .or_insert_with(|| of_any_kind.clone())
                .push((position, matcher));
        }
    }
    let mut pairs = BTreeSet::new();
    for (kind, matchers) in by_kind {
        let lists = |it: &Matcher| [it.namespaces_for(Kind::parse(kind)), &it.names].map(or_any);
        let all: Vec<(usize, [Vec<Glob>; 2])> = matchers
            .into_iter()
            .map(|(position, it)| (position, lists(it)))
            .collect();
        let by_namespace = Neighbours::new(
            all.iter()
                .flat_map(|(at, [globs, _])| globs.iter().map(|glob| (glob, *at))),
        );
        let by_name = Neighbours::new(
            all.iter()
                .flat_map(|(at, [_, globs])| globs.iter().map(|glob| (glob, *at))),
        );
        for (position, [namespaces, names]) in &all {
            let near = std::cmp::min_by_key(
                by_namespace.of_any(namespaces),
                by_name.of_any(names),
                Near::count,
            );
            pairs.extend(
                near.positions()
                    .filter(|other| other > position)
                    .map(|other| (*position, other)),
            );
        }
    }
    pairs
        .into_iter()
        .filter_map(|(a, b)| items.get(a).zip(items.get(b)))
        .collect()
}

fn in_namespace<'a>(kind: Kind<'a>, namespace: &'a str, name: &'a str) -> ObjectRef<'a> {
    ObjectRef::new(
        kind,
        if kind.is_cluster_scoped() && kind != kinds::NAMESPACE {
            ""
        } else {
            namespace
        },
        name,
    )
}

fn shared_names<'a>(ours: &'a [Glob], theirs: &'a [Glob]) -> impl Iterator<Item = String> + 'a {
    ours.iter()
        .flat_map(move |a| theirs.iter().filter_map(move |b| a.overlap(b)))
}

pub(super) fn shared_object(a: &Claim, b: &Claim) -> Option<String> {
    let (a, b) = (&a.objects, &b.objects);
    let selector = [a.selector.as_slice(), &b.selector].concat();
    if !selector.iter().all(|requirement| {
        accepted(&selector, &selector, &requirement.key)
            .next()
            .is_some()
    }) {
        return None;
    }
    let is_in =
        |matcher: &Matcher, kind: &String| matcher.kinds.is_empty() || matcher.kinds.contains(kind);
    let mut kinds: Vec<&str> = a
        .kinds
        .iter()
        .chain(&b.kinds)
        .filter(|kind| is_in(a, kind) && is_in(b, kind))
        .map(String::as_str)
        .collect();
    kinds.extend((a.kinds.is_empty() && b.kinds.is_empty()).then_some("ConfigMap"));
    let shared = |ours: &[Glob], theirs: &[Glob]| {
        shared_names(&or_any(ours), &or_any(theirs)).collect::<Vec<String>>()
    };
    let (namespaces, names) = (
        shared(&a.namespaces, &b.namespaces),
        shared(&a.names, &b.names),
    );
    let (namespace, name) = (namespaces.first()?, names.first()?);
    kinds.into_iter().map(Kind::parse).find_map(|kind| {
        if kind != kinds::NAMESPACE {
            return Some(in_namespace(kind, namespace, name).to_string());
        }
        // A Namespace is in itself, so one name has to fit both lists of both claims.
        let lists = [&a.namespaces, &b.namespaces, &a.names, &b.names];
        let fits = |name: &&String| {
            lists
                .iter()
                .all(|list| list.is_empty() || list.iter().any(|glob| glob.matches(name)))
        };
        let can_meet = !shared(&a.namespaces, &b.names).is_empty()
            && !shared(&a.names, &b.namespaces).is_empty();
        let name = namespaces
            .iter()
            .chain(&names)
            .find(fits)
            .or(can_meet.then_some(name))?;
        Some(
            ObjectRef {
                kind,
                namespace: None,
                name,
            }
            .to_string(),
        )
    })
}

/// The parts of the platform zone that a claim reaches into, each with an example.
fn zone_objects<'p>(
    policy: &'p Policy,
    claim: &Claim,
    tenants_near: &dyn Fn(&[Glob]) -> Vec<Glob>,
) -> Vec<(&'p Claim, String)> {
    let objects = &claim.objects;
    let mut found: Vec<(&Claim, String)> = Vec::new();
    let named: Vec<Kind> = objects.kinds.iter().map(|kind| Kind::parse(kind)).collect();
    for kind in if named.is_empty() {
        vec![kinds::NAMESPACE, kinds::SIDECAR]
    } else {
        named
    } {
        let is_by_name = kind == kinds::NAMESPACE && !objects.names.is_empty();
        let wanted = or_any(if is_by_name {
            &objects.names
        } else {
            &objects.namespaces
        });
        let mut zones = policy.platform_namespaces.clone();
        if kind == kinds::NAMESPACE || kind.is_platform_only() {
            zones.extend(tenants_near(&wanted));
        }
        zones.push(Glob::new("*"));
        let examples: Vec<Glob> = ["*"]
            .into_iter()
            .chain(ISTIO_CONFIG_MAPS)
            .map(Glob::new)
            .collect();
        let names: Vec<String> = shared_names(&examples, &or_any(&objects.names)).collect();
        for namespace in shared_names(&zones, &wanted) {
            for name in if kind == kinds::NAMESPACE {
                std::slice::from_ref(&namespace)
            } else {
                &names
            } {
                let target = in_namespace(kind, &namespace, name);
                for zone in policy.zone_claims(target) {
                    if objects.names(target)
                        && found.iter().all(|(known, _)| known.zone != zone.zone)
                    {
                        found.push((zone, target.to_string()));
                    }
                }
            }
        }
    }
    found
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
    let pairs = owned(a).flat_map(|ours| owned(b).map(move |theirs| (ours, theirs)));
    let mut shared = pairs.filter_map(|((ours, we_except), (theirs, they_except))| {
        let excepts = |claim: &Claim| {
            claim
                .with(Effect::Except)
                .any(|it| pattern::contains_common(it, ours, theirs))
        };
        if (we_except && excepts(a)) || (they_except && excepts(b)) {
            None
        } else {
            pattern::common(ours, theirs)
        }
    });
    shared.next()
}

fn takes_all(higher: &Claim, lower: &Claim) -> bool {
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

/// A claim also covers the key that its filter tests. `outer` takes that key only if it has the same filter, or covers
/// all of the entry.
fn keeps_filters(outer: &[Segment], inner: &[Segment]) -> bool {
    let above_last = outer.iter().zip(inner).take(outer.len().saturating_sub(1));
    above_last
        .filter(|(_, inner)| matches!(inner, Segment::Where(..)))
        .all(|(outer, inner)| outer == inner)
}

fn matches_all(policy: &Policy, higher: &Claim, lower: &Claim) -> bool {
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
            // A glob is tried below as if it were a name, which holds for all that it matches only if they are alike.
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
