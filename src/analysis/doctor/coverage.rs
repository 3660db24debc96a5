//! Whether the registration in the cluster is the one that the policy needs.

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIGroup;

use super::report::Problems;
use crate::admission::Phase;
use crate::cluster::registration::scope::{self, WebhookScope, proof};
use crate::cluster::registration::{
    AKS_OPT_OUT, REGISTRATION, WebhookEntry, conditions, unchanged,
};
use crate::k8s::Kind;
use crate::k8s::kinds::MESH_GROUPS;
use crate::policy::Policy;
use crate::text::listed;

const REGENERATE: &str = "Generate it again with `demarc registration --cluster`, or with \
    `--output helm-values` for the chart, and apply that. Keep `--minimal` if you use it.";

/// Checks one configuration's webhooks. `found` is `None` if the cluster has no configuration of
/// this kind.
pub fn check(
    policy: &Policy,
    scopes: Vec<WebhookScope>,
    (phase, kind): (Phase, &str),
    found: Option<&[WebhookEntry]>,
    report: &mut Problems,
) {
    let title = format!("{kind} {REGISTRATION}");
    let Some(found) = found else {
        return report.error(
            "registration",
            format!("there is no {title}, so demarc is not asked"),
            REGENERATE,
        );
    };
    // The webhooks for the `breakGlass` subjects fail open on purpose, and see only those.
    let bypass = scope::webhook_name("", scope::BYPASS);
    let main: Vec<&WebhookEntry> = found
        .iter()
        .filter(|webhook| !webhook.name.ends_with(&bypass) && webhook.name != proof::WEBHOOK)
        .collect();
    if !main.is_empty() && !found.iter().any(|webhook| webhook.name == proof::WEBHOOK) {
        let problem = format!(
            "{title} is out of date: without the webhook {}, demarc cannot tell the API server's \
             reviews from made-up ones, and does not record them",
            proof::WEBHOOK
        );
        report.error("registration", problem, REGENERATE);
    }
    let (mut is_covering, mut skips_alike): (bool, bool) = (true, true);
    for scope in scopes {
        let rules = rules_for(&scope, &main);
        let is_missing = |write: &Write<'_>| !rules.iter().any(|rule| covers(rule, write));
        let mut missing: Vec<String> = scope
            .rules
            .iter()
            .flat_map(writes)
            .filter(is_missing)
            .map(describe)
            .collect();
        missing.dedup();
        if !missing.is_empty() {
            report.error(
                "registration",
                format!("{title} does not cover {}", listed(missing)),
                REGENERATE,
            );
            is_covering = false;
            continue;
        }
        let is_changed: Option<String> = unchanged::condition(policy, &scope, phase);
        for webhook in main
            .iter()
            .filter(|webhook| webhook.name == scope::webhook_name(scope.name, ""))
        {
            if condition(webhook, conditions::GUARDED) != scope.condition.as_deref()
                || condition(webhook, conditions::NOT_A_CONTROLLER)
                    != Some(&conditions::not_a_controller(policy))
            {
                let problem = format!(
                    "{title} skips other writers, namespaces or names than this policy says"
                );
                report.error("registration", problem, REGENERATE);
                is_covering = false;
            }
            skips_alike &= condition(webhook, unchanged::CHANGED) == is_changed.as_deref();
            // Some managed clusters add such a selector themselves, so it is no error.
            let selector = webhook.namespace_selector.clone().unwrap_or_default();
            let mut keys = selector
                .match_expressions
                .iter()
                .flatten()
                .map(|expression| &expression.key);
            if selector.match_labels.is_some()
                || keys.any(|key| key != "kubernetes.io/metadata.name")
            {
                let problem = format!(
                    "{title} selects namespaces by label, so whoever labels one can opt it out"
                );
                let cure = format!(
                    "{REGENERATE} On AKS it must keep its annotation {AKS_OPT_OUT}, or the \
                     selectors come back."
                );
                report.warn("registration", problem, &cure);
            }
            if webhook
                .object_selector
                .as_ref()
                .is_some_and(|selector| *selector != Default::default())
            {
                let problem =
                    format!("{title} has an objectSelector, so a writer can opt out with a label");
                report.error("registration", problem, REGENERATE);
            }
        }
    }
    // An unchanged write stores nothing, so this is no error.
    if is_covering && !skips_alike {
        let problem = format!(
            "{title} skips other unchanged writes than this policy says, so a loop may call demarc \
             for nothing, or miss a warning"
        );
        report.warn("registration", problem, REGENERATE);
    }
    if main
        .iter()
        .filter(|webhook| !scope::is_for_repair(&webhook.name))
        .any(|webhook| webhook.failure_policy.as_deref() == Some("Ignore"))
    {
        let problem = format!(
            "{title} has failurePolicy Ignore, so every write is admitted while demarc is down"
        );
        let cure = "Once the rollout is over, generate it again without `--failure-policy Ignore`.";
        report.warn("failure-policy", problem, cure);
    }
}

/// Reports the mesh's groups that are newer than this release. The engine keeps their kinds for the
/// platform, but a registration cannot name groups by a wildcard.
pub fn check_groups(served: &[APIGroup], webhooks: &[WebhookEntry], report: &mut Problems) {
    for group in served.iter().map(|group| group.name.as_str()) {
        let is_new = Kind { name: "", group }.is_mesh() && !MESH_GROUPS.contains(&group);
        let mut rules = webhooks.iter().flat_map(|it| it.rules.iter().flatten());
        if is_new && !rules.any(|rule| has(&rule.api_groups, group)) {
            let problem = format!(
                "the cluster serves {group}, which the registration does not name, so only RBAC \
                 guards its kinds"
            );
            let cure = "Upgrade demarc, or add the group to the `apiGroups` of the validating \
                webhook mesh.demarc.dev. If an old Istio left its CRDs behind, delete them.";
            report.warn("registration", problem, cure);
        }
    }
}

/// The rules that can cover a scope. A webhook for demarc's repair has resources that others have
/// too, but in other namespaces, so it covers only its own scope and nothing else does.
fn rules_for<'a>(scope: &WebhookScope, found: &[&'a WebhookEntry]) -> Vec<&'a RuleWithOperations> {
    let mut rules = Vec::new();
    for webhook in found {
        let is_own = webhook.name == scope::webhook_name(scope.name, "");
        if is_own || !(scope.is_for_repair() || scope::is_for_repair(&webhook.name)) {
            rules.extend(webhook.rules.iter().flatten());
        }
    }
    rules
}

/// Whether it names single mesh resources, or none, in place of whole groups.
pub fn is_minimal(found: &[WebhookEntry]) -> bool {
    !found
        .iter()
        .flat_map(|webhook| webhook.rules.iter().flatten())
        .flat_map(writes)
        .any(|write| write.resource == "*")
}

fn condition<'a>(webhook: &'a WebhookEntry, name: &str) -> Option<&'a str> {
    Some(
        &webhook
            .match_conditions
            .iter()
            .flatten()
            .find(|condition| condition.name == name)?
            .expression,
    )
}

fn texts(list: &Option<Vec<String>>) -> impl Iterator<Item = &str> {
    list.iter().flatten().map(String::as_str)
}

/// One operation on one resource, as a webhook's rule names it.
struct Write<'a> {
    group: &'a str,
    resource: &'a str,
    operation: &'a str,
}

fn writes(rule: &RuleWithOperations) -> Vec<Write<'_>> {
    let mut writes = Vec::new();
    for group in texts(&rule.api_groups) {
        for resource in texts(&rule.resources) {
            for operation in texts(&rule.operations) {
                writes.push(Write {
                    group,
                    resource,
                    operation,
                });
            }
        }
    }
    writes
}

fn covers(rule: &RuleWithOperations, write: &Write<'_>) -> bool {
    has(&rule.api_groups, write.group)
        && has(&rule.resources, write.resource)
        && has(&rule.operations, write.operation)
}

/// Whether a rule's list takes in a name. `*` takes in no subresource.
fn has(list: &Option<Vec<String>>, wanted: &str) -> bool {
    texts(list).any(|listed| listed == wanted || (listed == "*" && !wanted.contains('/')))
}

fn describe(write: Write<'_>) -> String {
    if write.group.is_empty() {
        write.resource.to_owned()
    } else {
        format!("{} of {}", write.resource, write.group)
    }
}
