//! Which pods a tenant's own Gateway configures.

use crate::engine::prelude::*;

pub const SELECTOR_SCOPE: Parameter = Parameter {
    name: "selectorScope",
    of_type: ParameterType::OneOf(&["mesh", "namespace"]),
    default: None,
    meaning: "`namespace` where istiod has `PILOT_SCOPE_GATEWAY_TO_NAMESPACE`, and any selector is then fine. With `mesh`, one that does not name its namespace is refused. Unset, it warns.",
};

pub const SHARED_LABELS: Parameter = Parameter {
    name: "sharedLabels",
    of_type: ParameterType::ValuesByKey,
    default: Some(
        r#"{"istio": ["ingress", "ingressgateway", "egress", "egressgateway", "eastwestgateway"], "app": ["istio-ingress", "istio-ingressgateway", "istio-egress", "istio-egressgateway", "istio-eastwestgateway"]}"#,
    ),
    meaning: "The labels of the shared gateways' pods.",
};

pub const NETWORK_LABEL: &str = "topology.istio.io/network";

/// Whether the selector of an Istio Gateway can be taken to pick only pods of its namespace.
pub fn are_own(scan: &Scan<'_>, tenancy: Tenancy<'_>) -> bool {
    let names_namespace = |label: Node<'_>| {
        let rest = label.text().and_then(|value| value.strip_prefix(tenancy.namespace));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-')) && !is_shared(scan, label)
    };
    scan.settings_of(&super::RULE).word(SELECTOR_SCOPE.name) == Some("namespace")
        || scan.spec().get("selector").entries().any(names_namespace)
}

fn is_shared(scan: &Scan<'_>, label: Node<'_>) -> bool {
    let values = scan.settings_of(&super::RULE).values(SHARED_LABELS.name, label.key());
    label.text().is_some_and(|value| values.iter().any(|shared| shared == value))
}

pub fn check_selector(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if are_own(scan, tenancy) {
        return;
    }
    let (selector, here) = (scan.spec().get("selector"), tenancy.namespace);
    let cure = format!(
        "Attach your routes to a gateway that you are granted ({}), or run pods of your own and select them by a \
         label that names your namespace, such as `istio: {here}-gateway`.",
        listed(&tenancy.tenant.gateways)
    );
    if selector.entries().next().is_none() {
        scan.report(selector, format!("a Gateway with no selector configures every gateway of the mesh. {cure}"));
    } else if selector.entries().any(|label| is_shared(scan, label)) {
        scan.report(selector, format!("this selects the pods of a shared gateway. {cure}"));
    } else if scan.settings.has(SELECTOR_SCOPE.name) {
        scan.report(selector, format!("this can select pods of any namespace. {cure}"));
    } else {
        scan.warn(selector, format!("unless Istio is set not to, this selects pods of any namespace. {cure}"));
    }
}

/// A host name among the addresses has Istio configure that Service's pods, and start none.
pub fn check_addresses(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    for address in scan.spec().each("addresses").filter(|it| it.get("type").text() == Some("Hostname")) {
        scan.require(tenancy, address.get("value"), WrittenHost::short_or_full(address.get("value")), Wanted::OWN);
    }
    for mark in scan.object.marks().filter(|mark| mark.key() == NETWORK_LABEL) {
        let platform = tenancy.platform();
        scan.report(mark, format!("this makes it a gateway between networks, which only {platform} runs. Remove it."));
    }
}
