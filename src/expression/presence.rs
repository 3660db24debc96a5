//! Optional values and `has`, where Kubernetes is more forgiving than the interpreter.

use cel::common::ast::{
    CallExpr, ComprehensionExpr, Expr, IdedExpr, ListExpr, LiteralValue, operators,
};
use cel::common::types::CelOptional;
use cel::common::value::CowVal;

use super::call::{CallResult, only_argument};
use super::meter::charge_for;

/// The function that stands before `has`, `.?` and `[?`. A value that can hold nothing, such as the
/// `null` in `oldObject.?spec`, becomes an absent one.
pub const CONTAINER: &str = "@container";

/// The function that stands before `orValue`, which gives back a value that is no optional one.
pub const OPTIONAL: &str = "@asOptional";

const BOUND: &str = "@optional";

pub fn container<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value: CowVal<'b, 'v> = only_argument(arguments)?;
    let inner = value
        .downcast_ref::<CelOptional>()
        .and_then(CelOptional::inner);
    if inner.unwrap_or(value.as_ref()).as_indexer().is_some() {
        return Ok(value);
    }
    Ok(CowVal::owned(CelOptional::none()))
}

pub fn optional<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let value: CowVal<'b, 'v> = only_argument(arguments)?;
    if value.downcast_ref::<CelOptional>().is_some() {
        return Ok(value);
    }
    charge_for(value.as_ref())?;
    Ok(CowVal::owned(CelOptional::of(value.into_owned())))
}

/// The value on which `orValue` is called.
pub fn defaulted(call: &mut CallExpr) -> Option<&mut IdedExpr> {
    call.target
        .as_deref_mut()
        .filter(|_| call.func_name == "orValue")
}

/// Whether it is `or` or `orValue`, with an alternative that could fail.
pub fn has_alternative(call: &CallExpr) -> bool {
    let can_fail = |it: &IdedExpr| match &it.expr {
        Expr::Literal(_) => false,
        Expr::List(list) => !list.elements.is_empty(),
        Expr::Map(map) => !map.entries.is_empty(),
        _ => true,
    };
    matches!(call.func_name.as_str(), "or" | "orValue")
        && call.target.is_some()
        && matches!(call.args.as_slice(), [alternative] if can_fail(alternative))
}

/// The call, with its alternative evaluated only where it is needed. A loop over nothing binds the
/// optional value to a name.
pub fn lazily(call: &mut CallExpr) -> Expr {
    let node = |expr: Expr| IdedExpr { id: 0, expr };
    let bound = || node(Expr::Ident(BOUND.to_owned()));
    let method = |name: &str| {
        node(Expr::Call(CallExpr {
            func_name: name.to_owned(),
            target: Some(Box::new(bound())),
            args: Vec::new(),
        }))
    };
    let present: IdedExpr = if call.func_name == "or" {
        bound()
    } else {
        method("value")
    };
    let choice = CallExpr {
        func_name: operators::CONDITIONAL.to_owned(),
        target: None,
        args: vec![
            method("hasValue"),
            present,
            call.args.pop().unwrap_or_default(),
        ],
    };
    Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: node(Expr::List(ListExpr::new(Vec::new()))),
        iter_var: "@unused".to_owned(),
        iter_var2: None,
        accu_var: BOUND.to_owned(),
        accu_init: *call.target.take().unwrap_or_default(),
        loop_cond: node(Expr::Literal(LiteralValue::Boolean(false.into()))),
        loop_step: bound(),
        result: node(Expr::Call(choice)),
    }))
}
