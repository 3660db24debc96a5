//! The AuthorizationPolicies with `targetRefs` that wait for a waypoint, or that calls get round.

use super::{TARGET_A_SERVICE, has_no_requests, until_served};
use crate::engine::prelude::*;
use crate::engine::relatives::gaps::{Gap, Refuses};
use crate::engine::relatives::scene::{Front, Scene};
use crate::mesh::DataPlane;
use crate::mesh::relative::{Access, Shape, Traffic};
use crate::mesh::waypoint::USE_LABEL;

/// How many pairs of selectors are compared for one policy.
const MAX_PAIRS: usize = 4096;

pub fn gaps(scene: &Scene<'_>, access: &Access) -> Vec<Gap> {
    let targets = access.targets.iter();
    let mut gaps =
        Vec::from_iter(targets.filter_map(|(id, path)| waiting(scene, access, id, path)));
    // Where the mode is not known, neither is the Namespace's waypoint.
    if scene.modes.ambient != scene.modes.sidecar {
        gaps.extend(way_round(scene, access));
    }
    gaps
}

/// The gap of a target for which no proxy enforces the policy.
fn waiting(scene: &Scene<'_>, access: &Access, target: &ObjectId, path: &Path) -> Option<Gap> {
    let gap = |message: String| Gap::warning(target, path.clone(), message);
    match target.kind() {
        GATEWAY_CLASS if scene.namespace != scene.policy.root_namespace => {
            let message = format!(
                "istiod reads a GatewayClass as a target only in the root namespace. Write \
                 {TARGET_A_SERVICE}."
            );
            Some(gap(message).refusing(Refuses::Itself))
        }
        GATEWAY if scene.home().is_some() => of_gateway(scene, target).map(gap),
        SERVICE | SERVICE_ENTRY if scene.modes.ambient != scene.modes.sidecar => {
            if let Some(until) = until_served(scene, target) {
                return Some(gap(format!("this does nothing {until}")));
            }
            let (_, what) = access.needs_envoy.as_ref()?;
            let cure = has_no_requests(scene, target).filter(|_| access.reads_requests)?;
            Some(gap(format!(
                "a waypoint cannot see {what} here, since {cure}"
            )))
        }
        _ => None,
    }
}

fn of_gateway(scene: &Scene<'_>, target: &ObjectId) -> Option<String> {
    let Some(Shape::Gateway(gateway)) = scene.get(target).map(|it| &it.shape) else {
        return Some(format!("this holds nowhere until there is a {target}."));
    };
    // Pods, and other namespaces, may be behind it too.
    let is_for_services =
        gateway.is_waypoint && !gateway.is_shared && !gateway.serves(Traffic::Workload);
    let is_idle = is_for_services && !scene.fronts().iter().any(|front| front.is_behind(target));
    is_idle.then(|| {
        format!("this does nothing until a Service is behind {target}. Give one the label `{USE_LABEL}`.")
    })
}

/// Whether a policy with `targetRefs` holds for the calls to this Service or ServiceEntry.
pub fn holds_for(access: &Access, front: &Front<'_>) -> bool {
    let mut targets = access.targets.iter();
    front.waypoint.is_some() && targets.any(|(id, _)| *id == front.object.id || front.is_behind(id))
}

/// A way to the pods that does not pass the policy at their waypoint.
fn way_round(scene: &Scene<'_>, access: &Access) -> Option<Gap> {
    let fronts = scene.fronts().iter().filter(|front| front.has_pods());
    let (held, others): (Vec<&Front<'_>>, Vec<&Front<'_>>) =
        fronts.partition(|front| holds_for(access, front));
    let first = &held.first()?.object.id;
    let gap = |cause: &str, message: String| {
        let (_, path) = access.targets.first()?;
        Some(Gap::warning(cause, path.clone(), message))
    };
    let is_tenants = matches!(scene.policy.zone(scene.namespace), Zone::Tenant(..));
    if is_tenants && scene.modes.is_only(DataPlane::Sidecar) {
        let message = format!(
            "this namespace has sidecars, whose calls to {first} pass no waypoint. Until it is in \
             ambient mode, keep a policy with a `selector` too."
        );
        return gap("sidecars", message);
    }
    if !access.denies && access.needs_envoy.is_none() {
        return None;
    }
    for service in held.iter().map(|front| front.object) {
        if let Some(route) = scene.gateway_route_to(&service.id)
            && !scene.binds_gateways(service)
        {
            let message = format!(
                "{route} sends calls from a gateway to {}, and those pass no waypoint, so this \
                 policy does not see them. Label the Service `istio.io/ingress-use-waypoint: \"true\"`.",
                service.id
            );
            return gap("gateway", message);
        }
    }
    // Calls to another Service behind a waypoint still need an ALLOW of their own there.
    let others = others
        .iter()
        .filter(|front| access.denies || front.waypoint.is_none());
    for second in others
        .take(MAX_PAIRS.div_ceil(held.len()))
        .map(|front| front.object)
    {
        if let Some(front) = held
            .iter()
            .find(|it| it.object.selector.may_meet(&second.selector))
        {
            let message = format!(
                "{} may lead to the same pods as {}, and this policy does not see its calls. Put it \
                 behind the waypoint, and add it to the policy's `targetRefs`.",
                second.id, front.object.id
            );
            return gap(&second.id.to_string(), message);
        }
    }
    None
}
