use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/enrollment",
        summary: "A tenant's namespace is in the mesh.",
        mode: Mode::Enforce,
        kinds: &[NAMESPACE],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Where the Mesh has `enrollment`, a tenant Namespace carries one of its sets of labels. Otherwise its pods would get no
proxy, and none of the baseline would hold for them.
"#,
    check: Check::Tenant(check, AlreadyThere::Enrollment),
};

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    let policy = scan.policy;
    if !policy.enrollment.is_empty()
        && policy
            .enrollments(|key| scan.object.label(key))
            .next()
            .is_none()
    {
        let sets = policy.describe_enrollment();
        let message = format!("this namespace's pods would get no proxy. Add one of: {sets}.");
        scan.report(scan.object.get("metadata").get("labels"), message);
    }
}
