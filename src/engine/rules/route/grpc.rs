use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "route/grpc",
        summary: "No GRPCRoute, since it cannot carry a timeout.",
        mode: Mode::Enforce,
        kinds: &[GRPC_ROUTE],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
A GRPCRoute has no timeout field. An HTTPRoute routes gRPC too: match the path `/package.Service/Method`, and set
`timeouts.request`. For long-lived streams, ask for an Exception.
"#,
    check: Check::Everywhere(check, AlreadyThere::Route),
};

fn check(scan: &Scan<'_>) {
    scan.report(
        scan.object,
        format!(
            "a GRPCRoute cannot carry a timeout. Write an HTTPRoute that matches the path \
         /package.Service/Method and has `timeouts.request`. For a stream, ask {} for an \
         Exception.",
            scan.policy.platform()
        ),
    );
}
