//! Rule documents: rules of the user's own, in CEL.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use serde_json::Value;

use super::documents::Parsed;
use super::field::Field;
use super::format::{self, Mode, Operation};
use super::matcher::Matcher;
use super::rule_spec::{CUSTOM, RuleSpec};
use crate::expression::{Compiler, Constant, Expression, Interpreter};
use crate::k8s::pattern::Segment;
use crate::k8s::{Kind, Node, Path, Step, json_path, kinds};
use crate::source::Location;

pub struct CustomRule {
    pub name: String,
    pub spec: &'static RuleSpec,
    /// Its kinds include those of `templates`.
    pub objects: Matcher,
    /// The workloads whose pod template it judges as a Pod.
    pub templates: Vec<Kind<'static>>,
    pub operations: Vec<Operation>,
    pub params: Value,
    pub conditions: Vec<Condition>,
    pub validations: Vec<Validation>,
    pub interpreter: Interpreter,
    pub location: Location,
}

pub struct Condition {
    pub name: String,
    pub expression: Expression,
}

pub struct Validation {
    pub expression: Expression,
    pub message: String,
    pub message_expression: Option<Expression>,
    /// Empty for the whole object.
    pub path: Path,
}

impl CustomRule {
    pub(super) fn compile(written: &Parsed<'_, format::Rule>) -> Self {
        let Parsed {
            name,
            spec,
            at,
            name_at,
        } = written;
        let mut compiler = Compiler::default();
        let mut objects = Matcher::compile(&spec.objects, &at.key("match"));
        if spec.objects.kinds.is_none() {
            at.key("match")
                .error("a Rule needs `match.kinds`, which say what demarc is registered for");
        }
        for kind in objects
            .kinds
            .iter()
            .filter(|kind| Kind::parse(kind).is_never_reviewed())
        {
            at.key("match")
                .key("kinds")
                .error(format!("demarc is never called for {kind}"));
        }
        if spec.validations.is_empty() {
            at.key("validations")
                .error("`validations` is empty, so this checks nothing");
        }
        let templates: Vec<Kind<'static>> = templates(&objects);
        objects.kinds.extend(templates.iter().map(Kind::to_string));
        // The conditions come first, since they see no variables.
        let conditions: Vec<Condition> = conditions(spec, at, &mut compiler);
        define_variables(spec, at, &mut compiler);
        let validations = at.each("validations", &spec.validations);
        let validations = validations
            .filter_map(|(it, at)| validation(it, &at, &mut compiler))
            .collect();
        let written = at.narrowing("operations", &spec.operations);
        let mut operations: Vec<Operation> = written.iter().map(|(it, _)| **it).collect();
        if operations.is_empty() {
            operations = vec![Operation::Create, Operation::Update];
        }
        let spec_params: &Value = &spec.params;
        let spec = rule_spec(name, spec.mode);
        let location = name_at.location();
        Self {
            name: name.clone(),
            spec,
            objects,
            templates,
            operations,
            params: spec_params.clone(),
            conditions,
            validations,
            interpreter: compiler.finish(Constant::of(spec_params)),
            location,
        }
    }

    /// The part of an object that it judges.
    pub fn subject<'a>(&self, kind: Kind<'_>, object: Node<'a>) -> Node<'a> {
        if self.judges_template(kind) {
            let keys: &[&str] = match kind {
                kinds::CRON_JOB => &["spec", "jobTemplate", "spec", "template"],
                _ => &["spec", "template"],
            };
            keys.iter().fold(object, |node, key| node.peek(key))
        } else {
            object
        }
    }

    /// Whether it is asked about such a write. Any template that is written stands for a new Pod.
    pub fn is_for(&self, kind: Kind<'_>, operation: Operation) -> bool {
        if self.judges_template(kind) {
            operation != Operation::Delete && self.operations.contains(&Operation::Create)
        } else {
            self.operations.contains(&operation)
        }
    }

    pub fn judges_template(&self, kind: Kind<'_>) -> bool {
        self.templates.contains(&kind)
    }

    /// Whether the validation's outcome may depend on who writes.
    pub fn reads_writer(&self, validation: &Validation) -> bool {
        self.deciding(validation).any(Expression::reads_writer)
    }

    /// Whether the validation's outcome may depend on more of the Namespace than its name.
    pub fn needs_namespace(&self, validation: &Validation) -> bool {
        self.deciding(validation).any(Expression::reads_namespace)
    }

    /// Whether any outcome or message may.
    pub fn reads_namespace(&self) -> bool {
        self.validations.iter().any(|validation| {
            let mut message = validation.message_expression.iter();
            self.needs_namespace(validation) || message.any(Expression::reads_namespace)
        })
    }

    /// The text of all that decides the validation's outcome.
    pub fn sources<'a>(&'a self, validation: &'a Validation) -> impl Iterator<Item = &'a str> {
        let variables = self.interpreter.variables_of(&validation.expression);
        let texts = self.deciding(validation).map(Expression::text);
        texts.chain(variables.map(|(_, text)| text))
    }

    fn deciding<'a>(&'a self, validation: &'a Validation) -> impl Iterator<Item = &'a Expression> {
        let conditions = self.conditions.iter().map(|it| &it.expression);
        conditions.chain([&validation.expression])
    }
}

/// A Rule that lists a workload's kind is written for the whole of that workload.
fn templates(objects: &Matcher) -> Vec<Kind<'static>> {
    let is_listed = |kind: Kind<'_>| objects.kinds.iter().any(|it| Kind::parse(it) == kind);
    if !is_listed(kinds::POD) {
        return Vec::new();
    }
    let workloads = kinds::WORKLOADS.iter().copied();
    workloads.filter(|kind| !is_listed(*kind)).collect()
}

fn conditions(spec: &format::Rule, at: &Field<'_>, compiler: &mut Compiler) -> Vec<Condition> {
    let mut conditions: Vec<Condition> = Vec::new();
    for (written, at) in at.each("matchConditions", &spec.match_conditions) {
        let name: String = at.key("name").non_blank(&written.name).to_owned();
        if conditions.iter().any(|it| it.name == name) {
            at.key("name").error("an earlier condition has this name");
        }
        match compiler.compile(&written.expression) {
            Ok(expression) => conditions.push(Condition { name, expression }),
            Err(why) => at.key("expression").error(why),
        }
    }
    conditions
}

fn define_variables(spec: &format::Rule, at: &Field<'_>, compiler: &mut Compiler) {
    for (written, at) in at.each("variables", &spec.variables) {
        // A broken variable is defined all the same, so that its readers add no errors.
        let compiled = compiler.compile(&written.expression).or_else(|why| {
            at.key("expression").error(why);
            compiler.compile("null")
        });
        if let Err(why) = compiled.and_then(|it| compiler.define(&written.name, it)) {
            at.key("name").error(why);
        }
    }
}

fn validation(
    written: &format::Validation,
    at: &Field<'_>,
    compiler: &mut Compiler,
) -> Option<Validation> {
    let mut compile = |key: &str, text: &str| {
        compiler
            .compile(text)
            .map_err(|why| at.key(key).error(why))
            .ok()
    };
    let message_expression = written
        .message_expression
        .as_ref()
        .and_then(|text| compile("messageExpression", text));
    if written.message.is_none() && written.message_expression.is_none() {
        at.error(
            "a validation needs a `message` or a `messageExpression`, which says what to \
            write instead",
        );
    }
    let message = written
        .message
        .as_deref()
        .map(|text| at.key("message").non_blank(text).trim().to_owned());
    Some(Validation {
        path: written
            .path
            .as_ref()
            .and_then(|text| path(text, &at.key("path")))
            .unwrap_or_default(),
        expression: compile("expression", &written.expression)?,
        message: message
            .unwrap_or_else(|| format!("this does not hold: {}", written.expression.trim())),
        message_expression,
    })
}

fn path(text: &str, at: &Field<'_>) -> Option<Path> {
    let step = |segment: Segment| match segment {
        Segment::Key(glob) if glob.is_literal() => Some(Step::Key(glob.as_str().to_owned())),
        Segment::Index(index) => Some(Step::Index(index)),
        _ => None,
    };
    let pattern = json_path::parse_field(text)
        .map_err(|why| at.error(why))
        .ok()?;
    let steps: Option<Vec<Step>> = pattern.into_iter().map(step).collect();
    if steps.is_none() {
        at.error("a `path` names one field, with no `*` and no filter");
    }
    steps.map(Path)
}

/// Findings and metrics hold a rule's id for as long as the program runs. A reload finds the one
/// that it had.
fn rule_spec(name: &str, mode: Option<Mode>) -> &'static RuleSpec {
    type Specs = HashMap<(String, Option<&'static str>), &'static RuleSpec>;
    static SPECS: LazyLock<Mutex<Specs>> = LazyLock::new(Mutex::default);
    let mut specs = SPECS.lock().unwrap_or_else(PoisonError::into_inner);
    specs
        .entry((name.to_owned(), mode.map(|mode| mode.into_str())))
        .or_insert_with(|| {
            let id = format!("{CUSTOM}{name}").leak();
            let has_own_mode = mode.is_some();
            Box::leak(Box::new(RuleSpec {
                id,
                mode: mode.unwrap_or(Mode::Enforce),
                has_own_mode,
                ..RuleSpec::CONTENT
            }))
        })
}
