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

/// Judges a URL or a `host:port` that the operator calls, or a list of them with commas.
pub fn addresses(tenancy: Tenancy<'_>, text: &str) -> Option<String> {
    let later_urls = text.split(',').skip(1);
    let later_urls = later_urls.filter(|part| without_scheme(part).is_some());
    let lists = [text].into_iter().chain(later_urls).map(authority);
    lists
        .flat_map(|hosts| hosts.split(','))
        .find_map(|host| address(tenancy, host))
}

/// What follows `scheme://`, if the text starts with that.
fn without_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.trim_start().split_once("://")?;
    (!scheme.contains([',', '/', '?', '#'])).then_some(rest)
}

/// The hosts and ports of a URL, whose scheme may be left out.
fn authority(url: &str) -> &str {
    let rest = without_scheme(url).unwrap_or(url);
    let with_user = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    with_user.rsplit('@').next().unwrap_or(with_user)
}

/// Judges a URL whose host the operator reads as `service.namespace`, whatever follows.
pub fn pods(tenancy: Tenancy<'_>, url: &str) -> Option<String> {
    let written = WrittenHost::of_authority(authority(url));
    let mut labels = written.text.split('.');
    service(tenancy, written.text, labels.next()?, labels.next()?)
}

/// Judges a URL to which the operator sends its own credentials, so that no tenant may serve it. A
/// wildcard in `egress` can cover a name that anyone may register, and so can a short service name.
pub fn login(tenancy: Tenancy<'_>, url: &str) -> Option<String> {
    let written = WrittenHost::of_authority(authority(url));
    let is_trusted = match tenancy.resolved_service(&written) {
        Some((_, namespace)) => {
            written.text.contains(".svc")
                && !matches!(tenancy.policy.zone(namespace), Zone::Tenant(..))
        }
        None => {
            tenancy.tenant.egress.contains(&written.host)
                && !tenancy.is_public(&written)
                && !tenancy.is_foreign(&written.host)
        }
    };
    if is_trusted {
        return None;
    }
    Some(format!(
        "the operator would send its own credentials to {}. Log in with an account of your own, \
         name a service outside the tenants' namespaces as `NAME.NAMESPACE.svc`, or ask {} to add \
         this very host to your `egress`.",
        quoted(written.text),
        tenancy.platform()
    ))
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
    let (name, namespace) = match tenancy.resolved_service(&written) {
        Some(found) => found,
        None => service_of_pod(tenancy, &written)?,
    };
    service(tenancy, written.text, name, namespace)
}

/// Judges a service that the operator calls, under the name `host`.
fn service(tenancy: Tenancy<'_>, host: &str, name: &str, namespace: &str) -> Option<String> {
    if !tenancy.is_neighbours(namespace) || tenancy.may_call(namespace, name) {
        return None;
    }
    let (shown, platform) = (quoted(host), tenancy.platform());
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
    if name.is_empty() || starts_with_own_namespace(tenancy, name) {
        return None;
    }
    Some(format!(
        "all objects that name {} share one load balancer, whoever they belong to. Start the name \
         with your namespace, as in `{}-public`.",
        quoted(name),
        tenancy.namespace
    ))
}

/// Whether the longest namespace of any team that the name starts with is the tenant's.
pub fn starts_with_own_namespace(tenancy: Tenancy<'_>, name: &str) -> bool {
    let starts = name
        .match_indices('-')
        .filter(|(dash, _)| *dash <= MAX_NAMESPACE_LENGTH)
        .filter_map(|(dash, _)| name.get(..dash));
    let longest = starts
        .chain([name])
        .rfind(|start| tenancy.policy.zone_team(start).is_some());
    longest.is_some_and(|start| tenancy.has_namespace(start))
}
