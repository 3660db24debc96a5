//! Values as text, where Kubernetes' version of the strings library differs from the interpreter's.

use std::sync::LazyLock;

use cel::common::types::{CelBytes, CelDouble, CelList, CelMap, CelString, Kind};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError, extensions};

use super::quantity::as_number;
use crate::expression::call::{CallResult, argument, mistyped, text_at};
use crate::expression::meter;

const MAX_PRECISION: usize = 100;
const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

/// `string()` of a double: the fewest digits, with an exponent below 0.0001 and from a million on.
pub fn of_double(number: f64) -> String {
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
    let precision: usize = precision.ok_or_else(|| failure("a precision is from 0 to 100"))?;
    match (clause.chars().last(), as_number(value)) {
        (Some('s'), Some(number)) => Ok(of_double(number)),
        (Some('s'), _) if matches!(value.get_type().kind(), Kind::List | Kind::Map) => {
            literal(value)
        }
        (Some('f'), Some(number)) if number.is_finite() => Ok(fixed(number, precision)),
        (Some('e'), Some(number)) if number.is_finite() => Ok(scientific(number)),
        (_, Some(number)) => as_the_interpreter_does(clause, &CelDouble::from(number)),
        _ => as_the_interpreter_does(clause, value),
    }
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

/// Kubernetes gives six decimals, whatever the precision.
fn scientific(number: f64) -> String {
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
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        format!("b{}", quoted(&String::from_utf8_lossy(bytes.inner())))
    } else {
        let plain: String = as_the_interpreter_does("s", value)?;
        match value.get_type().kind() {
            Kind::String => quoted(&plain),
            Kind::Duration => format!("duration({})", quoted(&plain)),
            Kind::Timestamp => format!("timestamp({})", quoted(&plain)),
            _ => plain,
        }
    };
    meter::charge_for_text(text.len())?;
    Ok(text)
}

fn quoted(plain: &str) -> String {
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
        } else if c.is_control() || (c.is_whitespace() && c != ' ') {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text + "\""
}
