//! Runs the policy's Rule documents.

use serde_json::json;

use super::finding::ALREADY_THERE;
use super::prelude::*;
use super::rules::request::malformed;
use crate::expression::{Budget, Variables};
use crate::k8s::list::are_equal;
use crate::k8s::{Extent, Step};
use crate::policy::{CustomRule, Validation};
use crate::text::non_empty;

pub fn findings(review: &Review<'_>) -> Vec<Finding> {
    if review.policy.rules.is_empty() || !review.has_content() {
        return Vec::new();
    }
    let all = review.policy.custom_rules(review.zone);
    let rules = Vec::from_iter(all.filter(|(rule, settings)| applies(review, rule, settings)));
    if rules.is_empty() {
        return Vec::new();
    }
    evaluate(review, &rules).unwrap_or_else(|malformed| vec![*malformed])
}

fn applies(review: &Review<'_>, rule: &CustomRule, settings: &Settings) -> bool {
    let objects = &rule.objects;
    if settings.mode == Mode::Off || !objects.names(review.target()) {
        return false;
    }
    // A write cannot leave a rule by dropping a label.
    objects.selector.is_empty()
        || review
            .versions()
            .any(|one| objects.selects(|key| one.label(key)))
}

/// Evaluates the rules. It parses the objects anew, since the review's own lack what no built-in
/// rule reads, such as a ConfigMap's `data`.
fn evaluate(
    review: &Review<'_>,
    rules: &[(&CustomRule, &Settings)],
) -> Result<Vec<Finding>, Box<Finding>> {
    let request = review.request;
    let read = |field: &str, json| malformed::read(field, json, request, Extent::WithStatus);
    let new = read("object", request.new)?;
    let old = if request.operation == Operation::Update {
        read("oldObject", request.old)?
    } else {
        Object::default()
    };
    let about = describe(review, new.root());
    let about = read("request", Some(&about))?;
    let tenant = if let Zone::Tenant(team, _) = review.zone {
        team.name.as_str()
    } else {
        ""
    };
    let mut variables = Variables::new(new.root(), old.root(), about.root(), tenant);

    let mut findings = Vec::new();
    for (rule, settings) in rules {
        let (budget, budget_for_old) = (Budget::default(), Budget::default());
        for validation in &rule.validations {
            let Validation {
                expression,
                message,
                message_expression,
                path,
            } = validation;
            if !matches!(request.writer, Writer::User { .. }) && expression.reads_writer {
                continue;
            }
            let mut message = match rule.interpreter.holds(expression, &variables, &budget) {
                Ok(true) => continue,
                Ok(false) => {
                    let text = message_expression
                        .as_ref()
                        .and_then(|it| rule.interpreter.text(it, &variables, &budget));
                    text.unwrap_or_else(|| message.clone())
                }
                Err(why) => format!("{message} The rule's expression failed here: {why}."),
            };
            let mut mode = settings.mode;
            if mode == Mode::Enforce && is_unchanged(review, validation, old.root(), new.root()) {
                variables.are_of_old_object = true;
                if review.changes_nothing()
                    || rule
                        .interpreter
                        .holds(expression, &variables, &budget_for_old)
                        != Ok(true)
                {
                    (mode, message) = (Mode::Warn, format!("{ALREADY_THERE}{message}"));
                }
                variables.are_of_old_object = false;
            }
            let node = path.0.iter().fold(new.root(), Node::step);
            findings.push(review.finding_at(rule.spec, mode, node, path.clone(), message));
        }
    }
    Ok(findings)
}

/// Whether an update leaves alone the part that the validation is about. A rehearsal edits all but
/// `metadata`.
fn is_unchanged(
    review: &Review<'_>,
    validation: &Validation,
    old: Node<'_>,
    new: Node<'_>,
) -> bool {
    let steps = &validation.path.0;
    let is_in_metadata = matches!(steps.first(), Some(Step::Key(key)) if key == "metadata");
    // Who writes now says nothing of the stored object.
    if !old.exists()
        || validation.expression.reads_writer
        || (review.request.is_rehearsal && !is_in_metadata)
    {
        return false;
    }
    if !steps.is_empty() {
        return are_equal(
            steps.iter().fold(old, Node::step),
            steps.iter().fold(new, Node::step),
        );
    }
    let parts = old
        .children()
        .chain(new.children())
        .map(Node::key)
        .filter(|key| !matches!(*key, "metadata" | "status"));
    let marks = ["labels", "annotations", "ownerReferences", "finalizers"];
    let mut marks = marks
        .into_iter()
        .filter(|key| validation.expression.text().contains(key));
    // A lookup scans the keys, so an object with very many counts as changed.
    new.children().nth(64).is_none()
        && parts
            .take(130)
            .all(|key| are_equal(old.peek(key), new.peek(key)))
        && marks.all(|key| {
            are_equal(
                old.peek("metadata").peek(key),
                new.peek("metadata").peek(key),
            )
        })
}

/// The variable `request`, as JSON.
fn describe(review: &Review<'_>, object: Node<'_>) -> String {
    let request = review.request;
    let (username, groups) = request.user();
    let group = request.kind.group;
    let version = object.text_at("apiVersion").rsplit('/').next();
    let about = json!({
        "operation": request.operation.into_str(),
        "kind": {"group": group, "version": version, "kind": request.kind.name},
        "resource": {"group": group, "version": version, "resource": request.kind.plural()},
        "subResource": non_empty(request.subresource),
        "namespace": non_empty(request.namespace),
        "name": non_empty(request.name),
        "userInfo": {"username": username, "groups": groups},
    });
    about.to_string()
}
