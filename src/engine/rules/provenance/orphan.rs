use crate::engine::rules::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "provenance/orphan",
        summary: "Every mesh or claimed object comes from Git.",
        mode: Mode::Warn,
        reach: Reach::Mesh,
        kinds: &[],
        parameters: &[],
    },
    explanation: r#"
Only `demarc audit` reports this: a mesh or claimed object that no Flux inventory, Argo CD application, Helm release
or controlling owner accounts for. With `--repo`, an object with no controlling owner must also be in one of the
repositories.

Where a source could not be read, the object is reported as unknown, not as an orphan. demarc never deletes one.
"#,
    check: Check::Engine,
};
