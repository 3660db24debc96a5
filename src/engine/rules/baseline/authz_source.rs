use crate::engine::rules::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/authz-source",
        summary: "A policy that grants access names the namespaces that it lets in.",
        mode: Mode::Enforce,
        reach: Reach::Content,
        kinds: &[AUTHORIZATION_POLICY],
        parameters: &[],
    },
    explanation: r#"
Any tenant `ALLOW` overrides the mesh-wide deny-all. So every `ALLOW` rule has `from`, and every `from` entry has
`principals`, `namespaces` or `serviceAccounts`, of which one list pins every value to a namespace.

`cluster.local/ns/shop/sa/*` pins. `*`, `cluster.local/ns/sh*` and `*/sa/web` do not. Naming a neighbour is the
tenant's own consent, and is fine.

```yaml
rules:
- from: [{source: {namespaces: [istio-ingress]}}]
```
"#,
    check: Check::Tenant(check, AlreadyThere::Spec(&[])),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let (spec, here) = (scan.spec(), tenancy.namespace);
    if matches!(spec.get("action").text(), Some("DENY" | "AUDIT" | "CUSTOM")) {
        return;
    }
    for rule in spec.each("rules") {
        if !rule.get("from").has_items() {
            scan.report(
                rule.get("from"),
                format!(
                    "this rule lets anyone in. Name the callers, as in `from: [{{source: {{namespaces: [{here}]}}}}]`."
                ),
            );
        }
        for entry in rule.each("from") {
            let pins = |key: &'static str, is_pinned: fn(&str) -> bool| {
                let values = entry.get("source").get(key);
                values.has_items() && values.items().all(|value| value.text().is_some_and(is_pinned))
            };
            if !(pins("principals", principal_is_pinned)
                || pins("namespaces", is_exact)
                || pins("serviceAccounts", account_is_pinned))
            {
                scan.report(entry, format!(
                    "this source can match callers of any namespace. Give `namespaces: [{here}]`, or `principals` that each spell a namespace out, as `cluster.local/ns/{here}/sa/*` does."
                ));
            }
        }
    }
}

fn is_exact(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
}

/// `trust-domain/ns/NAMESPACE/…`. Istio takes a leading or trailing `*` for any start or end.
fn principal_is_pinned(principal: &str) -> bool {
    matches!(principal.splitn(4, '/').collect::<Vec<_>>()[..], [_, "ns", namespace, _] if is_exact(namespace))
}

/// `namespace/name`, or a name in the policy's own namespace.
fn account_is_pinned(account: &str) -> bool {
    account.split('/').next().is_some_and(is_exact)
}
