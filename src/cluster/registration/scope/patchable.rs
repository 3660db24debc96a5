//! The writes of mesh kinds that a policy can patch.

use super::resources::{MAX_ALTERNATIVES, Resources};
use crate::cluster::registration::conditions::any;
use crate::cluster::registration::names::ResourceNames;
use crate::cluster::registration::selection::{ALWAYS, in_namespaces, labelled, where_matched};
use crate::engine::{self, RULES};
use crate::gitops::flux;
use crate::glob::Glob;
use crate::k8s::{Kind, kinds};
use crate::policy::{Policy, Settings, Zone};

/// The mesh resources that the policy can patch, or `None` if that may be any of them.
pub(super) fn mesh<'a>(policy: &Policy, names: &'a ResourceNames) -> Option<Resources<'a>> {
    if policy.provenance.stamps {
        return None;
    }
    let mut resources = Resources::new(names);
    let mut add = |kind: Kind<'_>, test: String| {
        resources
            .wanted
            .entry(resources.key(kind, ""))
            .or_default()
            .insert(test)
    };
    for claim in &policy.claims.documents {
        if claim.objects.kinds.is_empty() && claim.may_patch() {
            return None;
        }
        for kind in claim
            .objects
            .kinds
            .iter()
            .map(|kind| Kind::parse(kind))
            .filter(|kind| kind.is_mesh())
        {
            // The resource of a kind that demarc does not know would be a guess.
            if (claim.may_patch() || policy.settles(kind)) && !kind.is_known() {
                return None;
            } else if policy.settles(kind) {
                add(kind, ALWAYS.to_owned());
            } else if claim.may_patch() {
                add(kind, where_matched(&claim.objects, kind));
            }
        }
    }
    if engine::holds_settings_back(policy) {
        add(kinds::DESTINATION_RULE, labelled(flux::NAME_LABEL));
    }
    for (position, rule) in RULES.iter().enumerate() {
        let has_default =
            |settings: &[Settings]| settings.get(position).is_some_and(engine::has_default);
        let tenants = policy
            .teams()
            .iter()
            .filter_map(|team| Some((team, team.tenant.as_ref()?)));
        let tenants = tenants
            .filter(|(team, tenant)| has_default(policy.settings(Zone::Tenant(team, tenant))));
        let namespaces: Vec<Glob> = tenants
            .flat_map(|(_, tenant)| tenant.namespaces.clone())
            .collect();
        let is_everywhere =
            has_default(policy.settings(Zone::Platform)) || namespaces.len() > MAX_ALTERNATIVES;
        for kind in rule.spec.kinds {
            if is_everywhere {
                add(*kind, has_gap(rule.spec.id, *kind));
            } else if !namespaces.is_empty() {
                add(
                    *kind,
                    format!(
                        "{} && {}",
                        in_namespaces(&namespaces),
                        has_gap(rule.spec.id, *kind)
                    ),
                );
            }
        }
    }
    Some(resources)
}

/// CEL that is true of every object that the rule's default could go into. No schema has been
/// applied yet, so it must not fail on a value of the wrong type.
fn has_gap(rule: &str, kind: Kind<'_>) -> String {
    match (rule, kind) {
        ("route/timeout", kinds::VIRTUAL_SERVICE) => some_route_lacks("http", &["timeout"]),
        ("route/timeout", kinds::HTTP_ROUTE) => some_route_lacks("rules", &["timeouts", "request"]),
        ("isolation/export", _) => lacks("object", &["spec", "exportTo"], "list"),
        _ => ALWAYS.to_owned(),
    }
}

/// CEL for whether a route in `spec.{list}` has no text at these keys.
fn some_route_lacks(list: &str, keys: &[&str]) -> String {
    let no_routes = lacks("object", &["spec", list], "list");
    let gap = lacks("route", keys, "string");
    format!("!{no_routes} && object.spec.{list}.exists(route, {gap})")
}

/// CEL for whether no value of the type is at these keys.
fn lacks(start: &str, keys: &[&str], of_type: &str) -> String {
    let mut path = start.to_owned();
    let mut tests = Vec::new();
    for key in keys {
        tests.push(format!("type({path}) != map || !has({path}.{key})"));
        path = format!("{path}.{key}");
    }
    any(tests
        .into_iter()
        .chain([format!("type({path}) != {of_type}")]))
}
