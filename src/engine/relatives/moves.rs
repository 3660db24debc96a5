//! What stops holding when a namespace moves from one mode to the other, beside its own objects.

use super::scene::Scene;
use super::view::Clash;
use crate::engine::prelude::*;
use crate::mesh::DataPlane;

/// The warnings about the platform's own limits, for a move between these two scenes.
pub fn limits([before, after]: [&Scene<'_>; 2]) -> Vec<Clash> {
    let is_move = |from: DataPlane| before.modes.is_only(from) && after.modes.is_only(from.other());
    let mut messages = Vec::new();
    if is_move(DataPlane::Sidecar) {
        messages.push(
            "in ambient mode, REGISTRY_ONLY and Sidecars no longer limit this namespace's egress, \
             and only a NetworkPolicy does. Apply the output of `demarc baseline --cluster` before \
             its pods restart."
                .to_owned(),
        );
        let root = after.index.in_namespace(&after.policy.root_namespace);
        let lost = Vec::from_iter(root.filter(|it| it.needs_sidecar()).map(|it| &it.id));
        if !lost.is_empty() {
            messages.push(format!(
                "in ambient mode, the HTTP conditions and actions of {} no longer hold for this \
                 namespace's pods. Repeat them in a policy that targets the GatewayClass \
                 `istio-waypoint`.",
                listed(lost)
            ));
        }
    } else if is_move(DataPlane::Ambient) && after.home().is_some_and(|it| it.binding.is_own) {
        messages.push(
            "a sidecar's calls pass no waypoint, so the policies of this namespace's waypoint no \
             longer hold for them."
                .to_owned(),
        );
    }
    let clash = |message: String| Clash {
        with: ObjectId::new(NAMESPACE, "", after.namespace),
        path: Path::of(&["metadata", "labels"]),
        message,
        is_advice: true,
    };
    messages.into_iter().map(clash).collect()
}
