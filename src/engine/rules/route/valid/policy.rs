//! The rules of an AuthorizationPolicy. They are part of a proxy's listener.

use super::values;
use crate::engine::prelude::*;
use crate::mesh::rbac::{self, Value};
use crate::mesh::re2;

/// Envoy's limit on a URI template, in which an operator has no braces.
const MAX_TEMPLATE_LENGTH: usize = 256;

pub fn check(scan: &Scan<'_>) {
    for rule in scan.spec().each("rules") {
        rbac::field_values(rule).for_each(|value| check_value(scan, value));
        for condition in rule.each("when") {
            check_key(scan, condition.get("key"));
            rbac::condition_values(condition).for_each(|value| check_value(scan, value));
        }
    }
}

fn check_key(scan: &Scan<'_>, node: Node<'_>) {
    let Some(key) = node.text() else { return };
    values::header_name(scan, node, rbac::header_name(key));
    if rbac::metadata_steps(key).contains(&"") {
        let problem = format!(
            "{} has an empty step. Put a name in each `[]`.",
            quoted(key)
        );
        values::report(scan, node, &problem);
    }
}

fn check_value(scan: &Scan<'_>, value: Value<'_>) {
    if value.is_template() {
        if let Some(cure) = template_fault(value.text) {
            let path = quoted(value.text);
            let problem = format!("{path} is not a valid path template. {cure}");
            values::report(scan, value.node, &problem);
        }
    } else if value.regex().is_some_and(|it| re2::check(&it).is_err()) {
        let problem = "istiod makes a regex of this value, and that is larger than its proxies \
             take. Write a shorter value.";
        values::report(scan, value.node, problem);
    }
}

/// What to write instead, if Envoy would not take the template.
fn template_fault(path: &str) -> Option<String> {
    let Some(rest) = path.strip_prefix('/') else {
        return Some("Start it with `/`. `/{**}` matches any number of segments.".to_owned());
    };
    let (mut operators, mut is_open_ended) = (0, false);
    for segment in rest.strip_suffix('/').unwrap_or(rest).split('/') {
        if matches!(segment, "{*}" | "{**}") {
            if is_open_ended {
                return Some("Write no operator after `{**}`.".to_owned());
            }
            is_open_ended = segment == "{**}";
            operators += 1;
        } else if segment.is_empty() {
            return Some("Write `/` in place of `//`.".to_owned());
        } else if let Some(letter) = segment.chars().find(|letter| !is_literal(*letter)) {
            return Some(format!(
                "Make each operator a whole segment, and remove or percent-encode {letter:?}."
            ));
        }
    }
    (path.len() - 2 * operators > MAX_TEMPLATE_LENGTH)
        .then(|| format!("Write at most {MAX_TEMPLATE_LENGTH} characters, not counting braces."))
}

fn is_literal(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-._~%!$&'()+,;:@=".contains(letter)
}
