use crate::engine::prelude::*;
use crate::engine::relatives::gaps::{Gap, Refuses};
use crate::engine::relatives::scene::Scene;
use crate::mesh::DataPlane;
use crate::mesh::relative::{Relative, Routes, ServiceEntry, Shape};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/waypoint",
        summary: "A waypoint sends no team's calls to a backend that is another team's choice.",
        mode: Mode::Enforce,
        kinds: &[
            SERVICE_ENTRY,
            VIRTUAL_SERVICE,
            HTTP_ROUTE,
            GRPC_ROUTE,
            SERVICE,
            NAMESPACE,
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
A waypoint applies the routes of its namespace to every caller, whatever their `exportTo`, and makes the call under its own identity.
So in ambient mode, and for any Service behind such a waypoint, a tenant's route for its own Service does not lead to another
team's. Whoever may call the first would reach the second.

A waypoint also has one cluster for a host, however many ServiceEntries name it. If two teams' entries on one waypoint differ in
their ports, resolution or endpoints, one team's calls go to the other's backend. The rule refuses the entry that comes
second. Entries that agree can share the host.
"#,
    check: Check::Scene(gaps),
};

fn gaps<'a>(scene: &Scene<'a>, object: &'a Relative) -> Vec<Gap> {
    match &object.shape {
        Shape::Entry(entry) => other_backends(scene, object, entry),
        Shape::Routes(routes) => lent_identity(scene, object, routes),
        _ => Vec::new(),
    }
}

/// The backends of other teams that a route would open to all who call the tenant.
fn lent_identity(scene: &Scene<'_>, object: &Relative, routes: &Routes) -> Vec<Gap> {
    let policy = scene.policy;
    let Zone::Tenant(team, _) = policy.zone(scene.namespace) else {
        return Vec::new();
    };
    let is_anothers = |id: &ObjectId| {
        policy
            .zone_team(&id.namespace)
            .is_none_or(|it| it.id != team.id)
    };
    let foreign = Vec::from_iter(routes.backends.iter().filter(|(id, _)| is_anothers(id)));
    if foreign.is_empty() || !is_at_waypoint(scene, object, routes) {
        return Vec::new();
    }
    let gap = |(id, path): &(ObjectId, Path)| {
        let message = format!(
            "a waypoint applies this route to every caller, so whoever may call you would reach \
             {id} of {} under the waypoint's identity. Route to a Service of namespace {} that \
             calls it.",
            policy.zone_owner(&id.namespace),
            scene.namespace
        );
        Gap::warning(id, path.clone(), message).refusing(Refuses::Opener)
    };
    foreign.into_iter().map(gap).collect()
}

/// Whether a waypoint applies the routes, or is the only proxy that ever could.
fn is_at_waypoint<'a>(scene: &Scene<'a>, object: &Relative, routes: &Routes) -> bool {
    let is_ambient = scene.modes.is_only(DataPlane::Ambient);
    let is_bound = |it: &'a Relative| {
        let mut waypoints = scene.binding(it).waypoints.iter();
        is_ambient || waypoints.any(|name| object.is_exported || name.namespace == scene.namespace)
    };
    let has_host = routes.targets.iter().any(|target| {
        let is_own = match target.service() {
            Some((namespace, "*")) if namespace == "*" || namespace == scene.namespace => {
                is_ambient || scene.of_kind(SERVICE).iter().any(|it| is_bound(it))
            }
            Some((namespace, name)) if namespace == scene.namespace => {
                let service = scene.get(&ObjectId::new(SERVICE, namespace, name));
                service.map_or(is_ambient, is_bound)
            }
            _ => false,
        };
        is_own || scene.entries_for(target).any(is_bound)
    });
    let is_waypoint = |id: &ObjectId| {
        id.kind() == GATEWAY
            && id.namespace == scene.namespace
            && scene.gateways(true).contains(&id.name.as_str())
    };
    has_host || routes.parents.iter().any(is_waypoint)
}

/// The hosts that another team has on the entry's waypoint with another backend.
fn other_backends<'a>(scene: &Scene<'a>, object: &'a Relative, entry: &ServiceEntry) -> Vec<Gap> {
    let policy = scene.policy;
    let own_team = policy.zone_owner(scene.namespace);
    let mut gaps = Vec::new();
    let waypoints = scene.binding(object).waypoints.iter();
    for waypoint in waypoints.filter(|it| !scene.hides(&object.id, it)) {
        for other in scene.index.on_waypoint(waypoint) {
            let Shape::Entry(theirs) = &other.shape else {
                continue;
            };
            let team = policy.zone_owner(&other.id.namespace);
            if team == own_team
                || theirs.backend == entry.backend
                || scene.hides(&other.id, waypoint)
            {
                continue;
            }
            let mut hosts = entry.hosts.iter().enumerate();
            let Some((index, host)) = hosts.find(|(_, host)| theirs.hosts.contains(host)) else {
                continue;
            };
            let message = format!(
                "{team} has {} on the waypoint {waypoint} with other ports, resolution or \
                 endpoints, and a waypoint has one backend for a host. Agree on those with them, \
                 or use a waypoint of your own.",
                quoted(&host.to_string()),
            );
            let path = Path::of(&["spec", "hosts"]).index(index);
            gaps.push(Gap::warning(&other.id, path, message).refusing(Refuses::Opener));
        }
    }
    gaps
}
