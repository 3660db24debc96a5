//! An entry of an Exception's `values`.

use std::fmt::{self, Display, Formatter};

use crate::glob::Glob;

/// Globs have no escape, so these private-use characters stand for a literal `*` and `?` on both
/// sides.
const STAR: &str = "\u{e000}";
const QUESTION_MARK: &str = "\u{e001}";

#[derive(PartialEq)]
pub struct ValueGlob(String);

impl Display for ValueGlob {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.replace(STAR, r"\*").replace(QUESTION_MARK, r"\?"))
    }
}

impl ValueGlob {
    /// As a glob, a lone `*` would narrow nothing, so it means the value `*`.
    pub(super) fn new(text: &str) -> Self {
        let text = if text == "*" { r"\*" } else { text };
        Self(text.replace(r"\*", STAR).replace(r"\?", QUESTION_MARK))
    }

    /// How to write the one that matches only `value`.
    pub fn only(value: &str) -> String {
        if value == "*" {
            return value.to_owned();
        }
        value
            .replace('*', r"\*")
            .replace('?', r"\?")
            .replace("$namespace", "?namespace")
    }

    pub fn matches(&self, value: &str, namespace: &str) -> bool {
        Glob::new(&self.0.replace("$namespace", namespace))
            .matches(&value.replace('*', STAR).replace('?', QUESTION_MARK))
    }

    /// The names that a host which it matches can stand for.
    pub fn as_hosts(&self, namespace: &str) -> Glob {
        Glob::new(
            &self
                .0
                .replace("$namespace", namespace)
                .replace(STAR, "*")
                .to_ascii_lowercase(),
        )
    }

    pub fn has_comma(&self) -> bool {
        self.0.contains(',')
    }

    pub fn is_lone_star(&self) -> bool {
        self.0 == STAR
    }
}
