use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "route/weight",
        summary: "Weights and mirror percentages are in range.",
        mode: Mode::Enforce,
        kinds: &[
            VIRTUAL_SERVICE,
            HTTP_ROUTE,
            GRPC_ROUTE,
            TCP_ROUTE,
            TLS_ROUTE,
        ],
        parameters: &[Parameter {
            name: "max",
            of_type: ParameterType::Count,
            default: Some("100"),
            meaning: "The largest weight.",
        }],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Each weight is from 0 to `max`, and each mirror percentage from 0 to 100. Weights are relative, and need not sum to
100: a 900 typed for a 90 is valid to Istio, and silently changes the split.
"#,
    check: Check::Everywhere(check, AlreadyThere::RouteAndValue),
};

fn check(scan: &Scan<'_>) {
    let spec = scan.spec();
    let max = f64::from(scan.settings.count("max"));
    let weight = |entry: Node<'_>| within(scan, entry.get("weight"), max, "a weight");
    let percentage = |node: Node<'_>| within(scan, node, 100.0, "a percentage");
    if scan.request.kind == VIRTUAL_SERVICE {
        virtual_service::routes(spec)
            .flat_map(|route| route.each("route"))
            .for_each(weight);
        for route in spec.each("http") {
            percentage(route.get("mirrorPercentage").get("value"));
            percentage(route.get("mirrorPercent"));
            percentage(route.get("mirror_percent"));
            route
                .each("mirrors")
                .for_each(|mirror| percentage(mirror.get("percentage").get("value")));
        }
        return;
    }
    for rule in spec.each("rules") {
        rule.each("backendRefs").for_each(weight);
        for mirror in gateway_api::filters(rule).map(|filter| filter.get("requestMirror")) {
            percentage(mirror.get("percent"));
            let fraction = mirror.get("fraction");
            let numerator = fraction.get("numerator");
            let denominator = fraction.get("denominator").number();
            within(scan, numerator, denominator.unwrap_or(100.0), "a numerator");
        }
    }
}

fn within(scan: &Scan<'_>, node: Node<'_>, max: f64, what: &str) {
    if let Some(value) = node.number().filter(|value| !(0.0..=max).contains(value)) {
        scan.report(
            node,
            format!("{value} is out of range. Write {what} from 0 to {max}."),
        );
    }
}
