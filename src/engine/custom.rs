//! Runs the policy's Rule documents.

mod given;
mod home;

use std::cell::LazyCell;

use self::given::Given;
use self::home::Home;
use super::finding::ALREADY_THERE;
use super::prelude::*;
use super::request::Request;
use super::rules::request::malformed;
use crate::expression::{Evaluation, Variables};
use crate::k8s::list::are_equal;
use crate::k8s::{Extent, Path, Step};
use crate::policy::{CustomRule, Role, Validation};

pub fn findings(review: &Review<'_>) -> Vec<Finding> {
    if !is_asked(review) {
        return Vec::new();
    }
    let all = review.policy.custom_rules(review.zone);
    let rules = Vec::from_iter(all.filter(|(rule, settings)| applies(review, rule, settings)));
    if rules.is_empty() {
        return Vec::new();
    }
    evaluate(review, &rules).unwrap_or_else(|malformed| vec![*malformed])
}

/// Whether a Rule that is asked about the write reads the Namespace of its object.
pub fn read_namespace(review: &Review<'_>) -> bool {
    if !is_asked(review) || !home::is_in_namespace(review.request) {
        return false;
    }
    let mut all = review.policy.custom_rules(review.zone);
    all.any(|(rule, settings)| rule.reads_namespace() && applies(review, rule, settings))
}

fn is_asked(review: &Review<'_>) -> bool {
    !review.policy.rules.is_empty()
        && !review.request.is_scale()
        && review.identity.role == Role::Writer
}

fn applies(review: &Review<'_>, rule: &CustomRule, settings: &Settings) -> bool {
    let objects = &rule.objects;
    if settings.mode == Mode::Off || !objects.names(review.target()) {
        return false;
    }
    let kind = review.request.kind;
    if !rule.is_for(kind, review.request.operation) {
        return false;
    }
    if rule.judges_template(kind) {
        let template: Node<'_> = rule.subject(kind, review.new_object().root());
        // An audit finds a template where it is written, and not again in each revision.
        if !template.is_map() || (!review.request.has_writer() && is_copy(review)) {
            return false;
        }
    }
    // A write cannot leave a rule by dropping a label.
    objects.selector.is_empty()
        || review
            .versions()
            .any(|one| objects.selects(|key| rule.subject(kind, one).label(key)))
}

/// Whether the object says that a Deployment or a CronJob made it.
fn is_copy(review: &Review<'_>) -> bool {
    let owner: Option<Node<'_>> = review.new_object().root().controlling_owner();
    matches!(
        (
            review.request.kind.name,
            owner.and_then(|it| it.peek("kind").peek_text())
        ),
        ("ReplicaSet", Some("Deployment")) | ("Job", Some("CronJob"))
    )
}

/// Evaluates the rules. It parses the objects anew, since the review's own lack what no built-in
/// rule reads, such as a ConfigMap's `data`.
fn evaluate(
    review: &Review<'_>,
    rules: &[(&CustomRule, &Settings)],
) -> Result<Vec<Finding>, Box<Finding>> {
    let request = review.request;
    let new = match request.operation {
        Operation::Delete => Object::default(),
        _ => read(request, "object", request.new)?,
    };
    let old = match request.operation {
        Operation::Create => Object::default(),
        _ => read(request, "oldObject", request.old)?,
    };
    let tenant = if let Zone::Tenant(team, _) = review.zone {
        team.name.as_str()
    } else {
        ""
    };
    let (new, old): (Node<'_>, Node<'_>) = (new.root(), old.root());
    let (on_templates, on_objects): (Vec<_>, Vec<_>) = rules
        .iter()
        .partition(|(rule, _)| rule.judges_template(request.kind));
    let home = Home::of(
        request,
        rules.iter().any(|(rule, _)| rule.reads_namespace()),
    );

    let mut findings: Vec<Finding> = Vec::new();
    if !on_objects.is_empty() {
        let about: String = given::request(review, if new.exists() { new } else { old });
        let about = read(request, "request", Some(&about))?;
        let mut variables = Variables::new(new, old, about.root(), tenant);
        for (rule, settings) in on_objects {
            let judge = Judge {
                review,
                rule,
                home: &home,
                mode: settings.mode,
                old,
                new,
            };
            findings.extend(judge.unchecked(&variables));
            let faults: Vec<Fault<'_>> = judge.faults(&variables);
            variables.are_of_old_object = true;
            findings.extend(judge.findings(faults, &variables));
            variables.are_of_old_object = false;
        }
    }
    if let Some((first, _)) = on_templates.first() {
        let Given { pod, about } = given::pod(review, new);
        let (pod, about) = (
            read(request, "object", Some(&pod))?,
            read(request, "request", Some(&about))?,
        );
        let [new, old] = [new, old].map(|it| first.subject(request.kind, it));
        let [of_new, of_old] =
            [new, old].map(|it| Variables::of_template(it, pod.root(), about.root(), tenant));
        for (rule, settings) in on_templates {
            let judge = Judge {
                review,
                rule,
                home: &home,
                mode: settings.mode,
                old,
                new,
            };
            findings.extend(judge.unchecked(&of_new));
            findings.extend(judge.findings(judge.faults(&of_new), &of_old));
        }
    }
    Ok(findings)
}

fn read<'a>(
    request: &Request<'_>,
    field: &str,
    json: Option<&'a str>,
) -> Result<Object<'a>, Box<Finding>> {
    malformed::read(field, json, request, Extent::WithStatus)
}

/// One Rule on one object, or on its pod template.
struct Judge<'a, 'r> {
    review: &'a Review<'r>,
    rule: &'a CustomRule,
    home: &'a Home,
    mode: Mode,
    old: Node<'a>,
    new: Node<'a>,
}

/// A validation that does not hold, and its message.
type Fault<'a> = (&'a Validation, String);

impl<'a> Judge<'a, '_> {
    fn evaluate<T>(&self, variables: &Variables<'_>, work: impl FnOnce(&Evaluation<'_>) -> T) -> T {
        self.rule
            .interpreter
            .evaluate(variables, &self.home.value, work)
    }

    /// The validations, less those that ask for a writer where there is none.
    fn validations(&self) -> impl Iterator<Item = &'a Validation> {
        let has_user: bool = matches!(self.review.request.writer, Writer::User { .. });
        let all = self.rule.validations.iter();
        all.filter(move |it| has_user || !self.rule.reads_writer(it))
    }

    fn lacks_namespace(&self, validation: &Validation) -> bool {
        self.home.unknown.is_some() && self.rule.needs_namespace(validation)
    }

    /// The warning for the validations that need a Namespace that is not known.
    fn unchecked(&self, variables: &Variables<'_>) -> Option<Finding> {
        let why: &String = self.home.unknown.as_ref()?;
        self.validations().find(|it| self.lacks_namespace(it))?;
        let is_skipped: bool = self.evaluate(variables, |evaluation| {
            let mut conditions = self.rule.conditions.iter().map(|it| &it.expression);
            conditions.any(|it| !it.reads_namespace() && evaluation.holds(it) == Ok(false))
        });
        if is_skipped {
            return None;
        }
        let message: String = format!(
            "this was not checked in full. The rule reads the Namespace {}, and {why}.",
            quoted(self.review.request.namespace)
        );
        let mode: Mode = self.mode.min(Mode::Warn);
        Some(
            self.review
                .finding(self.rule.spec, mode, Path::default(), message),
        )
    }

    fn faults(&self, variables: &Variables<'_>) -> Vec<Fault<'a>> {
        self.evaluate(variables, |evaluation| {
            let is_met: Result<bool, String> = meets_conditions(self.rule, evaluation);
            self.validations()
                .filter(|it| !self.lacks_namespace(it))
                .filter_map(|it| Some((it, complaint(it, &is_met, evaluation)?)))
                .collect()
        })
    }

    fn findings(&self, faults: Vec<Fault<'a>>, of_old: &Variables<'_>) -> Vec<Finding> {
        if faults.is_empty() {
            return Vec::new();
        }
        let review: &Review<'_> = self.review;
        let is_template: bool = self.rule.judges_template(review.request.kind);
        // Scaling a workload makes no pod that it could not make before.
        let keeps_template: bool =
            is_template && !review.request.is_rehearsal && are_equal(self.old, self.new);
        self.evaluate(of_old, |evaluation| {
            let was_met: LazyCell<Result<bool, String>, _> =
                LazyCell::new(|| meets_conditions(self.rule, evaluation));
            let was_there = |validation: &Validation| {
                !(is_template && review.request.is_rehearsal)
                    && is_unchanged(review, self.rule, validation, self.old, self.new)
                    && (review.changes_nothing()
                        || holds(validation, &was_met, evaluation) != Ok(true))
            };
            let finding = |(validation, mut message): Fault<'_>| {
                let mut mode: Mode = self.mode;
                if mode == Mode::Enforce && (keeps_template || was_there(validation)) {
                    (mode, message) = (Mode::Warn, format!("{ALREADY_THERE}{message}"));
                }
                let steps: &[Step] = &validation.path.0;
                let node: Node<'_> = steps.iter().fold(self.new, Node::step);
                let path = Path([&self.new.path().0, steps].concat());
                review.finding_at(self.rule.spec, mode, node, path, message)
            };
            faults.into_iter().map(finding).collect()
        })
    }
}

/// As for the API server, a condition that is false outweighs one that fails.
fn meets_conditions(rule: &CustomRule, evaluation: &Evaluation<'_>) -> Result<bool, String> {
    let mut outcome: Result<bool, String> = Ok(true);
    for condition in &rule.conditions {
        match evaluation.holds(&condition.expression) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(why) => {
                outcome = outcome.and(Err(format!("in its condition {}, {why}", condition.name)))
            }
        }
    }
    outcome
}

fn holds(
    validation: &Validation,
    is_met: &Result<bool, String>,
    evaluation: &Evaluation<'_>,
) -> Result<bool, String> {
    Ok(!is_met.clone()? || evaluation.holds(&validation.expression)?)
}

/// The message of a validation that does not hold.
fn complaint(
    validation: &Validation,
    is_met: &Result<bool, String>,
    evaluation: &Evaluation<'_>,
) -> Option<String> {
    let message: &String = &validation.message;
    match holds(validation, is_met, evaluation) {
        Ok(true) => None,
        Ok(false) => {
            let expression = validation.message_expression.as_ref();
            let text: Option<String> = expression.and_then(|it| evaluation.text(it));
            Some(text.unwrap_or_else(|| message.clone()))
        }
        Err(why) => Some(format!(
            "{message} The rule's expression failed here: {why}."
        )),
    }
}

/// Whether an update leaves alone the part that the validation is about. A rehearsal edits all but
/// `metadata`.
fn is_unchanged(
    review: &Review<'_>,
    rule: &CustomRule,
    validation: &Validation,
    old: Node<'_>,
    new: Node<'_>,
) -> bool {
    let steps = &validation.path.0;
    let is_in_metadata = matches!(steps.first(), Some(Step::Key(key)) if key == "metadata");
    // Who writes now says nothing of the stored object.
    if !old.exists()
        || !new.exists()
        || rule.reads_writer(validation)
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
        .filter(|key| rule.sources(validation).any(|text| text.contains(key)));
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
