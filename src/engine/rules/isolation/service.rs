use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/service",
        summary: "A tenant's Service is no alias for another's, and takes no one's addresses.",
        mode: Mode::Enforce,
        kinds: &[SERVICE],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
- `externalName` is an own full name, or within the Tenant's `egress`. An alias would defeat `isolation/destination`.
- There are no `externalIPs`, which capture traffic to any address.
- There is none of `networking.istio.io/gatewayPort`, `topology.istio.io/network` and
  `traffic.istio.io/nodeSelector`, which make Istio take the Service for a gateway between networks.
"#,
    check: Check::Tenant(check, AlreadyThere::Spec(GATEWAY_KEYS)),
};

const GATEWAY_KEYS: &[&str] =
    &["networking.istio.io/gatewayPort", "topology.istio.io/network", "traffic.istio.io/nodeSelector"];

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let (alias, addresses) = (scan.spec().get("externalName"), scan.spec().get("externalIPs"));
    scan.require(tenancy, alias, WrittenHost::full(alias).filter(|host| !host.text.is_empty()), Wanted::OWN_OR_EGRESS);
    if addresses.has_items() {
        let message =
            "these capture everyone's traffic to those addresses. Remove them, and publish through a gateway.";
        scan.report(addresses, message);
    }
    for mark in scan.object.marks().filter(|mark| GATEWAY_KEYS.contains(&mark.key())) {
        let message = format!(
            "this makes the Service a gateway between networks, which only {} runs. Remove it.",
            tenancy.platform()
        );
        scan.report(mark, message);
    }
}
