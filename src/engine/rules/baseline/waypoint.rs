use crate::engine::modes::has_ambient_mode;
use crate::engine::prelude::*;
use crate::k8s::canonical;
use crate::mesh::relative::{Gateway, Relative, Shape, Traffic, WaypointName};
use crate::mesh::waypoint::{GATEWAY_NAME_LABEL, USE_LABEL};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/waypoint",
        summary: "A namespace stays behind the waypoint that the platform has put it behind.",
        mode: Mode::Enforce,
        kinds: &[GATEWAY, SERVICE],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Istio takes a waypoint that is missing, or has no address, for none, and then lets calls pass with no waypoint's policy. So while a
Namespace's label `istio.io/use-waypoint` names a waypoint, only the platform may:

- delete that Gateway, or delete or change the Service that istiod makes for it;
- narrow its label `istio.io/waypoint-for`;
- change its class, listeners or addresses, or Istio's other labels and annotations on it, apart from those that tune its proxy.

Without the cluster cache, the rule holds for the waypoints that the Mesh's `enrollment` names.
"#,
    check: Check::Seam(check, None),
};

fn check(review: &Review<'_>) -> Vec<Seam> {
    let request = review.request;
    let is_tenants_change = review.identity.role == Role::Writer
        && !review.is_platform()
        && request.operation != Operation::Create;
    if !is_tenants_change || !has_ambient_mode(review.policy, request) {
        return Vec::new();
    }
    let (old, new) = (review.old_object().root(), review.new_object().root());
    let (name, kept) = if request.kind == GATEWAY {
        let kept = "its class, listeners, addresses and Istio's labels and annotations";
        (weakened_gateway(review, old, new), kept)
    } else {
        (changed_service(old, new), "its `spec` and its labels")
    };
    let waypoint = name.map(|name| WaypointName::new(request.namespace, name));
    let Some(namespace) = waypoint.and_then(|it| namespace_behind(review, &it)) else {
        return Vec::new();
    };
    let (act, cure) = if new.exists() {
        ("this change", format!("Keep {kept} as they are"))
    } else {
        ("deleting this", "Keep it".to_owned())
    };
    let platform = review.policy.platform();
    let message = format!(
        "{platform} has put namespace {namespace} behind this waypoint, and {act} could let calls \
         pass without it. {cure}, or ask them to make the change."
    );
    vec![Seam::violation(Path::default(), message)]
}

/// The name of the waypoint, if the write may keep it from serving what it did.
fn weakened_gateway<'a>(review: &Review<'_>, old: Node<'a>, new: Node<'_>) -> Option<&'a str> {
    let id = ObjectId::new(GATEWAY, review.request.namespace, review.target().name);
    let gateway = |object: Node<'_>| match Relative::of(&id, object)?.shape {
        Shape::Gateway(gateway) if object.exists() => Some(gateway),
        _ => None,
    };
    let before = gateway(old).filter(|it| it.is_waypoint)?;
    let is_kept = gateway(new).is_some_and(|after| keeps_serving(&before, &after));
    (!is_kept).then(|| old.text_at("metadata.name"))
}

/// The name of the Gateway whose Service this is, if the write may take its address away.
fn changed_service<'a>(old: Node<'a>, new: Node<'_>) -> Option<&'a str> {
    let name = old.label(GATEWAY_NAME_LABEL)?;
    let is_kept = new.label(GATEWAY_NAME_LABEL) == Some(name)
        && canonical::of_spec(old) == canonical::of_spec(new);
    (!is_kept).then_some(name)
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
