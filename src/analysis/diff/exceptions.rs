//! Changes to Exceptions.

use super::change::{Comparison, Doubt, Proof, Width, is_subset, side_effect};
use super::patches;
use crate::k8s::pattern;
use crate::policy::{Exception, FIELD_RULE, Policy, Reach, ZONE_RULE, Zone};

/// Compares the written Exceptions. `mesh::integrations` compares those that are built in.
pub fn compare(comparison: &mut Comparison<'_>, exceptions: &[Exception]) {
    let old = comparison.old;
    let new = comparison.new;
    for is in exceptions.iter().filter(|it| !it.is_built_in) {
        let proof = match old.exceptions.written().find(|was| was.name == is.name) {
            None => Err(Doubt::Unproved),
            Some(was) if !is_within((new, is), (old, was)) => Err(Doubt::Unproved),
            Some(was) if is_within((old, was), (new, is)) => continue,
            Some(was) => may_go(old, new, was),
        };
        comparison.document("Exception", &is.name, width(new, is), proof);
    }
    for was in old
        .exceptions
        .written()
        .filter(|was| exceptions.iter().all(|is| is.name != was.name))
    {
        comparison.document("Exception", &was.name, Width::Narrow, may_go(old, new, was));
    }
}

fn width(policy: &Policy, exception: &Exception) -> Width {
    let mut liftable = policy
        .settings(Zone::Platform)
        .iter()
        .filter(|it| it.rule.reach != Reach::Fixed);
    if exception.is_narrow() {
        Width::Narrow
    } else if liftable.all(|it| exception.rules.contains(&it.rule.id)) {
        Width::Everything
    } else {
        Width::Wide
    }
}

/// Whether `inner` surely lifts nothing that `outer` does not. Each comes with its policy.
fn is_within(
    (policy, inner): (&Policy, &Exception),
    (other, outer): (&Policy, &Exception),
) -> bool {
    let Exception {
        name: _,
        reason: _,
        location: _,
        is_built_in: _,
        rules,
        objects,
        expires,
        values,
        parts,
        teams,
        subjects,
        operations,
    } = inner;
    // A glob also takes in a Rule that only one side has, which refuses nothing on the other.
    let is_in_both = |id: &&&str| {
        other
            .settings(Zone::Platform)
            .iter()
            .any(|it| it.rule.id == **id)
    };
    let has_rules = rules
        .iter()
        .filter(is_in_both)
        .all(|id| outer.rules.contains(id));

    let is_for_anyone =
        |exception: &Exception| exception.teams.is_empty() && exception.subjects.is_empty();
    let has_teams = teams.iter().all(|id| {
        outer
            .teams
            .iter()
            .any(|it| other.team(*it).name == policy.team(*id).name)
    });
    let has_subjects = subjects
        .iter()
        .all(|subject| outer.subjects.iter().any(|it| it.contains(subject)));
    let has_writers = is_for_anyone(outer) || (!is_for_anyone(inner) && has_teams && has_subjects);

    let has_parts = outer.parts.is_empty()
        || (!parts.is_empty() && parts.iter().all(|it| names_part(outer, it)));

    has_rules
        && has_writers
        && has_parts
        && outer.objects.contains(objects)
        && narrows(values, &outer.values)
        && narrows(operations, &outer.operations)
        && outer
            .expires
            .is_none_or(|last| expires.is_some_and(|time| time <= last))
}

/// Compares two lists of which an empty one stands for everything.
fn narrows<T: PartialEq>(inner: &[T], outer: &[T]) -> bool {
    outer.is_empty() || (!inner.is_empty() && is_subset(inner, outer))
}

/// Proves that losing the Exception admits nothing. It also spares a write the patches of the rules
/// that it lifts, and a patch can clear another denial.
pub fn may_go(old: &Policy, new: &Policy, exception: &Exception) -> Proof {
    let objects = &exception.objects;
    // `zone/tenant` keeps tenants out of the platform's namespaces, whatever is patched there.
    let teams = exception.only_teams();
    let is_confined = !teams.is_empty()
        && teams.iter().all(|id| old.team(*id).tenant.is_some())
        && patches::is_enforced(new, "zone/tenant")
        && new
            .exceptions
            .all
            .iter()
            .all(|it| !it.rules.contains(&"zone/tenant"));
    let mut objects = objects.clone();
    if is_confined && objects.namespaces.is_empty() {
        let tenants = teams.iter().filter_map(|id| old.team(*id).tenant.as_ref());
        objects.namespaces = tenants
            .flat_map(|tenant| tenant.namespaces.clone())
            .collect();
    }
    for claim in new
        .claims
        .all()
        .filter(|claim| new.may_reach(claim, &objects))
    {
        if exception.rules.contains(if claim.zone.is_some() {
            &ZONE_RULE
        } else {
            &FIELD_RULE
        }) {
            patches::of_claim_clear_nothing(new, claim, Some(&objects))?;
        }
    }
    if new.settles_unclaimed && exception.rules.contains(&"ownership/unclaimed") {
        return side_effect("so precedence puts back values that a rule would refuse");
    }
    exception
        .rules
        .iter()
        .try_for_each(|id| patches::of_default_clear_nothing(new, id, &objects))
}

/// Whether the Exception's `parts` take in this one. A label or annotation is also named on a pod
/// template, but a path above it is not.
fn names_part(exception: &Exception, part: &pattern::Pattern) -> bool {
    let is_mark = pattern::leading_names(part).first() == Some(&"metadata");
    exception
        .parts
        .iter()
        .any(|it| pattern::contains(it, part) && (!is_mark || it.len() == part.len()))
}
