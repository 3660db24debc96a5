//! Counts what an evaluation costs. The interpreter limits only the number of iterations, and one
//! can cost any amount.
//!
//! A unit is one value, 16 bytes of text, or one step of a loop's body. It is charged before the
//! work is done. What is copied costs more than what is read, which bounds the memory too.

use std::cell::Cell;

use cel::ExecutionError;
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString};
use cel::common::value::Val;

use super::shared::is_shared;

/// The most that all the expressions of one rule may cost on one object.
pub const COST_LIMIT: usize = 3_000_000;
pub const BYTES_PER_UNIT: usize = 16;
/// How many times as much a value costs to make as to read.
pub const MAKING_FACTOR: usize = 6;

thread_local! {
    /// What the running evaluation has left, or `None` once that is spent. CEL's functions are
    /// given no context.
    static LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

pub struct Budget(Cell<Option<usize>>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(Some(COST_LIMIT)))
    }
}

impl Budget {
    /// Runs `work` on this budget. It gives `None` if that cost more than was left, even where `||`
    /// has absorbed the error.
    pub(super) fn spend<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        LEFT.set(Some(self.0.get()?));
        let result = work();
        self.0.set(LEFT.get());
        self.0.get().map(|_| result)
    }
}

pub fn charge(units: usize) -> Result<(), ExecutionError> {
    LEFT.set(LEFT.get().and_then(|left| left.checked_sub(units)));
    LEFT.get().map(drop).ok_or(ExecutionError::Interrupted)
}

pub fn charge_for_text(bytes: usize) -> Result<(), ExecutionError> {
    charge(1 + bytes / BYTES_PER_UNIT)
}

/// Charges for reading a value and all that it holds, and returns that amount.
pub fn charge_for(value: &dyn Val) -> Result<usize, ExecutionError> {
    charge_for_parts(value, 1, charge_for)
}

/// Charges for copying a value. A part of the object is not copied, only pointed at.
pub fn charge_for_copy(value: &dyn Val) -> Result<usize, ExecutionError> {
    let text: Option<&CelString<'_>> = value.downcast_ref();
    if is_shared(value) || text.is_some_and(|it| it.as_borrowed().is_some()) {
        return charge(1).map(|()| 1);
    }
    charge_for_entries(value)
}

/// Charges for copying each entry of a list or a map.
pub fn charge_for_entries(value: &dyn Val) -> Result<usize, ExecutionError> {
    charge_for_parts(value, MAKING_FACTOR, charge_for_copy)
}

/// The bytes of a text, and 0 for any other value.
pub fn bytes_of(value: &dyn Val) -> usize {
    match (
        value.downcast_ref::<CelString>(),
        value.downcast_ref::<CelBytes>(),
    ) {
        (Some(text), _) => text.inner().len(),
        (_, Some(bytes)) => bytes.inner().len(),
        _ => 0,
    }
}

fn charge_for_parts(
    value: &dyn Val,
    factor: usize,
    charge_for_part: fn(&dyn Val) -> Result<usize, ExecutionError>,
) -> Result<usize, ExecutionError> {
    let mut units: usize = factor * (1 + bytes_of(value) / BYTES_PER_UNIT);
    charge(units)?;
    if let Some(list) = value.downcast_ref::<CelList>() {
        for item in list.inner() {
            units += charge_for_part(item.as_ref())?;
        }
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        for (key, item) in map.inner() {
            units += charge_for_part(key.inner())? + charge_for_part(item.as_ref())?;
        }
    } else if let Some(inner) = value
        .downcast_ref::<CelOptional>()
        .and_then(CelOptional::inner)
    {
        units += charge_for_part(inner)?;
    }
    Ok(units)
}
