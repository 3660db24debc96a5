//! The constraints that Envoy puts on single values. Each function passes a value that is absent.

use std::ops::RangeInclusive;

use crate::engine::prelude::*;
use crate::k8s::duration;
use crate::mesh::re2;

/// Envoy's limit on the name and on the value of a header that a route writes.
pub const MAX_HEADER_BYTES: usize = 16_384;

pub fn report(scan: &Scan<'_>, at: Node<'_>, problem: &str) {
    scan.report(
        at,
        format!("{problem} A value that Envoy rejects stops other teams' updates too."),
    );
}

pub fn regex(scan: &Scan<'_>, at: Node<'_>, pattern: Option<&str>) {
    let Some(pattern) = pattern else { return };
    if pattern.is_empty() {
        report(
            scan,
            at,
            "this regex is empty. Write `.*` to match anything.",
        );
    } else if let Err(why) = re2::check(pattern) {
        report(
            scan,
            at,
            &format!("{} is not a valid regex: {why}.", quoted(pattern)),
        );
    }
}

/// Reports a line break or NUL in text that goes into a request line or a header.
pub fn single_line(scan: &Scan<'_>, at: Node<'_>, text: Option<&str>) {
    if let Some(text) = text.filter(|text| text.contains(['\0', '\r', '\n'])) {
        let cure = "Remove it. In YAML, a block that starts with `|` or `>` ends in a \
             line break, and `|-` does not.";
        report(
            scan,
            at,
            &format!("{} holds a line break or NUL. {cure}", quoted(text)),
        );
    }
}

pub fn max_bytes(scan: &Scan<'_>, at: Node<'_>, text: Option<&str>, limit: usize) {
    if let Some(length) = text.map(str::len).filter(|length| *length > limit) {
        report(
            scan,
            at,
            &format!("this is {length} bytes long. Write at most {limit}."),
        );
    }
}

pub fn name(scan: &Scan<'_>, at: Node<'_>, name: Option<&str>, of_what: &str) {
    if name == Some("") {
        report(
            scan,
            at,
            &format!("the name of this {of_what} is empty. Give it one, or remove it."),
        );
    }
}

pub fn header_name(scan: &Scan<'_>, at: Node<'_>, text: Option<&str>) {
    name(scan, at, text, "header");
    single_line(scan, at, text);
}

pub fn query_name(scan: &Scan<'_>, at: Node<'_>, text: Option<&str>) {
    name(scan, at, text, "query parameter");
    max_bytes(scan, at, text, 1024);
}

pub fn within(scan: &Scan<'_>, at: Node<'_>, range: RangeInclusive<f64>) {
    if let Some(value) = at.number().filter(|value| !range.contains(value)) {
        report(
            scan,
            at,
            &format!(
                "{value} is out of range. Write a number from {} to {}.",
                range.start(),
                range.end()
            ),
        );
    }
}

pub fn positive_duration(scan: &Scan<'_>, at: Node<'_>) {
    if let Some(text) = at
        .text()
        .filter(|text| duration::parse(text).is_some_and(|it| it.is_zero()))
    {
        report(
            scan,
            at,
            &format!(
                "{} is not above zero. Write at least 1ms, or remove it.",
                quoted(text)
            ),
        );
    }
}

pub fn non_negative_duration(scan: &Scan<'_>, at: Node<'_>) {
    if let Some(text) = at.text().filter(|text| duration::is_negative(text)) {
        report(
            scan,
            at,
            &format!(
                "{} is negative. Write 0s or more, or remove it.",
                quoted(text)
            ),
        );
    }
}
