//! The conversions in which Kubernetes differs from the interpreter.

use cel::ExecutionError;
use cel::common::types::{
    CelBool, CelDouble, CelDuration, CelInt, CelOptional, CelString, CelTimestamp, CelUInt,
};
use cel::common::value::Val;

use super::{text, time};

pub const NAMES: [&str; 8] = [
    "bool",
    "double",
    "duration",
    "int",
    "optional.ofNonZeroValue",
    "string",
    "timestamp",
    "uint",
];

/// The result of one of [`NAMES`], or `None` where the interpreter's is right.
pub fn convert(name: &str, value: &dyn Val) -> Option<Result<Box<dyn Val>, ExecutionError>> {
    let written: Option<&str> = value.downcast_ref::<CelString>().map(CelString::inner);
    let converted: Option<Box<dyn Val>> = match name {
        "bool" => flag(written?).map(boxed::<CelBool>),
        "double" => double(written?).map(CelDouble::from).map(boxed),
        "duration" => time::duration(written?).map(boxed),
        "timestamp" => time::timestamp(written?).map(boxed),
        "uint" => unsigned(written?).map(boxed),
        "int" => value
            .downcast_ref::<CelDuration>()?
            .num_nanoseconds()
            .map(CelInt::from)
            .map(boxed),
        "string" => Some(boxed(CelString::from(text::spelled(value)?))),
        _ => Some(boxed(unless_zero(value.downcast_ref()?))),
    };
    Some(
        converted
            .ok_or_else(|| ExecutionError::function_error(name, "the value cannot be converted")),
    )
}

fn boxed<T: Val + 'static>(value: T) -> Box<dyn Val> {
    Box::new(value)
}

fn flag(text: &str) -> Option<CelBool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true.into()),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false.into()),
        _ => None,
    }
}

fn unsigned(text: &str) -> Option<CelUInt> {
    let number: Option<u64> = text.parse().ok();
    number.filter(|_| !text.starts_with('+')).map(CelUInt::from)
}

fn unless_zero(time: &CelTimestamp) -> CelOptional<'static> {
    if (
        time.inner().timestamp(),
        time.inner().timestamp_subsec_nanos(),
    ) == (time::FIRST_SECOND, 0)
    {
        return CelOptional::none();
    }
    CelOptional::of(Box::new(time.clone()))
}

/// Go also reads `1_000` and `0x1p-2`, and takes no number that is too large for infinity.
fn double(written: &str) -> Option<f64> {
    let lower: String = written.to_ascii_lowercase();
    let unsigned: &str = lower.strip_prefix(['+', '-']).unwrap_or(&lower);
    if lower == "nan" || matches!(unsigned, "inf" | "infinity") {
        return lower.parse().ok();
    }
    let size: f64 = match unsigned.strip_prefix("0x") {
        Some(digits) => hexadecimal(digits)?,
        None if unsigned.starts_with(['+', '-']) => return None,
        None => without_separators(unsigned, 10)?.parse().ok()?,
    };
    size.is_finite()
        .then_some(if lower.starts_with('-') { -size } else { size })
}

/// The text without its underscores, if each stands between two digits.
fn without_separators(text: &str, radix: u32) -> Option<String> {
    let is_digit = |c: char| c.is_digit(radix);
    let mut pairs = text.split('_').zip(text.split('_').skip(1));
    let is_sound: bool = pairs.all(|(a, b)| a.ends_with(is_digit) && b.starts_with(is_digit));
    is_sound.then(|| text.replace('_', ""))
}

fn hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let mantissa: String = without_separators(&format!("0{mantissa}"), 16)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((&mantissa, ""));
    let mut power: i64 = without_separators(exponent, 10)?
        .parse::<i32>()
        .ok()?
        .into();
    power -= 4 * fraction.len() as i64;
    let mut bits: u64 = 0;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit: u64 = digit.to_digit(16)?.into();
        match bits.checked_mul(16) {
            Some(shifted) => bits = shifted | digit,
            None => (bits, power) = (bits | u64::from(digit > 0), power + 4),
        }
    }
    // Each half of the power is a double by itself.
    let power: i32 = power.clamp(-2000, 2000) as i32;
    let number: f64 = bits as f64 * 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2);
    (whole.len() + fraction.len() > 1).then_some(number)
}
