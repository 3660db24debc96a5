//! Which writes demarc is called for: those that a rule or claim reads, and subresources only where
//! one is guarded.

mod patchable;
mod pod_status;
mod resources;
mod selection;

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;

use self::resources::{ResourceKey, Resources, rule};
use super::names::ResourceNames;
use crate::admission::Phase;
use crate::k8s::kinds;
use crate::policy::Policy;

/// The suffix of a webhook's twin, which reviews the bypass groups.
pub const BYPASS: &str = "-bypass";

pub fn webhook_name(scope: &str, suffix: &str) -> String {
    format!("{scope}{suffix}.demarc.dev")
}

/// One webhook of a configuration.
pub struct WebhookScope {
    pub name: &'static str,
    pub rules: Vec<RuleWithOperations>,
    /// CEL that narrows the rules.
    pub condition: Option<String>,
    /// Mesh kinds are reviewed even in kube-system and in demarc's own namespace.
    pub is_mesh: bool,
}

/// The webhooks of one phase. With `is_minimal`, `/mutate` gets only the mesh objects that this
/// policy can patch.
pub fn scopes(
    policy: &Policy,
    names: &ResourceNames,
    phase: Phase,
    is_minimal: bool,
) -> Vec<WebhookScope> {
    let (operations, others): (&[&str], _) = match phase {
        Phase::Mutate => (&["CREATE", "UPDATE"], Resources::mutated(policy, names)),
        Phase::Validate => (
            &["CREATE", "UPDATE", "DELETE"],
            Resources::validated(policy, names),
        ),
    };
    let (mesh, condition) = match (is_minimal && phase == Phase::Mutate)
        .then(|| patchable::mesh(policy, names))
        .flatten()
    {
        Some(resources) => (resources.rules(operations, |_| true), resources.condition()),
        None => (vec![rule(&kinds::MESH_GROUPS, &["*"], operations)], None),
    };
    let rules = match phase {
        Phase::Mutate => {
            let is_created = |resource: &ResourceKey| others.created.contains(resource);
            [
                others.rules(&["UPDATE"], |it| !is_created(it)),
                others.rules(operations, is_created),
            ]
            .concat()
        }
        Phase::Validate => others.rules(operations, |_| true),
    };
    let scopes = [
        WebhookScope {
            name: "mesh",
            rules: mesh,
            condition,
            is_mesh: true,
        },
        WebhookScope {
            name: "cluster",
            rules,
            condition: others.condition(),
            is_mesh: false,
        },
    ];
    scopes
        .into_iter()
        .filter(|scope| !scope.rules.is_empty())
        .collect()
}
