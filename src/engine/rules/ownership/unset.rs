use crate::engine::rules::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "ownership/unset",
        summary: "An owner sets what it claims.",
        mode: Mode::Warn,
        reach: Reach::Mesh,
        kinds: &[],
        parameters: &[],
    },
    explanation: r#"
Only `demarc audit` reports this: a label, annotation or field that a claim names, and that has no value on objects
that the claim matches. With the owner's `--repo`, a value that the repository does not declare counts too.

Nobody else may set it, so it stays absent, or as its creator left it.
"#,
    check: Check::Engine,
};
