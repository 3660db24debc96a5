//! The names that an operator publishes for a tenant: in DNS, in a route or in a certificate.
//!
//! Each function returns what is wrong with a value, and what to write instead.

use crate::engine::prelude::*;
use crate::mesh::Host;

/// Judges a list with commas of the names of DNS records.
pub fn record(tenancy: Tenancy<'_>, list: &str) -> Option<String> {
    let names = list.split(',').map(str::trim);
    let mut hosts = names
        .filter(|name| !name.is_empty())
        .map(WrittenHost::literal);
    hosts.find_map(|host| unless_admitted(tenancy, &host, Wanted::WHOLE))
}

/// Judges a host of a route or a listener, which may also be an own service.
pub fn route(tenancy: Tenancy<'_>, text: &str, public: Wanted) -> Option<String> {
    let name = without_namespace(text);
    if name.is_empty() || text.ends_with("/*") {
        return None;
    }
    let wanted = Wanted {
        own: true,
        ..public
    };
    unless_admitted(tenancy, &WrittenHost::literal(name).expanded(), wanted)
}

/// Judges a listener, or a host of a server, whose names get the address of its gateway in DNS.
pub fn listener(tenancy: Tenancy<'_>, node: Node<'_>) -> Option<String> {
    let name = if !node.is_map() {
        without_namespace(node.text()?)
    } else if gateway_api::takes_its_port(node) {
        return None;
    } else {
        node.get("hostname").text().unwrap_or("*")
    };
    let written = WrittenHost::literal(name);
    if !tenancy.is_cluster_name(&written) && tenancy.is_foreign(&written.host) {
        return unless_admitted(tenancy, &written, Wanted::WHOLE);
    }
    let mut granted = tenancy.tenant.hosts.iter().map(|grant| &grant.host);
    let shared = granted.find(|host| is_shared_within(tenancy, host, &written.host))?;
    Some(format!(
        "this serves {shared}, of which you have only some paths, so the DNS record of all of it \
         would lead to this gateway. Name a host that is wholly yours, and attach the routes for \
         that one to a shared gateway."
    ))
}

/// Whether the tenant has only some paths of `granted`, and a listener for `bound` serves it.
fn is_shared_within(tenancy: Tenancy<'_>, granted: &Host<'_>, bound: &Host<'_>) -> bool {
    let narrower = if bound.covers(granted) {
        granted
    } else if granted.covers(bound) {
        bound
    } else {
        return false;
    };
    let name = narrower.name();
    name.is_some_and(|name| tenancy.paths(name).is_some())
}

/// Judges a name, an address or a SPIFFE ID in a certificate. Vault is given the names as one list
/// with commas, so each part that can be a host counts too.
pub fn certificate(tenancy: Tenancy<'_>, text: &str) -> Option<String> {
    let parts = text.split(',').map(str::trim);
    let hosts = parts.filter(|part| *part != text && part.trim_end_matches('.').contains('.'));
    let mut names = hosts.chain([text]);
    names.find_map(|name| signed_name(tenancy, name))
}

fn signed_name(tenancy: Tenancy<'_>, text: &str) -> Option<String> {
    if let Some((scheme, rest)) = text.split_once("://") {
        let mut segments = rest.split('/').skip(1);
        if !scheme.eq_ignore_ascii_case("spiffe") || segments.next() != Some("ns") {
            return None;
        }
        return super::references::namespace(tenancy, segments.next()?);
    }
    let written = WrittenHost::literal(text).expanded();
    if let Host::Addresses(addresses) = written.host {
        if addresses.addr().to_canonical().is_loopback() {
            return None;
        }
        return Some(format!(
            "{} can be anyone's address. Have a name signed, or ask {} for an Exception.",
            quoted(text),
            tenancy.platform()
        ));
    }
    // A common name can be any text, which no client takes for a host.
    let is_label = matches!(written.host, Host::Invalid(_)) && !text.contains('*');
    if is_label || is_own_in_cluster(tenancy, &written) {
        return None;
    }
    let wanted = Wanted {
        own: true,
        ..Wanted::WHOLE
    };
    unless_admitted(tenancy, &written, wanted)
}

/// Whether the name leads to a service or a StatefulSet's pod of the tenant. A namespace can have
/// the name of a top-level domain, so a host that is granted to another tenant does not count.
fn is_own_in_cluster(tenancy: Tenancy<'_>, written: &WrittenHost<'_>) -> bool {
    let of_service = tenancy.resolved_service(written).map(|(_, it)| it);
    let namespace = of_service.or_else(|| namespace_of_pod(tenancy, written));
    namespace.is_some_and(|it| tenancy.has_namespace(it)) && !tenancy.is_foreign(&written.host)
}

/// The namespace in `pod-0.service.namespace`, unless the name is granted.
fn namespace_of_pod<'w>(tenancy: Tenancy<'_>, written: &'w WrittenHost<'_>) -> Option<&'w str> {
    let (pod, service) = written.host.name()?.split_once('.')?;
    let (_, ordinal) = pod.rsplit_once('-')?;
    let (_, namespace) = service.split_once('.')?;
    let is_pod = ordinal.parse::<u32>().is_ok() && !namespace.contains('.');
    (is_pod && !tenancy.is_public(written)).then_some(namespace)
}

/// A host of Istio's Gateway without the part before a slash, which says whose routes may attach.
fn without_namespace(text: &str) -> &str {
    text.split_once('/').map_or(text, |(_, name)| name)
}

fn unless_admitted(tenancy: Tenancy<'_>, host: &WrittenHost<'_>, wanted: Wanted) -> Option<String> {
    (!tenancy.admits(host, wanted)).then(|| tenancy.explain(host, wanted))
}
