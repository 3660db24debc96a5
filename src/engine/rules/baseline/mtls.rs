use crate::engine::prelude::*;
use crate::engine::rules::baseline::pod_settings::{self, Objection};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/mtls",
        summary: "A tenant does not weaken mutual TLS.",
        mode: Mode::Enforce,
        kinds: &[
            DESTINATION_RULE,
            PEER_AUTHENTICATION,
            SERVICE_ENTRY,
            SERVICE,
            DEPLOYMENT,
            STATEFUL_SET,
            DAEMON_SET,
            REPLICA_SET,
            REPLICATION_CONTROLLER,
            JOB,
            CRON_JOB,
            POD,
        ],
        parameters: &[pod_settings::ALLOW],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
| Kind | Requires |
|---|---|
| DestinationRule | For an own or dependency host, each `tls` block has mode `ISTIO_MUTUAL` and no `subjectAltNames`. For any host, there is no `insecureSkipVerify: true`. |
| PeerAuthentication | `mtls.mode` and every `portLevelMtls` mode is absent, `UNSET` or `STRICT`. |
| ServiceEntry | With an own host or a `workloadSelector`, `subjectAltNames` holds only identities of the object's namespace. |
| Service | So does the annotation `alpha.istio.io/canonical-serviceaccounts`. |
| Pod or pod template | The label `security.istio.io/tlsMode` is absent or `istio`. With any other value, callers send plain text. |

A `tls` block can stand in `trafficPolicy` and its `portLevelSettings`, at the top and in each subset. `tls: {}` means
`DISABLE`. Without any block, Istio uses mutual TLS by itself.
"#,
    check: Check::Tenant(check, AlreadyThere::KeyOrSpec),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    match scan.request.kind {
        DESTINATION_RULE => check_destination_rule(scan, tenancy),
        PEER_AUTHENTICATION => check_peer_authentication(scan),
        SERVICE_ENTRY => check_service_entry(scan, tenancy),
        kind => pod_settings::report_marks(scan, |key, value| match key {
            "security.istio.io/tlsMode" if kind != SERVICE && !matches!(value, "istio" | "") => {
                Objection::refused("makes callers send this pod plain text")
            }
            "alpha.istio.io/canonical-serviceaccounts"
                if kind == SERVICE
                    && !value
                        .split_terminator(',')
                        .all(|id| is_own_identity(id, tenancy)) =>
            {
                Objection::refused("lets an identity of another namespace answer for this service")
            }
            _ => None,
        }),
    }
}

fn is_own_identity(id: &str, tenancy: Tenancy<'_>) -> bool {
    id.starts_with(&format!(
        "spiffe://{}/ns/{}/sa/",
        tenancy.policy.trust_domain, tenancy.namespace
    ))
}

fn check_service_entry(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    let is_in_mesh = spec.get("workloadSelector").exists()
        || spec
            .each("hosts")
            .filter_map(WrittenHost::full)
            .any(|host| tenancy.is_own(&host));
    for node in spec.each("subjectAltNames").filter(|_| is_in_mesh) {
        if let Some(id) = node.text().filter(|id| !is_own_identity(id, tenancy)) {
            let (id, here) = (quoted(id), tenancy.namespace);
            scan.report(
                node,
                format!(
                    "{id} could answer for this service, and is no identity of namespace \
                     {here}. Remove it."
                ),
            );
        }
    }
}

fn check_peer_authentication(scan: &Scan<'_>) {
    let spec = scan.spec();
    let blocks = [spec.get("mtls")]
        .into_iter()
        .chain(spec.get("portLevelMtls").entries());
    for node in blocks.map(|mtls| mtls.get("mode")) {
        if let Some(mode) = node
            .text()
            .filter(|mode| !matches!(*mode, "UNSET" | "STRICT"))
        {
            let message = format!(
                "{} lets callers in without mutual TLS. Write `mode: STRICT`, or remove it.",
                quoted(mode)
            );
            scan.report(node, message);
        }
    }
}

fn check_destination_rule(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    let is_in_mesh = WrittenHost::short_or_full(spec.get("host"))
        .is_some_and(|host| tenancy.is_own(&host) || tenancy.is_dependency(&host));
    for tls in destination_rule::tls_blocks(spec) {
        let mode = tls.get("mode");
        let names = tls.get("subjectAltNames");
        let skip = tls.get("insecureSkipVerify");
        if is_in_mesh && mode.text() != Some("ISTIO_MUTUAL") {
            let mode_text = mode
                .text()
                .map_or("no mode means DISABLE, which".to_owned(), quoted);
            scan.report(
                mode,
                format!(
                    "{mode_text} switches the mesh's mutual TLS off. Write `mode: ISTIO_MUTUAL`, \
                 or remove the `tls` block."
                ),
            );
        }
        if is_in_mesh && names.has_items() {
            scan.report(
                names,
                "this replaces the identity that callers expect of the service. Remove it.",
            );
        }
        if skip.is_true() {
            let message = "this accepts any server's certificate. Remove it; for a private \
                 CA, give `credentialName`.";
            scan.report(skip, message);
        }
    }
}
