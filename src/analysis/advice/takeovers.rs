//! Exceptions that let a tenant take a neighbour's host.

use crate::glob::Glob;
use crate::policy::{Exception, Policy, Team, Tenant, ValueGlob};
use crate::source::{Diagnostic, Severity};

const RULE: &str = "isolation/host";

pub fn takeovers(policy: &Policy) -> Vec<Diagnostic> {
    let tenants = Vec::from_iter(
        policy
            .teams()
            .iter()
            .filter_map(|team| Some((team, team.tenant.as_ref()?))),
    );
    policy
        .exceptions
        .written()
        .filter(|exception| exception.rules.contains(&RULE))
        .filter_map(|exception| takeover(exception, &tenants))
        .collect()
}

/// A namespace of the tenant in which the Exception holds. One that is for an operator counts,
/// since a tenant steers it.
fn home(exception: &Exception, team: &Team, tenant: &Tenant) -> Option<String> {
    if !exception.only_teams().is_empty() && !exception.only_teams().contains(&team.id) {
        return None;
    }
    let anywhere = [Glob::new("*")];
    let named = if exception.objects.namespaces.is_empty() {
        &anywhere[..]
    } else {
        &exception.objects.namespaces
    };
    tenant
        .namespaces
        .iter()
        .find_map(|own| named.iter().find_map(|glob| own.overlap(glob)))
}

/// A neighbour, and what of its own the Exception gives away.
fn victim<'p>(
    exception: &Exception,
    team: &Team,
    tenant: &Tenant,
    home: &str,
    tenants: &[(&'p Team, &'p Tenant)],
) -> Option<(&'p Team, String)> {
    // A route for `*` still stays inside the paths that its tenant has of that.
    let has_paths = tenant
        .hosts
        .iter()
        .any(|grant| grant.host.name() == Some("*") && !grant.paths.is_empty());
    let is_confined = |value: &&ValueGlob| value.is_lone_star() && has_paths;
    let values = Vec::from_iter(
        exception
            .values
            .iter()
            .filter(|it| !is_confined(it))
            .map(|it| it.as_hosts(home)),
    );
    let is_lifted = |name: &&str| {
        exception.values.is_empty()
            || (*name != "*"
                && values
                    .iter()
                    .any(|it| it.overlap(&Glob::new(name)).is_some()))
    };
    let mut neighbours = tenants.iter().filter(|(other, _)| other.id != team.id);
    let public = neighbours.clone().find_map(|(other, theirs)| {
        Some((
            *other,
            theirs
                .hosts
                .iter()
                .filter_map(|grant| grant.host.name())
                .find(is_lifted)?
                .to_owned(),
        ))
    });
    let of_service = |(other, theirs): &(&'p Team, &'p Tenant)| {
        (exception.values.is_empty()
            || theirs
                .namespaces
                .iter()
                .any(|it| gives_service_in(&values, it)))
        .then(|| (*other, "a service".to_owned()))
    };
    public.or_else(|| neighbours.find_map(of_service))
}

/// A warning that names the first tenant whom the Exception lets take a host.
fn takeover(exception: &Exception, tenants: &[(&Team, &Tenant)]) -> Option<Diagnostic> {
    let mut takers = tenants
        .iter()
        .filter_map(|(team, tenant)| Some((team, tenant, home(exception, team, tenant)?)));
    let (taker, (owner, host)) = takers.find_map(|(team, tenant, home)| {
        Some((team, victim(exception, team, tenant, &home, tenants)?))
    })?;
    let cure = if exception.values.is_empty() {
        "Name what it is for under `values`"
    } else {
        "Narrow its `values`"
    };
    let message = format!(
        "exception {} lets tenant {} take neighbours' hosts, such as {host} of tenant {}. \
         {cure}, or grant the host by `paths` instead.",
        exception.name, taker.name, owner.name
    );
    Some(Diagnostic::new(
        Severity::Warning,
        message,
        Some(exception.location.clone()),
    ))
}

/// Whether one of an Exception's values is aimed at the services of this namespace.
fn gives_service_in(values: &[Glob], namespace: &Glob) -> bool {
    let services = Glob::new(&format!("*.{namespace}.svc.*"));
    let is_aimed = |value: &&Glob| value.as_str().contains(&format!(".{namespace}.svc"));
    values
        .iter()
        .filter(is_aimed)
        .any(|value| value.overlap(&services).is_some())
}
