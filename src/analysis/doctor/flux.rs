//! Whether Flux keeps a tenant's loop to the sources of its own namespace.

use super::report::Problems;
use crate::cluster::Reader;
use crate::gitops::flux;
use crate::k8s::names::image_name;
use crate::k8s::{Node, Resource, kinds};
use crate::policy::Policy;

const CODE: &str = "flux-setup";
const FLAG: &str = "--no-cross-namespace-refs";

pub async fn check(reader: &Reader, policy: &Policy, report: &mut Problems) {
    if policy.teams().iter().all(|team| team.tenant.is_none()) {
        return;
    }
    let mut open = Vec::new();
    let visit = |deployment: Resource<'_>| {
        let containers = deployment.root().at("spec.template.spec.containers");
        if containers
            .children()
            .any(|it| applies_loops(it) && !has_flag(it))
        {
            open.push(deployment.id.clone());
        }
    };
    if let Err(error) = reader.each(kinds::DEPLOYMENT, visit).await {
        return report.unread(CODE, "Flux's flags", &error);
    }
    for id in open {
        let problem = format!(
            "{id} runs without {FLAG}, so a tenant's loop can apply, and thereby read, the \
             platform's sources"
        );
        let cure = "Give each loop a source in its own namespace, and then add that flag.";
        report.warn(CODE, problem, cure);
    }
}

fn applies_loops(container: Node<'_>) -> bool {
    let name = image_name(container.text_at("image"));
    matches!(name, flux::MANAGER | flux::HELM_MANAGER)
}

/// Reads the flag as Go does, for which the last one counts.
fn has_flag(container: Node<'_>) -> bool {
    let arguments = container.peek("args").children();
    let values = arguments.filter_map(|it| it.peek_text()?.strip_prefix(FLAG));
    matches!(
        values.last(),
        Some("" | "=1" | "=t" | "=T" | "=true" | "=True" | "=TRUE")
    )
}
