//! The ServiceEntries that take a tenant's calls away from the baseline's egress waypoint.

use super::waypoint_policies::holds_for;
use crate::baseline;
use crate::engine::prelude::*;
use crate::engine::relatives::gaps::{Gap, Refuses};
use crate::engine::relatives::index;
use crate::engine::relatives::scene::{Front, Scene};
use crate::mesh::DataPlane;
use crate::mesh::relative::{Relative, ServiceEntry, Shape, WaypointName};
use crate::mesh::service_entry::ALLOTS_ADDRESS;

/// The gap of an entry that hides the platform's own for a host. In an audit, `baseline/cut-off`
/// reports it whether or not the baseline is applied.
pub fn past_egress_waypoint<'a>(
    scene: &Scene<'a>,
    object: &'a Relative,
    entry: &ServiceEntry,
) -> Option<Gap> {
    if scene.is_stored || !scene.modes.is_only(DataPlane::Ambient) || !entry.is_called_by_name {
        return None;
    }
    let egress = WaypointName::new(&scene.policy.root_namespace, baseline::WAYPOINT);
    let mut served = scene.index.on_waypoint(&egress).flat_map(index::hosts);
    let (_, host) = served.find(|(_, served)| entry.hosts.iter().any(|own| served.covers(own)))?;
    let problem = format!(
        "the platform's egress waypoint already serves {}",
        quoted(&host.to_string())
    );
    let path = Path::of(&["spec", "hosts"]);
    let front = Front {
        object,
        waypoint: scene.waypoint_of(object).ok(),
    };
    let Some(waypoint) = front.waypoint.filter(|_| !is_allowed(scene, &front)) else {
        let message = format!(
            "{problem}. This entry takes your calls past it, so they fail unless the address is \
             granted too. Delete the entry, or label it `{ALLOTS_ADDRESS}: \"false\"` while \
             sidecars need it."
        );
        return Some(Gap::warning("egress", path, message));
    };
    let message = format!(
        "{problem}. This entry takes your calls to the waypoint {waypoint} instead, where the \
         deny-all refuses every one. Leave the entry out, or first add an AuthorizationPolicy that \
         targets it and allows your namespace."
    );
    // A loop applies a commit's ServiceEntries before its policies.
    let refuses = if scene.is_of_loop {
        Refuses::Nothing
    } else {
        Refuses::Itself
    };
    Some(Gap::warning("denied", path, message).refusing(refuses))
}

fn is_allowed(scene: &Scene<'_>, front: &Front<'_>) -> bool {
    let mut policies = scene.of_kind(AUTHORIZATION_POLICY).iter();
    policies.any(|it| matches!(&it.shape, Shape::Access(access) if access.allows && holds_for(access, front)))
}
