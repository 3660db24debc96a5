use crate::engine::ownership::claims::coverage::{self, ActiveClaim};
use crate::engine::ownership::claims::walk::ClaimConflict;
use crate::engine::prelude::*;
use crate::policy::{Aspect, LIFECYCLE_RULE};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: LIFECYCLE_RULE,
        summary: "Only its owner creates or deletes a claimed object.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Refuses the creation or deletion of an object by anyone but the owner of its lifecycle. A change to
`ownerReferences` counts too, since the garbage collector would then delete the object.

It always denies, whatever `onConflict` says.
"#,
    check: Check::Claim(message),
};

/// The claims against a creation or deletion. A change to `ownerReferences` is found along with the
/// other fields.
pub fn conflicts<'a>(review: &Review<'_>, claims: &'a [ActiveClaim<'a>]) -> Vec<ClaimConflict<'a>> {
    if review.request.operation == Operation::Update {
        return Vec::new();
    }
    let on_lifecycle = claims
        .iter()
        .filter(|active| active.claim.lifecycle)
        .map(|active| (active, false));
    let conflict = |active: &'a ActiveClaim<'a>| ClaimConflict {
        active,
        path: Some(Path::default()),
        aspect: Aspect::Lifecycle,
        is_restored: false,
        is_lifted: active
            .exceptions
            .iter()
            .any(|exception| !exception.is_narrow()),
        sides: [None; 2],
        is_ambiguous: false,
        written: None,
        verb: Verb::Change,
    };
    coverage::opponents(on_lifecycle, Aspect::Lifecycle)
        .into_iter()
        .map(conflict)
        .collect()
}

fn message(review: &Review<'_>, claim: &Claim, _: Verb) -> String {
    let deed = match review.request.operation {
        Operation::Create => "create it",
        Operation::Update => "change what it is garbage-collected with",
        Operation::Delete => "delete it",
    };
    let (owner, name, writer) = (
        review.policy.team(claim.owner),
        &claim.name,
        review.writer(),
    );
    format!(
        "{owner} owns this object's lifecycle by claim {name}, so {writer} may not {deed}. Ask them to."
    )
}
