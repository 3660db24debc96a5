use crate::engine::rules::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "exception/unused",
        summary: "An Exception that nothing needs is removed.",
        mode: Mode::Warn,
        reach: Reach::Mesh,
        kinds: &[],
        parameters: &[],
    },
    explanation: r#"
Only `demarc audit` reports this: an Exception that has expired, or that lifts only content rules,
`baseline/missing` or `provenance/orphan` and matches no finding in the cluster. One that lifts a zone, ownership or
seam rule is about writes, which leave no trace in the objects; the `exceptions` audit annotation shows whether it is
used.
"#,
    check: Check::Engine,
};
