//! What istiod makes of the listeners of a tenant's Gateway or ListenerSet. Each becomes a port of
//! the gateway's Service.

use super::pods;
use crate::engine::prelude::*;
use crate::policy::GatewayGrant;

const PROTOCOLS: [&str; 5] = ["HTTP", "HTTPS", "TLS", "TCP", "UDP"];

/// The longest name of a Service's port. istiod cuts a longer one, which may then end in a dash.
const MAX_NAME_LENGTH: usize = 63;

/// Checks what holds on any gateway, the tenant's own included.
pub fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    for listener in scan.spec().each("listeners") {
        let protocol = listener.get("protocol");
        if protocol.text().is_some_and(|text| !is_one_word(text)) {
            scan.report(protocol, unknown_protocol());
        }
        let options = listener.get("tls").get("options");
        let mode = options.get("gateway.istio.io/listener-protocol");
        if mode.text() == Some("auto-passthrough") {
            scan.report(mode, pods::between_networks(tenancy));
        }
    }
}

/// Checks a listener on another team's gateway, where one bad port keeps istiod from updating the
/// Service for everyone.
pub fn check_shared(
    scan: &Scan<'_>,
    tenancy: Tenancy<'_>,
    listener: Node<'_>,
    grant: &GatewayGrant,
) {
    let (name, protocol) = (listener.get("name"), listener.get("protocol"));
    if name.text().is_some_and(|name| name.len() > MAX_NAME_LENGTH) {
        let message = format!(
            "this becomes the name of a port of gateway {grant}. Shorten it to {MAX_NAME_LENGTH} \
             characters."
        );
        scan.report(name, message);
    }
    let text = protocol.text();
    if text.is_some_and(|text| is_one_word(text) && !PROTOCOLS.contains(&text)) {
        scan.report(protocol, unknown_protocol());
    }
    if gateway_api::takes_its_port(listener) {
        let port = listener.get("port");
        return super::check_port(scan, tenancy, port, port.number(), grant);
    }
    let hostname = WrittenHost::full(listener.get("hostname"));
    super::check_hosts(scan, tenancy, listener, grant, hostname.into_iter());
    check_common_port(scan, tenancy, listener, grant);
}

/// Checks the port of a listener that is told from others by its host.
fn check_common_port(
    scan: &Scan<'_>,
    tenancy: Tenancy<'_>,
    listener: Node<'_>,
    grant: &GatewayGrant,
) {
    let port = listener.get("port");
    let number = port.number();
    if has_port(grant, number)
        || (gateway_api::is_on_usual_port(listener) && !is_anyones(scan.policy, grant, number))
    {
        return;
    }
    let message = format!(
        "this port is not yours on gateway {grant}. Tenants share 80 for HTTP, and 443 for HTTPS \
         and TLS, unless one is granted it. Use that, or a port that is yours there ({}), or ask \
         {} for one.",
        listed(&grant.ports),
        tenancy.platform()
    );
    scan.report(port, message);
}

/// Whether any tenant is granted the port on this gateway.
fn is_anyones(policy: &Policy, gateway: &GatewayGrant, port: Option<f64>) -> bool {
    let tenants = policy.teams().iter().filter_map(|it| it.tenant.as_ref());
    tenants
        .filter_map(|tenant| tenant.gateway(&gateway.namespace, &gateway.name))
        .any(|grant| has_port(grant, port))
}

pub fn has_port(grant: &GatewayGrant, port: Option<f64>) -> bool {
    grant.ports.iter().any(|own| Some(f64::from(*own)) == port)
}

/// Whether it stays one value where istiod pastes it, with no quotes, into YAML.
fn is_one_word(protocol: &str) -> bool {
    let mut bytes = protocol.bytes();
    bytes.all(|byte| byte.is_ascii_alphanumeric() || b"-./".contains(&byte))
}

fn unknown_protocol() -> String {
    format!(
        "istiod pastes this into the gateway's Service, which it would alter or break. Write one \
         of {}.",
        listed(PROTOCOLS)
    )
}
