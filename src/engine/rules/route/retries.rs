use crate::engine::prelude::*;
use crate::mesh::route::{self, Route};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "route/retries",
        summary: "A route retries a bounded number of times.",
        mode: Mode::Enforce,
        kinds: &[VIRTUAL_SERVICE, HTTP_ROUTE],
        parameters: &[Parameter {
            name: "max",
            of_type: ParameterType::Count,
            default: Some("10"),
            meaning: "The most attempts.",
        }],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
`retries.attempts` of a VirtualService, and `retry.attempts` of an HTTPRoute, is at most `max`. Retries multiply along
a chain of calls, and hit a backend hardest when it is already failing.
"#,
    check: Check::Everywhere(check, AlreadyThere::Route),
};

fn check(scan: &Scan<'_>) {
    let max = scan.settings.count("max");
    for node in route::routes(scan.request.kind, scan.spec()).map(Route::retry_attempts) {
        if let Some(attempts) = node.number().filter(|attempts| *attempts > f64::from(max)) {
            let message = format!(
                "{attempts} attempts would multiply the load on a failing backend. Write at \
                 most {max}."
            );
            scan.report(node, message);
        }
    }
}
