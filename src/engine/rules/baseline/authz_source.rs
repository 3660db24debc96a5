use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/authz-source",
        summary: "A policy that grants access names the namespaces that it lets in.",
        mode: Mode::Enforce,
        kinds: &[AUTHORIZATION_POLICY],
        ..RuleSpec::CONTENT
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
            let message = format!(
                "this rule lets anyone in. Name the callers, as in `from: [{{source: \
                 {{namespaces: [{here}]}}}}]`."
            );
            scan.report(rule.get("from"), message);
        }
        for entry in rule.each("from") {
            let lists = LISTS
                .map(|(key, is_pinned)| Callers::read(entry.get("source").get(key), is_pinned));
            let has_token = entry.get("source").get("requestPrincipals").has_items();
            if has_token && lists.iter().all(|list| !list.has_items) {
                // Those who hold a token come through a gateway, which the tenant's own namespace
                // would lock out.
                let gateway = tenancy
                    .tenant
                    .gateways
                    .first()
                    .map_or("GATEWAY-NAMESPACE", |grant| &grant.namespace);
                scan.report(
                    entry,
                    format!(
                        "a token says who the user is, so any workload that has one is let in. \
                     Beside `requestPrincipals`, name where the calls come from: for those \
                     through your gateway, the namespace of its pods, as in `namespaces: \
                     [{gateway}]`."
                    ),
                );
            } else if !lists.iter().any(Callers::are_pinned) {
                let open = lists
                    .iter()
                    .find_map(|list| list.unpinned)
                    .map_or("this source".to_owned(), quoted);
                scan.report(
                    entry,
                    format!(
                        "{open} is not pinned to a namespace. Give `namespaces: [{here}]`, or \
                     `principals` that each spell a namespace out, as \
                     `cluster.local/ns/{here}/sa/*` does."
                    ),
                );
            }
        }
    }
}

/// One of the lists by which a source names its callers.
struct Callers<'a> {
    has_items: bool,
    /// The first value that is not pinned to a namespace.
    unpinned: Option<&'a str>,
}

impl<'a> Callers<'a> {
    fn read(list: Node<'a>, is_pinned: IsPinned) -> Self {
        let mut values = list.items().map(|value| value.text().unwrap_or_default());
        let unpinned = values.find(|text| !is_pinned(text));
        Self {
            has_items: list.has_items(),
            unpinned,
        }
    }

    fn are_pinned(&self) -> bool {
        self.has_items && self.unpinned.is_none()
    }
}

type IsPinned = fn(&str) -> bool;

const LISTS: [(&str, IsPinned); 3] = [
    ("principals", principal_is_pinned),
    ("namespaces", is_exact),
    ("serviceAccounts", account_is_pinned),
];

fn is_exact(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
}

/// Whether a principal is `trust-domain/ns/NAMESPACE/…`. Istio takes a leading or trailing `*` for
/// any start or end.
fn principal_is_pinned(principal: &str) -> bool {
    let parts: Vec<&str> = principal.splitn(4, '/').collect();
    matches!(parts[..], [_, "ns", namespace, _] if is_exact(namespace))
}

/// Whether an account is `namespace/name`, or a name in the policy's own namespace.
fn account_is_pinned(account: &str) -> bool {
    account.split('/').next().is_some_and(is_exact)
}
