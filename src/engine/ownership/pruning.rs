//! Refuses a loop's deletion of an object that another loop still declares.
//!
//! A review does not say which program deletes, so the loop is known by its account. A person's
//! deletion passes, and the loops then make the object anew.

use super::record::{Declaration, Declarations, Source};
use super::standing::{self, Standing};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::k8s::names::service_account;

pub fn finding(review: &Review<'_>) -> Option<Finding> {
    let old = review.old_object().root();
    let is_guarded = review.request.operation == Operation::Delete
        && unclaimed::is_in_force(review)
        && !old.at("metadata.deletionTimestamp").exists();
    if !is_guarded {
        return None;
    }
    let mut record = standing::with_marked(review, Declarations::stored(review));
    record.0.extend(standing::unrecorded(review, &record));
    // Any other team's deletion is for the claim to judge.
    let owner =
        standing::lifecycle_team(review).filter(|owner| review.identity.teams.contains(owner));
    let staying: Vec<&Declaration<'_>> = record
        .0
        .iter()
        .filter(|it| standing::keeps_object(review, it, owner))
        .collect();

    let mut suspects: Vec<&Declaration<'_>> = record
        .0
        .iter()
        .filter(|it| may_be_deleting(review, it))
        .collect();
    // A loop that names the writer's account is likelier than one that names none.
    suspects.sort_by_key(|entry| account_of(review, entry).is_none());
    let may_be_helm = suspects.iter().any(|entry| entry.source.is_helm());
    for suspect in suspects {
        let others: Vec<&ObjectId> = staying
            .iter()
            .filter(|it| it.source != suspect.source)
            .filter_map(|it| it.source.as_loop())
            .collect();
        if !others.is_empty() {
            return Some(unclaimed::still_declared(review, &others, may_be_helm));
        }
    }
    None
}

fn account_of<'a>(review: &Review<'a>, entry: &Declaration<'_>) -> Option<&'a str> {
    standing::known(review, entry.source.as_loop()?)?
        .account
        .as_deref()
}

fn may_be_deleting(review: &Review<'_>, entry: &Declaration<'_>) -> bool {
    let teams = &review.identity.teams;
    let is_writers_team = match standing::team_of(review, entry) {
        Some(team) => teams.contains(&team),
        None => teams.is_empty() || !entry.has_written(),
    };
    if entry.source == Source::Helm {
        return is_writers_team;
    }
    if entry.source.as_loop().is_none() {
        return false;
    }
    let user = review.request.user().0;
    let account = account_of(review, entry);
    let may_be_its_account =
        account.map_or(service_account(user).is_some(), |account| account == user);
    if !entry.source.is_helm() && entry.has_marks(review.policy, review.old_object().root()) {
        return may_be_its_account;
    }
    // Helm needs no marks. Another loop may have read its own just before a newcomer took them.
    may_be_its_account
        && (is_writers_team || account.is_some())
        && Standing::of(review, entry) != Standing::Gone
}
