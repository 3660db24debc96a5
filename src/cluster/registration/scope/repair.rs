//! The writes that demarc's own repair may need. They are reviewed while it is up, and pass while
//! it is down.

use std::collections::BTreeSet;

use serde_json::json;

use super::resources::{ResourceKey, Resources};
use super::{Namespaces, WebhookScope};
use crate::admission::Phase;
use crate::cluster::registration::selection::in_namespaces;
use crate::gitops::flux;
use crate::glob::Glob;
use crate::k8s::kinds::FLUX_LOOPS;
use crate::k8s::names::{is_name, service_account};
use crate::policy::{Policy, Subject, Zone};

const NAMESPACES: &str = "namespaces";
const LOOPS: &str = "loops";

/// The names of the scopes that always fail open.
pub const SCOPES: [&str; 2] = [NAMESPACES, LOOPS];

/// The scopes for the spared namespaces' own objects, and for the loops that may apply demarc.
pub fn scopes(policy: &Policy, resources: &Resources<'_>, phase: Phase) -> [WebhookScope; 2] {
    let namespaces = resources.only(is_namespace);
    let loops = resources.only(is_loop);
    let in_homes = in_namespaces(&homes(policy));
    [
        WebhookScope {
            name: NAMESPACES,
            rules: namespaces.rules_of(phase),
            condition: namespaces.condition(),
            namespaces: Namespaces::Spared,
        },
        WebhookScope {
            name: LOOPS,
            rules: loops.rules_of(phase),
            condition: Some(both(loops.condition(), in_homes)),
            namespaces: Namespaces::Unspared,
        },
    ]
}

/// The resources' condition, less the writes that the scope of loops takes.
pub fn remaining_condition(policy: &Policy, resources: &Resources<'_>) -> Option<String> {
    if !resources.wanted.keys().any(is_loop) {
        return resources.condition();
    }
    let is_no_home_loop = format!(
        "!(request.resource.group in {} && {})",
        json!(FLUX_LOOPS.map(|kind| kind.group)),
        in_namespaces(&homes(policy))
    );
    Some(both(resources.condition(), is_no_home_loop))
}

fn both(first: Option<String>, second: String) -> String {
    match first {
        Some(first) => format!("{first} && {second}"),
        None => second,
    }
}

fn is_namespace((group, name): &ResourceKey) -> bool {
    group.is_empty() && name.split('/').next() == Some("namespaces")
}

fn is_loop((group, _): &ResourceKey) -> bool {
    FLUX_LOOPS.iter().any(|kind| kind.group == group)
}

/// The namespaces in which the platform's loops can be: Flux's own, those of the platform's
/// accounts, and its zone.
fn homes(policy: &Policy) -> Vec<Glob> {
    let mut names: BTreeSet<&str> = BTreeSet::from_iter(flux::TOOL.namespace);
    names.extend(policy.provenance.flux_namespace.as_deref());
    for (subject, team) in &policy.members.all {
        if let Subject::User(user) = subject
            && *team == policy.platform
            && let Some((namespace, _)) = service_account(user.as_str())
        {
            names.insert(namespace);
        }
    }
    names.retain(|name| is_name(name) && matches!(policy.zone(name), Zone::Unassigned));
    let zone = policy.platform_namespaces.iter().cloned();
    names.into_iter().map(Glob::literal).chain(zone).collect()
}
