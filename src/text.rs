//! Putting other people's text into messages.

use std::borrow::Cow;
use std::fmt::Display;

/// Long enough for any DNS name.
const MAX_QUOTE_LENGTH: usize = 253;
const MAX_LISTED: usize = 8;

/// At most `limit` characters, ending in an ellipsis where some were cut.
pub fn clipped(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(
        text.chars()
            .take(limit.saturating_sub(1))
            .chain(['…'])
            .collect(),
    )
}

/// The text in double quotes, escaped, and of bounded length.
pub fn quoted(text: &str) -> String {
    format!("{:?}", clipped(text, MAX_QUOTE_LENGTH))
}

/// The text with control characters escaped, so that it cannot start a line or steer a terminal.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let escape = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    Cow::Owned(text.chars().map(escape).collect())
}

/// `a, b, c`, or `none`. A long list ends in a count.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(MAX_LISTED)
        .map(|item| item.to_string())
        .collect();
    match (shown.join(", "), items.count()) {
        (_, _) if shown.is_empty() => "none".to_owned(),
        (text, 0) => text,
        (text, more) => format!("{text} and {more} more"),
    }
}

/// `1 problem`, `2 problems`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A sentence that offers the valid name nearest to `typed`.
pub fn suggestion<'a>(typed: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let typed = clipped(typed, 100).to_lowercase();
    let valid: Vec<&str> = valid.into_iter().collect();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        // A rule is often called by the second half of its id.
        let last: &str = name.rsplit('/').next().unwrap_or_default();
        strsim::jaro_winkler(&typed, &name).max(strsim::jaro_winkler(&typed, last))
    };
    match valid
        .iter()
        .map(|name| (likeness(name), name))
        .max_by(|a, b| a.0.total_cmp(&b.0))
    {
        Some((score, name)) if score > 0.8 => format!("Did you mean `{name}`?"),
        Some(_) => format!("Valid here: {}.", listed(&valid)),
        None => "None is valid here.".to_owned(),
    }
}

/// A parser's error without the excerpt of the input that follows it.
pub fn first_line(error: &impl Display) -> String {
    error
        .to_string()
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned()
}

pub fn non_empty(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}
