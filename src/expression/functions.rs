//! The functions that `prepare` puts into an expression to meter it.

use cel::common::types::{CelDouble, CelInt, CelMap, CelString, DYN_TYPE};
use cel::common::value::CowVal;
use cel::{DeclarationError, Env, ExecutionError};

use super::call::{CallResult, integer_at, mistyped, only_argument, text_at};
use super::library::quantity::{Quantity, as_number};
use super::library::{LIBRARY, library, text};
use super::meter::{self, BYTES_PER_UNIT};
use super::pattern::Pattern;
use super::{presence, scope, search};

/// The function that charges for its argument, and returns it. No expression can spell a name with
/// `@`.
pub const WEIGH: &str = "@weigh";
/// The function that charges for a loop's range, and its second argument for each entry.
pub const WEIGH_RANGE: &str = "@weighRange";
/// The function that charges for what `in` searches. A key of a map is found at once, and is free.
pub const WEIGH_SEARCHED: &str = "@weighSearched";
/// As [`WEIGH`], for where a number is needed. It turns a quantity into one.
pub const WEIGH_NUMBER: &str = "@weighNumber";
/// As [`WEIGH`], for the argument of `string`. It spells a double as Kubernetes does.
pub const WEIGH_SPELLED: &str = "@weighSpelled";
/// The function that charges for as many values as its argument says.
pub const WEIGH_COUNT: &str = "@weighCount";

/// The functions whose work can be the product of their arguments' sizes. Each has a metered twin,
/// whose name starts with `@`.
pub const PRODUCTS: [&str; 9] = [
    "distinct",
    "replace",
    "join",
    "indexOf",
    "lastIndexOf",
    "format",
    "sets.contains",
    "sets.equivalent",
    "sets.intersects",
];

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
    env.add_overload(WEIGH_NUMBER, WEIGH_NUMBER, any(1), weigh_number)?;
    env.add_overload(WEIGH_SPELLED, WEIGH_SPELLED, any(1), weigh_spelled)?;
    env.add_overload(WEIGH_COUNT, WEIGH_COUNT, any(1), weigh_count)?;
    env.add_overload(scope::READ, scope::READ, any(1), scope::read)?;
    env.add_overload(
        presence::CONTAINER,
        presence::CONTAINER,
        any(1),
        presence::container,
    )?;
    env.add_overload(
        presence::OPTIONAL,
        presence::OPTIONAL,
        any(1),
        presence::optional,
    )?;
    env.add_overload(scope::HAS, scope::HAS, any(1), scope::has)?;
    search::declare(env, patterns)?;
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
    usize::try_from(integer_at(arguments, position)?).ok()
}

fn weigh<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let steps = whole_number(&arguments, 1).unwrap_or_default();
    let value = only_argument(arguments)?;
    meter::charge_for(value.as_ref())?;
    if let Some(sizer) = value.as_sizer().filter(|_| steps > 0) {
        meter::charge(steps.saturating_mul(*sizer.size().inner() as usize))?;
    }
    Ok(value)
}

fn weigh_searched<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value = only_argument(arguments)?;
    if value.downcast_ref::<CelMap>().is_none() {
        meter::charge_for(value.as_ref())?;
    }
    Ok(value)
}

fn weigh_number<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value: CowVal<'b, 'v> = weigh(arguments)?;
    match value
        .downcast_ref::<Quantity>()
        .and_then(|it| as_number(it))
    {
        Some(number) => Ok(CowVal::owned(CelDouble::from(number))),
        None => Ok(value),
    }
}

fn weigh_spelled<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value: CowVal<'b, 'v> = weigh(arguments)?;
    match as_number(value.as_ref()) {
        Some(number) => Ok(CowVal::owned(CelString::from(text::of_double(number)))),
        None => Ok(value),
    }
}

fn weigh_count<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    meter::charge(whole_number(&arguments, 0).unwrap_or_default())?;
    weigh(arguments)
}

/// Whether a search in a text starts past its end, where Kubernetes finds nothing.
fn starts_past_end(arguments: &[CowVal<'_, '_>]) -> bool {
    match (
        text_at(arguments, 0),
        text_at(arguments, 1),
        whole_number(arguments, 2),
    ) {
        (Some(text), Some(wanted), Some(start)) => {
            !wanted.is_empty() && start >= text.chars().count()
        }
        _ => false,
    }
}

fn product<'b, 'v>(name: &str, arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let sizes: Vec<usize> = arguments
        .iter()
        .map(|it| meter::charge_for(it.as_ref()))
        .collect::<Result<_, _>>()?;
    let (first, others) = sizes
        .split_first()
        .ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let other: usize = others.iter().copied().max().unwrap_or(1);
    let factor: usize = match name {
        // Each byte of a text can be replaced.
        "replace" => other.saturating_mul(BYTES_PER_UNIT),
        "distinct" => first / 2,
        _ => other,
    };
    meter::charge(first.saturating_mul(factor))?;
    if name == "format" {
        return text::format(&arguments);
    }
    if matches!(name, "indexOf" | "lastIndexOf") && starts_past_end(&arguments) {
        return Ok(CowVal::owned(CelInt::from(-1)));
    }
    let function = LIBRARY
        .function(name)
        .and_then(|it| it.find_overload(!name.contains('.'), &arguments));
    function.ok_or_else(|| mistyped(name))?(arguments)
}
