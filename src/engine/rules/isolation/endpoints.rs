use crate::engine::prelude::*;
use crate::mesh::Host;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/endpoints",
        summary: "Endpoints that a tenant lists by hand are within its egress.",
        mode: Mode::Enforce,
        kinds: &[ENDPOINT_SLICE, ENDPOINTS],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
A Service leads to whichever addresses its EndpointSlices list. With a neighbour's pod there, a tenant's route publishes
that pod. With a neighbour's cluster IP behind a headless Service, every sidecar sends that neighbour's calls astray.

- Each address, ready or not, is within the Tenant's `egress`. Only a CIDR there covers an IP.
- A name in a slice of type `FQDN` is an own full name, or within `egress`.
- No `targetRef` is in another namespace. Istio would give the endpoint that pod's identity.
- The label `kubernetes.io/service-name` is a plain name, since a slice serves only a Service of its own namespace.

An address does not show whose pod it is, and a `targetRef` does not prove it, so the tenant's own pods are refused too.
Give the Service a `selector`. Kubernetes then writes the slices, and demarc is not called for them, nor for those that it
mirrors from an Endpoints object. A program that lists its own pod, such as Patroni, needs an Exception for its account.

```yaml
kind: EndpointSlice
metadata: {name: db, labels: {kubernetes.io/service-name: db}}
addressType: IPv4
endpoints: [{addresses: [203.0.113.7]}]  # with `egress: [203.0.113.0/24]`
```
"#,
    check: Check::Tenant(check, AlreadyThere::Body(STEERING_LABELS)),
};

const SERVICE_LABEL: &str = "kubernetes.io/service-name";

/// The labels that say which Service the addresses serve, and whether a controller keeps them
/// current. A slice that is taken from its controller keeps an address after its pod has gone.
const STEERING_LABELS: &[&str] = &[
    SERVICE_LABEL,
    "multicluster.kubernetes.io/service-name",
    "endpointslice.kubernetes.io/managed-by",
    "endpointslice.kubernetes.io/skip-mirror",
];

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    if scan.request.kind == ENDPOINT_SLICE {
        check_slice(scan, tenancy);
        return;
    }
    for subset in scan.object.each("subsets") {
        let ready = subset.each("addresses");
        for endpoint in ready.chain(subset.each("notReadyAddresses")) {
            check_address(scan, tenancy, endpoint.get("ip"));
            check_target(scan, tenancy, endpoint);
        }
    }
}

fn check_slice(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let label = scan.object.get("metadata").get("labels").get(SERVICE_LABEL);
    if let Some(name) = label.text().filter(|name| name.contains('.')) {
        let message = format!(
            "{} is no Service's name. Write the plain name of a Service of namespace {}.",
            quoted(name),
            tenancy.namespace
        );
        scan.report(label, message);
    }
    for endpoint in scan.object.each("endpoints") {
        for address in endpoint.each("addresses") {
            check_address(scan, tenancy, address);
        }
        check_target(scan, tenancy, endpoint);
    }
}

fn check_address(scan: &Scan<'_>, tenancy: Tenancy<'_>, node: Node<'_>) {
    let Some(address) = WrittenHost::full(node) else {
        return;
    };
    if tenancy.admits(&address, Wanted::OWN_OR_EGRESS) {
        return;
    }
    let mut message = tenancy.explain(&address, Wanted::OWN_OR_EGRESS);
    if matches!(address.host, Host::Addresses(_)) {
        message += " For pods of your own, remove this object and give the Service a `selector`.";
    }
    scan.report(node, message);
}

fn check_target(scan: &Scan<'_>, tenancy: Tenancy<'_>, endpoint: Node<'_>) {
    let node = endpoint.get("targetRef").get("namespace");
    let namespace = node.text().unwrap_or_default();
    if !namespace.is_empty() && namespace != tenancy.namespace {
        let message = format!(
            "this endpoint poses as a pod of {}. Remove its `targetRef`.",
            tenancy.owner_of(namespace)
        );
        scan.report(node, message);
    }
}
