//! The names of an HTTPRoute's rules on a host that tenants share.
//!
//! istiod merges all routes for a host, and then finds each rule's endpoint picker by the rule's
//! name. It calls a rule with no name `NAMESPACE.ROUTE.POSITION`.

use crate::engine::prelude::*;

pub fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    let mut hosts = spec.each("hostnames").filter_map(WrittenHost::full);
    let Some(shared) = hosts.find(|host| is_shared(tenancy, host)) else {
        return;
    };
    let shared = quoted(shared.text);
    for rule in spec.each("rules") {
        let Some(name) = rule.get("name").text() else {
            continue;
        };
        let mut backends = gateway_api::backends(rule, tenancy.namespace);
        if backends.any(|backend| backend.kind.name == "InferencePool") {
            let message = format!(
                "this InferencePool's picker would get the requests of every team's rule called \
                 {} on {shared}. Remove the rule's name.",
                quoted(name)
            );
            scan.report(rule.get("name"), message);
        } else if is_generated_for_another(tenancy, name) {
            let message = format!(
                "Istio gives this name to another team's rule on {shared}, and this rule would \
                 use that one's endpoint picker. Write a name with no dots."
            );
            scan.report(rule.get("name"), message);
        }
    }
}

fn is_shared(tenancy: Tenancy<'_>, written: &WrittenHost<'_>) -> bool {
    let name = written.host.name();
    name.is_some_and(|name| tenancy.paths(name).is_some())
}

fn is_generated_for_another(tenancy: Tenancy<'_>, name: &str) -> bool {
    let Some((namespace, rest)) = name.split_once('.') else {
        return false;
    };
    let position = rest.rsplit_once('.').map(|(_, position)| position);
    position.is_some_and(|position| position.parse::<u32>().is_ok())
        && tenancy.policy.zone_team(namespace).is_some()
        && !tenancy.has_namespace(namespace)
}
