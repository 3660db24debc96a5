//! Kubernetes' library of named formats, such as `format.dns1123Label()`.

use cel::common::types::{CelList, CelOptional, CelString, Type};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env};
use jiff::civil::Date;

use super::{names, url};
use crate::expression::opaque::opaque;

#[derive(Clone, Debug)]
struct Format {
    name: &'static str,
    faults: fn(&str) -> Vec<String>,
}

opaque!(Format, "kubernetes.NamedFormat");

const FORMATS: [Format; 13] = [
    format("dns1123Label", names::label),
    format("dns1123Subdomain", names::subdomain),
    format("dns1035Label", names::label_1035),
    format("qualifiedName", names::qualified),
    format("dns1123LabelPrefix", |it| names::label(&completed(it))),
    format("dns1123SubdomainPrefix", |it| {
        names::subdomain(&completed(it))
    }),
    format("dns1035LabelPrefix", |it| names::label_1035(&completed(it))),
    format("labelValue", names::label_value),
    format("uri", |it| Vec::from_iter(url::fault(it))),
    format("uuid", |it| {
        unless(is_uuid(it), "does not match the UUID format")
    }),
    format("byte", |it| unless(is_base64(it), "invalid base64")),
    format("date", |it| unless(is_date(it), "invalid date")),
    format("datetime", |it| {
        unless(is_date_and_time(it), "invalid datetime")
    }),
];

const fn format(name: &'static str, faults: fn(&str) -> Vec<String>) -> Format {
    Format { name, faults }
}

fn unless(is_valid: bool, fault: &str) -> Vec<String> {
    Vec::from_iter((!is_valid).then(|| fault.to_owned()))
}

impl Format {
    fn is_equal(&self, other: &dyn Val) -> bool {
        let other: Option<&Self> = other.downcast_ref();
        other.is_some_and(|other| self.name == other.name)
    }
}

pub fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    for format in FORMATS {
        let name: String = format!("format.{}", format.name);
        env.add_overload_with(&name, &name, Vec::<Type>::new(), move |_| {
            Ok(CowVal::owned(format.clone()))
        })?;
    }
    cel::add_overload!(env, fn named: (CelString) -> CelOptional, name = "format.named")?;
    cel::add_member_overload!(env, fn validate: (Format, CelString) -> CelOptional)
}

fn named(name: &CelString<'_>) -> CelOptional<'static> {
    match FORMATS.into_iter().find(|it| it.name == name.inner()) {
        Some(format) => CelOptional::of(Box::new(format)),
        None => CelOptional::none(),
    }
}

fn validate(this: &Format, text: &CelString<'_>) -> CelOptional<'static> {
    let faults: Vec<String> = (this.faults)(text.inner());
    if faults.is_empty() {
        return CelOptional::none();
    }
    let boxed = |fault: String| -> Box<dyn Val> { Box::new(CelString::from(fault)) };
    CelOptional::of(Box::new(CelList::from(Vec::from_iter(
        faults.into_iter().map(boxed),
    ))))
}

/// Kubernetes checks a prefix with a letter in place of a final dash and of the byte before it.
fn completed(prefix: &str) -> String {
    let stem: Option<&str> = prefix.strip_suffix('-');
    match stem.and_then(|it| it.get(..it.len().checked_sub(1)?)) {
        Some(stem) => format!("{stem}a"),
        None => prefix.to_owned(),
    }
}

fn is_uuid(text: &str) -> bool {
    let mut rest: &str = text;
    for length in [8, 4, 4, 4, 12] {
        if length != 8 {
            rest = rest.strip_prefix('-').unwrap_or(rest);
        }
        match rest.split_at_checked(length) {
            Some((group, after)) if group.bytes().all(|c| c.is_ascii_hexdigit()) => rest = after,
            _ => return false,
        }
    }
    rest.is_empty()
}

fn is_base64(text: &str) -> bool {
    let data: &str = text.trim_end_matches('=');
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && text.len() - data.len() <= 2
        && data
            .bytes()
            .all(|c| c.is_ascii_alphanumeric() || b"+/".contains(&c))
}

/// Whether the text has a digit for each `0` of `shape`, and its other characters as they are.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(c, wanted): (u8, u8)| c == wanted || (wanted == b'0' && c.is_ascii_digit());
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn is_date(text: &str) -> bool {
    has_shape(text, "0000-00-00") && text.parse::<Date>().is_ok()
}

fn is_date_and_time(text: &str) -> bool {
    let mut halves = text.split(['t', 'T']);
    let date: &str = halves.next().unwrap_or_default();
    let Some((clock, rest)) = halves.next().and_then(|it| it.split_at_checked(8)) else {
        return false;
    };
    let before_offset = || {
        let (before, offset) = rest.split_at_checked(rest.len().checked_sub(6)?)?;
        (has_shape(offset, "+00:00") || has_shape(offset, "-00:00")).then_some(before)
    };
    let Some(fraction) = rest.strip_suffix(['z', 'Z']).or_else(before_offset) else {
        return false;
    };
    is_date(date)
        && has_shape(clock, "00:00:00")
        && clock
            .split(':')
            .zip(["23", "59", "59"])
            .all(|(it, most)| it <= most)
        && fraction.chars().count() != 1
        && fraction.chars().skip(1).all(|c| c.is_ascii_digit())
}
