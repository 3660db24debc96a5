use crate::engine::prelude::*;
use crate::engine::relatives::gaps::{Gap, Refuses};
use crate::engine::relatives::scene::Scene;
use crate::mesh::DataPlane;
use crate::mesh::relative::{Relative, Routes, ServiceEntry, Shape, Target};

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
team's, or to an outside host. Whoever may call the first would reach the second.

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

/// The backends that a route would open to all who call the tenant, and that only it may call.
fn lent_identity<'a>(scene: &Scene<'a>, object: &Relative, routes: &Routes) -> Vec<Gap> {
    let policy = scene.policy;
    let Zone::Tenant(team, _) = policy.zone(scene.namespace) else {
        return Vec::new();
    };
    let is_anothers = |id: &ObjectId| {
        policy
            .zone_team(&id.namespace)
            .is_none_or(|it| it.id != team.id)
    };
    let mut foreign = routes
        .backends
        .iter()
        .filter(|(id, _)| is_anothers(id))
        .peekable();
    if foreign.peek().is_none() && routes.outside.is_none() {
        return Vec::new();
    }
    let gap = |backend: String, path: &Path| {
        let message = format!(
            "a waypoint applies this route to every caller, so whoever may call you would reach \
             {backend} under the waypoint's identity. Route to a Service of namespace {} that \
             calls it.",
            scene.namespace
        );
        Gap::warning(backend, path.clone(), message).refusing(Refuses::Opener)
    };
    let is_bound = |it: Option<&'a Relative>| {
        let mut waypoints = it.iter().flat_map(|it| &scene.binding(it).waypoints);
        scene.modes.is_only(DataPlane::Ambient)
            || waypoints.any(|name| object.is_exported || name.namespace == scene.namespace)
    };
    let is_for_service = is_for_own_service(scene, routes, is_bound);
    let mut entries = routes
        .targets
        .iter()
        .flat_map(|target| scene.entries_for(target));
    let mut gaps = Vec::new();
    if is_for_service || entries.any(|entry| is_bound(Some(entry))) {
        let named = |id: &ObjectId| format!("{id} of {}", policy.zone_owner(&id.namespace));
        gaps.extend(foreign.map(|(id, path)| gap(named(id), path)));
    }
    let outside = routes.outside.iter().filter(|_| is_for_service);
    gaps.extend(outside.map(|path| gap("this outside host".to_owned(), path)));
    gaps
}

/// Whether the routes are for a waypoint of the namespace, or for one of its Services that
/// `is_bound` accepts. A Service need not exist yet.
fn is_for_own_service<'a>(
    scene: &Scene<'a>,
    routes: &Routes,
    is_bound: impl Fn(Option<&'a Relative>) -> bool,
) -> bool {
    let here = scene.namespace;
    let is_own = |target: &Target| match target.service() {
        Some((namespace, "*")) if namespace == "*" || namespace == here => {
            is_bound(None) || scene.of_kind(SERVICE).iter().any(|it| is_bound(Some(it)))
        }
        Some((namespace, name)) if namespace == here => {
            is_bound(scene.get(&ObjectId::new(SERVICE, here, name)))
        }
        _ => false,
    };
    let is_waypoint = |id: &ObjectId| {
        id.kind() == GATEWAY
            && id.namespace == here
            && scene.gateways(true).contains(&id.name.as_str())
    };
    routes.targets.iter().any(is_own) || routes.parents.iter().any(is_waypoint)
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
