use std::collections::HashSet;

use serde_json::json;

use crate::engine::prelude::*;
use crate::mesh::export::{is_private, stays_in};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/export",
        summary: "What a tenant configures for its own callers stays in its namespace.",
        mode: Mode::Enforce,
        kinds: &[VIRTUAL_SERVICE, DESTINATION_RULE, SERVICE_ENTRY],
        parameters: &[Parameter {
            name: "default",
            of_type: ParameterType::OneOf(&["private"]),
            default: None,
            meaning: "With `private`, a missing exportTo is patched in where one is needed. A \
                 written one is never changed, nor is a generated object.",
        }],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Without `exportTo`, an object applies to every namespace. These must be private:

| Kind | When |
|---|---|
| VirtualService | It names no gateway but `mesh`, and has an outbound host or destination. Or it has `destinationSubnets`. Or it has a public host, and a `tcp` or `tls` route that holds on `mesh`: Istio applies that route to anyone's ServiceEntry for a wildcard above the host. That one may also be exported to the tenant's other namespaces, and to its gateways'. |
| DestinationRule | Its host is outbound. Or it sets `credentialName`, a certificate or key file, `tunnel` or `proxyProtocol`, which resolve inside every caller's proxy. |
| ServiceEntry | Always, or it opens that egress for the whole mesh. |

An object is private when `exportTo` is non-empty and holds only `.`, its own namespace or `~`, or when it is a
DestinationRule with a `workloadSelector`. Do not make everything private: a private VirtualService never reaches a
shared gateway. So one that has such a route and names a shared gateway is not patched: split it in two.

```yaml
exportTo: ["."]
```
"#,
    check: Check::Tenant(check, AlreadyThere::Rollout),
};

const RESOLVED_BY_CALLERS: [&str; 5] = [
    "credentialName",
    "clientCertificate",
    "privateKey",
    "caCertificates",
    "caCrl",
];

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    let Some(cause) = cause(scan, tenancy).or_else(|| public_stream(scan, tenancy)) else {
        return;
    };
    let export = spec.get("exportTo");
    let has_default = scan.settings.has("default");
    if is_private(scan.request.kind, spec, tenancy.namespace) {
        let is_selective =
            scan.request.kind == DESTINATION_RULE && spec.get("workloadSelector").exists();
        if has_default
            && !is_selective
            && export.is_list()
            && export.children().map(Node::peek_text).eq([Some(".")])
        {
            scan.saw_default(export);
        }
        return;
    }
    let is_stream = cause.is_list() && matches!(cause.key(), "tcp" | "tls");
    let because = if is_stream {
        format!(
            "its `{}` route for a public host would take over others' egress to wildcards \
             above it",
            cause.key()
        )
    } else if cause.is_list_entry() || cause.key() == "host" {
        format!(
            "it configures calls to {}",
            quoted(cause.peek_text().unwrap_or_default())
        )
    } else if scan.request.kind == SERVICE_ENTRY {
        "it opens egress".to_owned()
    } else {
        format!("it sets {}", cause.path())
    };
    let problem = format!(
        "this {} applies beyond your namespace, and {because}.",
        scan.request.kind.name
    );
    let is_shared = |name: &str| {
        virtual_service::resolve_gateway(name, tenancy.namespace).0 != tenancy.namespace
    };
    if is_stream
        && virtual_service::gateways(spec)
            .filter_map(Node::text)
            .any(is_shared)
    {
        let cure = "Keep that route off `mesh` here, and give your own callers a second \
             VirtualService with `exportTo: [\".\"]`.";
        return scan.report(export, format!("{problem} {cure}"));
    }
    let message = format!("{problem} Write `exportTo: [\".\"]`.");
    let default = (has_default && !export.exists()).then(|| DefaultValue {
        value: json!(["."]),
        remedy: format!("set to [\".\"], since {because}."),
    });
    scan.report_missing(export, message, default);
}

/// The value for which the object must be private.
fn cause<'a>(scan: &Scan<'a>, tenancy: Tenancy<'_>) -> Option<Node<'a>> {
    let spec = scan.spec();
    let is_outbound = |node: &Node<'_>| {
        WrittenHost::short_or_full(*node).is_some_and(|host| tenancy.is_outbound(&host))
    };
    match scan.request.kind {
        VIRTUAL_SERVICE => {
            let matches = virtual_service::routes(spec).flat_map(|route| route.each("match"));
            let subnets = matches
                .map(|one| one.get("destinationSubnets"))
                .find(|subnets| subnets.has_items());
            if subnets.is_some() || !virtual_service::is_local(spec) {
                return subnets;
            }
            let host = virtual_service::hosts(spec)
                .find(|(_, host)| tenancy.is_outbound(host) && !tenancy.is_public(host));
            let mut destinations =
                virtual_service::destinations(spec).map(|destination| destination.get("host"));
            let is_sibling = |node: &Node<'_>| {
                WrittenHost::full(*node).is_some_and(|host| tenancy.is_sibling(&host))
            };
            host.map(|(node, _)| node)
                .or_else(|| destinations.find(|node| is_outbound(node) && !is_sibling(node)))
        }
        DESTINATION_RULE => {
            let files = destination_rule::tls_blocks(spec)
                .flat_map(|tls| RESOLVED_BY_CALLERS.map(|key| tls.get(key)));
            let wrappers = destination_rule::traffic_policies(spec)
                .flat_map(|it| [it.get("tunnel"), it.get("proxyProtocol")]);
            let is_set = |node: &Node<'_>| node.exists() && node.peek_text() != Some("");
            Some(spec.get("host"))
                .filter(is_outbound)
                .or_else(|| files.chain(wrappers).find(is_set))
        }
        _ => Some(spec),
    }
}

/// The list of `tcp` or `tls` routes, if sidecars get one of them for a public host.
fn public_stream<'a>(scan: &Scan<'a>, tenancy: Tenancy<'_>) -> Option<Node<'a>> {
    let spec = scan.spec();
    if scan.request.kind != VIRTUAL_SERVICE {
        return None;
    }
    // Only other tenants' sidecars would be harmed, and a shared gateway must get the object.
    let gateways = virtual_service::gateways(spec).filter_map(Node::text);
    let of_gateways: HashSet<&str> = gateways
        .map(|it| virtual_service::resolve_gateway(it, tenancy.namespace).0)
        .collect();
    let is_harmless = |namespace: &str| has_no_neighbours(tenancy, namespace, &of_gateways);
    if spec.get("exportTo").has_items()
        && spec
            .each("exportTo")
            .all(|it| it.text().is_some_and(is_harmless))
    {
        return None;
    }
    let is_on_mesh =
        |list: &&str| !virtual_service::matches_on(spec, list, |name| name == "mesh").is_empty();
    let list = ["tcp", "tls"].into_iter().find(is_on_mesh)?;
    virtual_service::hosts(spec)
        .any(|(_, host)| tenancy.is_public(&host))
        .then(|| spec.get(list))
}

/// Whether an entry of `exportTo` reaches only the tenant's own namespaces, or its gateways'.
fn has_no_neighbours(tenancy: Tenancy<'_>, entry: &str, of_gateways: &HashSet<&str>) -> bool {
    match tenancy.policy.zone(entry) {
        _ if stays_in(entry, tenancy.namespace) => true,
        _ if entry == "*" => false,
        Zone::Tenant(team, _) => team.id == tenancy.team.id,
        Zone::Platform => of_gateways.contains(entry),
        Zone::Unassigned => false,
    }
}
