//! Which pods a tenant's own Gateway configures.

use crate::engine::prelude::*;
use crate::engine::rules::isolation::service::GATEWAY_KEYS;
use crate::k8s::names::{is_dns_label, is_dns_subdomain, is_label_value};
use crate::mesh::pod_keys::is_under_istio;

pub const SELECTOR_SCOPE: Parameter = Parameter {
    name: "selectorScope",
    of_type: ParameterType::OneOf(&["mesh", "namespace"]),
    default: Some(r#""mesh""#),
    meaning: "`namespace` where istiod has `PILOT_SCOPE_GATEWAY_TO_NAMESPACE`, and any selector is \
         then fine. With `mesh`, one that does not name its namespace is refused.",
};

pub const SHARED_LABELS: Parameter = Parameter {
    name: "sharedLabels",
    of_type: ParameterType::ValuesByKey,
    default: Some(
        r#"{"istio": ["ingress", "ingressgateway", "egress", "egressgateway", "eastwestgateway"], "app": ["istio-ingress", "istio-ingressgateway", "istio-egress", "istio-egressgateway", "istio-eastwestgateway"], "service.istio.io/canonical-name": ["istio-ingress", "istio-ingressgateway", "istio-egress", "istio-egressgateway", "istio-eastwestgateway"]}"#,
    ),
    meaning: "The labels of the shared gateways' pods.",
};

/// Whose pods a Gateway's selector picks.
#[derive(PartialEq)]
pub enum SelectedPods {
    /// Only the tenant's own.
    Own,
    /// Those of a shared gateway, or of any namespace.
    Others,
}

/// Whose pods the selector of an Istio Gateway picks.
pub fn selected(scan: &Scan<'_>, tenancy: Tenancy<'_>) -> SelectedPods {
    let scope = scan
        .settings_of(&super::RULE.spec)
        .word(SELECTOR_SCOPE.name);
    let mut labels = scan.spec().get("selector").entries();
    if scope == Some("namespace")
        || labels.any(|label| names_namespace(label, tenancy) && !is_shared(scan, label))
    {
        SelectedPods::Own
    } else {
        SelectedPods::Others
    }
}

/// Whether the label's value names the tenant's namespace. Istio's own labels do not count: every
/// pod of the revision `default` has that value.
fn names_namespace(label: Node<'_>, tenancy: Tenancy<'_>) -> bool {
    let Some(value) = label.text().filter(|value| is_label_value(value)) else {
        return false;
    };
    let starts = value
        .match_indices('-')
        .filter_map(|(dash, _)| value.get(..dash))
        .chain([value]);
    let mut from_own = starts
        .skip_while(|start| *start != tenancy.namespace)
        .peekable();

    !is_under_istio(label.key())
        && from_own.peek().is_some()
        && from_own.all(|name| !is_neighbours(name, tenancy))
}

fn is_neighbours(namespace: &str, tenancy: Tenancy<'_>) -> bool {
    let team = tenancy.policy.zone_team(namespace);
    team.is_some_and(|team| team.id != tenancy.team.id)
}

fn is_shared(scan: &Scan<'_>, label: Node<'_>) -> bool {
    let values = scan
        .settings_of(&super::RULE.spec)
        .values(SHARED_LABELS.name, label.key());
    label
        .text()
        .is_some_and(|value| values.iter().any(|shared| shared == value))
}

pub fn check_selector(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    for mode in scan
        .spec()
        .each("servers")
        .map(|server| server.get("tls").get("mode"))
    {
        if mode.text() == Some("AUTO_PASSTHROUGH") {
            scan.report(mode, between_networks(tenancy));
        }
    }
    if selected(scan, tenancy) == SelectedPods::Own {
        return;
    }
    let (selector, here) = (scan.spec().get("selector"), tenancy.namespace);
    let cure = format!(
        "Attach your routes to a gateway that you are granted ({}), or run pods of your own \
         and select them by a label that names your namespace, such as `istio: {here}-gateway`.",
        listed(&tenancy.tenant.gateways)
    );
    if selector.entries().next().is_none() {
        scan.report(
            selector,
            format!("a Gateway with no selector configures every gateway of the mesh. {cure}"),
        );
    } else if selector.entries().any(|label| is_shared(scan, label)) {
        scan.report(
            selector,
            format!("this selects by a label that shared gateways have. {cure}"),
        );
    } else {
        scan.report(
            selector,
            format!("this can select pods of any namespace. {cure}"),
        );
    }
}

/// A host name among the addresses has Istio configure that Service's pods, and start none.
pub fn check_addresses(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    for address in scan
        .spec()
        .each("addresses")
        .filter(|it| it.get("type").text() == Some("Hostname"))
    {
        scan.require(
            tenancy,
            address.get("value"),
            WrittenHost::short_or_full(address.get("value")),
            Wanted::OWN,
        );
    }
    let class = scan.spec().get("gatewayClassName");
    if matches!(class.text(), Some("istio-east-west" | "istio-remote")) {
        scan.report(class, between_networks(tenancy));
    }
}

/// Checks the labels and annotations from which istiod makes a gateway's Service and Deployment.
pub fn check_marks(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let copied = gateway_api::infrastructure_marks(scan.spec());
    for mark in scan.object.marks().chain(copied) {
        let is_name: fn(&str) -> bool = match mark.key() {
            "gateway.istio.io/name-override" => is_dns_label,
            "gateway.istio.io/service-account" => is_dns_subdomain,
            key if GATEWAY_KEYS.contains(&key) => {
                scan.report(mark, between_networks(tenancy));
                continue;
            }
            _ => continue,
        };
        if mark
            .text()
            .is_some_and(|text| !text.is_empty() && !is_name(text))
        {
            let message = "istiod pastes this into the manifests of the gateway. Write a name of \
                lower-case letters, digits and `-`.";
            scan.report(mark, message);
        }
    }
}

pub fn between_networks(tenancy: Tenancy<'_>) -> String {
    format!(
        "this makes it a gateway between networks, which only {} runs. Remove it.",
        tenancy.platform()
    )
}
