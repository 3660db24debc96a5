//! `isLessThan`, `isGreaterThan` and `compareTo`, which quantities and versions share.

use std::cmp::Ordering;

use cel::common::types::{CelBool, CelInt, DYN_TYPE};
use cel::common::value::CowVal;
use cel::{DeclarationError, Env, ExecutionError};

use super::quantity::Quantity;
use super::semver::Semver;
use crate::expression::call::{CallResult, argument, mistyped};

pub fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    let functions: [(&str, cel::common::functions::Function); 3] = [
        ("isLessThan", is_less_than),
        ("isGreaterThan", is_greater_than),
        ("compareTo", compare_to),
    ];
    for (name, function) in functions {
        env.add_member_overload(name, name, DYN_TYPE, vec![DYN_TYPE], function)?;
    }
    Ok(())
}

fn is_less_than<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let order: Ordering = order("isLessThan", &arguments)?;
    Ok(CowVal::owned(CelBool::from(order.is_lt())))
}

fn is_greater_than<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let order: Ordering = order("isGreaterThan", &arguments)?;
    Ok(CowVal::owned(CelBool::from(order.is_gt())))
}

fn compare_to<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let order: Ordering = order("compareTo", &arguments)?;
    Ok(CowVal::owned(CelInt::from(order as i64)))
}

fn order(function: &str, arguments: &[CowVal<'_, '_>]) -> Result<Ordering, ExecutionError> {
    let (a, b) = (argument(arguments, 0)?, argument(arguments, 1)?);
    if let (Some(a), Some(b)) = (a.downcast_ref::<Quantity>(), b.downcast_ref::<Quantity>()) {
        return Ok(a.nanos.cmp(&b.nanos));
    }
    if let (Some(a), Some(b)) = (a.downcast_ref::<Semver>(), b.downcast_ref::<Semver>()) {
        return Ok(a.precedence(b));
    }
    Err(mistyped(function))
}
