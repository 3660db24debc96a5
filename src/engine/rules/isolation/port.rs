use crate::engine::prelude::*;
use crate::engine::relatives::view::{Clash, View};
use crate::mesh::relative::{Port, Protocol, Relative, Shape};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/port",
        summary: "The protocol of a tenant's port does not break another team's calls to the same port number.",
        mode: Mode::Enforce,
        kinds: &[SERVICE, SERVICE_ENTRY],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
```yaml
kind: Service
spec: {ports: [{name: http-admin, port: 3306}]}  # a neighbour's calls to its database on 3306 now hang
```

Once any Service has HTTP on a port, every sidecar waits for the client's first bytes on that port, whatever the address.
A protocol in which the server speaks first then hangs. So a tenant's Service may not have HTTP or gRPC on a port that
another team's ServiceEntry uses for TCP, MySQL, Mongo or Redis with no single address. A ServiceEntry that comes second
is warned, since it harms only its own namespace. So is a Service on a port where another already has HTTP, so that
one ServiceEntry cannot close a common port such as 8080 to everyone.

No Service that other namespaces get may have the protocol `http_proxy`, which takes every connection to its port.
"#,
    check: Check::Relatives(check),
};

const CURE: &str = "Use another port number, name the port `tcp-…`, or annotate the Service with \
    `networking.istio.io/exportTo: \".\"` if no other namespace calls it.";

fn check(view: &View<'_>, subject: &Relative) -> Vec<Clash> {
    let is_tenants = matches!(view.zone, Zone::Tenant(..));
    let mut clashes = Vec::new();
    match &subject.shape {
        Shape::Service(ports) if subject.is_exported && is_tenants => {
            for (index, port) in ports.iter().enumerate() {
                clashes.extend(of_service_port(view, subject, index, *port));
            }
        }
        Shape::Entry(entry) if entry.takes_whole_port => {
            for (index, port) in entry.ports.iter().enumerate() {
                clashes.extend(of_entry_port(view, subject, index, *port));
            }
        }
        _ => {}
    }
    clashes
}

fn of_service_port(view: &View<'_>, service: &Relative, index: usize, port: Port) -> Option<Clash> {
    let number = port.number;
    let (with, message) = match port.protocol {
        Protocol::HttpProxy => (
            service,
            format!(
                "the protocol http_proxy would take every sidecar's connections to port {number}. {CURE}"
            ),
        ),
        Protocol::Http => {
            let entry = view
                .index
                .port_wide_entries(number)
                .find(|it| is_anothers(view, it, service))?;
            let team = view.policy.zone_owner(&entry.id.namespace);
            let message = format!(
                "HTTP on port {number} makes every sidecar wait for the client's first bytes on that port, and {team} makes \
                 plain TCP calls to it, which would hang. {CURE}"
            );
            (entry, message)
        }
        _ => return None,
    };
    Some(Clash {
        with: with.id.clone(),
        path: path(index),
        message,
        is_advice: port.protocol == Protocol::Http && has_http_already(view, service, number),
    })
}

/// Whether another Service has HTTP on the port. Among files, the team's own may be new too.
fn has_http_already(view: &View<'_>, service: &Relative, number: u32) -> bool {
    let is_from_files = view.has_as_it_is(service);
    view.index
        .http_services(number)
        .any(|it| it.id != service.id && (!is_from_files || is_anothers(view, it, service)))
}

fn of_entry_port(view: &View<'_>, entry: &Relative, index: usize, port: Port) -> Option<Clash> {
    if port.protocol != Protocol::Opaque {
        return None;
    }
    let number = port.number;
    let service = view
        .index
        .http_services(number)
        .find(|it| is_anothers(view, it, entry))?;
    let team = view.policy.zone_owner(&service.id.namespace);
    let message = format!(
        "a Service of {team} has HTTP on port {number}, so a sidecar that gets it waits for the client's first bytes there. \
         If this server speaks first, list its addresses in `addresses`, or ask them to use another port."
    );
    Some(Clash {
        with: service.id.clone(),
        path: path(index),
        message,
        is_advice: true,
    })
}

fn is_anothers(view: &View<'_>, other: &Relative, subject: &Relative) -> bool {
    let policy = view.policy;
    policy.zone_owner(&other.id.namespace) != policy.zone_owner(&subject.id.namespace)
}

fn path(index: usize) -> Path {
    Path::of(&["spec", "ports"]).index(index)
}
