//! Go's durations, as Istio and the Gateway API write them.

use std::time::Duration;

use crate::text::non_empty;

/// The duration that the text spells, if any. A negative one reads as zero: both mean that there is
/// no timeout.
pub fn parse(text: &str) -> Option<Duration> {
    let parsed: kube::core::Duration = non_empty(text)?.parse().ok()?;
    Some(if parsed.is_negative() {
        Duration::ZERO
    } else {
        parsed.into()
    })
}

/// Whether it is below zero, which `-0s` is not.
pub fn is_negative(text: &str) -> bool {
    text.starts_with('-') && text.contains(|digit| matches!(digit, '1'..='9'))
}

/// Whether the Gateway API accepts this spelling. Istio accepts each of these too.
pub fn is_portable(text: &str) -> bool {
    let numbers: Vec<&str> = text
        .split(['h', 'm', 's'])
        .filter(|number| !number.is_empty())
        .collect();
    let is_whole =
        |number: &&str| number.len() <= 5 && number.bytes().all(|byte| byte.is_ascii_digit());
    parse(text).is_some()
        && text.ends_with(['h', 'm', 's'])
        && numbers.len() <= 4
        && numbers.iter().all(is_whole)
}
