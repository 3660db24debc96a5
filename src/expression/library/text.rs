//! Values as text, where Kubernetes' version of the strings library differs from the interpreter's.

use std::sync::LazyLock;

use cel::common::types::{
    CelBytes, CelDouble, CelDuration, CelList, CelMap, CelString, CelTimestamp, Kind,
};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError, extensions};
use regex::Regex;

use super::time;
use crate::expression::call::{CallResult, argument, mistyped, text_at};
use crate::expression::meter;

const MAX_PRECISION: usize = 255;
const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

/// `string()` of the values that the interpreter spells otherwise.
pub fn spelled(value: &dyn Val) -> Option<String> {
    if let Some(it) = value.downcast_ref::<CelTimestamp>() {
        return Some(time::spell_timestamp(it.inner()));
    }
    if let Some(it) = value.downcast_ref::<CelDuration>() {
        return Some(time::spell_duration(it.inner()));
    }
    as_number(value).map(of_double)
}

fn as_number(value: &dyn Val) -> Option<f64> {
    value.downcast_ref::<CelDouble>().map(|it| *it.inner())
}

/// `string()` of a double: the fewest digits, with an exponent below 0.0001 and from a million on.
fn of_double(number: f64) -> String {
    match mantissa_and_exponent(&format!("{number:e}")) {
        Some((mantissa, exponent)) if !(-4..6).contains(&exponent) => {
            format!("{mantissa}e{exponent:+03}")
        }
        None if number.is_infinite() => format!("{}Inf", if number < 0.0 { '-' } else { '+' }),
        _ => number.to_string(),
    }
}

fn mantissa_and_exponent(text: &str) -> Option<(&str, i32)> {
    let (mantissa, exponent) = text.split_once('e')?;
    Some((mantissa, exponent.parse().ok()?))
}

pub fn format<'b, 'v>(arguments: &[CowVal<'b, 'v>]) -> CallResult<'b, 'v> {
    let list: Option<&CelList<'v>> = argument(arguments, 1)?.downcast_ref();
    let (Some(mut rest), Some(list)) = (text_at(arguments, 0), list) else {
        return Err(mistyped("format"));
    };
    let (mut text, mut values) = (String::new(), list.inner().iter());
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let options: usize = after
            .bytes()
            .take_while(|c| b".0123456789".contains(c))
            .count();
        let clause: &str;
        (clause, rest) = after
            .split_at_checked(options + 1)
            .ok_or_else(|| failure("a clause is broken"))?;
        if clause == "%" {
            text.push('%');
            continue;
        }
        let value = values
            .next()
            .ok_or_else(|| failure("it has more clauses than values"))?;
        let piece: String = formatted(clause, value.as_ref())?;
        meter::charge_for_text(piece.len())?;
        text += &piece;
    }
    Ok(CowVal::owned(CelString::from(text + rest)))
}

fn failure(why: &str) -> ExecutionError {
    ExecutionError::function_error("format", why)
}

fn formatted(clause: &str, value: &dyn Val) -> Result<String, ExecutionError> {
    let options: &str = clause.trim_end_matches(char::is_alphabetic);
    let precision: Option<usize> = match options.strip_prefix('.') {
        Some(digits) => digits.parse().ok().filter(|it| *it <= MAX_PRECISION),
        None => options.is_empty().then_some(6),
    };
    let precision: usize = precision.ok_or_else(|| failure("a precision is from 0 to 255"))?;
    match (clause.chars().last(), value.get_type().kind()) {
        (Some('s'), Kind::List | Kind::Map) => literal(value),
        (Some('s'), _) => plain(value),
        (Some('f'), _) => Ok(fixed(fractional(value)?, precision)),
        (Some('e'), _) => Ok(format!("{:>precision$}", scientific(fractional(value)?))),
        (Some('d'), Kind::Double) => Err(failure("`%d` takes an integer")),
        _ => as_the_interpreter_does(clause, value),
    }
}

fn plain(value: &dyn Val) -> Result<String, ExecutionError> {
    if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        return String::from_utf8(bytes.inner().to_vec())
            .map_err(|_| failure("the bytes are no UTF-8"));
    }
    spelled(value).map_or_else(|| as_the_interpreter_does("s", value), Ok)
}

/// What `%f` and `%e` take: a double, or the name of one that is not finite.
fn fractional(value: &dyn Val) -> Result<f64, ExecutionError> {
    match value.downcast_ref::<CelString>().map(CelString::inner) {
        Some("NaN") => Ok(f64::NAN),
        Some("Infinity") => Ok(f64::INFINITY),
        Some("-Infinity") => Ok(f64::NEG_INFINITY),
        _ => as_number(value).ok_or_else(|| failure("`%f` and `%e` take a double")),
    }
}

fn symbol(not_finite: f64) -> String {
    not_finite.to_string().replace("inf", "∞")
}

fn as_the_interpreter_does(clause: &str, value: &dyn Val) -> Result<String, ExecutionError> {
    static STRINGS: LazyLock<Env> = LazyLock::new(|| {
        let mut env: Env = Env::stdlib();
        _ = env.add_library(extensions::Strings::default());
        env
    });
    let arguments: Vec<CowVal<'_, '_>> = vec![
        CowVal::owned(CelString::from(format!("%{clause}"))),
        CowVal::owned(CelList::from(vec![value.clone_as_boxed()])),
    ];
    let function = STRINGS
        .function("format")
        .and_then(|it| it.find_overload(true, &arguments));
    let result = [function.ok_or_else(|| mistyped("format"))?(arguments)?];
    Ok(text_at(&result, 0).unwrap_or_default().to_owned())
}

/// As in American English, with a comma between thousands.
fn fixed(number: f64, precision: usize) -> String {
    if !number.is_finite() {
        return symbol(number);
    }
    let mut text: String = format!("{:.precision$}", number.abs());
    let mut end: usize = text.find('.').unwrap_or(text.len());
    while end > 3 {
        end -= 3;
        text.insert(end, ',');
    }
    if number < 0.0 {
        text.insert(0, '-');
    }
    text
}

/// Kubernetes gives six decimals, and takes the precision for a width.
fn scientific(number: f64) -> String {
    if !number.is_finite() {
        return symbol(number);
    }
    let plain: String = format!("{number:.6e}");
    let (mantissa, exponent) = mantissa_and_exponent(&plain).unwrap_or_default();
    let raise = |digit: char| SUPERSCRIPTS.get(digit.to_digit(10)? as usize);
    let raised: String = format!("{:02}", exponent.abs())
        .chars()
        .filter_map(raise)
        .collect();
    let sign: &str = if exponent < 0 { "⁻" } else { "" };
    format!("{mantissa}×10{sign}{raised}")
}

/// A list, a map or one of their entries, as it would be written in an expression.
fn literal(value: &dyn Val) -> Result<String, ExecutionError> {
    let text: String = if let Some(list) = value.downcast_ref::<CelList>() {
        let items = list.inner().iter().map(|it| literal(it.as_ref()));
        format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(", "))
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        let mut pairs: Vec<[String; 2]> = Vec::new();
        for (key, item) in map.inner() {
            pairs.push([literal(key.inner())?, literal(item.as_ref())?]);
        }
        pairs.sort();
        let entries: Vec<String> = pairs.iter().map(|pair| pair.join(":")).collect();
        format!("{{{}}}", entries.join(", "))
    } else if let Some(number) = as_number(value) {
        if number.is_finite() {
            format!("{number:.6}")
        } else {
            quoted(&of_double(number))
        }
    } else {
        let plain: String = plain(value)?;
        match value.get_type().kind() {
            Kind::Bytes => format!("b{}", quoted(&plain)),
            Kind::String => quoted(&plain),
            Kind::Duration => format!("duration({})", quoted(&plain)),
            Kind::Timestamp => format!("timestamp({})", quoted(&plain)),
            _ => plain,
        }
    };
    meter::charge_for_text(text.len())?;
    Ok(text)
}

fn is_printable(c: char) -> bool {
    static PRINTABLE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"[\pL\pM\pN\pP\pS]").ok());
    c.is_ascii()
        || PRINTABLE
            .as_ref()
            .is_some_and(|it| it.is_match(c.encode_utf8(&mut [0; 4])))
}

/// The text as Go quotes it.
pub fn quoted(plain: &str) -> String {
    let mut text = String::from('"');
    for c in plain.chars() {
        let short = "\x07\x08\x0c\n\r\t\x0b\\\""
            .chars()
            .zip("abfnrtv\\\"".chars())
            .find(|it| it.0 == c);
        if let Some((_, letter)) = short {
            text.extend(['\\', letter]);
        } else if c.is_ascii_control() {
            text += &format!("\\x{:02x}", u32::from(c));
        } else if is_printable(c) {
            text.push(c);
        } else if c <= '\u{ffff}' {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text += &format!("\\U{:08x}", u32::from(c));
        }
    }
    text + "\""
}
