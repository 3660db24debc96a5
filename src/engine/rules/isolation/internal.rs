use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/internal",
        summary: "No mesh object carries istiod's internal labels or annotations.",
        mode: Mode::Enforce,
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Refuses any label or annotation `internal.istio.io/*` on a mesh kind, or under a Gateway's `infrastructure`. istiod writes
them on objects that it generates, and some switch its own validation off.
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    let copied =
        (scan.request.kind == GATEWAY).then(|| gateway_api::infrastructure_marks(scan.spec()));
    for mark in scan
        .object
        .marks()
        .chain(copied.into_iter().flatten())
        .filter(|mark| mark.key().starts_with("internal.istio.io/"))
    {
        scan.report(
            mark,
            "this key is for istiod's own use, and can switch its validation off. Remove it.",
        );
    }
}
