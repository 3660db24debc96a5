use std::collections::BTreeSet;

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
  With `ownNamespaces: shared`, it may be a service of the tenant's other namespaces.
- There are no `externalIPs`, which capture traffic to any address.
- There is none of `networking.istio.io/gatewayPort`, `topology.istio.io/network` and
  `traffic.istio.io/nodeSelector`, which make Istio take the Service for a gateway between networks.
- No port number is both TCP and SCTP. Istio would send every proxy two clusters of one name, and the proxy would
  reject the update. TCP and UDP may share a number.
"#,
    check: Check::Tenant(check, AlreadyThere::Spec(GATEWAY_KEYS)),
};

/// The labels and annotations that make a Service a gateway between networks.
pub(super) const GATEWAY_KEYS: &[&str] = &[
    "networking.istio.io/gatewayPort",
    "topology.istio.io/network",
    "traffic.istio.io/nodeSelector",
];

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let alias = scan.spec().get("externalName");
    let addresses = scan.spec().get("externalIPs");
    scan.require(
        tenancy,
        alias,
        WrittenHost::full(alias).filter(|host| !host.text.is_empty()),
        Wanted::OWN_OR_EGRESS.or_sibling(),
    );
    if addresses.has_items() {
        let message = "these capture everyone's traffic to those addresses. Remove them, \
            and publish through a gateway.";
        scan.report(addresses, message);
    }
    for mark in scan
        .object
        .marks()
        .filter(|mark| GATEWAY_KEYS.contains(&mark.key()))
    {
        let message = format!(
            "this makes the Service a gateway between networks, which only {} runs. Remove it.",
            tenancy.platform()
        );
        scan.report(mark, message);
    }
    if scan.spec().get("type").text() != Some("ExternalName") {
        check_ports(scan);
    }
}

fn check_ports(scan: &Scan<'_>) {
    let mut seen = BTreeSet::new();
    for port in scan.spec().each("ports").filter(|port| !is_udp(*port)) {
        let Some(number) = port.get("port").number() else {
            continue;
        };
        if !seen.insert(number as u32) {
            let problem = format!(
                "Istio makes two clusters of one name for port {number}, which every proxy \
                 rejects."
            );
            scan.report(
                port,
                format!("{problem} Give this port another number, or a Service of its own."),
            );
        }
    }
}

/// Whether Istio takes the port for UDP, for which it makes no cluster.
fn is_udp(port: Node<'_>) -> bool {
    let name = port
        .get("appProtocol")
        .text()
        .or_else(|| port.get("name").text())
        .unwrap_or_default();
    let prefix = name.split_once('-').map_or(name, |(prefix, _)| prefix);
    port.get("protocol").text() == Some("UDP") || prefix.eq_ignore_ascii_case("udp")
}
