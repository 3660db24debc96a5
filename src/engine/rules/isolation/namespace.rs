use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/namespace",
        summary: "A tenant's Namespace gives its services no setting that can crash istiod.",
        mode: Mode::Enforce,
        kinds: &[NAMESPACE],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
```yaml
kind: Namespace
metadata:
  annotations: {networking.istio.io/traffic-distribution: PreferClose}    # refused
```

Every ServiceEntry of the namespace inherits this annotation, and one with DNS endpoints in several localities then puts
istiod into a crash loop for every team. `isolation/istiod` does not see the Namespace when it judges
the ServiceEntry, so the annotation is refused there, whoever writes it.

Put it on each Service or ServiceEntry that needs it, or set a Service's `trafficDistribution`.
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    let annotation = scan
        .object
        .annotation("networking.istio.io/traffic-distribution");
    if annotation.exists() {
        scan.report(
            annotation,
            "every ServiceEntry here would inherit this, and some then crash istiod for every \
             team. Put it on the Services that need it instead.",
        );
    }
}
