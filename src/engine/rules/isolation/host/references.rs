//! The objects and addresses that an operator reaches, with its own rights, for a tenant.
//!
//! Each function returns what is wrong with a value, and what to write instead.

use crate::engine::prelude::*;
use crate::mesh::Host;

const MAX_NAMESPACE_LENGTH: usize = 63;

/// Judges a namespace in which the operator acts.
pub fn namespace(tenancy: Tenancy<'_>, namespace: &str) -> Option<String> {
    if namespace.is_empty() || tenancy.has_namespace(namespace) {
        return None;
    }
    Some(format!(
        "this has the operator act on what belongs to {}. Name what is in namespace {}.",
        tenancy.owner_of(namespace),
        tenancy.namespace
    ))
}

/// Judges `name.namespace`. Where it has more dots, some releases of an operator take the second
/// part for the namespace, and others the last.
pub fn dotted_name(tenancy: Tenancy<'_>, text: &str) -> Option<String> {
    let (_, rest) = text.trim_end_matches(".cluster.local").split_once('.')?;
    let readings = [rest.split('.').next()?, rest.rsplit('.').next()?];
    let has_own = readings.iter().any(|it| tenancy.has_namespace(it));
    readings
        .into_iter()
        .filter(|reading| !has_own || tenancy.policy.zone_team(reading).is_some())
        .find_map(|reading| namespace(tenancy, reading))
}

/// Judges the namespace of something that the platform may keep for all tenants.
pub fn library(tenancy: Tenancy<'_>, namespace: &str) -> Option<String> {
    tenancy.is_neighbours(namespace).then(|| {
        format!(
            "this uses what belongs to {}, and its credentials. Name one in namespace {}, or one \
             that {} keeps.",
            tenancy.owner_of(namespace),
            tenancy.namespace,
            tenancy.platform()
        )
    })
}

/// Judges a URL that the operator calls, or a list with commas of `host:port`.
pub fn addresses(tenancy: Tenancy<'_>, text: &str) -> Option<String> {
    let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next()?;
    let hosts = authority.rsplit('@').next()?;
    hosts.split(',').find_map(|host| address(tenancy, host))
}

fn address(tenancy: Tenancy<'_>, authority: &str) -> Option<String> {
    let written = WrittenHost::of_authority(authority);
    let (shown, platform) = (quoted(written.text), tenancy.platform());
    if matches!(written.host, Host::Addresses(_)) && !tenancy.is_egress(&written) {
        return Some(format!(
            "the operator would call {shown}, which can be anyone's address. Write a name, or ask \
             {platform} to add the address to your `egress`."
        ));
    }
    let (service, namespace) = match tenancy.resolved_service(&written) {
        Some(found) => found,
        None => service_of_pod(tenancy, &written)?,
    };
    if !tenancy.is_neighbours(namespace) || tenancy.may_call(namespace, service) {
        return None;
    }
    Some(format!(
        "the operator would call {shown}, a service of {}. Call one of your own, or ask {platform} \
         to list it under your dependencies.",
        tenancy.owner_of(namespace)
    ))
}

/// The service and the namespace in `pod.service.namespace`, unless the name is granted.
fn service_of_pod<'w>(
    tenancy: Tenancy<'_>,
    written: &'w WrittenHost<'_>,
) -> Option<(&'w str, &'w str)> {
    let labels: Vec<&str> = written.host.name()?.splitn(4, '.').collect();
    let [_, service, namespace] = labels[..] else {
        return None;
    };
    (!tenancy.is_public(written) && !tenancy.is_egress(written)).then_some((service, namespace))
}

/// Judges a name by which the objects of any namespace share a load balancer.
pub fn group(tenancy: Tenancy<'_>, name: &str) -> Option<String> {
    let starts = name
        .match_indices('-')
        .filter(|(dash, _)| *dash <= MAX_NAMESPACE_LENGTH)
        .filter_map(|(dash, _)| name.get(..dash));
    let longest = starts
        .chain([name])
        .rfind(|start| tenancy.policy.zone_team(start).is_some());
    if name.is_empty() || longest.is_some_and(|start| tenancy.has_namespace(start)) {
        return None;
    }
    Some(format!(
        "all objects that name {} share one load balancer, whoever they belong to. Start the name \
         with your namespace, as in `{}-public`.",
        quoted(name),
        tenancy.namespace
    ))
}
