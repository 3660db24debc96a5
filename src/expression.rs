//! CEL expressions, checked when they are compiled, and evaluated within a cost limit.

mod functions;
mod meter;
mod pattern;
mod prepare;
mod values;

use std::sync::Arc;

use cel::common::ast::IdedExpr;
use cel::{Context, Env, Value};

pub use self::meter::{Budget, COST_LIMIT};
use self::pattern::Pattern;
pub use self::values::Variables;
use crate::text::{clipped, first_line};

const MAX_LENGTH: usize = 4096;
const MAX_DEPTH: u16 = 32;

pub struct Expression {
    tree: IdedExpr,
    text: String,
    /// Whether it reads `request.userInfo`.
    pub reads_writer: bool,
}

/// Compiles the expressions of one rule.
#[derive(Default)]
pub struct Compiler {
    patterns: Vec<Pattern>,
}

/// Evaluates the expressions of one [`Compiler`].
pub struct Interpreter(Arc<Env>);

impl Compiler {
    pub fn compile(&mut self, text: &str) -> Result<Expression, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("an expression has at most {MAX_LENGTH} characters"));
        }
        let mut tree = functions::LIBRARY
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
        let reads_writer = prepare::prepare(&mut tree, &mut self.patterns)?;
        Ok(Expression {
            tree,
            text: text.to_owned(),
            reads_writer,
        })
    }

    pub fn finish(self) -> Interpreter {
        Interpreter(Arc::new(functions::metered(self.patterns)))
    }
}

impl Expression {
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl Interpreter {
    pub fn holds(
        &self,
        expression: &Expression,
        variables: &Variables<'_>,
        budget: &Budget,
    ) -> Result<bool, String> {
        match self.evaluate(expression, variables, budget)? {
            Value::Bool(holds) => Ok(holds),
            other => Err(format!(
                "it gives a value of type {}, and not true or false",
                other.type_of()
            )),
        }
    }

    /// The text that the expression gives, or `None` if it fails or gives none.
    pub fn text(
        &self,
        expression: &Expression,
        variables: &Variables<'_>,
        budget: &Budget,
    ) -> Option<String> {
        let Ok(Value::String(text)) = self.evaluate(expression, variables, budget) else {
            return None;
        };
        (!text.trim().is_empty()).then(|| clipped(&text, 1000).into_owned())
    }

    fn evaluate(
        &self,
        expression: &Expression,
        variables: &Variables<'_>,
        budget: &Budget,
    ) -> Result<Value, String> {
        let mut context = Context::with_env(self.0.clone());
        context.set_variable_resolver(variables);
        let result = budget.spend(|| context.resolve(&expression.tree));
        let result =
            result.ok_or_else(|| format!("it costs more than the limit of {COST_LIMIT}"))?;
        result.map_err(|error| clipped(&first_line(&error), 200).into_owned())
    }
}
