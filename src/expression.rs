//! CEL expressions, checked when they are compiled, and evaluated within a cost limit.

mod call;
mod completion;
mod fields;
mod functions;
mod library;
mod meter;
mod opaque;
mod operators;
mod pattern;
mod prepare;
mod presence;
mod scope;
mod search;
mod setting;
mod shapes;
mod shared;
mod values;

use std::sync::{Arc, OnceLock};

use cel::common::ast::IdedExpr;
use cel::context::VariableResolver;
use cel::{Context, Env, Value};

use self::meter::{Budget, COST_LIMIT};
pub use self::pattern::Automaton;
use self::pattern::Pattern;
use self::prepare::Needs;
use self::scope::Layer;
pub use self::setting::Constant;
use self::setting::Setting;
use self::shapes::Shape;
pub use self::values::Variables;
use crate::text::{clipped, first_line};

const MAX_LENGTH: usize = 16_384;
const MAX_VARIABLES: usize = u64::BITS as usize;
const MAX_DEPTH: u16 = 32;

pub struct Expression {
    tree: IdedExpr,
    text: String,
    needs: Needs,
    shape: Shape,
}

/// One of a Rule's `variables`.
struct Variable {
    name: String,
    key: String,
    expression: Expression,
}

/// Compiles the expressions of one rule. Each may read the variables that were defined before it.
#[derive(Default)]
pub struct Compiler {
    patterns: Vec<Pattern>,
    variables: Vec<Variable>,
}

/// Evaluates the expressions of one [`Compiler`].
pub struct Interpreter {
    env: Arc<Env>,
    variables: Vec<Variable>,
    params: Constant,
}

/// The expressions of one rule on one object, which share their variables and their cost limit.
pub struct Evaluation<'a> {
    env: &'a Arc<Env>,
    variables: &'a dyn VariableResolver,
    budget: Budget,
}

impl Compiler {
    pub fn compile(&mut self, text: &str) -> Result<Expression, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("an expression has at most {MAX_LENGTH} characters"));
        }
        let mut tree = library::LIBRARY
            .parser()
            .max_recursion_depth(MAX_DEPTH)
            .parse(text)
            .map_err(|errors| match errors.errors.first() {
                Some(it) if it.msg.to_lowercase().contains("recursion") => {
                    format!("an expression nests at most {MAX_DEPTH} deep")
                }
                Some(it) => format!("not valid CEL at {}:{}: {}", it.pos.0, it.pos.1, it.msg),
                None => String::new(),
            })?;
        let shapes = self
            .variables
            .iter()
            .map(|it| (it.name.as_str(), &it.expression.shape));
        let shape: Shape = shapes::infer(&mut tree, &Vec::from_iter(shapes))?;
        let known = self
            .variables
            .iter()
            .map(|it| (it.name.as_str(), it.expression.needs));
        let needs: Needs = prepare::prepare(&mut tree, &mut self.patterns, &Vec::from_iter(known))?;
        Ok(Expression {
            tree,
            text: text.to_owned(),
            needs,
            shape,
        })
    }

    /// Makes an expression readable as `variables.NAME`.
    pub fn define(&mut self, name: &str, mut expression: Expression) -> Result<(), String> {
        let is_identifier: bool = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        if !is_identifier {
            return Err(
                "a variable's name has letters, digits and `_`, and starts with no digit"
                    .to_owned(),
            );
        }
        if self.variables.iter().any(|it| it.name == name) {
            return Err("an earlier variable has this name".to_owned());
        }
        if self.variables.len() == MAX_VARIABLES {
            return Err(format!("a Rule has at most {MAX_VARIABLES} variables"));
        }
        prepare::weigh_result(&mut expression.tree);
        self.variables.push(Variable {
            name: name.to_owned(),
            key: scope::key(self.variables.len()),
            expression,
        });
        Ok(())
    }

    pub fn finish(self, params: Constant) -> Interpreter {
        Interpreter {
            env: Arc::new(functions::metered(self.patterns)),
            variables: self.variables,
            params,
        }
    }
}

impl Expression {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it may read `request.userInfo`, itself or through a variable.
    pub fn reads_writer(&self) -> bool {
        self.needs.writer
    }

    /// Whether it may read more of `namespaceObject` than the name, itself or through a variable.
    pub fn reads_namespace(&self) -> bool {
        self.needs.namespace
    }
}

impl Interpreter {
    /// The name and the text of each variable that the expression reads, itself or through another.
    pub fn variables_of<'a>(
        &'a self,
        expression: &'a Expression,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let all = self.variables.iter().enumerate();
        all.filter(|(position, _)| expression.needs.variables & 1 << position != 0)
            .map(|(_, it)| (it.name.as_str(), it.expression.text()))
    }

    pub fn evaluate<T>(
        &self,
        given: &Variables<'_>,
        namespace: &Constant,
        work: impl FnOnce(&Evaluation<'_>) -> T,
    ) -> T {
        let setting = Setting {
            below: given,
            params: &self.params,
            namespace,
        };
        self.stack(&self.variables, &setting, work)
    }

    /// Each variable lives in a frame of its own, so that a later one can borrow from it.
    fn stack<T>(
        &self,
        variables: &[Variable],
        below: &dyn VariableResolver,
        work: impl FnOnce(&Evaluation<'_>) -> T,
    ) -> T {
        let Some((first, rest)) = variables.split_first() else {
            return work(&Evaluation {
                env: &self.env,
                variables: below,
                budget: Budget::default(),
            });
        };
        let layer = Layer {
            below,
            env: &self.env,
            name: &first.name,
            key: &first.key,
            tree: &first.expression.tree,
            value: OnceLock::new(),
        };
        self.stack(rest, &layer, work)
    }
}

impl Evaluation<'_> {
    pub fn holds(&self, expression: &Expression) -> Result<bool, String> {
        match self.value(expression)? {
            Value::Bool(holds) => Ok(holds),
            other => Err(format!(
                "it gives a value of type {}, and not true or false",
                other.type_of()
            )),
        }
    }

    /// The text that the expression gives, or `None` if it fails or gives none.
    pub fn text(&self, expression: &Expression) -> Option<String> {
        let Ok(Value::String(text)) = self.value(expression) else {
            return None;
        };
        (!text.trim().is_empty()).then(|| clipped(&text, 1000).into_owned())
    }

    fn value(&self, expression: &Expression) -> Result<Value, String> {
        let mut context = Context::with_env(self.env.clone());
        context.set_variable_resolver(self.variables);
        let result = self.budget.spend(|| {
            let value = Value::resolve_val(&expression.tree, &context)?;
            meter::charge_for(value.as_ref())?;
            Value::try_from(value.as_ref())
        });
        search::forget();
        let result =
            result.ok_or_else(|| format!("it costs more than the limit of {COST_LIMIT}"))?;
        result.map_err(|error| clipped(&first_line(&error), 200).into_owned())
    }
}
