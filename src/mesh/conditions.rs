//! What istiod writes in the `status.conditions` of a policy, Service or ServiceEntry.

use crate::k8s::Node;

pub const ZTUNNEL_ACCEPTED: &str = "ZtunnelAccepted";

/// The conditions by which istiod says that it applies only part of the object, or none of it.
pub fn unmet(object: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    object
        .at("status.conditions")
        .children()
        .filter(|condition| {
            let is_true = condition.text_at("status") == "True";
            match condition.text_at("type") {
                ZTUNNEL_ACCEPTED | "WaypointAccepted" => {
                    !is_true || condition.text_at("reason") != "Accepted"
                }
                "istio.io/WaypointBound" => !is_true,
                "istio.io/WaypointMissing" => is_true,
                _ => false,
            }
        })
}
