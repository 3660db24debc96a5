use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/mtls",
        summary: "A tenant does not weaken mutual TLS.",
        mode: Mode::Enforce,
        kinds: &[DESTINATION_RULE, PEER_AUTHENTICATION],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
| Kind | Requires |
|---|---|
| DestinationRule | For an own or dependency host, each `tls` block has mode `ISTIO_MUTUAL` and no `subjectAltNames`. For any host, there is no `insecureSkipVerify: true`. |
| PeerAuthentication | `mtls.mode` and every `portLevelMtls` mode is absent, `UNSET` or `STRICT`. |

A `tls` block can stand in `trafficPolicy` and its `portLevelSettings`, at the top and in each subset. `tls: {}` means
`DISABLE`. Without any block, Istio uses mutual TLS by itself.
"#,
    check: Check::Tenant(check, AlreadyThere::Spec(&[])),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    if scan.request.kind == PEER_AUTHENTICATION {
        let blocks = [spec.get("mtls")].into_iter().chain(spec.get("portLevelMtls").entries());
        for node in blocks.map(|mtls| mtls.get("mode")) {
            if let Some(mode) = node.text().filter(|mode| !matches!(*mode, "UNSET" | "STRICT")) {
                let message =
                    format!("{} lets callers in without mutual TLS. Write `mode: STRICT`, or remove it.", quoted(mode));
                scan.report(node, message);
            }
        }
        return;
    }
    let is_in_mesh = WrittenHost::short_or_full(spec.get("host"))
        .is_some_and(|host| tenancy.is_own(&host) || tenancy.is_dependency(&host));
    for tls in destination_rule::tls_blocks(spec) {
        let (mode, names, skip) = (tls.get("mode"), tls.get("subjectAltNames"), tls.get("insecureSkipVerify"));
        if is_in_mesh && mode.text() != Some("ISTIO_MUTUAL") {
            let mode_text = mode.text().map_or("no mode means DISABLE, which".to_owned(), quoted);
            scan.report(mode, format!("{mode_text} switches the mesh's mutual TLS off. Write `mode: ISTIO_MUTUAL`, or remove the `tls` block."));
        }
        if is_in_mesh && names.has_items() {
            scan.report(names, "this replaces the identity that callers expect of the service. Remove it.");
        }
        if skip.is_true() {
            let message = "this accepts any server's certificate. Remove it; for a private CA, give `credentialName`.";
            scan.report(skip, message);
        }
    }
}
