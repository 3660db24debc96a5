use crate::engine::prelude::*;
use crate::engine::provenance;
use crate::engine::stamps;
use crate::k8s::names::service_account;
use crate::k8s::unchanged;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "provenance/stamp",
        summary: "No write stores a stamp that is untrue.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Applies only with `provenance: {stamp: true}` in the Mesh. demarc replaces whatever a writer puts in
`demarc.dev/digest` and `demarc.dev/authority`, and keeps all three stamps while the spec is unchanged, with no warning.
This rule refuses a write whose stamps are wrong when it reaches `/validate`: demarc's mutating webhook was not called, or a later
webhook changed the spec or a stamp.

The API server skips demarc's mutating webhook for a write that changes nothing, and does not go back to it if a later webhook then
changes the spec. So two writes pass with the stamps that they had: a loop's apply that sets the same fields as its last, and a
write that changes no manager's value. `demarc drift` shows that the digest no longer fits.
"#,
    check: Check::Stamps(check),
};

fn check(review: &Review<'_>, defaults: FindDefaults<'_>) -> Vec<(Path, String)> {
    if !stamps::are_due(review.policy, review.request) || stamps::are_left_alone(review) {
        return Vec::new();
    }
    let new = review.new_object().root();
    // The loop may have moved on since `/mutate`, and on a shared object the labels may be another
    // loop's again. So a commit that could be its revision is accepted as that.
    let is_account = service_account(review.request.user().0).is_some();
    let may_be_loop =
        provenance::source(review, new).is_some() || (is_account && review.is_claimed());
    let due = stamps::due(review, may_be_loop, provenance::commit(new), defaults);
    let keeps_stamps: bool = stamps::written(new) == stamps::written(review.old_object().root());
    if keeps_stamps && (!due.is_new_spec || may_be_later_webhooks_change(review)) {
        return Vec::new();
    }
    let message = || {
        format!(
            "this stamp is demarc's to write, and does not fit this write. Leave it out of the \
             manifest and try again. If that fails too, change a label in the same write, or ask {} \
             whether another webhook changes the object.",
            review.policy.platform()
        )
    };
    // A missing stamp says nothing untrue, unless an unchanged spec had it.
    let untrue = stamps::differing(review, due.stamps)
        .filter(|(key, _)| !due.is_new_spec || new.annotation(key).exists());
    untrue
        .map(|(key, _)| (stamps::path(key), message()))
        .collect()
}

/// Whether this can be an unchanged write, to which another webhook has since done something. A
/// refusal would meet each repeat of it.
fn may_be_later_webhooks_change(review: &Review<'_>) -> bool {
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let (Some(old_text), Some(new_text)) = (review.request.old, review.request.new) else {
        return false;
    };
    if !unchanged::has_same_managers(old_text, new_text) {
        return false;
    }
    let managers = review.managers();
    let is_loops_apply: bool = provenance::source(review, new).is_some()
        && managers.applied(review.request.field_manager).is_some();
    // A manager holds whatever a writer has set, and nothing that a webhook has added.
    is_loops_apply || !managers.new.iter().any(|it| it.fields().differs(old, new))
}
