//! Settles a loop's apply against the other loops, and brings the record up to date with it.

use super::applier::Applier;
use super::marks::{self, Keeper};
use super::record::{self, Declaration, Declarations, Source};
use super::standing::{self, Standing};
use super::{doubt, held, leftovers, precedence, reinvocation, upkeep};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::k8s::FieldSet;
use crate::policy::Team;

/// The edits for an apply under `unclaimed: precedence`.
pub fn edits(review: &Review<'_>, applier: &Applier) -> Amendment {
    let team = review.policy.highest(&review.identity.teams);
    let mut record = standing::with_marked(review, Declarations::stored(review));
    let unexplained = doubt::unexplained(review, applier, &mut record);
    let departed = forget_departed(review, applier, &mut record);
    let earlier = record
        .0
        .iter()
        .find(|entry| entry.source == applier.source && entry.source.as_loop().is_some());
    let mut dropped = earlier
        .and_then(|entry| Some(entry.fields.as_ref()?.minus(&applier.fields)))
        .unwrap_or_default();
    let is_newcomer = enter(review, applier, team, &mut record);
    dropped.add(&leftovers::of_departed(review, &departed, &record));

    let (mut edits, mut findings) = Amendment::default();
    let mut has_marks = true;
    if review.old_object().root().exists() && review.lifted_by(&unclaimed::RULE.spec).is_none() {
        (edits, findings) =
            precedence::settle(review, applier, team, &record, &unexplained).unwrap_or_default();
        edits.extend(leftovers::removals(review, &dropped, &record, &edits).unwrap_or_default());
        let keeper = marks::keeper(review, applier, &record, is_newcomer);
        has_marks = matches!(keeper, Keeper::Applier);
        edits.extend(marks::edits(review, applier, &record, keeper));
    }
    // `managedFields` has a lone loop's fields.
    if let [lone] = record.0.as_mut_slice()
        && has_marks
        && lone.source == applier.source
        && !may_have_patched(review, applier)
    {
        lone.fields = None;
    }
    let (written, warnings) = upkeep::write(review, &record);
    edits.extend(written);
    findings.extend(warnings);
    (edits, findings)
}

/// Whether the applier is a HelmRelease that may win a field back with a patch, as it does when it
/// corrects drift. `managedFields` then leaves that field out of its applies, so only the record
/// can tell when its chart drops it.
fn may_have_patched(review: &Review<'_>, applier: &Applier) -> bool {
    applier.source.is_helm() && record::spells_out_fields(review)
}

/// The edits for an apply where only a held claim needs the record. Only its owner's loops are
/// entered.
pub fn for_held_claim(review: &Review<'_>, applier: &Applier) -> Amendment {
    let Some(owner) = held::owner(review) else {
        return upkeep::edits(review);
    };
    let mut record = Declarations::stored(review);
    forget_departed(review, applier, &mut record);
    enter(review, applier, Some(owner), &mut record);
    upkeep::write(review, &record)
}

/// Takes the fields of the loops that no longer declare the object out of the record, and returns
/// them.
fn forget_departed<'p>(
    review: &Review<'_>,
    applier: &Applier,
    record: &mut Declarations<'p>,
) -> Vec<Declaration<'p>> {
    let mut departed = Vec::new();
    record.0.retain_mut(|entry| {
        let standing = Standing::of(review, entry);
        if entry.source == applier.source || standing.is_live() {
            return true;
        }
        departed.push(entry.clone());
        entry.fields = Some(FieldSet::default());
        // A deletion may be on its way. Once the marks have moved, only this entry tells whose it
        // is.
        (standing == Standing::Leaving && (entry.source.is_helm() || entry.has_written()))
            || standing::may_return(review, entry)
    });
    departed
}

/// Gives the applier one entry, with what it declares now. Returns whether it is new to the object.
fn enter<'p>(
    review: &Review<'_>,
    applier: &Applier,
    team: Option<&'p Team>,
    record: &mut Declarations<'p>,
) -> bool {
    if applier.source == Source::Hand {
        return false;
    }
    let team_id = team.map(|team| team.id);
    let is_own = |entry: &Declaration<'_>| match entry.source {
        // A team's loop takes over from that team's Helm by hand.
        Source::Helm => entry.team_id() == team_id,
        _ => entry.source == applier.source,
    };
    let earlier = record
        .0
        .iter()
        .position(|entry| is_own(entry) && entry.source == applier.source);
    let known = earlier
        .and_then(|position| record.0.get(position))
        .filter(|entry| entry.has_written());
    let since = known.map_or(Some(review.now), |entry| entry.since);
    let place = standing::place(review, &applier.source, known);
    let position = record
        .0
        .iter()
        .take(earlier.unwrap_or(usize::MAX))
        .filter(|entry| !is_own(entry))
        .count();
    record.0.retain(|entry| !is_own(entry));
    let entry = Declaration {
        team,
        source: applier.source.clone(),
        since,
        place,
        label: applier.label.clone(),
        fields: Some(applier.fields.clone()),
    };
    if earlier.is_some() {
        record.0.insert(position, entry);
    } else {
        record.admit(entry);
    }
    earlier.is_none()
}

/// The edits for a diff that is to show an Application's own values, whoever would win. What it
/// leaves out is still kept for the other loops, since without that the object may not be valid.
pub fn for_diff(review: &Review<'_>) -> Amendment {
    let is_due = unclaimed::is_recorded(review)
        && unclaimed::is_in_force(review)
        && !reinvocation::is_second_call(review);
    let Some(applier) = Applier::of(review).filter(|_| is_due) else {
        return Amendment::default();
    };
    let mut record = standing::with_marked(review, Declarations::stored(review));
    let unexplained = doubt::unexplained(review, &applier, &mut record);
    forget_departed(review, &applier, &mut record);
    record.0.retain(|entry| entry.source != applier.source);
    let unranked = Applier {
        source: Source::Hand,
        ..applier
    };
    precedence::settle(review, &unranked, None, &record, &unexplained).unwrap_or_default()
}

/// The record's entry for the Application whose diff this is. Argo CD makes every diff as its own
/// account.
pub fn entry_of_diff<'a>(review: &Review<'a>) -> Option<Declaration<'a>> {
    let applier = Applier::of(review)?;
    let record = Declarations::stored(review);
    record
        .of_loop(applier.source.as_loop()?)
        .filter(|entry| entry.has_written())
        .cloned()
}
