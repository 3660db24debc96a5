use crate::engine::prelude::*;
use crate::mesh::relative::{Gateway, Relative, Shape, Traffic, WaypointName};
use crate::mesh::waypoint::USE_LABEL;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/waypoint",
        summary: "A namespace stays behind the waypoint that the platform has put it behind.",
        mode: Mode::Enforce,
        kinds: &[GATEWAY],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Istio takes a waypoint that is missing, or has no address, for none, and then lets calls pass with no waypoint's policy. So while a
Namespace's label `istio.io/use-waypoint` names a waypoint, only the platform may:

- delete that Gateway;
- narrow its label `istio.io/waypoint-for`;
- change its class, listeners or addresses, or Istio's other labels and annotations on it, apart from those that tune its proxy.

Without [the cluster cache](server.md#the-cluster-cache), the rule holds for the waypoints that the Mesh's `enrollment` names.
"#,
    check: Check::Seam(check, None),
};

fn check(review: &Review<'_>) -> Vec<Seam> {
    let request = review.request;
    if review.identity.role != Role::Writer || review.is_platform() {
        return Vec::new();
    }
    let id = ObjectId::new(GATEWAY, request.namespace, review.target().name);
    let gateway = |object: Node<'_>| match Relative::of(&id, object)?.shape {
        Shape::Gateway(gateway) if object.exists() => Some(gateway),
        _ => None,
    };
    let Some(old) = gateway(review.old_object().root()).filter(|old| old.is_waypoint) else {
        return Vec::new();
    };
    let new = gateway(review.new_object().root());
    if new.as_ref().is_some_and(|new| keeps_serving(&old, new)) {
        return Vec::new();
    }
    let Some(namespace) = namespace_behind(review, &WaypointName::new(&id.namespace, &id.name))
    else {
        return Vec::new();
    };
    let (act, cure) = match new {
        None => ("deleting it", "Keep it"),
        Some(_) => (
            "this change",
            "Keep its class, listeners, addresses and Istio's labels and annotations as they are",
        ),
    };
    let platform = review.policy.platform();
    let message = format!(
        "{platform} has put namespace {namespace} behind this waypoint, and {act} could let calls \
         pass without it. {cure}, or ask them to make the change."
    );
    vec![Seam::violation(Path::default(), message)]
}

fn keeps_serving(old: &Gateway, new: &Gateway) -> bool {
    let is_lost = |traffic: Traffic| old.serves(traffic) && !new.serves(traffic);
    old.setup == new.setup && !is_lost(Traffic::Service) && !is_lost(Traffic::Workload)
}

/// A namespace whose labels name the waypoint.
fn namespace_behind<'a>(review: &Review<'a>, waypoint: &WaypointName) -> Option<&'a str> {
    let request = review.request;
    let is_behind = match request.home() {
        Some(home) => home.binding.waypoints.contains(waypoint),
        None => {
            let mut labels = review.policy.enrollment.iter().flatten();
            labels.any(|(key, value)| key == USE_LABEL && value.matches(&waypoint.name))
        }
    };
    if is_behind {
        return Some(request.namespace);
    }
    let mut behind = request.relatives().on_waypoint(waypoint);
    let other = behind.find(|it| it.id.kind() == NAMESPACE && it.id.name != request.namespace)?;
    Some(&other.id.name)
}
