use crate::engine::finding::{Parties, UNCLAIMED, placed};
use crate::engine::ownership::held;
use crate::engine::ownership::record::{self, Declaration, Declarations, NO_TEAM, is_checked};
use crate::engine::prelude::*;
use crate::engine::{generated, stamps};
use crate::gitops;
use crate::k8s::managed_fields::MAX_MANAGERS;
use crate::policy::{DECLARED, RELEASE};
use crate::text::suggestion;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "ownership/unclaimed",
        summary: "Loops that share an object do not undo each other's unclaimed fields, or prune it.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Applies only with `unclaimed: precedence` in the Mesh, and only in mode `enforce`. Where several teams' loops apply a
Namespace, or an object of a kind that a Claim names, each keeps the fields that it alone declares. Where two declare
different values or orders, the higher team's is patched back, with a warning; among equals, that of the first to come.

demarc records who declares what in the annotation `demarc.dev/declared`, and replaces whatever a writer puts there.
It refuses a write that reaches `/validate` with a record that credits another team with more.

It also refuses a loop's deletion of an object that another loop still declares. The other loop takes the object over at
its next apply, and the first then leaves it be. A person can always delete the object.
"#,
    check: Check::Stamps(check),
};

/// Whether precedence settles this write's unclaimed fields.
pub fn is_in_force(review: &Review<'_>) -> bool {
    review.policy.settles(review.request.kind) && review.mode(&RULE.spec) == Mode::Enforce
}

/// Whether the object has a record of who declares what, or is to get one.
pub fn is_recorded(review: &Review<'_>) -> bool {
    may_have_record(review) && !generated::stays_generated(review)
}

fn may_have_record(review: &Review<'_>) -> bool {
    let request = review.request;
    request.operation != Operation::Delete
        && review.policy.may_record(request.kind, request.namespace)
        && matches!(request.writer, Writer::User { .. } | Writer::Team(_))
        && (is_in_force(review) || held::claims(review).next().is_some())
}

/// Whether the new object's record credits a team that is not the writer's with anything new.
fn credits_others(review: &Review<'_>) -> bool {
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let is_same = old.annotation(DECLARED).content() == new.annotation(DECLARED).content();
    if !new.annotation(DECLARED).exists()
        || (is_same && !gitops::is_generated(old))
        || !is_checked(new, &review.managers().new)
    {
        return false;
    }
    let (stored, written) = (Declarations::stored(review), Declarations::written(review));
    let is_others = |entry: &&Declaration<'_>| {
        entry
            .team_id()
            .is_some_and(|team| !review.identity.teams.contains(&team))
    };
    written
        .0
        .iter()
        .filter(is_others)
        .any(|entry| !stored.0.iter().any(|had| gives_as_much(had, entry)))
}

fn gives_as_much(had: &Declaration<'_>, entry: &Declaration<'_>) -> bool {
    let has_its_fields = match (&had.fields, &entry.fields) {
        (_, None) => true,
        (Some(had), Some(fields)) => had.contains(fields),
        (None, Some(fields)) => fields.is_empty(),
    };
    had.team_id() == entry.team_id()
        && had.source == entry.source
        && had.since == entry.since
        && has_its_fields
}

fn check(review: &Review<'_>, _: FindDefaults<'_>) -> Vec<(Path, String)> {
    if !may_have_record(review) || !credits_others(review) {
        return Vec::new();
    }
    vec![(
        record::path(),
        "this record is demarc's to write. Leave it as it is, or out of the manifest.".to_owned(),
    )]
}

/// The finding for a value or order of the writer's that has given way.
pub fn conflict(
    review: &Review<'_>,
    path: Option<Path>,
    winner: &Declaration<'_>,
    written: Node<'_>,
) -> Finding {
    let what = if written.is_list() {
        "another list"
    } else {
        "another value"
    };
    let (path, further) = placed(path);
    let team = winner.team.map_or(NO_TEAM, |team| &team.name);
    let reason = match (winner.team, winner.source.as_loop()) {
        (Some(team), _) if team.name != review.authority() => {
            format!(
                "{team} declares {what} here, no claim covers it, and they come first. Agree on it with them, or leave it out."
            )
        }
        (_, name) => {
            let name = name.map(ToString::to_string).unwrap_or_default();
            format!(
                "{name} declares {what} here, and is the newer of two loops of one team. Declare it in only one."
            )
        }
    };
    let message = format!("{further}put back: {reason} The rest of the write stands.");
    let conflict = Parties {
        claim: UNCLAIMED.into(),
        owner: team.to_owned(),
        writer: review.authority().into(),
    };
    Finding {
        conflict: Some(conflict),
        is_overruled: true,
        ..Finding::new(RULE.spec.id, Action::Patch, path, message)
    }
}

/// The refusal of a loop's deletion. Helm has no way to pass over an object but to hear that it has
/// gone.
pub fn still_declared(review: &Review<'_>, others: &[&ObjectId], may_be_helm: bool) -> Finding {
    let others = listed(others);
    let message = format!(
        "this stays, because {others} still declares it. A loop that has dropped it needs no change, and goes on once the \
         other has applied again. To delete it, remove it there too. To have it made anew, delete it by hand."
    );
    let finding = review.finding(&RULE.spec, Mode::Enforce, Path::default(), message);
    Finding {
        is_not_found: may_be_helm,
        ..finding
    }
}

pub fn too_large(room: usize) -> Finding {
    let message = format!(
        "demarc's record of who declares what does not fit in the {} KiB that are left for it. Where loops declare different \
         values on this object, the last write may win.",
        room >> 10
    );
    Finding::new(RULE.spec.id, Action::Patch, record::path(), message)
}

pub fn unread_managers(review: &Review<'_>) -> Option<Finding> {
    // Each entry that the API server writes is longer than this.
    const ENTRY_LENGTH: usize = 64;
    let is_large = [review.request.old, review.request.new]
        .into_iter()
        .flatten()
        .any(|json| json.len() > MAX_MANAGERS * ENTRY_LENGTH);
    if !(is_large && is_recorded(review) && review.managers().is_unread) {
        return None;
    }
    let message = format!(
        "these hold more than {MAX_MANAGERS} entries, so on this object the last write wins."
    );
    Some(Finding::new(
        RULE.spec.id,
        Action::Warn,
        Path::of(&["metadata", "managedFields"]),
        message,
    ))
}

pub fn unknown_team(review: &Review<'_>, name: &str) -> Finding {
    let hint = suggestion(
        name,
        review.policy.teams().iter().map(|team| team.name.as_str()),
    );
    let message = format!(
        "nothing was released, since no team is called {}. {hint}",
        quoted(name)
    );
    Finding::new(RULE.spec.id, Action::Patch, stamps::path(RELEASE), message)
}
