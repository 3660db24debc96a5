use crate::engine::finding::Finding;
use crate::engine::provenance::stamps;
use crate::engine::rules::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "provenance/stamp",
        summary: "No write stores a stamp that is untrue.",
        mode: Mode::Enforce,
        reach: Reach::Mesh,
        kinds: &[],
        parameters: &[],
    },
    explanation: r#"
Applies only with `provenance: {stamp: true}` in the Mesh. demarc replaces whatever a writer puts in
`demarc.dev/digest` and `demarc.dev/authority`, and keeps all three stamps while the spec is unchanged, with no warning.
This rule refuses a write whose stamps are wrong when it reaches `/validate`: demarc's mutating webhook was not called, or a later
webhook changed the spec or a stamp.
"#,
    check: Check::Engine,
};

pub(in crate::engine) fn findings(review: &Review<'_>) -> Vec<Finding> {
    let mode = review.mode(&RULE);
    let forged = if mode == Mode::Off { Vec::new() } else { stamps::forged(review) };
    let message = || {
        format!(
            "this stamp is demarc's to write, and does not fit this write. Leave it out of the manifest and try again. If that fails too, ask {} whether another webhook changes the object.",
            review.policy.platform()
        )
    };
    forged.into_iter().map(|path| review.finding(&RULE, mode, path, message())).collect()
}
