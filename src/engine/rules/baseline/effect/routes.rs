//! The routes and DestinationRules that no proxy applies to a caller in ambient mode.

use super::{has_no_requests, in_ambient_mode, may_have_sidecars, until_served};
use crate::engine::prelude::*;
use crate::engine::relatives::gaps::{Gap, Refuses};
use crate::engine::relatives::scene::Scene;
use crate::mesh::relative::{DestinationRule, Relative, Routes, Target};
use crate::mesh::waypoint::USE_LABEL;

/// How many of a route's hosts are looked at. Each further one would say the same.
const MAX_HOSTS: usize = 16;

pub fn of_routes(scene: &Scene<'_>, object: &Relative, routes: &Routes) -> Vec<Gap> {
    let parents = routes.parents.iter();
    let parents = parents.filter(|id| matches!(id.kind(), SERVICE | SERVICE_ENTRY));
    let mut served = Vec::from_iter(parents.cloned());
    let mut gaps = Vec::new();
    for target in routes.targets.iter().take(MAX_HOSTS) {
        let named = named_by(scene, target);
        // The public hosts of a route on a gateway are for that gateway.
        if named.is_empty() && !routes.is_on_gateway && !scene.modes.sidecar {
            gaps.push(no_entry(target, "this route and its timeouts do"));
        }
        served.extend(named);
    }
    let is_foreign = |id: &ObjectId| id.namespace != scene.namespace;
    let is_futile =
        !routes.is_on_gateway && !may_have_sidecars(scene) && served.iter().all(is_foreign);
    for id in served.iter().take(MAX_HOSTS) {
        if is_foreign(id) {
            let refuses = if is_futile {
                Refuses::Itself
            } else {
                Refuses::Nothing
            };
            gaps.push(of_consumer(scene, id).refusing(refuses));
        } else if !scene.modes.sidecar {
            let gap = waiting(scene, object, id, "this route and its timeouts do");
            gaps.extend(gap.or_else(|| without_requests(scene, routes, id)));
        }
    }
    gaps
}

pub fn of_rule(scene: &Scene<'_>, object: &Relative, rule: &DestinationRule) -> Option<Gap> {
    let named = named_by(scene, &rule.target);
    let Some(id) = named.first() else {
        return Some(no_entry(&rule.target, "this rule does"));
    };
    if scene.gateway_route_to(id).is_some() {
        return None;
    }
    if id.namespace != scene.namespace {
        return Some(of_consumer(scene, id));
    }
    waiting(scene, object, id, "this rule does")
}

/// The Services and ServiceEntries that a host stands for, of which a Service need not exist.
fn named_by(scene: &Scene<'_>, target: &Target) -> Vec<ObjectId> {
    let service = target.service();
    if let Some(("*", _) | (_, "*")) = service {
        let services = scene.of_kind(SERVICE).iter();
        return services.map(|it| it.id.clone()).collect();
    }
    let service = service.map(|(namespace, name)| ObjectId::new(SERVICE, namespace, name));
    if service.as_ref().is_some_and(|id| scene.get(id).is_some()) {
        return Vec::from_iter(service);
    }
    let entries = Vec::from_iter(scene.entries_for(target).map(|it| it.id.clone()));
    if entries.is_empty() {
        return Vec::from_iter(service);
    }
    entries
}

fn waiting(scene: &Scene<'_>, object: &Relative, id: &ObjectId, subject: &str) -> Option<Gap> {
    if !object.is_exported
        && let Some(Ok(waypoint)) = scene.get(id).map(|it| scene.waypoint_of(it))
        && waypoint.namespace != scene.namespace
    {
        let message = format!(
            "{subject} nothing, since a private object never reaches {waypoint}, the waypoint of \
             {id}. Remove `exportTo`, or use a waypoint in this namespace."
        );
        return Some(Gap::warning(id, Path::of(&["spec", "exportTo"]), message));
    }
    let message = format!(
        "in ambient mode {subject} nothing {}",
        until_served(scene, id)?
    );
    Some(Gap::warning(id, Path::of(&["spec"]), message))
}

fn without_requests(scene: &Scene<'_>, routes: &Routes, id: &ObjectId) -> Option<Gap> {
    let cause = has_no_requests(scene, id).filter(|_| routes.is_for_requests)?;
    let message = format!("this route and its timeouts do nothing, since {cause}");
    Some(Gap::warning(id, Path::of(&["spec"]), message))
}

fn no_entry(target: &Target, subject: &str) -> Gap {
    let host = quoted(&target.host.to_string());
    let message = format!(
        "in ambient mode {subject} nothing for {host}, whose calls pass no waypoint of this \
         namespace. Set timeouts in the client or, if the host's addresses are granted too, add a \
         ServiceEntry for it with the label `{USE_LABEL}`."
    );
    Gap::warning(host, Path::of(&["spec"]), message)
}

fn of_consumer(scene: &Scene<'_>, id: &ObjectId) -> Gap {
    let message = format!(
        "{} a caller has no proxy of its own, so this does nothing to calls to {id}. Set timeouts \
         and retries in the client, or ask {} to set them at that Service's waypoint.",
        in_ambient_mode(scene),
        scene.policy.zone_owner(&id.namespace)
    );
    Gap::warning(id, Path::of(&["spec"]), message)
}
