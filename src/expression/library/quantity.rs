//! Kubernetes' library of quantities, and the spelling in which the API server stores one.

use std::sync::Arc;

use cel::common::types::{CelBool, CelDouble, CelInt, CelString};
use cel::common::value::Val;
use cel::{DeclarationError, Env, ExecutionError};
use num_bigint::{BigInt, Sign};

use crate::expression::meter;
use crate::expression::opaque::opaque;

const BILLION: i128 = 1_000_000_000;
/// The most digits that an amount has before its point.
const MAX_DIGITS: i64 = 1000;
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

#[derive(Clone, Debug)]
pub struct Quantity {
    pub nanos: Arc<BigInt>,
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
                // Kubernetes keeps the low 32 bits of an exponent.
                (suffix.strip_prefix(['e', 'E'])?.parse::<i64>().ok()? as i32).into(),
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

    /// The amount, rounded away from zero. It is `None` past [`MAX_DIGITS`].
    fn nanos(&self) -> Option<BigInt> {
        let (mut places, mut carry, mut is_rounded): (Vec<u8>, u128, bool) = (vec![0], 0, false);
        let mut power: i64 = self.tens + 9 - self.fraction.len() as i64;
        let mut digits = self.whole.bytes().chain(self.fraction.bytes()).rev();
        // A long multiplication by the binary suffix, from the last digit on.
        loop {
            match digits.next() {
                Some(digit) => carry += u128::from(digit - b'0') << self.twos,
                None if carry == 0 => break,
                None => {}
            }
            let digit: u8 = (carry % 10) as u8;
            if digit > 0 && power < 0 {
                is_rounded = true;
            } else if digit > 0 {
                if power >= MAX_DIGITS + 9 {
                    return None;
                }
                places.resize(power as usize, 0);
                places.push(digit);
            }
            (carry, power) = (carry / 10, power + 1);
        }
        let mut size: BigInt =
            BigInt::from_radix_le(Sign::Plus, &places, 10)? + u8::from(is_rounded);
        if self.twos > 0 {
            size = size.min(BigInt::from(i64::MAX) * BILLION);
        }
        Some(if self.is_negative { -size } else { size })
    }
}

fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

impl Quantity {
    fn is_equal(&self, other: &dyn Val) -> bool {
        let other: Option<&Self> = other.downcast_ref();
        other.is_some_and(|other| self.nanos == other.nanos)
    }

    fn of_integer(whole: i64) -> Self {
        Self {
            nanos: Arc::new(BigInt::from(whole) * BILLION),
            scale: Some(0),
        }
    }

    /// The amount, once arithmetic on its digits is paid for.
    fn amount(&self) -> Result<&BigInt, ExecutionError> {
        meter::charge(self.nanos.bits() as usize / 16)?;
        Ok(&self.nanos)
    }

    fn is_zero(&self) -> bool {
        self.nanos.sign() == Sign::NoSign
    }

    /// The 64-bit number that `scale` applies to.
    fn unscaled(&self) -> Option<i64> {
        let scale: i64 = self.scale?;
        if self.is_zero() {
            return Some(0);
        }
        let power: BigInt = BigInt::from(10).pow(u32::try_from(scale.min(MAX_DIGITS) + 9).ok()?);
        i64::try_from(&*self.nanos / power).ok()
    }

    fn integer(&self) -> Option<i64> {
        self.scale.filter(|scale| *scale >= 0)?;
        i64::try_from(&*self.nanos / BILLION).ok()
    }

    fn plus(&self, other: &Self, sign: i8) -> Result<Self, ExecutionError> {
        let scale: Option<i64> = match (self.scale, other.scale) {
            (Some(ours), Some(_)) if other.is_zero() => Some(ours),
            (Some(_), Some(theirs)) if self.is_zero() => Some(theirs),
            (Some(ours), Some(theirs)) => Some(ours.min(theirs)),
            _ => None,
        };
        let mut sum = Self {
            nanos: Arc::new(self.amount()? + other.amount()? * sign),
            scale,
        };
        if sum.unscaled().is_none() {
            sum.scale = None;
        }
        Ok(sum)
    }

    /// The double that is nearest to the amount.
    pub fn number(&self) -> Result<f64, ExecutionError> {
        Ok(double(&format!("{}e-9", self.amount()?)))
    }
}

fn double(text: &str) -> f64 {
    text.parse().unwrap_or(f64::NAN)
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
    let nanos: i128 = written.nanos()?.try_into().ok()?;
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
    cel::add_member_overload!(env, fn as_approximate_float: (Quantity) -> Result<CelDouble>)?;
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
    let Some(nanos) = written.nanos() else {
        return Err(failure(&format!(
            "an amount has at most {MAX_DIGITS} digits"
        )));
    };
    let quantity = Quantity {
        nanos: Arc::new(nanos),
        scale: written.scale(),
    };
    quantity.amount()?;
    Ok(quantity)
}

fn is_quantity(text: &CelString<'_>) -> CelBool {
    Written::parse(text.inner()).is_some().into()
}

fn sign(this: &Quantity) -> CelInt {
    ((*this.nanos).cmp(&BigInt::ZERO) as i64).into()
}

fn is_integer(this: &Quantity) -> CelBool {
    this.integer().is_some().into()
}

fn as_integer(this: &Quantity) -> Result<CelInt, ExecutionError> {
    let whole: Option<CelInt> = this.integer().map(CelInt::from);
    whole.ok_or_else(|| failure("it is not kept as an integer"))
}

/// Kubernetes multiplies by a rounded power of ten, which shows in the last digit.
fn as_approximate_float(this: &Quantity) -> Result<CelDouble, ExecutionError> {
    let amount: &BigInt = this.amount()?;
    let (number, scale): (f64, i64) = match (this.unscaled(), this.scale) {
        (Some(unscaled), Some(scale)) => (unscaled as f64, scale),
        _ => (double(&amount.to_string()), -9),
    };
    let ten_to = |power: i64| double(&format!("1e{power}"));
    let power: f64 = ten_to(scale.abs() / 32 * 32) * ten_to(scale.abs() % 32);
    Ok((number * if scale < 0 { 1.0 / power } else { power }).into())
}

fn add(this: &Quantity, other: &Quantity) -> Result<Quantity, ExecutionError> {
    this.plus(other, 1)
}

fn sub(this: &Quantity, other: &Quantity) -> Result<Quantity, ExecutionError> {
    this.plus(other, -1)
}

fn add_int(this: &Quantity, other: &CelInt) -> Result<Quantity, ExecutionError> {
    this.plus(&Quantity::of_integer(*other.inner()), 1)
}

fn sub_int(this: &Quantity, other: &CelInt) -> Result<Quantity, ExecutionError> {
    this.plus(&Quantity::of_integer(other.inner().wrapping_neg()), 1)
}
