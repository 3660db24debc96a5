use crate::engine::rules::prelude::*;
use crate::policy::{Claim, Operation};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "ownership/lifecycle",
        summary: "Only its owner creates or deletes a claimed object.",
        mode: Mode::Enforce,
        reach: Reach::Mesh,
        kinds: &[],
        parameters: &[],
    },
    explanation: r#"
Refuses the creation or deletion of an object by anyone but the owner of its lifecycle. A change to
`ownerReferences` counts too, since the garbage collector would then delete the object.

It always denies, whatever `onConflict` says.
"#,
    check: Check::Engine,
};

pub fn message(review: &Review<'_>, claim: &Claim) -> String {
    let deed = match review.request.operation {
        Operation::Create => "create it",
        Operation::Update => "change what it is garbage-collected with",
        Operation::Delete => "delete it",
    };
    let (owner, name, writer) = (review.policy.team(claim.owner), &claim.name, review.writer());
    format!("{owner} owns this object's lifecycle by claim {name}, so {writer} may not {deed}. Ask them to.")
}
