//! The functions that an expression may call, and those that `prepare` puts in to meter it.

use std::panic::AssertUnwindSafe;
use std::sync::LazyLock;

use cel::common::types::{CelBool, CelDouble, CelInt, CelMap, CelString, DYN_TYPE};
use cel::common::value::CowVal;
use cel::{DeclarationError, Env, ExecutionError, extensions};

use super::meter::{self, BYTES_PER_UNIT};
use super::pattern::Pattern;
use crate::k8s::quantity;

/// The function that charges for its argument, and returns it. No expression can spell a name with
/// `@`.
pub const WEIGH: &str = "@weigh";
/// The function that charges for a loop's range, and its second argument for each entry.
pub const WEIGH_RANGE: &str = "@weighRange";
/// The function that charges for what `in` searches. A key of a map is found at once, and is free.
pub const WEIGH_SEARCHED: &str = "@weighSearched";
/// The function that matches a text against the compiled pattern at a position.
pub const MATCHES: &str = "@matches";

/// The functions whose work can be the product of their arguments' sizes. Each has a metered twin,
/// whose name starts with `@`.
pub const PRODUCTS: [&str; 8] = [
    "replace",
    "join",
    "indexOf",
    "lastIndexOf",
    "format",
    "sets.contains",
    "sets.equivalent",
    "sets.intersects",
];

pub static LIBRARY: LazyLock<Env> = LazyLock::new(library);

type CallResult<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

fn library() -> Env {
    let mut env = Env::stdlib();
    // Only a name that is declared twice fails, and the tests call each of these.
    _ = add_extensions(&mut env);
    env
}

fn add_extensions(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_library(extensions::Strings::default())?;
    env.add_library(extensions::Sets::default())?;
    env.add_library(extensions::Network::default())?;
    env.add_library(extensions::TwoVarComprehensions::default())?;
    cel::add_overload!(env, fn quantity: (CelString) -> Result<CelDouble>)?;
    cel::add_overload!(env, fn is_quantity: (CelString) -> CelBool)?;
    cel::add_member_overload!(env, fn is_less_than: (CelDouble, CelDouble) -> CelBool)?;
    cel::add_member_overload!(env, fn is_greater_than: (CelDouble, CelDouble) -> CelBool)?;
    cel::add_member_overload!(env, fn compare_to: (CelDouble, CelDouble) -> CelInt)
}

fn quantity(text: &CelString<'_>) -> Result<CelDouble, ExecutionError> {
    let nanos = quantity::nanos(text.inner())
        .ok_or_else(|| ExecutionError::function_error("quantity", "no quantity"))?;
    Ok((nanos as f64 / 1e9).into())
}

fn is_quantity(text: &CelString<'_>) -> CelBool {
    quantity::nanos(text.inner()).is_some().into()
}

fn is_less_than(this: &CelDouble, other: &CelDouble) -> CelBool {
    (this.inner() < other.inner()).into()
}

fn is_greater_than(this: &CelDouble, other: &CelDouble) -> CelBool {
    (this.inner() > other.inner()).into()
}

fn compare_to(this: &CelDouble, other: &CelDouble) -> CelInt {
    (this.inner().total_cmp(other.inner()) as i64).into()
}

/// The library, with what prepared expressions call.
pub fn metered(patterns: Vec<Pattern>) -> Env {
    let mut env = library();
    _ = add_meters(&mut env, patterns);
    env
}

fn add_meters(env: &mut Env, patterns: Vec<Pattern>) -> Result<(), DeclarationError> {
    let any = |count: usize| Vec::from_iter((0..count).map(|_| DYN_TYPE));
    env.add_overload(WEIGH, WEIGH, any(1), weigh)?;
    env.add_overload(WEIGH_RANGE, WEIGH_RANGE, any(2), weigh)?;
    env.add_overload(WEIGH_SEARCHED, WEIGH_SEARCHED, any(1), weigh_searched)?;
    let patterns = AssertUnwindSafe(patterns);
    env.add_overload_with(MATCHES, MATCHES, any(2), move |arguments| {
        matches(&patterns, &arguments)
    })?;
    for (name, count) in PRODUCTS
        .into_iter()
        .flat_map(|name| (1..=4).map(move |count| (name, count)))
    {
        let (twin, id) = (format!("@{name}"), format!("@{name}{count}"));
        env.add_overload_with(&twin, &id, any(count), move |arguments| {
            product(name, arguments)
        })?;
    }
    Ok(())
}

fn whole_number(arguments: &[CowVal<'_, '_>], position: usize) -> Option<usize> {
    usize::try_from(*arguments.get(position)?.downcast_ref::<CelInt>()?.inner()).ok()
}

fn weigh<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let steps = whole_number(&arguments, 1).unwrap_or_default();
    let value = arguments
        .into_iter()
        .next()
        .ok_or(ExecutionError::MissingArgumentOrTarget)?;
    meter::charge_for(value.as_ref())?;
    if let Some(sizer) = value.as_sizer().filter(|_| steps > 0) {
        meter::charge(steps.saturating_mul(*sizer.size().inner() as usize))?;
    }
    Ok(value)
}

fn weigh_searched<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value = arguments
        .into_iter()
        .next()
        .ok_or(ExecutionError::MissingArgumentOrTarget)?;
    if value.downcast_ref::<CelMap>().is_none() {
        meter::charge_for(value.as_ref())?;
    }
    Ok(value)
}

fn matches<'b, 'v>(patterns: &[Pattern], arguments: &[CowVal<'b, 'v>]) -> CallResult<'b, 'v> {
    let pattern = whole_number(arguments, 1).and_then(|position| patterns.get(position));
    let text = arguments
        .first()
        .and_then(|text| text.downcast_ref::<CelString>());
    let (pattern, text) = pattern
        .zip(text)
        .ok_or_else(|| ExecutionError::function_error("matches", "no text"))?;
    meter::charge((1 + text.inner().len() / BYTES_PER_UNIT) * pattern.states)?;
    Ok(CowVal::owned(CelBool::from(
        pattern.regex.is_match(text.inner()),
    )))
}

fn product<'b, 'v>(name: &str, arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let sizes: Vec<usize> = arguments
        .iter()
        .map(|it| meter::charge_for(it.as_ref()))
        .collect::<Result<_, _>>()?;
    let (first, others) = sizes
        .split_first()
        .ok_or(ExecutionError::MissingArgumentOrTarget)?;
    // Each byte of a text can be replaced.
    let scale = if name == "replace" { BYTES_PER_UNIT } else { 1 };
    meter::charge(
        first
            .saturating_mul(others.iter().copied().max().unwrap_or(1))
            .saturating_mul(scale),
    )?;
    let function = LIBRARY
        .function(name)
        .and_then(|it| it.find_overload(!name.contains('.'), &arguments));
    function.ok_or_else(|| {
        ExecutionError::function_error(name, "it takes no arguments of these types")
    })?(arguments)
}
