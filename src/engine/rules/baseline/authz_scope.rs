use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/authz-scope",
        summary: "A policy that grants access names the workloads that it is for.",
        mode: Mode::Enforce,
        kinds: &[AUTHORIZATION_POLICY],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
An AuthorizationPolicy with action `ALLOW` and rules, or with action `CUSTOM`, has a non-empty
`selector.matchLabels`, or `targetRefs` of kind Service or ServiceEntry only. Without them it opens every workload of
the namespace, those of tomorrow too. A policy that cannot grant may cover the namespace.

```yaml
selector: {matchLabels: {app: web}}
```
"#,
    check: Check::Tenant(check, AlreadyThere::Spec(&[])),
};

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    let spec = scan.spec();
    let can_grant = match spec.get("action").text() {
        Some("DENY" | "AUDIT") => false,
        Some("CUSTOM") => true,
        _ => spec.get("rules").has_items(),
    };
    if !can_grant {
        return;
    }
    let targets = || authorization::targets(spec);
    for target in targets()
        .filter(|target| !matches!(target.get("kind").text(), Some("Service" | "ServiceEntry")))
    {
        let kind = quoted(target.get("kind").text().unwrap_or_default());
        let message = format!(
            "a target of kind {kind} opens everything behind it. Target a Service or a \
             ServiceEntry."
        );
        scan.report(target, message);
    }
    if targets().next().is_none()
        && spec
            .get("selector")
            .get("matchLabels")
            .entries()
            .next()
            .is_none()
    {
        let message = "this policy opens every workload of the namespace. Name one, as \
            in `selector: {matchLabels: {app: web}}`.";
        scan.report(spec.get("selector"), message);
    }
}
