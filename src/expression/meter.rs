//! Counts what an evaluation costs. The interpreter limits only the number of iterations, and one
//! can cost any amount.
//!
//! A unit is one value, 16 bytes of text, or one step of a loop's body. It is charged before the
//! work is done.

use std::cell::Cell;

use cel::ExecutionError;
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString};
use cel::common::value::Val;

/// The most that all the expressions of one rule may cost on one object.
pub const COST_LIMIT: usize = 500_000;
pub const BYTES_PER_UNIT: usize = 16;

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

/// Charges for a value and all that it holds, and returns that amount.
pub fn charge_for(value: &dyn Val) -> Result<usize, ExecutionError> {
    let text = value
        .downcast_ref::<CelString>()
        .map(|text| text.inner().len());
    let bytes = text.or_else(|| {
        value
            .downcast_ref::<CelBytes>()
            .map(|bytes| bytes.inner().len())
    });
    let mut units = 1 + bytes.unwrap_or_default() / BYTES_PER_UNIT;
    charge(units)?;
    if let Some(list) = value.downcast_ref::<CelList>() {
        for item in list.inner() {
            units += charge_for(item.as_ref())?;
        }
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        for (key, item) in map.inner() {
            units += charge_for(key.inner())? + charge_for(item.as_ref())?;
        }
    } else if let Some(inner) = value
        .downcast_ref::<CelOptional>()
        .and_then(CelOptional::inner)
    {
        units += charge_for(inner)?;
    }
    Ok(units)
}
