//! The relatives that a write's verdict should not take from the cache. A loop applies a commit's
//! objects milliseconds apart, which is faster than any cache.

use super::budget;
use crate::engine::custom;
use crate::engine::modes::{Modes, has_ambient_mode};
use crate::engine::prelude::*;
use crate::engine::review::AsRelatives;
use crate::engine::rules::baseline::network;
use crate::engine::rules::isolation;
use crate::mesh::relative::{self, Relative, Shape};

/// Relatives that are to be read from the API server, all in one namespace.
pub struct Query {
    pub namespace: String,
    pub kinds: Vec<Kind<'static>>,
}

/// The relatives that the cache may be too slow to show for this write. `None` if the write changes
/// nothing that depends on them.
pub fn to_read(review: &Review<'_>) -> Option<Query> {
    let mut kinds: Vec<Kind<'static>> = of_built_in_rules(review);
    // One commit may label a Namespace and fill it, so the cache serves only where the read fails.
    if custom::read_namespace(review) {
        kinds.push(NAMESPACE);
    }
    kinds.sort();
    kinds.dedup();
    (!kinds.is_empty()).then(|| Query {
        namespace: review.request.namespace.to_owned(),
        kinds,
    })
}

fn of_built_in_rules(review: &Review<'_>) -> Vec<Kind<'static>> {
    let (policy, request) = (review.policy, review.request);
    let is_relative = relative::KINDS.contains(&request.kind);
    let modes = Modes::of(policy, request);
    let lacks_home = modes.ambient && request.home().is_none();
    let lacks_network = network::is_unlimited(policy, request);
    if !(is_relative || lacks_home || lacks_network)
        || !request.subresource.is_empty()
        || request.kind == NAMESPACE
        || review.identity.role != Role::Writer
    {
        return Vec::new();
    }
    let mut kinds = Vec::from_iter(lacks_home.then_some(NAMESPACE));
    if lacks_network || (lacks_home && WORKLOADS.contains(&request.kind)) {
        kinds.push(NETWORK_POLICY);
    }
    if is_relative {
        let AsRelatives { old, new, .. } = review.as_relatives();
        if let Some(changed) = new.as_ref().or(old.as_ref()).filter(|_| new != old) {
            kinds.extend(new.iter().flat_map(|new| of_pairs(review, new)));
            if has_ambient_mode(policy, request) {
                kinds.extend(of_waypoints(changed, request.home(), modes));
            }
        }
    }
    kinds
}

/// The kinds that could complete a crash with the object, or multiply its cost.
fn of_pairs(review: &Review<'_>, new: &Relative) -> Vec<Kind<'static>> {
    let is_on = |rule: &Rule| review.mode(&rule.spec) != Mode::Off;
    let mut kinds = Vec::new();
    if is_on(&isolation::istiod::RULE) {
        kinds.extend(isolation::istiod::partner_kinds(new));
    }
    if matches!(review.zone, Zone::Tenant(..)) && is_on(&isolation::cost::RULE) {
        kinds.extend(budget::multiplying_kinds(new));
    }
    kinds
}

/// The kinds that say which waypoint the object's calls pass, or whose calls pass it.
fn of_waypoints(
    object: &Relative,
    home: Option<&Relative>,
    modes: Modes,
) -> &'static [Kind<'static>] {
    let is_bound = home
        .into_iter()
        .chain([object])
        .any(|it| !it.binding.waypoints.is_empty());
    match &object.shape {
        Shape::Gateway(gateway) if gateway.is_waypoint => &[NAMESPACE, SERVICE_ENTRY],
        Shape::Service(_) if is_bound => &[
            GATEWAY,
            VIRTUAL_SERVICE,
            DESTINATION_RULE,
            AUTHORIZATION_POLICY,
        ],
        Shape::Entry(entry) if is_bound || !entry.following.is_empty() => {
            &[GATEWAY, AUTHORIZATION_POLICY]
        }
        Shape::Access(access) if !access.targets.is_empty() => &[SERVICE, SERVICE_ENTRY, GATEWAY],
        Shape::Access(access) if access.denies && modes.ambient => &[SERVICE, GATEWAY],
        Shape::Routes(routes) if !routes.targets.is_empty() || !routes.is_on_gateway => {
            &[SERVICE, SERVICE_ENTRY, GATEWAY]
        }
        Shape::Rule(_) if modes.ambient => &[SERVICE, SERVICE_ENTRY, GATEWAY],
        _ => &[],
    }
}
