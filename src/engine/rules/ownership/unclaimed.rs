use crate::engine::finding::{Conflict, UNCLAIMED, placed};
use crate::engine::ownership::held;
use crate::engine::ownership::record::{Declarations, is_checked};
use crate::engine::prelude::*;
use crate::engine::{generated, stamps};
use crate::gitops;
use crate::k8s::managed_fields::MAX_MAPS;
use crate::policy::{DECLARED, RELEASE, Team};
use crate::text::suggestion;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "ownership/unclaimed",
        summary: "Loops that share an object do not undo each other's unclaimed fields.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Applies only with `unclaimed: precedence` in the Mesh, and only in mode `enforce`. Where several teams' loops apply a
Namespace, or an object of a kind that a Claim names, each keeps the fields that it alone declares. Where two declare
different values or orders, the higher team's is patched back, with a warning; among equals, that of the first to come.

demarc records who declares what in the annotation `demarc.dev/declared`, and replaces whatever a writer puts there.
The only write that this rule refuses is one that reaches `/validate` with a record that credits another team with more.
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
    let had = stored.of_others(&review.identity.teams);
    written
        .of_others(&review.identity.teams)
        .into_iter()
        .any(|(team, through, fields)| !had.iter().any(|it| (it.0, it.1) == (team, through) && it.2.contains(fields)))
}

fn check(review: &Review<'_>, _: Defaults<'_>) -> Vec<(Path, String)> {
    if !may_have_record(review) || !credits_others(review) {
        return Vec::new();
    }
    vec![(
        stamps::path(DECLARED),
        "this record is demarc's to write. Leave it as it is, or out of the manifest.".to_owned(),
    )]
}

/// The finding for a value or order of the writer's that has given way.
pub fn dispute(review: &Review<'_>, path: Option<Path>, winner: &Team, written: Node<'_>) -> Finding {
    let what = if written.is_list() { "another list" } else { "another value" };
    let (path, further) = placed(path);
    let remedy = format!(
        "{further}put back: {winner} declares {what} here, no claim covers it, and they come first. Agree on it with them, or \
         leave it out. The rest of the write stands."
    );
    let conflict = Conflict { claim: UNCLAIMED.into(), owner: winner.name.clone(), writer: review.authority().into() };
    Finding { conflict: Some(conflict), is_overruled: true, ..Finding::new(RULE.spec.id, Action::Patch, path, remedy) }
}

pub fn too_large(limit: usize) -> Finding {
    let message = format!(
        "the record of who declares what would pass its limit of {} KiB, so on this object the last write wins.",
        limit >> 10
    );
    Finding::new(RULE.spec.id, Action::Patch, stamps::path(DECLARED), message)
}

pub fn unread_managers(review: &Review<'_>) -> Option<Finding> {
    let is_large = [review.request.old, review.request.new].into_iter().flatten().any(|json| json.len() > MAX_MAPS);
    if !(is_large && is_recorded(review) && review.managers().is_unread) {
        return None;
    }
    let message = format!("these hold more than {MAX_MAPS} maps, so on this object the last write wins.");
    Some(Finding::new(RULE.spec.id, Action::Warn, Path::of(&["metadata", "managedFields"]), message))
}

pub fn unknown_team(review: &Review<'_>, name: &str) -> Finding {
    let hint = suggestion(name, review.policy.teams().iter().map(|team| team.name.as_str()));
    let message = format!("nothing was released, since no team is called {}. {hint}", quoted(name));
    Finding::new(RULE.spec.id, Action::Patch, stamps::path(RELEASE), message)
}
