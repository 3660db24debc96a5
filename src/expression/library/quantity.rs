//! Kubernetes' library of quantities, and the spelling in which the API server stores one.

use cel::common::types::{CelBool, CelDouble, CelInt, CelString};
use cel::common::value::Val;
use cel::{DeclarationError, Env, ExecutionError};

use crate::expression::opaque::opaque;

const BILLION: i128 = 1_000_000_000;
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

#[derive(Clone, Debug)]
pub struct Quantity {
    pub nanos: i128,
    /// The power of ten by which Kubernetes scales the amount, where it keeps that in 64 bits. Only
    /// then, and with no negative power, is it an integer: `1000m` and `1.5Gi` are none.
    scale: Option<i64>,
}

opaque!(Quantity, "kubernetes.Quantity");

/// The parts of a quantity's text.
struct Written<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
    twos: u32,
    tens: i64,
}

impl<'a> Written<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (whole, rest) = digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), digits);
        let position = |names: &[&str]| names.iter().position(|name| *name == suffix);
        let (twos, tens): (u32, i64) = match (position(&BINARY), position(&DECIMAL)) {
            (Some(step), _) => (10 * step as u32, 0),
            (_, Some(step)) => (0, 3 * step as i64 - 9),
            _ => (
                0,
                suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(),
            ),
        };
        let written = Self {
            is_negative: text.starts_with('-'),
            whole: whole.trim_start_matches('0'),
            fraction,
            twos,
            tens,
        };
        // Kubernetes takes a bare suffix, such as `Mi`, for zero.
        let has_digits: bool = !whole.is_empty() || !fraction.is_empty();
        (!text.is_empty() && (has_digits || written.scale().is_some())).then_some(written)
    }

    fn scale(&self) -> Option<i64> {
        let (whole, fraction) = (self.whole.len().max(1), self.fraction.len());
        let fits: bool = if self.twos == 0 {
            whole + fraction <= 18
        } else {
            fraction == 0 && whole + self.twos as usize * 3 / 10 <= 14
        };
        Some(self.tens - fraction as i64).filter(|scale| fits && *scale >= -9)
    }

    /// The amount, rounded away from zero. It is `None` past about 1e29.
    fn nanos(&self) -> Option<i128> {
        let (mut size, mut carry, mut is_rounded): (i128, u128, bool) = (0, 0, false);
        let mut power: i64 = self.tens + 9 - self.fraction.len() as i64;
        let mut digits = self.whole.bytes().chain(self.fraction.bytes()).rev();
        // A long multiplication by the binary suffix, from the last digit on.
        loop {
            match digits.next() {
                Some(digit) => carry += u128::from(digit - b'0') << self.twos,
                None if carry == 0 => break,
                None => {}
            }
            let digit: i128 = (carry % 10) as i128;
            if digit > 0 && power < 0 {
                is_rounded = true;
            } else if digit > 0 {
                let place = 10_i128.checked_pow(u32::try_from(power).ok()?)?;
                size = size.checked_add(place.checked_mul(digit)?)?;
            }
            (carry, power) = (carry / 10, power + 1);
        }
        size = size.checked_add(is_rounded.into())?;
        if self.twos > 0 {
            size = size.min(i128::from(i64::MAX) * BILLION);
        }
        Some(if self.is_negative { -size } else { size })
    }
}

fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

impl Quantity {
    fn is_equal(&self, other: &dyn Val) -> bool {
        match other.downcast_ref::<Self>() {
            Some(other) => self.nanos == other.nanos,
            None => CelDouble::from(self.nanos as f64 / 1e9).equals(other),
        }
    }

    fn of_integer(whole: &CelInt) -> Self {
        Self {
            nanos: i128::from(*whole.inner()) * BILLION,
            scale: Some(0),
        }
    }

    /// The 64-bit number that `scale` applies to.
    fn unscaled(&self) -> Option<i64> {
        let power: i128 = 10_i128.checked_pow(u32::try_from(self.scale? + 9).ok()?)?;
        i64::try_from(self.nanos / power).ok()
    }

    fn integer(&self) -> Option<i64> {
        self.scale.filter(|scale| *scale >= 0)?;
        i64::try_from(self.nanos / BILLION).ok()
    }

    fn plus(&self, other: &Self, sign: i128) -> Result<Self, ExecutionError> {
        let signed: Option<i128> = other.nanos.checked_mul(sign);
        let nanos: Option<i128> = signed.and_then(|it| it.checked_add(self.nanos));
        let scale: Option<i64> = match (self.scale, other.scale) {
            (Some(ours), Some(_)) if other.nanos == 0 => Some(ours),
            (Some(_), Some(theirs)) if self.nanos == 0 => Some(theirs),
            (Some(ours), Some(theirs)) => Some(ours.min(theirs)),
            _ => None,
        };
        let mut sum = Self {
            nanos: nanos.ok_or_else(|| failure("the amount is too large"))?,
            scale,
        };
        if sum.nanos != 0 && sum.unscaled().is_none() {
            sum.scale = None;
        }
        Ok(sum)
    }
}

/// A double, or a quantity where a Rule uses it as one.
pub fn as_number(value: &dyn Val) -> Option<f64> {
    match value.downcast_ref::<Quantity>() {
        Some(quantity) => Some(quantity.nanos as f64 / 1e9),
        None => value.downcast_ref::<CelDouble>().map(|it| *it.inner()),
    }
}

/// The text that the API server stores for a quantity, such as `500m` for `0.5`. It is `None` where
/// that is the text itself.
pub fn stored(text: &str) -> Option<String> {
    let written: Written<'_> = Written::parse(text)?;
    let is_kept: bool = written.twos == 0
        && written.scale().is_some_and(|scale| scale % 3 == 0)
        && !written.whole.is_empty()
        && !format!("{}{}", written.whole, written.fraction).ends_with("000");
    let has_exponent: bool = text.contains(['e', 'E']) && !text.ends_with(['E', 'i']);
    if is_kept || has_exponent {
        return None;
    }
    let nanos: i128 = written.nanos()?;
    if nanos == 0 {
        return Some("0".to_owned());
    }
    let is_binary: bool = written.twos > 0 && nanos % BILLION == 0 && nanos.abs() >= 1024 * BILLION;
    let (mut amount, base, suffixes): (i128, i128, &[&str]) = if is_binary {
        (nanos / BILLION, 1024, &BINARY)
    } else {
        (nanos, 1000, &DECIMAL)
    };
    let mut step: usize = 0;
    while amount % base == 0 && step + 1 < suffixes.len() {
        (amount, step) = (amount / base, step + 1);
    }
    Some(format!("{amount}{}", suffixes.get(step)?))
}

pub fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    cel::add_overload!(env, fn quantity: (CelString) -> Result<Quantity>)?;
    cel::add_overload!(env, fn is_quantity: (CelString) -> CelBool)?;
    cel::add_overload!(env, fn sign: (Quantity) -> CelInt)?;
    cel::add_member_overload!(env, fn is_integer: (Quantity) -> CelBool)?;
    cel::add_member_overload!(env, fn as_integer: (Quantity) -> Result<CelInt>)?;
    cel::add_member_overload!(env, fn as_approximate_float: (Quantity) -> CelDouble)?;
    cel::add_member_overload!(env, fn add: (Quantity, Quantity) -> Result<Quantity>)?;
    cel::add_member_overload!(env, fn sub: (Quantity, Quantity) -> Result<Quantity>)?;
    cel::add_member_overload!(env, fn add_int: (Quantity, CelInt) -> Result<Quantity>, name = "add")?;
    cel::add_member_overload!(env, fn sub_int: (Quantity, CelInt) -> Result<Quantity>, name = "sub")
}

fn failure(why: &str) -> ExecutionError {
    ExecutionError::function_error("quantity", why)
}

fn quantity(text: &CelString<'_>) -> Result<Quantity, ExecutionError> {
    let written = Written::parse(text.inner()).ok_or_else(|| failure("no quantity"))?;
    let nanos: Option<i128> = written.nanos();
    Ok(Quantity {
        nanos: nanos.ok_or_else(|| failure("the amount is too large"))?,
        scale: written.scale(),
    })
}

fn is_quantity(text: &CelString<'_>) -> CelBool {
    Written::parse(text.inner()).is_some().into()
}

fn sign(this: &Quantity) -> CelInt {
    (this.nanos.signum() as i64).into()
}

fn is_integer(this: &Quantity) -> CelBool {
    this.integer().is_some().into()
}

fn as_integer(this: &Quantity) -> Result<CelInt, ExecutionError> {
    let whole: Option<CelInt> = this.integer().map(CelInt::from);
    whole.ok_or_else(|| failure("it is not kept as an integer"))
}

/// Kubernetes multiplies by a rounded power of ten, which shows in the last digit.
fn as_approximate_float(this: &Quantity) -> CelDouble {
    let (number, scale): (f64, i64) = match (this.unscaled(), this.scale) {
        (Some(unscaled), Some(scale)) => (unscaled as f64, scale),
        _ => (this.nanos as f64, -9),
    };
    let power: f64 = 10_u128.saturating_pow(scale.unsigned_abs() as u32) as f64;
    (number * if scale < 0 { 1.0 / power } else { power }).into()
}

fn add(this: &Quantity, other: &Quantity) -> Result<Quantity, ExecutionError> {
    this.plus(other, 1)
}

fn sub(this: &Quantity, other: &Quantity) -> Result<Quantity, ExecutionError> {
    this.plus(other, -1)
}

fn add_int(this: &Quantity, other: &CelInt) -> Result<Quantity, ExecutionError> {
    this.plus(&Quantity::of_integer(other), 1)
}

fn sub_int(this: &Quantity, other: &CelInt) -> Result<Quantity, ExecutionError> {
    this.plus(&Quantity::of_integer(other), -1)
}
