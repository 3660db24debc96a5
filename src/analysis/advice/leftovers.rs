//! What a policy still says of namespaces that are in no zone, as it does once a Tenant has left.

use crate::glob::Glob;
use crate::policy::{Policy, Zone};
use crate::source::{Diagnostic, Location, Severity};
use crate::text::listed;

const CURE: &str = "If a Tenant has left, remove it too.";

/// These are notes, since an operator's namespace is in no zone either.
pub fn leftovers(policy: &Policy) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for claim in &policy.claims.documents {
        let what = format!("claim {}", claim.name);
        let namespaces = claim.objects.only_namespaces();
        notes.extend(of_match(policy, &what, namespaces, claim.location.as_ref()));
    }
    for exception in policy.exceptions.written() {
        // Such an Exception is how a writer is let into a namespace of no zone.
        if exception.rules.contains(&"zone/unassigned") {
            continue;
        }
        let what = format!("exception {}", exception.name);
        let namespaces = exception.objects.only_namespaces();
        notes.extend(of_match(
            policy,
            &what,
            namespaces,
            Some(&exception.location),
        ));
    }
    for team in policy.teams() {
        for gateway in team.tenant.iter().flat_map(|tenant| &tenant.gateways) {
            if matches!(policy.zone(&gateway.namespace), Zone::Unassigned) {
                let message = format!(
                    "tenant {}: its gateway {gateway} is in a namespace of no zone. {CURE}",
                    team.name
                );
                let location = Some(team.location.clone());
                notes.push(Diagnostic::new(Severity::Note, message, location));
            }
        }
    }
    notes
}

fn of_match(
    policy: &Policy,
    what: &str,
    namespaces: &[Glob],
    location: Option<&Location>,
) -> Option<Diagnostic> {
    let outside = Vec::from_iter(namespaces.iter().filter(|it| is_outside(policy, it)));
    if outside.is_empty() {
        return None;
    }
    let message = format!("{what} names {}, of no zone. {CURE}", listed(outside));
    Some(Diagnostic::new(Severity::Note, message, location.cloned()))
}

/// Whether the glob can match no namespace of a zone, and none of Kubernetes' own.
fn is_outside(policy: &Policy, glob: &Glob) -> bool {
    if glob.as_str().starts_with("kube-") {
        return false;
    }
    if glob.is_literal() {
        return matches!(policy.zone(glob.as_str()), Zone::Unassigned);
    }
    let tenants = policy.teams().iter().flat_map(|team| &team.tenant);
    let mut zoned = tenants
        .flat_map(|tenant| &tenant.namespaces)
        .chain(&policy.platform_namespaces);
    !glob.matches(&policy.root_namespace) && zoned.all(|it| it.overlap(glob).is_none())
}
