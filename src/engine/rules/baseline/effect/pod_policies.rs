//! The AuthorizationPolicies for pods that ztunnel does not enforce as they are written.

use super::{TARGET_A_SERVICE, in_ambient_mode, may_have_sidecars, waypoint_policies};
use crate::engine::prelude::*;
use crate::engine::relatives::gaps::{Gap, Refuses};
use crate::engine::relatives::scene::{Front, Scene};
use crate::mesh::relative::{Access, Relative, Shape};
use crate::mesh::waypoint::{GATEWAY_NAME_LABEL, USE_LABEL};

pub fn gap(scene: &Scene<'_>, policy: &Relative, access: &Access) -> Option<Gap> {
    if !scene.modes.ambient || selects_gateway(scene, policy) {
        return None;
    }
    beyond_ztunnel(scene, policy, access).or_else(|| callers_hidden(scene, policy, access))
}

/// Whether the selector is for the pods of a Gateway that is no waypoint. Those are Envoys.
fn selects_gateway(scene: &Scene<'_>, policy: &Relative) -> bool {
    if let Some(name) = policy.selector.0.get(GATEWAY_NAME_LABEL)
        && scene.home().is_none()
    {
        return !scene.gateways(true).contains(&name.as_str());
    }
    let mut gateways = scene.of_kind(GATEWAY).iter();
    !policy.selector.0.is_empty()
        && gateways.any(|it| {
            matches!(&it.shape, Shape::Gateway(gateway) if !gateway.is_waypoint)
                && policy.selector.contains(&it.selector)
        })
}

/// Whether the selector may be for a gateway that is yet to come, or that has no Gateway object.
fn may_select_gateway(scene: &Scene<'_>, policy: &Relative) -> bool {
    if let Some(name) = policy.selector.0.get(GATEWAY_NAME_LABEL) {
        return !scene.gateways(true).contains(&name.as_str());
    }
    let may_run_one = match scene.policy.zone(scene.namespace) {
        Zone::Tenant(_, tenant) => tenant.may_write(ISTIO_GATEWAY),
        _ => true,
    };
    let is_for_app = |front: &Front<'_>| {
        let selector = &front.object.selector;
        !selector.0.contains_key("istio") && policy.selector.contains(selector)
    };
    may_run_one && !scene.fronts().iter().any(is_for_app)
}

/// The gap of a policy that only an Envoy can enforce.
fn beyond_ztunnel(scene: &Scene<'_>, policy: &Relative, access: &Access) -> Option<Gap> {
    let (path, what) = access.needs_envoy.as_ref()?;
    let message = format!(
        "{} ztunnel enforces a policy for pods, and it does not know {what}. Put the Service \
         behind a waypoint with the label `{USE_LABEL}`, and write the same rules with \
         {TARGET_A_SERVICE} in place of `selector`.",
        in_ambient_mode(scene)
    );
    let refuses = if may_have_sidecars(scene) || may_select_gateway(scene, policy) {
        Refuses::Nothing
    } else if access.denies && !has_successor(scene, policy, access) {
        Refuses::Opener
    } else {
        Refuses::Itself
    };
    Some(Gap::warning("ztunnel", path.clone(), message).refusing(refuses))
}

/// Whether a waypoint denies the same requests on the way to the pods that the policy is for.
fn has_successor(scene: &Scene<'_>, policy: &Relative, access: &Access) -> bool {
    let mut others = scene.of_kind(AUTHORIZATION_POLICY).iter();
    others.any(|other| match &other.shape {
        Shape::Access(it)
            if it.denies && !it.targets.is_empty() && it.requests == access.requests =>
        {
            fronts_of(scene, policy).any(|front| waypoint_policies::holds_for(it, front))
        }
        _ => false,
    })
}

/// The Services and ServiceEntries that may lead to the pods that a policy picks.
fn fronts_of<'s, 'a>(
    scene: &'s Scene<'a>,
    policy: &Relative,
) -> impl Iterator<Item = &'s Front<'a>> {
    let fronts = scene.fronts().iter();
    fronts.filter(|front| front.has_pods() && front.object.selector.may_meet(&policy.selector))
}

/// The gap of a DENY that names callers, on pods whose calls come from a waypoint.
fn callers_hidden(scene: &Scene<'_>, policy: &Relative, access: &Access) -> Option<Gap> {
    if !access.denies || !access.names_callers {
        return None;
    }
    let front = fronts_of(scene, policy).find(|front| front.waypoint.is_some())?;
    let message = format!(
        "calls to {} reach its pods from a waypoint, so this policy does not see who made them. To \
         deny those callers, write {TARGET_A_SERVICE} in place of `selector`.",
        front.object.id
    );
    Some(Gap::warning(
        "callers",
        Path::of(&["spec", "selector"]),
        message,
    ))
}
