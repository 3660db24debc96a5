//! The waypoints that a tenant's Service, ServiceEntry or pod may name.

use crate::engine::prelude::*;
use crate::engine::relatives::scene::{Scene, Unserved};
use crate::engine::rules::baseline::pod_settings::ALLOW;
use crate::mesh::relative::{Traffic, WaypointName};
use crate::mesh::waypoint::Waypoint;

/// Checks that the waypoint is the tenant's own or is granted, and says whether it is.
pub fn check_grant(scan: &Scan<'_>, tenancy: Tenancy<'_>, waypoint: &Waypoint<'_>) -> bool {
    let (granted, platform) = (&tenancy.tenant.waypoints, tenancy.platform());
    let is_it = |(namespace, name): &(String, String)| {
        namespace == waypoint.namespace && name == waypoint.name
    };
    if granted.iter().any(is_it) {
        return true;
    }
    let name = WaypointName::new(waypoint.namespace, waypoint.name);
    if !tenancy.has_namespace(waypoint.namespace) {
        let granted = listed(
            granted
                .iter()
                .map(|(namespace, name)| format!("{namespace}/{name}")),
        );
        let message = format!(
            "waypoint {name} is neither in your namespaces nor granted to you ({granted}). Use one \
             that is, or ask {platform} to add it to your `waypoints`."
        );
        scan.report(waypoint.namespace_label, message);
        return false;
    }
    let names = scan.settings.globs("waypointNames");
    let is_named = names.iter().any(|glob| glob.matches(waypoint.name));
    if !is_named {
        let message = format!(
            "{name} is no known waypoint, and Istio takes a missing one for none. Use one of {}, \
             or ask {platform} to add it to `waypointNames`.",
            listed(names)
        );
        scan.report(waypoint.name_label, message);
    }
    is_named
}

/// Checks that naming the waypoint does not leave the object behind none by mistake, or take it from
/// behind the platform's.
pub fn check_service(scan: &Scan<'_>, tenancy: Tenancy<'_>, waypoint: &Waypoint<'_>) {
    let scene = Scene::of(scan.policy, scan.request);
    let Some(home) = scene.home() else {
        return;
    };
    let name = WaypointName::new(waypoint.namespace, waypoint.name);
    if home.binding.waypoints.contains(&name) {
        return;
    }
    let traffic = if scan.is_workload() {
        Traffic::Workload
    } else {
        Traffic::Service
    };
    let inherited = home.binding.waypoints.first();
    let inherited = inherited.filter(|it| {
        let is_for_others = matches!(scene.serving(it, traffic), Err(Unserved::OtherTraffic(_)));
        !is_for_others && !is_kept_from(&scene, scan, it)
    });
    let is_missing = matches!(scene.serving(&name, traffic), Err(Unserved::Missing(_)));
    let message = if let Some(inherited) = inherited {
        format!(
            "{} has put this namespace behind the waypoint {inherited}, and this label would take \
             calls past it. Remove the label, or ask them to allow this value.",
            tenancy.platform()
        )
    } else if is_missing && is_typo(&scene, &name) {
        format!(
            "there is no waypoint {name}, and Istio takes a missing one for none. Use one of {}, \
             or create it first.",
            listed(scene.gateways(true))
        )
    } else {
        return;
    };
    let allowed = scan.settings.values(ALLOW.name, waypoint.name_label.key());
    if !allowed.iter().any(|it| it == waypoint.name) {
        scan.report(waypoint.name_label, message);
    }
}

/// Whether a waypoint of the object's namespace has this name, or is awaited under it.
pub fn is_waypoint(scan: &Scan<'_>, name: &str) -> bool {
    let scene = Scene::of(scan.policy, scan.request);
    let own = WaypointName::new(scene.namespace, name);
    scene.gateways(true).contains(&name)
        || scene
            .home()
            .is_some_and(|home| home.binding.waypoints.contains(&own))
}

/// Whether istiod would not put the object behind that waypoint in any case.
fn is_kept_from(scene: &Scene<'_>, scan: &Scan<'_>, waypoint: &WaypointName) -> bool {
    let id = ObjectId::new(scan.request.kind, scene.namespace, scan.request.name);
    scene.hides(&id, waypoint)
}

/// Whether the namespace has other waypoints, and this one is not about to follow in a commit.
fn is_typo(scene: &Scene<'_>, name: &WaypointName) -> bool {
    name.namespace == scene.namespace && !scene.is_of_loop && !scene.gateways(true).is_empty()
}
