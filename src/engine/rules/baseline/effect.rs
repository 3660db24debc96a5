mod entries;
mod pod_policies;
mod routes;
mod waypoint_policies;

use crate::engine::prelude::*;
use crate::engine::relatives::gaps::Gap;
use crate::engine::relatives::scene::{Scene, Unserved};
use crate::mesh::DataPlane;
use crate::mesh::relative::{self, Protocol, Relative, Shape, Traffic};
use crate::mesh::waypoint::USE_LABEL;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/effect",
        summary: "In ambient mode, a policy, route or timeout has a proxy that enforces it.",
        mode: Mode::Enforce,
        kinds: &relative::KINDS,
        ..RuleSpec::CONTENT
    },
    explanation: r#"
```yaml
kind: AuthorizationPolicy
spec:
  action: DENY
  selector: {matchLabels: {app: cart}}  # write targetRefs: [{kind: Service, group: "", name: cart}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
```

ztunnel sees connections, and only a waypoint sees requests. In a namespace in ambient mode, the rule refuses what can never
do what it says:

- an AuthorizationPolicy for pods that has HTTP conditions, or the action `CUSTOM` or `AUDIT`;
- one that targets a GatewayClass outside the root namespace;
- a route for another namespace's Service, which only a caller's sidecar would apply.

Those only warn where a gateway or a sidecar of the namespace may still apply them. The rule warns of what another object can put right,
since that may come in the same commit:

- a policy with `targetRefs`, a route or a DestinationRule whose Service or ServiceEntry is behind no waypoint;
- HTTP conditions or routes on a Service whose ports are all plain TCP;
- a private VirtualService or DestinationRule, which never reaches a waypoint of another namespace;
- a ServiceEntry that takes calls past the baseline's egress waypoint, which is refused, except to a loop, if it leads them to a waypoint
  where no policy allows them;
- a label that names a waypoint which is missing, is for other traffic, or does not admit the namespace;
- a waypoint's policy that is passed by, through a gateway or through a second Service for the same pods;
- a DENY that names callers, on pods that see only their waypoint.

A write is also warned of what it does to other objects, such as the policies that a deleted waypoint enforced. A change of a
Namespace's mode names what would stop holding. It is refused while a DENY or CUSTOM policy would stop and no policy at a
waypoint has the same HTTP conditions.

`demarc audit` reports all of these while they last, and what istiod says in the `status.conditions` of these kinds.
"#,
    check: Check::Scene(gaps),
};

const TARGET_A_SERVICE: &str = "`targetRefs: [{kind: Service, group: \"\", name: NAME}]`";

fn gaps<'a>(scene: &Scene<'a>, object: &'a Relative) -> Vec<Gap> {
    match &object.shape {
        Shape::Access(access) if access.targets.is_empty() => {
            Vec::from_iter(pod_policies::gap(scene, object, access))
        }
        Shape::Access(access) => waypoint_policies::gaps(scene, access),
        Shape::Routes(routes) if scene.modes.ambient => routes::of_routes(scene, object, routes),
        Shape::Rule(rule) if scene.modes.is_only(DataPlane::Ambient) => {
            Vec::from_iter(routes::of_rule(scene, object, rule))
        }
        Shape::Entry(entry) => {
            let gaps = [
                unbound(scene, object),
                entries::past_egress_waypoint(scene, object, entry),
            ];
            gaps.into_iter().flatten().collect()
        }
        Shape::Service(_) | Shape::Namespace(_) => Vec::from_iter(unbound(scene, object)),
        _ => Vec::new(),
    }
}

/// The gap of a label that names a waypoint in vain.
fn unbound<'a>(scene: &Scene<'a>, object: &'a Relative) -> Option<Gap> {
    let name = object.binding.waypoints.first()?;
    let why = match scene.waypoint_of(object).err()? {
        // Where the Namespace was not read, its waypoints were not either.
        Unserved::Missing(_) if scene.home().is_none() && scene.gateways(true).is_empty() => {
            return None;
        }
        // A Namespace's waypoint may be for its pods alone.
        Unserved::OtherTraffic(_)
            if object.id.kind() == NAMESPACE && scene.serving(name, Traffic::Workload).is_ok() =>
        {
            return None;
        }
        why => why.explain(),
    };
    let path = Path::of(&["metadata", "labels", USE_LABEL]);
    let message = format!("calls pass no waypoint, since {why}.");
    Some(Gap::warning("unbound", path, message))
}

/// The end of a message that says what waits until a Service or ServiceEntry is behind a waypoint.
/// `None` if it is, or if its namespace's `enrollment` may put it there.
fn until_served(scene: &Scene<'_>, id: &ObjectId) -> Option<String> {
    let is_known = scene.home().is_some();
    let why = match scene.get(id).map(|object| scene.waypoint_of(object)) {
        Some(Ok(_)) => return None,
        None | Some(Err(Unserved::Unnamed))
            if !is_known && enrols_behind_waypoint(scene.policy) =>
        {
            return None;
        }
        Some(Err(why)) => why.explain(),
        None => format!("there is no such {}", id.kind().name),
    };
    let verdict = if is_known {
        "It is not"
    } else {
        "Among the objects that demarc was shown it is not"
    };
    Some(format!(
        "until {id} is behind a waypoint. {verdict}, since {why}."
    ))
}

/// The end of a message about a Service on which a waypoint sees only connections.
fn has_no_requests(scene: &Scene<'_>, id: &ObjectId) -> Option<String> {
    let Shape::Service(ports) = &scene.get(id)?.shape else {
        return None;
    };
    let is_opaque = !ports.is_empty()
        && ports
            .iter()
            .all(|port| matches!(port.protocol, Protocol::Opaque | Protocol::Udp));
    is_opaque.then(|| format!("every port of {id} is plain TCP or UDP. Name its HTTP port `http`."))
}

/// Whether a Namespace that the facts lack may name a waypoint by its `enrollment`.
fn enrols_behind_waypoint(policy: &Policy) -> bool {
    let mut labels = policy.enrollment.iter().flatten();
    labels.any(|(key, _)| key == USE_LABEL)
}

/// The words that open a message which holds only in ambient mode.
fn in_ambient_mode(scene: &Scene<'_>) -> &'static str {
    if scene.modes.sidecar {
        "if this namespace is in ambient mode,"
    } else {
        "in ambient mode"
    }
}

/// Whether the namespace may have pods with a sidecar, although it is in ambient mode.
fn may_have_sidecars(scene: &Scene<'_>) -> bool {
    let all = scene.policy.settings(scene.policy.zone(scene.namespace));
    let injection = all
        .iter()
        .find(|it| it.rule.id == super::injection::RULE.spec.id);
    scene.modes.sidecar || injection.is_some_and(super::injection::allows_sidecars)
}
