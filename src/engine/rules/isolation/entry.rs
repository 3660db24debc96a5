use crate::engine::modes::mode_in;
use crate::engine::prelude::*;
use crate::engine::relatives::gaps::{Gap, Refuses};
use crate::engine::relatives::scene::Scene;
use crate::mesh::relative::{Relative, ServiceEntry, Shape, Traffic};
use crate::mesh::{DataPlane, Host};
use crate::policy::Team;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/entry",
        summary: "In ambient mode, a tenant's ServiceEntry does not take a neighbour's calls.",
        mode: Mode::Enforce,
        kinds: &[SERVICE_ENTRY, GATEWAY, NAMESPACE],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
One ztunnel serves every pod of a node, and it does not read `exportTo`. The rule holds for every tenant of a mesh that has
ambient mode, since the entries of a namespace with sidecars reach ztunnel too.

- Unless istiod has `serviceEntryVisibility.defaultVisibility: NAMESPACE`, no host or address of the entry is also within the
  `egress` of a tenant that may be in ambient mode. demarc reads that setting from the MeshConfig, and only warns where it has
  not read one. `demarc baseline --output istio-values` sets it.
- ztunnel knows an endpoint by its IP address, whatever that setting says. So an entry with such an endpoint does not mark it as
  tunnelled or ambient, or as a waypoint or behind one. Nor is its Namespace behind a waypoint for workloads, unless the endpoint
  has the label `istio.io/use-waypoint: none`.
"#,
    check: Check::Scene(gaps),
};

fn gaps<'a>(scene: &Scene<'a>, object: &'a Relative) -> Vec<Gap> {
    let (Shape::Entry(entry), Zone::Tenant(team, _)) =
        (&object.shape, scene.policy.zone(scene.namespace))
    else {
        return Vec::new();
    };
    let gaps = [
        shared_host(scene, team, entry),
        marked_endpoint(entry),
        endpoint_behind_waypoint(scene, entry),
    ];
    gaps.into_iter().flatten().collect()
}

fn shared_host(scene: &Scene<'_>, own: &Team, entry: &ServiceEntry) -> Option<Gap> {
    let (refuses, unless) = match scene.index.hides_entries {
        Some(true) => return None,
        Some(false) => (Refuses::Itself, "since istiod does not keep"),
        // An audit reads the MeshConfig by itself, and `baseline/missing` reports it.
        None if scene.is_stored => return None,
        None => (Refuses::Nothing, "unless istiod keeps"),
    };
    let lists = [("hosts", &entry.hosts), ("addresses", &entry.addresses)];
    let mut shared = Vec::new();
    for (key, list) in lists {
        for (index, host) in list.iter().enumerate() {
            if is_called_by_neighbour(scene, own, host) {
                shared.push((
                    Path::of(&["spec", key]).index(index),
                    quoted(&host.to_string()),
                ));
            }
        }
    }
    let (paths, hosts): (Vec<Path>, Vec<String>) = shared.into_iter().unzip();
    let path = paths.into_iter().next()?;
    let message = format!(
        "another tenant may also call {}, and in ambient mode this entry would take its calls, \
         {unless} a ServiceEntry to its namespace. Remove it here, or ask {} to install istiod \
         with `demarc baseline --output istio-values`.",
        listed(&hosts),
        scene.policy.platform()
    );
    // An edit of the ports or endpoints takes other calls than before.
    let cause = format!("{} {}", hosts.join(" "), entry.backend);
    Some(Gap::warning(cause, path, message).refusing(refuses))
}

fn is_called_by_neighbour(scene: &Scene<'_>, own: &Team, host: &Host<'_>) -> bool {
    if host
        .name()
        .is_some_and(|name| scene.policy.is_service_name(name))
    {
        return false;
    }
    let mut neighbours = scene.policy.teams().iter().filter(|it| it.id != own.id);
    neighbours.any(|team| {
        let mut grants = team.tenant.iter().flat_map(|tenant| &tenant.egress);
        grants.any(|grant| grant.covers(host) || host.covers(grant)) && may_be_ambient(scene, team)
    })
}

fn may_be_ambient(scene: &Scene<'_>, team: &Team) -> bool {
    let namespaces = scene.index.namespaces_of(team.id);
    let mode = |name: &String| scene.index.namespace(name).and_then(mode_in);
    namespaces.is_empty()
        || namespaces
            .iter()
            .any(|name| mode(name) != Some(DataPlane::Sidecar))
}

fn marked_endpoint(entry: &ServiceEntry) -> Option<Gap> {
    let path = entry.endpoint_mark.clone()?;
    let message = format!(
        "with this, ztunnel sends every team's calls to {} through a tunnel or a waypoint. Remove it.",
        listed(&entry.endpoints)
    );
    Some(Gap::warning(&message, path, message.clone()).refusing(Refuses::Itself))
}

/// The gap of endpoints that follow their Namespace behind a waypoint for workloads.
fn endpoint_behind_waypoint(scene: &Scene<'_>, entry: &ServiceEntry) -> Option<Gap> {
    let name = scene.home()?.binding.waypoints.first()?;
    if entry.following.is_empty() || scene.serving(name, Traffic::Workload).is_err() {
        return None;
    }
    let addresses = listed(&entry.following);
    let message = format!(
        "this namespace's waypoint {name} is also for workloads, so every team's calls to \
         {addresses} would pass it. Give each such endpoint the label `istio.io/use-waypoint: none`."
    );
    let path = Path::of(&["spec", "endpoints"]);
    Some(Gap::warning(addresses, path, message).refusing(Refuses::Opener))
}
