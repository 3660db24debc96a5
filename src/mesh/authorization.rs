//! The parts of an AuthorizationPolicy that several readers need.

use crate::k8s::Node;

/// What the policy is attached to, where that is not a selector.
pub fn targets(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    spec.each("targetRefs")
        .chain([spec.get("targetRef")])
        .filter(|target| target.exists())
}

/// Whether Istio only logs what the policy would do. It reads the value with Go's `ParseBool`.
pub fn is_dry_run(policy: Node<'_>) -> bool {
    matches!(
        policy.annotation("istio.io/dry-run").peek_text(),
        Some("1" | "t" | "T" | "true" | "True" | "TRUE")
    )
}
