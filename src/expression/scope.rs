//! A Rule's own `variables`. Each is evaluated when it is first read, and once.

use std::sync::{Arc, OnceLock};

use cel::common::ast::IdedExpr;
use cel::common::types::CelBool;
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use cel::{Context, Env, ExecutionError, Value};

use super::call::{CallResult, only_argument};
use super::opaque::opaque;

/// The function through which a variable is read. It raises the error of one that failed.
pub const READ: &str = "@read";

/// The function for `has(variables.NAME)`, which is true unless the variable fails.
pub const HAS: &str = "@has";

/// The name under which the interpreter looks for the variable at a position.
pub fn key(position: usize) -> String {
    format!("@variable{position}")
}

/// Stands in for a variable that failed, since a resolver can give only values.
#[derive(Clone, Debug)]
struct Failure(Arc<str>);

opaque!(Failure, "failure");

impl Failure {
    fn is_equal(&self, _: &dyn Val) -> bool {
        false
    }
}

pub fn read<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value: CowVal<'b, 'v> = only_argument(arguments)?;
    match value.downcast_ref::<Failure>() {
        Some(Failure(why)) => Err(ExecutionError::function_error("variables", why)),
        None => Ok(value),
    }
}

pub fn has<'b, 'v>(_: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    Ok(CowVal::owned(CelBool::from(true)))
}

/// One variable on top of those before it, from which its value may borrow.
pub struct Layer<'a> {
    pub below: &'a dyn VariableResolver,
    pub env: &'a Arc<Env>,
    pub name: &'a str,
    pub key: &'a str,
    pub tree: &'a IdedExpr,
    pub value: OnceLock<Box<dyn Val + 'a>>,
}

impl<'a> Layer<'a> {
    fn evaluate(&self) -> Box<dyn Val + 'a> {
        let mut context: Context<'_, 'a> = Context::with_env(self.env.clone());
        context.set_variable_resolver(self.below);
        match Value::resolve_val(self.tree, &context) {
            Ok(value) => value.into_owned(),
            Err(error) => {
                let why = format!("{}: {}", self.name, crate::text::first_line(&error));
                Box::new(Failure(crate::text::clipped(&why, 200).as_ref().into()))
            }
        }
    }
}

impl VariableResolver for Layer<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        if name != self.key {
            return self.below.resolve(name);
        }
        let value = self.value.get_or_init(|| self.evaluate());
        Some(CowVal::Borrowed(value.as_ref()))
    }
}
