use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "route/subsets",
        summary: "Versions are Services, not subsets.",
        mode: Mode::Warn,
        kinds: &[VIRTUAL_SERVICE, DESTINATION_RULE],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Reports `subsets` in a DestinationRule, and `subset` in a VirtualService's destination. The Gateway API has no
subsets, so one Service for each version keeps the routing portable.

```yaml
route:
- {destination: {host: web-v1}, weight: 90}
- {destination: {host: web-v2}, weight: 10}
```
"#,
    check: Check::Everywhere(check, AlreadyThere::Route),
};

const ADVICE: &str = "Give each version a Service of its own, and route to that.";

fn check(scan: &Scan<'_>) {
    let spec = scan.spec();
    if scan.request.kind == DESTINATION_RULE {
        if spec.get("subsets").has_items() {
            scan.report(
                spec.get("subsets"),
                format!("subsets do not carry over to the Gateway API. {ADVICE}"),
            );
        }
        return;
    }
    for node in virtual_service::destinations(spec).map(|destination| destination.get("subset")) {
        if let Some(subset) = node.text().filter(|subset| !subset.is_empty()) {
            scan.report(
                node,
                format!(
                    "subset {} does not carry over to the Gateway API. {ADVICE}",
                    quoted(subset)
                ),
            );
        }
    }
}
