//! The functions that `prepare` puts into an expression, to meter it or to answer as Kubernetes does.

use cel::common::ast::operators::{ADD, EQUALS, NEGATE, NOT_EQUALS, SUBSTRACT};
use cel::common::functions::Function;
use cel::common::types::{CelDouble, CelInt, CelList, CelMap, CelTimestamp, DYN_TYPE};
use cel::common::value::CowVal;
use cel::{DeclarationError, Env, ExecutionError};

use super::call::{CallResult, argument, integer_at, mistyped, only_argument, text_at};
use super::library::quantity::Quantity;
use super::library::{LIBRARY, conversions, library, lists, text, time};
use super::meter;
use super::pattern::Pattern;
use super::{operators, presence, scope, search};

/// The function that charges for reading its argument, and returns it. No expression can spell a
/// name with `@`.
pub const WEIGH: &str = "@weigh";
/// As [`WEIGH`], for a value that is copied and not read.
pub const WEIGH_COPY: &str = "@weighCopy";
/// As [`WEIGH`], for a value that is neither. One that was made for the occasion is charged for.
pub const WEIGH_MADE: &str = "@weighMade";
/// As [`WEIGH_MADE`], for the argument of `size`, which counts the characters of a text.
pub const WEIGH_SIZED: &str = "@weighSized";
/// The function that charges for a loop's range, and its second argument for each entry.
pub const WEIGH_RANGE: &str = "@weighRange";
/// The function around the condition of a loop that may end early. It charges its second argument,
/// and for the loop's variables, which follow.
pub const WEIGH_TURN: &str = "@weighTurn";
/// The function that charges for what `in` searches. A key of a map is found at once, and is free.
pub const WEIGH_SEARCHED: &str = "@weighSearched";
/// As [`WEIGH`], for an operand of `<` and its like. It fails on NaN.
pub const WEIGH_ORDERED: &str = "@weighOrdered";
/// The function that charges for as many values as its argument says.
pub const WEIGH_COUNT: &str = "@weighCount";
/// The function that turns a quantity into a double.
pub const NUMBER: &str = "@number";
/// `sum`, given the sum of an empty list.
pub const SUM: &str = "@sum";

/// Characters are counted much faster than they are searched or copied.
const BYTES_COUNTED_PER_UNIT: usize = 512;

/// The functions whose work can be more than the sum of their arguments' sizes.
const PRODUCTS: [&str; 10] = [
    "distinct",
    "replace",
    "split",
    "join",
    "indexOf",
    "lastIndexOf",
    "format",
    "sets.contains",
    "sets.equivalent",
    "sets.intersects",
];

const OPERATORS: [(&str, Function); 5] = [
    (ADD, operators::add),
    (SUBSTRACT, operators::subtract),
    (NEGATE, operators::negate),
    (EQUALS, operators::equal),
    (NOT_EQUALS, operators::unequal),
];

/// Whether a function has a twin that is called in its place, and whose name starts with `@`. A
/// twin charges for its own arguments.
pub fn has_twin(name: &str) -> bool {
    PRODUCTS.contains(&name)
        || conversions::NAMES.contains(&name)
        || OPERATORS.iter().any(|it| it.0 == name)
        || time::GETTERS.iter().any(|it| it.0 == name)
}

/// The library, with what prepared expressions call.
pub fn metered(patterns: Vec<Pattern>) -> Env {
    let mut env = library();
    _ = add_meters(&mut env, patterns).and_then(|()| add_twins(&mut env));
    env
}

fn add_meters(env: &mut Env, patterns: Vec<Pattern>) -> Result<(), DeclarationError> {
    let functions: [(&str, usize, Function); 16] = [
        (WEIGH, 1, weigh),
        (WEIGH_COPY, 1, weigh_copy),
        (WEIGH_MADE, 1, weigh_made),
        (WEIGH_SIZED, 1, weigh_sized),
        (WEIGH_RANGE, 2, weigh_range),
        (WEIGH_TURN, 3, weigh_turn),
        (WEIGH_TURN, 4, weigh_turn),
        (WEIGH_SEARCHED, 1, weigh_searched),
        (WEIGH_ORDERED, 1, weigh_ordered),
        (WEIGH_COUNT, 1, weigh_count),
        (NUMBER, 1, number),
        (SUM, 2, lists::sum),
        (scope::READ, 1, scope::read),
        (presence::CONTAINER, 1, presence::container),
        (presence::OPTIONAL, 1, presence::optional),
        (scope::HAS, 1, scope::has),
    ];
    for (name, count, function) in functions {
        let any = Vec::from_iter((0..count).map(|_| DYN_TYPE));
        env.add_overload(name, &format!("{name}{count}"), any, function)?;
    }
    search::declare(env, patterns)
}

fn add_twins(env: &mut Env) -> Result<(), DeclarationError> {
    for count in 1..=4 {
        let any = || Vec::from_iter((0..count).map(|_| DYN_TYPE));
        let names = |name: &str| (format!("@{name}"), format!("@{name}{count}"));
        for name in PRODUCTS {
            let (twin, id) = names(name);
            env.add_overload_with(&twin, &id, any(), move |it| product(name, it))?;
        }
        for name in conversions::NAMES.into_iter().filter(|_| count == 1) {
            let (twin, id) = names(name);
            env.add_overload_with(&twin, &id, any(), move |it| convert(name, it))?;
        }
        for (name, getter) in time::GETTERS.into_iter().filter(|_| count <= 2) {
            let (twin, id) = names(name);
            env.add_overload_with(&twin, &id, any(), move |it| get(name, getter, it))?;
        }
        for (name, function) in OPERATORS.into_iter().filter(|_| count <= 2) {
            let (twin, id) = names(name);
            env.add_overload(&twin, &id, any(), function)?;
        }
    }
    Ok(())
}

fn whole_number(arguments: &[CowVal<'_, '_>], position: usize) -> Option<usize> {
    usize::try_from(integer_at(arguments, position)?).ok()
}

fn weigh<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    meter::charge_for(argument(&arguments, 0)?)?;
    only_argument(arguments)
}

fn weigh_copy<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    meter::charge_for_copy(argument(&arguments, 0)?)?;
    only_argument(arguments)
}

fn weigh_made<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value: CowVal<'b, 'v> = only_argument(arguments)?;
    if value.is_owned() {
        meter::charge_for_copy(value.as_ref())?;
    }
    Ok(value)
}

fn weigh_sized<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    meter::charge(meter::bytes_of(argument(&arguments, 0)?) / BYTES_COUNTED_PER_UNIT)?;
    weigh_made(arguments)
}

fn weigh_range<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let steps: usize = whole_number(&arguments, 1).unwrap_or_default();
    let value: CowVal<'b, 'v> = only_argument(arguments)?;
    meter::charge_for_entries(value.as_ref())?;
    if let Some(sizer) = value.as_sizer() {
        meter::charge(steps.saturating_mul(*sizer.size().inner() as usize))?;
    }
    Ok(value)
}

fn weigh_turn<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    meter::charge(whole_number(&arguments, 1).unwrap_or_default())?;
    for variable in arguments.iter().skip(2) {
        meter::charge_for_copy(variable.as_ref())?;
    }
    only_argument(arguments)
}

fn weigh_searched<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    match argument(&arguments, 0)?.downcast_ref::<CelMap>() {
        Some(_) => weigh_made(arguments),
        None => weigh(arguments),
    }
}

fn weigh_ordered<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    match argument(&arguments, 0)?.downcast_ref::<CelDouble>() {
        Some(it) if it.inner().is_nan() => {
            Err(ExecutionError::function_error("<", "NaN has no order"))
        }
        _ => weigh(arguments),
    }
}

fn weigh_count<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let count: usize = whole_number(&arguments, 0).unwrap_or_default();
    meter::charge(count.saturating_mul(meter::MAKING_FACTOR))?;
    weigh(arguments)
}

fn number<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    match argument(&arguments, 0)?.downcast_ref::<Quantity>() {
        Some(quantity) => Ok(CowVal::owned(CelDouble::from(quantity.number()?))),
        None => only_argument(arguments),
    }
}

/// Calls the function that a twin stands for.
fn original<'b, 'v>(
    name: &str,
    is_member: bool,
    arguments: Vec<CowVal<'b, 'v>>,
) -> CallResult<'b, 'v> {
    let function = LIBRARY
        .function(name)
        .and_then(|it| it.find_overload(is_member, &arguments));
    function.ok_or_else(|| mistyped(name))?(arguments)
}

fn convert<'b, 'v>(name: &str, arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value = argument(&arguments, 0)?;
    meter::charge_for(value)?;
    match conversions::convert(name, value) {
        Some(converted) => Ok(CowVal::Owned(converted?)),
        None => original(name, false, arguments),
    }
}

fn get<'b, 'v>(
    name: &str,
    getter: time::Getter,
    arguments: Vec<CowVal<'b, 'v>>,
) -> CallResult<'b, 'v> {
    meter::charge_for_text(text_at(&arguments, 1).unwrap_or_default().len())?;
    match argument(&arguments, 0)?.downcast_ref::<CelTimestamp>() {
        Some(_) => time::get(getter, &arguments),
        None => original(name, true, arguments),
    }
}

/// What Kubernetes finds from an offset if it need not search: any offset for an empty text, and
/// nothing past the end.
fn position_without_search(arguments: &[CowVal<'_, '_>]) -> Option<i64> {
    let (text, wanted) = (text_at(arguments, 0)?, text_at(arguments, 1)?);
    let start: i64 = integer_at(arguments, 2)?;
    if wanted.is_empty() {
        return Some(start);
    }
    (start >= text.chars().count() as i64).then_some(-1)
}

/// How often the second argument stands in the first, up to the limit at `position`.
fn occurrences(arguments: &[CowVal<'_, '_>], position: usize) -> usize {
    let most: usize = whole_number(arguments, position).unwrap_or(usize::MAX);
    match (text_at(arguments, 0), text_at(arguments, 1)) {
        (Some(text), Some(wanted)) => text
            .matches(wanted)
            .take(most.min(meter::COST_LIMIT))
            .count(),
        _ => 0,
    }
}

fn product<'b, 'v>(name: &str, arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let sizes: Vec<usize> = arguments
        .iter()
        .map(|it| meter::charge_for(it.as_ref()))
        .collect::<Result<_, _>>()?;
    let size = |position: usize| sizes.get(position).copied().unwrap_or(1);
    let entries: Option<usize> = argument(&arguments, 0)?
        .downcast_ref::<CelList>()
        .map(|it| it.inner().len());
    let (times, each): (usize, usize) = match name {
        "format" => return text::format(&arguments),
        "replace" => (occurrences(&arguments, 3), size(2)),
        "split" => (occurrences(&arguments, 2), 2),
        "distinct" => (entries.unwrap_or_default(), size(0)),
        _ => (entries.unwrap_or(size(0)), size(1)),
    };
    meter::charge(times.saturating_mul(each))?;
    if matches!(name, "indexOf" | "lastIndexOf")
        && let Some(position) = position_without_search(&arguments)
    {
        return Ok(CowVal::owned(CelInt::from(position)));
    }
    original(name, !name.contains('.'), arguments)
}
