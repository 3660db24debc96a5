use crate::engine::ownership::claims::coverage::{ActiveClaim, Cursors};
use crate::engine::ownership::claims::walk::{ClaimConflict, Walk};
use crate::engine::prelude::*;
use crate::k8s::diff;
use crate::policy::FIELD_RULE;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: FIELD_RULE,
        summary: "Only its owner adds, alters or removes a claimed value.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Refuses a change to a claimed value by anyone but its owner: the highest authority among the claims that cover it.
Rank only settles overlaps, so a high authority cannot write what only a lower one claims.

Under `onConflict: restore` the old value, or its absence, is patched back, and the rest of the write goes through
with a warning. Where there is nothing to restore into, as on a CREATE or in a removed list entry, it is denied.
So it is where several entries of a list have changed and it is not clear which is which, and where a controller
writes an object that it generates, since it would undo the patch.
A DELETE is judged by `ownership/lifecycle` alone.

A claim with `when: held` binds only where its owner has set the value, and never denies. A claim's `default` labels
and annotations are patched into an object that another team creates.

`demarc who` says who owns a field.
"#,
    check: Check::Claim(message),
};

pub const AMBIGUOUS: &str = " It cannot be put back, because it is not clear which stored entry of the list this one is. \
    Change one entry at a time, and leave it in its place.";

/// The changes that are someone else's to make, and the edits that take back those that can be
/// restored.
pub fn conflicts<'a>(
    review: &Review<'_>,
    claims: &'a [ActiveClaim<'a>],
    defaults: FindDefaults<'_>,
) -> (Vec<ClaimConflict<'a>>, Vec<(Path, Edit)>) {
    let Request {
        kind, operation, ..
    } = *review.request;
    if operation == Operation::Delete {
        return Default::default();
    }
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let Some(diff) = diff::objects(&|keys| review.policy.is_free(kind, keys), old, new) else {
        return Default::default();
    };
    let is_create = operation == Operation::Create;
    let mut walk = Walk::new(defaults(), is_create);
    walk.visit(&diff.root(), &Cursors::of(claims, kind, is_create));
    (walk.conflicts, walk.edits)
}

fn message(review: &Review<'_>, claim: &Claim, verb: Verb) -> String {
    let (owner, name, writer) = (
        review.policy.team(claim.owner),
        &claim.name,
        review.writer(),
    );
    let advice = if verb == Verb::Add {
        "Leave it out"
    } else {
        "Keep it as it is in the cluster"
    };
    format!(
        "{owner} owns this by claim {name}, so {writer} may not {verb} it. {advice}, or ask them to make the change."
    )
}

pub fn remedy(review: &Review<'_>, claim: &Claim, verb: Verb) -> String {
    let (owner, name) = (review.policy.team(claim.owner), &claim.name);
    let done = if verb == Verb::Add {
        "taken out again"
    } else {
        "put back"
    };
    format!("{done}: {owner} owns this by claim {name}. The rest of the write stands.")
}

/// What to say where it is missing, and what once it has been written.
pub fn missing_default(review: &Review<'_>, claim: &Claim, value: &str) -> (String, String) {
    let (owner, name, value) = (review.policy.team(claim.owner), &claim.name, quoted(value));
    let message =
        format!("{owner} has a new object start with {value} here, by claim {name}. Add it.");
    (
        message,
        format!("set to {value} for {owner}, by claim {name}."),
    )
}
