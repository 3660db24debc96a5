//! The annotation `demarc.dev/release: TEAM`, which makes the record forget that team.

use super::record::{self, Declaration, Declarations, NO_TEAM};
use super::{held, marks, upkeep};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::unclaimed;
use crate::policy::RELEASE;

pub fn is_asked(review: &Review<'_>) -> bool {
    review.new_object().root().annotation(RELEASE).exists()
}

pub fn edits(review: &Review<'_>) -> Amendment {
    let new = review.new_object().root();
    let name = new.annotation(RELEASE).plain().unwrap_or_default();
    let team = review.policy.team_named(&name);
    if team.is_none() && name != NO_TEAM {
        let (edits, mut findings) = upkeep::edits(review);
        findings.push(unclaimed::unknown_team(review, &name));
        return (edits, findings);
    }
    let mut record = Declarations::stored(review);
    let released: Vec<Declaration<'_>> = record
        .0
        .extract_if(.., |entry| entry.team_id() == team.map(|team| team.id))
        .collect();
    // An empty record says that no loop declares what is left. With none, the next apply would keep
    // all of it.
    let (mut edits, findings) = if record.0.is_empty() && !released.is_empty() {
        (
            Vec::from_iter(record::edit(review, Some("[]".to_owned()))),
            Vec::new(),
        )
    } else {
        upkeep::write(review, &record)
    };
    for entry in released
        .iter()
        .filter(|entry| entry.has_marks(review.policy, new))
    {
        edits.extend(
            entry
                .source
                .as_loop()
                .into_iter()
                .flat_map(|id| marks::remove(new, id.kind())),
        );
    }
    edits.extend(team.and_then(|team| held::release_scale(review, team)));
    (edits, findings)
}
