//! The parts of a pod that the mesh reads.

use crate::k8s::{Kind, Node, kinds};

/// The Pod itself, or a workload's template for one.
pub fn template<'a>(kind: Kind<'_>, object: Node<'a>) -> Node<'a> {
    match kind {
        kinds::POD => object,
        kinds::CRON_JOB => object
            .get("spec")
            .get("jobTemplate")
            .get("spec")
            .get("template"),
        _ => object.get("spec").get("template"),
    }
}

pub fn containers(template: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    ["initContainers", "containers", "ephemeralContainers"]
        .into_iter()
        .flat_map(move |list| template.get("spec").each(list))
}

pub fn has_proxy_name(container: Node<'_>) -> bool {
    matches!(
        container.get("name").text(),
        Some("istio-proxy" | "istio-init" | "istio-validation")
    )
}
