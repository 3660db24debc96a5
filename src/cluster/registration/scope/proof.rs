//! The webhook through which a replica asks from which address the API server calls.

use k8s_openapi::api::admissionregistration::v1::{
    MatchCondition, MutatingWebhook, WebhookClientConfig,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};

use super::resources::rule;
use crate::admission::Phase;

pub const WEBHOOK: &str = "proof.demarc.dev";
/// The name of the ConfigMap that a challenge applies in a dry run.
pub const CONFIG_MAP: &str = "demarc-proof";
/// The label by which the API server passes over every other ConfigMap without running CEL.
pub const LABEL: &str = "demarc.dev/proof";

/// `client_config` must be that of the phase's other webhooks. The API server keeps a pool of
/// connections for each, and a challenge has to travel on the ones that reviews use.
pub fn webhook(phase: Phase, client_config: WebhookClientConfig) -> MutatingWebhook {
    let has_label = LabelSelectorRequirement {
        key: LABEL.into(),
        operator: "Exists".into(),
        values: None,
    };
    let is_challenge = MatchCondition {
        name: "challenge".into(),
        expression: format!(
            "request.dryRun && has(request.name) && request.name == \"{CONFIG_MAP}\""
        ),
    };
    MutatingWebhook {
        name: WEBHOOK.into(),
        admission_review_versions: vec!["v1".into()],
        client_config,
        failure_policy: Some("Ignore".into()),
        side_effects: "None".into(),
        timeout_seconds: Some(2),
        match_policy: Some("Equivalent".into()),
        rules: Some(vec![rule(&[""], &["configmaps"], &["CREATE", "UPDATE"])]),
        match_conditions: Some(vec![is_challenge]),
        namespace_selector: None,
        object_selector: Some(LabelSelector {
            match_expressions: Some(vec![has_label]),
            match_labels: None,
        }),
        reinvocation_policy: (phase == Phase::Mutate).then(|| "Never".into()),
    }
}
