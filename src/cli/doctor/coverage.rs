//! Whether the registration in the cluster is the one that the policy needs.

use serde_json::Value;

use super::Report;
use crate::admission::Phase;
use crate::cli::registration::names::Names;
use crate::cli::registration::{conditions, scope};
use crate::cluster::REGISTRATION;
use crate::json::{items, text, texts};
use crate::policy::Policy;
use crate::source::Severity;
use crate::text::listed;

const REGENERATE: &str = "Generate it again with `demarc registration --cluster`, or with `--output helm-values` for the chart, and apply that.";

pub fn check(policy: &Policy, names: &Names, phase: Phase, kind: &str, live: Option<&[Value]>, report: &mut Report) {
    let Some(live) = live else {
        return report.add(
            Severity::Error,
            "registration",
            format!("there is no {kind} {REGISTRATION}, so demarc is not asked"),
            REGENERATE,
        );
    };
    // The twins for bypass groups fail open on purpose, and see only those groups.
    let main: Vec<&Value> = live
        .iter()
        .filter(|webhook| !text(webhook, "/name").ends_with(&scope::webhook_name("", scope::BYPASS)))
        .collect();
    for scope in scope::scopes(policy, names, phase) {
        let is_covered = |write: &[&str; 3]| {
            main.iter().flat_map(|webhook| items(webhook, "/rules")).any(|rule| covers(rule, write))
        };
        let mut missing: Vec<String> =
            scope.rules.iter().flat_map(writes).filter(|write| !is_covered(write)).map(describe).collect();
        missing.dedup();
        if !missing.is_empty() {
            report.add(
                Severity::Error,
                "registration",
                format!("{kind} {REGISTRATION} does not cover {}", listed(missing)),
                REGENERATE,
            );
            continue;
        }
        let wanted = [
            (conditions::GUARDED, scope.condition),
            (conditions::NOT_A_CONTROLLER, Some(conditions::not_a_controller(policy))),
        ];
        let name = scope::webhook_name(scope.name, "");
        for webhook in main.iter().filter(|webhook| text(webhook, "/name") == name) {
            let has = |name: &str| {
                items(webhook, "/matchConditions")
                    .iter()
                    .find(|it| text(it, "/name") == name)
                    .map(|it| text(it, "/expression"))
            };
            if wanted.iter().any(|(name, expression)| has(name) != expression.as_deref()) {
                let problem =
                    format!("{kind} {REGISTRATION} skips other writers, namespaces or names than this policy says");
                report.add(Severity::Error, "registration", problem, REGENERATE);
            }
            // Some managed clusters add such a selector themselves, so it is no error.
            let is_by_label = |expression: &Value| text(expression, "/key") != "kubernetes.io/metadata.name";
            if webhook.pointer("/namespaceSelector/matchLabels").is_some()
                || items(webhook, "/namespaceSelector/matchExpressions").iter().any(is_by_label)
            {
                let problem =
                    format!("{kind} {REGISTRATION} selects namespaces by label, so whoever labels one can opt it out");
                report.add(Severity::Warning, "registration", problem, REGENERATE);
            }
            if webhook.get("objectSelector").and_then(Value::as_object).is_some_and(|selector| !selector.is_empty()) {
                let problem =
                    format!("{kind} {REGISTRATION} has an objectSelector, so a writer can opt out with a label");
                report.add(Severity::Error, "registration", problem, REGENERATE);
            }
        }
    }
    if main.iter().any(|webhook| text(webhook, "/failurePolicy") == "Ignore") {
        let problem =
            format!("{kind} {REGISTRATION} has failurePolicy Ignore, so every write is admitted while demarc is down");
        report.add(
            Severity::Warning,
            "failure-policy",
            problem,
            "Once the rollout is over, generate it again without `--failure-policy Ignore`.",
        );
    }
}

/// Each group, resource and operation of a rule.
fn writes(rule: &Value) -> impl Iterator<Item = [&str; 3]> {
    let resources =
        texts(rule, "/apiGroups").flat_map(|group| texts(rule, "/resources").map(move |resource| (group, resource)));
    resources
        .flat_map(|(group, resource)| texts(rule, "/operations").map(move |operation| [group, resource, operation]))
}

fn covers(rule: &Value, [group, resource, operation]: &[&str; 3]) -> bool {
    let has = |pointer: &str, wanted: &str| {
        texts(rule, pointer).any(|listed| listed == wanted || (listed == "*" && !wanted.contains('/')))
    };
    has("/apiGroups", group) && has("/resources", resource) && has("/operations", operation)
}

fn describe([group, resource, _]: [&str; 3]) -> String {
    if group.is_empty() { resource.to_owned() } else { format!("{resource} of {group}") }
}
