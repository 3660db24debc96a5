//! Keeps the record as it is through a write that is no loop's apply, whatever the writer puts
//! there.

mod relay;

use super::applier::may_write_as;
use super::held;
use super::record::{self, Declaration, Declarations, Source, is_checked, recordable};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::gitops::{self, flux, helm};
use crate::k8s::FieldSet;
use crate::policy::DECLARED;

pub fn edits(review: &Review<'_>) -> Amendment {
    let old = review.old_object().root();
    let managers = review.managers();
    let mut record = Declarations::stored(review);
    if relay::is_relayed(review, &record) {
        return (relay::removals(review), Vec::new());
    }
    let has_news =
        !managers.is_unread && (enter_helm(review, &mut record) | enter_held(review, &mut record));
    if has_news || (!managers.is_unread && takes_from_lone_loop(review, &record)) {
        return write(review, &record);
    }
    // The stored text stays, or a loop would write again to respell it.
    let text = old
        .annotation(DECLARED)
        .plain()
        .filter(|_| is_checked(old, &managers.old));
    if text
        .as_ref()
        .is_some_and(|text| text.len() > record::room(review))
    {
        return write(review, &record);
    }
    (Vec::from_iter(record::edit(review, text)), Vec::new())
}

/// The edit that writes the record, with a warning if it does not fit.
pub fn write(review: &Review<'_>, record: &Declarations<'_>) -> Amendment {
    let room = record::room(review);
    let text = record.text(room);
    let warning = text.is_cut.then(|| unclaimed::too_large(room));
    (
        Vec::from_iter(record::edit(review, text.value)),
        Vec::from_iter(warning),
    )
}

/// Enters a release that Helm writes on the client, so that its deletion of the object is known for
/// one.
fn enter_helm<'a>(review: &Review<'a>, record: &mut Declarations<'a>) -> bool {
    let new = review.new_object().root();
    let release =
        gitops::marked_loop(new, FLUX_HELM_RELEASE, "").filter(|id| may_write_as(review, id));
    let source = match (review.request.field_manager, release) {
        (helm::MANAGER, _) => Source::Helm,
        (flux::HELM_MANAGER, Some(id)) => Source::Loop(id),
        _ => return false,
    };
    let team = review.policy.highest(&review.identity.teams);
    let is_entered = record.0.iter().any(|entry| {
        entry.source == source
            && (source != Source::Helm || entry.team_id() == team.map(|team| team.id))
    });
    if is_entered || !unclaimed::is_in_force(review) || !review.request.subresource.is_empty() {
        return false;
    }
    record.admit(Declaration {
        team,
        since: Some(review.now),
        fields: Some(FieldSet::default()),
        ..Declaration::presumed(source)
    });
    true
}

/// Enters what the owner of a held claim sets with this write.
fn enter_held<'a>(review: &Review<'a>, record: &mut Declarations<'a>) -> bool {
    let Some(owner) = held::owner(review) else {
        return false;
    };
    let is_owners =
        |entry: &Declaration<'_>| entry.source == Source::Hand && entry.team_id() == Some(owner.id);
    let earlier = record
        .0
        .iter()
        .find(|entry| is_owners(entry))
        .and_then(|entry| entry.fields.clone())
        .unwrap_or_default();
    let mut fields = earlier.clone();
    if let Some((_, writer)) = review.managers().writer(review.request.field_manager) {
        fields.add(&recordable(
            review.policy,
            review.request.kind,
            writer.fields(),
        ));
    }
    let fields = fields.within(review.new_object().root());
    if fields == earlier {
        return false;
    }
    record.0.retain(|entry| !is_owners(entry));
    if !fields.is_empty() {
        record.0.push(Declaration {
            team: Some(owner),
            fields: Some(fields),
            ..Declaration::presumed(Source::Hand)
        });
    }
    true
}

/// Whether the write takes fields or marks from a lone loop. Its fields are then spelt out, while
/// they are still known.
fn takes_from_lone_loop(review: &Review<'_>, record: &Declarations<'_>) -> bool {
    let [
        Declaration {
            source,
            fields: Some(fields),
            ..
        },
    ] = record.0.as_slice()
    else {
        return false;
    };
    if source
        .manager()
        .is_none_or(|manager| manager == review.request.field_manager)
    {
        return false;
    }
    let after = review
        .managers()
        .new
        .iter()
        .find(|it| it.is_applier() && Some(&*it.manager) == source.manager());
    let after =
        after.map(|manager| recordable(review.policy, review.request.kind, manager.fields()));
    after.as_ref() != Some(fields)
        || !record
            .0
            .iter()
            .all(|it| it.has_marks(review.policy, review.new_object().root()))
}
