//! The arguments and the result of a function that an expression calls.

use cel::ExecutionError;
use cel::common::types::{CelInt, CelString};
use cel::common::value::{CowVal, Val};

pub type CallResult<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

pub fn argument<'a, 'v>(
    arguments: &'a [CowVal<'_, 'v>],
    position: usize,
) -> Result<&'a (dyn Val + 'v), ExecutionError> {
    let found = arguments.get(position).map(CowVal::as_ref);
    found.ok_or(ExecutionError::MissingArgumentOrTarget)
}

pub fn only_argument<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let first: Option<CowVal<'b, 'v>> = arguments.into_iter().next();
    first.ok_or(ExecutionError::MissingArgumentOrTarget)
}

pub fn text_at<'a>(arguments: &'a [CowVal<'_, '_>], position: usize) -> Option<&'a str> {
    Some(
        arguments
            .get(position)?
            .downcast_ref::<CelString>()?
            .inner(),
    )
}

pub fn integer_at(arguments: &[CowVal<'_, '_>], position: usize) -> Option<i64> {
    Some(*arguments.get(position)?.downcast_ref::<CelInt>()?.inner())
}

pub fn mistyped(function: &str) -> ExecutionError {
    ExecutionError::function_error(function, "it takes no arguments of these types")
}
