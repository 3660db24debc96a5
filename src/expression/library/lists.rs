//! What Kubernetes adds to lists. Each function passes once over a list that has been charged for.

use std::cmp::Ordering;

use cel::common::functions::Function;
use cel::common::types::CelBool;
use cel::common::types::{CelInt, CelList, CelOptional, DYN_TYPE, Kind, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError};

use super::time;
use crate::expression::call::{CallResult, argument, mistyped};

type Item<'v> = Box<dyn Val + 'v>;

pub fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    let plain: [(&str, Function); 7] = [
        ("isSorted", is_sorted),
        ("sum", sum),
        ("min", min),
        ("max", max),
        ("first", first),
        ("last", last),
        ("unwrapOpt", unwrap),
    ];
    for (name, function) in plain {
        env.add_member_overload(name, name, LIST_TYPE, vec![], function)?;
    }
    let searches: [(&str, Function); 2] = [("indexOf", index_of), ("lastIndexOf", last_index_of)];
    for (name, function) in searches {
        env.add_member_overload(name, name, LIST_TYPE, vec![DYN_TYPE], function)?;
    }
    env.add_overload("optional.unwrap", "unwrap", vec![LIST_TYPE], unwrap)
}

fn items<'a, 'v>(arguments: &'a [CowVal<'_, 'v>]) -> Result<&'a [Item<'v>], ExecutionError> {
    let list: Option<&CelList<'v>> = argument(arguments, 0)?.downcast_ref();
    list.map(CelList::inner).ok_or_else(|| mistyped("list"))
}

/// Kubernetes wants each entry to have an order, and passes over two that cannot be compared.
fn compare(function: &str, a: &dyn Val, b: &dyn Val) -> Result<Ordering, ExecutionError> {
    let comparer = a.as_comparer().ok_or_else(|| mistyped(function))?;
    Ok(comparer.compare(b).unwrap_or(Ordering::Equal))
}

fn is_sorted<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let items: &[Item<'v>] = items(&arguments)?;
    for (a, b) in items.iter().zip(items.first().into_iter().chain(items)) {
        if compare("isSorted", a.as_ref(), b.as_ref())?.is_lt() {
            return Ok(CowVal::owned(CelBool::from(false)));
        }
    }
    Ok(CowVal::owned(CelBool::from(true)))
}

/// A second argument is the sum of an empty list, where that is not the integer 0.
pub fn sum<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let Some((first, rest)) = items(&arguments)?.split_first() else {
        return Ok(arguments
            .get(1)
            .cloned()
            .unwrap_or(CowVal::owned(CelInt::from(0))));
    };
    let kind: Kind = first.get_type().kind();
    if !matches!(kind, Kind::Int | Kind::UInt | Kind::Double | Kind::Duration) {
        return Err(mistyped("sum"));
    }
    let mut total: Item<'v> = first.clone();
    for item in rest {
        let adder = total.as_adder().ok_or_else(|| mistyped("sum"))?;
        let next: Item<'v> = adder.add(item.as_ref())?.into_owned();
        total = time::within_range(next)?.into_owned();
    }
    Ok(CowVal::Owned(total))
}

fn min<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    extreme("min", items(&arguments)?, Ordering::Less)
}

fn max<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    extreme("max", items(&arguments)?, Ordering::Greater)
}

fn extreme<'b, 'v>(function: &str, items: &[Item<'v>], wanted: Ordering) -> CallResult<'b, 'v> {
    let Some(mut best) = items.first() else {
        return Err(ExecutionError::function_error(
            function,
            "the list is empty",
        ));
    };
    for item in items {
        if compare(function, item.as_ref(), best.as_ref())? == wanted {
            best = item;
        }
    }
    Ok(CowVal::Owned(best.clone()))
}

fn first<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let item: Option<Item<'v>> = items(&arguments)?.first().cloned();
    Ok(CowVal::owned(CelOptional::from(item)))
}

fn last<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let item: Option<Item<'v>> = items(&arguments)?.last().cloned();
    Ok(CowVal::owned(CelOptional::from(item)))
}

fn unwrap<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let mut present: Vec<Item<'v>> = Vec::new();
    for item in items(&arguments)? {
        let optional: &CelOptional<'v> = item.downcast_ref().ok_or_else(|| mistyped("unwrap"))?;
        present.extend(optional.inner().map(|it| it.clone_as_boxed()));
    }
    Ok(CowVal::owned(CelList::from(present)))
}

fn index_of<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let wanted = argument(&arguments, 1)?;
    position(items(&arguments)?.iter().position(|it| it.equals(wanted)))
}

fn last_index_of<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let wanted = argument(&arguments, 1)?;
    position(items(&arguments)?.iter().rposition(|it| it.equals(wanted)))
}

fn position<'b, 'v>(found: Option<usize>) -> CallResult<'b, 'v> {
    let index: i64 = found.map_or(-1, |index| index as i64);
    Ok(CowVal::owned(CelInt::from(index)))
}
