//! Which writes demarc is called for: those that a rule or claim reads, and subresources only where
//! one is guarded.

mod generated;
mod patchable;
mod pod_status;
pub mod proof;
mod repair;
mod resources;
mod reviewed;

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;

pub(super) use self::resources::MAX_ALTERNATIVES;
use self::resources::{Resources, operations, rule};
pub use self::reviewed::Reviewed;
use super::names::ResourceNames;
use crate::admission::Phase;
use crate::k8s::kinds;
use crate::policy::Policy;

/// The scope of the mesh kinds. No other has any.
pub const MESH: &str = "mesh";
/// The suffix of a webhook's twin, which reviews the `breakGlass` subjects.
pub const BYPASS: &str = "-bypass";

pub fn webhook_name(scope: &str, suffix: &str) -> String {
    format!("{scope}{suffix}.demarc.dev")
}

/// Whether the webhook of this name is for what demarc's repair may need, and so always fails open.
pub fn is_for_repair(webhook: &str) -> bool {
    repair::SCOPES
        .iter()
        .any(|scope| webhook == webhook_name(scope, ""))
}

/// The namespaces that a webhook is called for. kube-system and demarc's own are the spared ones.
#[derive(Clone, Copy)]
pub enum Namespaces {
    All,
    Spared,
    Unspared,
}

/// One webhook of a configuration.
pub struct WebhookScope {
    pub name: &'static str,
    pub rules: Vec<RuleWithOperations>,
    /// CEL that narrows the rules.
    pub condition: Option<String>,
    pub namespaces: Namespaces,
}

impl WebhookScope {
    pub fn is_for_repair(&self) -> bool {
        repair::SCOPES.contains(&self.name)
    }
}

/// The webhooks of one phase. With `is_minimal`, `/mutate` gets only the mesh objects that this
/// policy can patch.
pub fn scopes(
    policy: &Policy,
    names: &ResourceNames,
    phase: Phase,
    is_minimal: bool,
) -> Vec<WebhookScope> {
    let operations = operations(phase);
    let others = match phase {
        Phase::Mutate => Resources::mutated(policy, names),
        Phase::Validate => Resources::validated(policy, names),
    };
    let (mesh, condition) = match (is_minimal && phase == Phase::Mutate)
        .then(|| patchable::mesh(policy, names))
        .flatten()
    {
        Some(resources) => (resources.rules(operations, |_| true), resources.condition()),
        None => (vec![rule(&kinds::MESH_GROUPS, &["*"], operations)], None),
    };
    let scopes = [
        WebhookScope {
            name: MESH,
            rules: mesh,
            condition,
            namespaces: Namespaces::All,
        },
        WebhookScope {
            name: "cluster",
            rules: others.rules_of(phase),
            condition: repair::remaining_condition(policy, &others),
            namespaces: Namespaces::Unspared,
        },
    ];
    scopes
        .into_iter()
        .chain(repair::scopes(policy, &others, phase))
        .filter(|scope| !scope.rules.is_empty())
        .collect()
}
