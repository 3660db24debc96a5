//! The operators whose cost or outcome in Kubernetes is not the interpreter's. Each charges for its
//! own operands.

use cel::ExecutionError;
use cel::common::types::{CelBool, CelDuration, Kind};
use cel::common::value::{CowVal, Val};

use super::call::{CallResult, argument, mistyped};
use super::library::time;
use super::meter;

pub fn add<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let (a, b) = (argument(&arguments, 0)?, argument(&arguments, 1)?);
    let are_lists: bool = [a, b].iter().all(|it| it.get_type().kind() == Kind::List);
    for operand in [a, b] {
        if are_lists {
            meter::charge_for_entries(operand)?;
        } else {
            meter::charge_for(operand)?;
        }
    }
    let adder = a.as_adder().ok_or_else(|| mistyped("+"))?;
    time::within_range(adder.add(b)?.into_owned())
}

pub fn subtract<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let (a, b) = (argument(&arguments, 0)?, argument(&arguments, 1)?);
    meter::charge_for(b)?;
    let subtractor = a.as_subtractor().ok_or_else(|| mistyped("-"))?;
    time::within_range(subtractor.sub(b)?.into_owned())
}

pub fn negate<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value = argument(&arguments, 0)?;
    if let Some(duration) = value.downcast_ref::<CelDuration>() {
        return time::within_range(Box::new(CelDuration::from(-*duration.inner())));
    }
    let negator = value.as_negator().ok_or_else(|| mistyped("-"))?;
    Ok(CowVal::Owned(negator.negate()?))
}

/// A value of one of Kubernetes' libraries is compared only with its like, or with `null`.
pub fn equal<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let (a, b) = (argument(&arguments, 0)?, argument(&arguments, 1)?);
    let name: &str = a.get_type().name();
    if (name.starts_with("kubernetes.") || name.starts_with("net."))
        && ![name, "null_type"].contains(&b.get_type().name())
    {
        return Err(mistyped("=="));
    }
    Ok(CowVal::owned(CelBool::from(are_equal(a, b)?)))
}

pub fn unequal<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let (a, b) = (argument(&arguments, 0)?, argument(&arguments, 1)?);
    Ok(CowVal::owned(CelBool::from(!are_equal(a, b)?)))
}

fn are_equal(a: &dyn Val, b: &dyn Val) -> Result<bool, ExecutionError> {
    if extent(a) != extent(b) {
        return Ok(false);
    }
    meter::charge_for(a)?;
    meter::charge_for(b)?;
    Ok(a.equals(b))
}

/// What two equal values have in common, and can be told without reading them.
fn extent(value: &dyn Val) -> usize {
    match (value.get_type().kind(), value.as_sizer()) {
        (Kind::List | Kind::Map, Some(sizer)) => *sizer.size().inner() as usize,
        _ => meter::bytes_of(value),
    }
}
