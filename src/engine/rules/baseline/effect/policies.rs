//! The AuthorizationPolicies that no proxy enforces as they are written.

use super::{in_ambient_mode, may_have_sidecars, until_served};
use crate::engine::prelude::*;
use crate::engine::relatives::gaps::{Gap, Refuses};
use crate::engine::relatives::scene::Scene;
use crate::mesh::DataPlane;
use crate::mesh::relative::{Access, Relative, Shape, Traffic};
use crate::mesh::waypoint::{GATEWAY_NAME_LABEL, USE_LABEL};

const TARGET_A_SERVICE: &str = "`targetRefs: [{kind: Service, group: \"\", name: NAME}]`";

pub fn gaps<'a>(scene: &Scene<'a>, policy: &'a Relative, access: &Access) -> Vec<Gap> {
    if access.targets.is_empty() {
        if !scene.modes.ambient || selects_gateway(scene, policy) {
            return Vec::new();
        }
        let gap = beyond_ztunnel(scene, policy, access);
        return Vec::from_iter(gap.or_else(|| callers_hidden(scene, policy, access)));
    }
    let targets = access.targets.iter();
    targets
        .filter_map(|(target, path)| of_target(scene, access, target, path.clone()))
        .collect()
}

/// Whether the selector names the pods of a Gateway that is no waypoint. Those are Envoys.
fn selects_gateway(scene: &Scene<'_>, policy: &Relative) -> bool {
    let keys = [GATEWAY_NAME_LABEL, "istio.io/gateway-name"];
    let mut names = keys.iter().filter_map(|key| policy.selector.0.get(*key));
    names.any(|name| !scene.gateways(true).contains(&name.as_str()))
}

/// The gap of a policy for pods that ztunnel cannot enforce.
fn beyond_ztunnel(scene: &Scene<'_>, policy: &Relative, access: &Access) -> Option<Gap> {
    let (path, what) = access.needs_envoy.as_ref()?;
    let message = format!(
        "{} ztunnel enforces a policy for pods, and it does not know {what}. Put the Service \
         behind a waypoint with the label `{USE_LABEL}`, and write {TARGET_A_SERVICE} in place of \
         `selector`.",
        in_ambient_mode(scene)
    );
    let picks_service = services_of(scene, policy).next().is_some();
    let may_pick_gateway =
        !picks_service && (!scene.gateways(false).is_empty() || may_run_istio_gateways(scene));
    let refuses = if may_have_sidecars(scene) || may_pick_gateway {
        Refuses::Nothing
    } else if access.denies && !has_successor(scene, policy) {
        Refuses::Opener
    } else {
        Refuses::Itself
    };
    Some(Gap::warning("ztunnel", path.clone(), message).refusing(refuses))
}

fn may_run_istio_gateways(scene: &Scene<'_>) -> bool {
    match scene.policy.zone(scene.namespace) {
        Zone::Tenant(_, tenant) => tenant.may_write(ISTIO_GATEWAY),
        _ => true,
    }
}

/// Whether a waypoint denies something on the way to the pods that the policy is for.
fn has_successor(scene: &Scene<'_>, policy: &Relative) -> bool {
    let mut policies = scene.of_kind(AUTHORIZATION_POLICY).iter();
    policies.any(|other| match &other.shape {
        Shape::Access(it) => {
            it.denies && services_of(scene, policy).any(|service| holds_for(scene, it, service))
        }
        _ => false,
    })
}

/// The Services for the pods that a policy or another Service picks, but for those of gateways.
fn services_of<'a>(scene: &Scene<'a>, picker: &Relative) -> impl Iterator<Item = &'a Relative> {
    let services = scene.of_kind(SERVICE).iter().copied();
    services.filter(|service| {
        let labels = &service.selector.0;
        !labels.is_empty()
            && !labels.contains_key(GATEWAY_NAME_LABEL)
            && !labels.contains_key("istio")
            && service.selector.meets(&picker.selector)
    })
}

/// The gap of a DENY that names callers, on pods whose calls come from a waypoint.
fn callers_hidden(scene: &Scene<'_>, policy: &Relative, access: &Access) -> Option<Gap> {
    if !access.denies || !access.names_callers {
        return None;
    }
    let service = services_of(scene, policy).find(|it| scene.waypoint_of(it).is_ok())?;
    let message = format!(
        "calls to {} reach these pods from its waypoint, so this policy does not see who made \
         them. To deny those callers, write {TARGET_A_SERVICE} in place of `selector`.",
        service.id
    );
    Some(Gap::warning(
        "callers",
        Path::of(&["spec", "selector"]),
        message,
    ))
}

fn of_target(scene: &Scene<'_>, access: &Access, target: &ObjectId, path: Path) -> Option<Gap> {
    let warning = |cause: &str, message: String| {
        Gap::warning(format!("{cause} {target}"), path.clone(), message)
    };
    match target.kind() {
        GATEWAY_CLASS if scene.namespace != scene.policy.root_namespace => {
            let message = format!(
                "istiod reads a GatewayClass as a target only in the root namespace. Write \
                 {TARGET_A_SERVICE}."
            );
            Some(warning("class", message).refusing(Refuses::Itself))
        }
        GATEWAY if scene.home().is_some() => {
            let (cause, message) = of_gateway(scene, access, target)?;
            Some(warning(cause, message))
        }
        // Where the mode is not known, neither is the Namespace's waypoint.
        SERVICE | SERVICE_ENTRY if scene.modes.ambient != scene.modes.sidecar => {
            if let Some(until) = until_served(scene, target) {
                let message = format!("this does nothing {until}");
                return Some(warning("unserved", message));
            }
            let (cause, message) = way_round(scene, access, target)?;
            Some(warning(cause, message))
        }
        _ => None,
    }
}

/// The gap of a policy for a whole Gateway.
fn of_gateway(
    scene: &Scene<'_>,
    access: &Access,
    target: &ObjectId,
) -> Option<(&'static str, String)> {
    let Some(Shape::Gateway(gateway)) = scene.get(target).map(|it| &it.shape) else {
        return Some((
            "missing",
            format!("this holds nowhere until there is a {target}."),
        ));
    };
    // Pods, and other namespaces, may be behind it too.
    if !gateway.is_waypoint || gateway.is_shared || gateway.serves(Traffic::Workload) {
        return None;
    }
    let served = [SERVICE, SERVICE_ENTRY]
        .into_iter()
        .flat_map(|kind| scene.of_kind(kind));
    let behind = Vec::from_iter(served.filter(|it| is_behind(scene, it, target)));
    if behind.is_empty() {
        let message = format!(
            "this does nothing until a Service is behind {target}. Give one the label `{USE_LABEL}`."
        );
        return Some(("idle", message));
    }
    behind
        .iter()
        .find_map(|it| way_round(scene, access, &it.id))
}

fn is_behind<'a>(scene: &Scene<'a>, object: &'a Relative, gateway: &ObjectId) -> bool {
    let waypoint = scene.waypoint_of(object);
    gateway.kind() == GATEWAY
        && waypoint.is_ok_and(|it| it.namespace == gateway.namespace && it.name == gateway.name)
}

/// Whether a policy with `targetRefs` holds for the calls to this Service.
fn holds_for<'a>(scene: &Scene<'a>, access: &Access, service: &'a Relative) -> bool {
    let mut targets = access.targets.iter();
    scene.waypoint_of(service).is_ok()
        && targets.any(|(id, _)| *id == service.id || is_behind(scene, service, id))
}

/// A way to a Service's pods that does not pass the policy at its waypoint.
fn way_round(
    scene: &Scene<'_>,
    access: &Access,
    target: &ObjectId,
) -> Option<(&'static str, String)> {
    if scene.modes.is_only(DataPlane::Sidecar)
        && matches!(scene.policy.zone(scene.namespace), Zone::Tenant(..))
    {
        let message = format!(
            "this namespace has sidecars, whose calls to {target} pass no waypoint. Until it is in \
             ambient mode, keep a policy with a `selector` too."
        );
        return Some(("sidecars", message));
    }
    let service = scene.get(target)?;
    if service.selector.0.is_empty() || (!access.denies && access.needs_envoy.is_none()) {
        return None;
    }
    if let Some(route) = scene.gateway_route_to(target)
        && !scene.binds_gateways(service)
    {
        let message = format!(
            "{route} sends calls from a gateway to {target}, and those pass no waypoint, so this \
             policy does not see them. Label the Service `istio.io/ingress-use-waypoint: \"true\"`."
        );
        return Some(("gateway", message));
    }
    let second =
        services_of(scene, service).find(|it| access.denies && !holds_for(scene, access, it))?;
    let message = format!(
        "{} leads to the same pods as {target}, and this policy does not see its calls. Put it \
         behind the waypoint, and add it to the policy's `targetRefs`.",
        second.id
    );
    Some(("service", message))
}
