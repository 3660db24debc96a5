//! The webhook configurations for a policy, made so that demarc cannot lock a cluster up.

pub mod conditions;
pub mod names;
pub mod scope;
mod selection;
pub mod unchanged;

use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{
    MatchCondition, MutatingWebhook, ServiceReference, WebhookClientConfig,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Api, Client};

use self::names::ResourceNames;
use self::scope::{Namespaces, WebhookScope};
use crate::admission::Phase;
use crate::policy::Policy;

/// The name of both webhook configurations.
pub const REGISTRATION: &str = "demarc";
/// The annotation that keeps AKS from editing a registration.
pub const AKS_OPT_OUT: &str = "admissions.enforcer/disabled";
pub const CONFIGURATIONS: [(Phase, &str); 2] = [
    (Phase::Mutate, "MutatingWebhookConfiguration"),
    (Phase::Validate, "ValidatingWebhookConfiguration"),
];

/// A validating webhook has the same fields, but for `reinvocationPolicy`.
pub type WebhookEntry = MutatingWebhook;

/// Untyped, so that an update loses no field that a newer server has.
pub fn configurations(client: &Client, kind: &str) -> Api<DynamicObject> {
    let kind = GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", kind);
    Api::all_with(client.clone(), &ApiResource::from_gvk(&kind))
}

pub struct Registration<'a> {
    pub url: Option<&'a str>,
    pub service: Option<&'a (String, String)>,
    pub ca_bundle: Option<Vec<u8>>,
    pub failure_policy: &'a str,
    pub timeout_seconds: u8,
    pub is_minimal: bool,
    /// Only mesh kinds and the Namespaces themselves are reviewed in these, so that demarc can
    /// always restart.
    pub spared_namespaces: Vec<String>,
}

impl Registration<'_> {
    pub fn webhooks(
        &self,
        policy: &Policy,
        names: &ResourceNames,
        phase: Phase,
    ) -> Vec<WebhookEntry> {
        let not_a_controller = conditions::not_a_controller(policy);
        let mut webhooks = Vec::new();
        for scope in scope::scopes(policy, names, phase, self.is_minimal) {
            let is_changed: Option<String> = unchanged::condition(policy, &scope, phase);
            for (suffix, failure_policy, group) in &self.twins(policy, &scope) {
                let conditions = [
                    (conditions::NOT_A_CONTROLLER, Some(not_a_controller.clone())),
                    (conditions::GUARDED, scope.condition.clone()),
                    (unchanged::CHANGED, is_changed.clone()),
                    ("bypass", group.clone()),
                ];
                let condition = |(name, expression): (&str, Option<String>)| {
                    Some(MatchCondition {
                        name: name.into(),
                        expression: expression?,
                    })
                };
                webhooks.push(WebhookEntry {
                    name: scope::webhook_name(scope.name, suffix),
                    admission_review_versions: vec!["v1".into()],
                    client_config: self.client_config(phase),
                    failure_policy: Some((*failure_policy).into()),
                    side_effects: "None".into(),
                    timeout_seconds: Some(self.timeout_seconds.into()),
                    match_policy: Some("Equivalent".into()),
                    rules: Some(scope.rules.clone()),
                    match_conditions: Some(conditions.into_iter().filter_map(condition).collect()),
                    namespace_selector: self.namespace_selector(scope.namespaces),
                    object_selector: None,
                    reinvocation_policy: (phase == Phase::Mutate).then(|| "IfNeeded".into()),
                });
            }
        }
        if !webhooks.is_empty() {
            webhooks.push(scope::proof::webhook(phase, self.client_config(phase)));
        }
        webhooks
    }

    /// The suffix, failure policy and condition on the writer of each of a scope's webhooks. A twin
    /// that fails open reviews the `breakGlass` subjects, so they also get past while demarc is down.
    fn twins(&self, policy: &Policy, scope: &WebhookScope) -> Vec<(&str, &str, Option<String>)> {
        if scope.is_for_repair() {
            return vec![("", "Ignore", None)];
        }
        if policy.break_glass.is_empty() || self.failure_policy == "Ignore" {
            return vec![("", self.failure_policy, None)];
        }
        let bypass: String = conditions::is_any_of(&Vec::from_iter(&policy.break_glass));
        vec![
            ("", self.failure_policy, Some(format!("!{bypass}"))),
            (scope::BYPASS, "Ignore", Some(bypass)),
        ]
    }

    fn client_config(&self, phase: Phase) -> WebhookClientConfig {
        let path = format!("/{}", phase.into_str());
        let service = |(namespace, name)| ServiceReference {
            namespace,
            name,
            path: Some(path.clone()),
            port: None,
        };
        WebhookClientConfig {
            ca_bundle: self.ca_bundle.clone().map(ByteString),
            url: self.url.map(|url| format!("{url}{path}")),
            service: self.service.cloned().map(service),
        }
    }

    fn namespace_selector(&self, namespaces: Namespaces) -> Option<LabelSelector> {
        let operator = match namespaces {
            Namespaces::All => return None,
            Namespaces::Spared => "In",
            Namespaces::Unspared => "NotIn",
        };
        let values = Some(self.spared_namespaces.clone());
        let spared = LabelSelectorRequirement {
            key: "kubernetes.io/metadata.name".into(),
            operator: operator.into(),
            values,
        };
        Some(LabelSelector {
            match_expressions: Some(vec![spared]),
            match_labels: None,
        })
    }
}
