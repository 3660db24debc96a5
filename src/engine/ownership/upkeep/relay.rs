//! helm-controller's correction of drift: a dry run, and then a patch of what that showed.
//!
//! The patch brings the record that demarc wrote in the dry run. It never removes a label or an
//! annotation, so demarc makes those removals again. Otherwise a deleted Kustomization would keep
//! its marks, and be refused for ever.

use jiff::Timestamp;

use crate::engine::ownership::applier::{Applier, may_write_as};
use crate::engine::ownership::record::{self, Declaration, Declarations, Source};
use crate::engine::ownership::standing::{self, Standing};
use crate::engine::ownership::{leftovers, marks};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::gitops::flux;
use crate::k8s::FieldSet;
use crate::policy::{DECLARED, TeamId};

/// Whether the write brings a record that demarc itself has made. Such a record says of every
/// other loop what the stored one does.
pub fn is_relayed(review: &Review<'_>, stored: &Declarations<'_>) -> bool {
    let [old, new] =
        [review.old_object(), review.new_object()].map(|it| it.root().annotation(DECLARED));
    if review.request.field_manager != flux::HELM_MANAGER
        || !review.old_object().root().exists()
        || old.content() == new.content()
        || new
            .peek_text()
            .is_none_or(|text| text.len() > record::room(review))
    {
        return false;
    }
    let written = Declarations::written(review);
    let before = stored.0.iter().filter(|it| !may_change(review, it, stored));
    let after = written
        .0
        .iter()
        .filter(|it| !may_change(review, it, stored));
    written.0.len() <= record::MAX_ENTRIES
        && before
            .map(|it| (origin(it), &it.fields))
            .eq(after.map(|it| (origin(it), &it.fields)))
}

/// All of an entry that only its own loop's apply can change, but for its fields.
fn origin<'e>(
    entry: &'e Declaration<'_>,
) -> (
    Option<TeamId>,
    &'e Source,
    Option<Timestamp>,
    Option<&'e str>,
) {
    (
        entry.team_id(),
        &entry.source,
        entry.since,
        entry.label.as_deref(),
    )
}

/// Whether a release's dry run can add, change or remove this entry: that of the writer's release,
/// of a loop that is only presumed, or of a stored loop that has gone.
fn may_change(review: &Review<'_>, entry: &Declaration<'_>, stored: &Declarations<'_>) -> bool {
    let is_own = entry.source.is_helm() && (entry.team.is_none() || is_writers(review, entry));
    if is_own || !entry.has_written() {
        return entry.label.is_none();
    }
    let is_stored = stored.0.iter().any(|it| {
        origin(it) == origin(entry)
            && (it.fields == entry.fields || entry.fields.as_ref().is_some_and(FieldSet::is_empty))
    });
    is_stored && !Standing::of(review, entry).is_live()
}

/// Whether the entry is of the writer's team, or of a loop whose account the writer has become.
fn is_writers(review: &Review<'_>, entry: &Declaration<'_>) -> bool {
    let account = entry
        .source
        .as_loop()
        .and_then(|id| standing::known(review, id)?.account.as_deref());
    account == Some(review.request.user().0)
        || entry
            .team_id()
            .is_some_and(|team| review.identity.teams.contains(&team))
}

/// The edits that remove what the dry run removed: the values of loops that have gone, and
/// marks that are not the keeper's.
pub fn removals(review: &Review<'_>) -> Vec<(Path, Edit)> {
    if !unclaimed::is_in_force(review) || review.lifted_by(&unclaimed::RULE.spec).is_some() {
        return Vec::new();
    }
    let written = Declarations::written(review);
    let Some(applier) = release(review, &written) else {
        return Vec::new();
    };
    let mut departed = Declarations::stored(review).0;
    departed.retain(|entry| !Standing::of(review, entry).is_live());
    let dropped = leftovers::of_departed(review, &departed, &written);

    let mut edits = leftovers::removals(review, &dropped, &written, &[]).unwrap_or_default();
    let keeper = marks::keeper(review, &applier, &written, false);
    edits.extend(marks::edits(review, &applier, &written, keeper));
    edits
}

/// The HelmRelease that made the dry run. Where the writer has several, any of them leads to
/// the same removals.
fn release(review: &Review<'_>, written: &Declarations<'_>) -> Option<Applier> {
    let is_it = |entry: &&Declaration<'_>| {
        entry.source.manager() == Some(flux::HELM_MANAGER)
            && entry
                .source
                .as_loop()
                .is_some_and(|id| may_write_as(review, id))
            && Standing::of(review, entry).is_live()
    };
    let entry = written
        .0
        .iter()
        .filter(is_it)
        .max_by_key(|entry| entry.has_marks(review.policy, review.new_object().root()))?;
    Some(Applier {
        source: entry.source.clone(),
        label: None,
        fields: entry.fields.clone().unwrap_or_default(),
    })
}
