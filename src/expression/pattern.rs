//! The patterns of `matches`.

use regex::{Regex, RegexBuilder};
use regex_automata::nfa::thompson::NFA;

const MAX_BYTES: usize = 1 << 20;

pub struct Pattern {
    pub regex: Regex,
    /// The number of states of its automaton. A search can visit each for each byte of its text.
    pub states: usize,
}

impl Pattern {
    pub fn compile(written: &str) -> Result<Self, String> {
        let text = with_ascii_classes(written);

        let regex = RegexBuilder::new(&text)
            .size_limit(MAX_BYTES)
            .build()
            .map_err(|error| last_line(&error.to_string()))?;
        Ok(Self {
            regex,
            states: NFA::new(&text)
                .map_err(|error| error.to_string())?
                .states()
                .len(),
        })
    }
}

/// The pattern with `\w`, `\d`, `\s` and `\b` limited to ASCII, as they are in CEL's RE2.
fn with_ascii_classes(written: &str) -> String {
    let (mut text, mut chars) = (String::new(), written.chars());
    while let Some(next) = chars.next() {
        if next != '\\' {
            text.push(next);
            continue;
        }
        match chars.next() {
            Some('w') => text += "[[:word:]]",
            Some('W') => text += "[[:^word:]]",
            Some('d') => text += "[0-9]",
            Some('D') => text += "[^0-9]",
            Some('s') => text += r"[\t\n\f\r ]",
            Some('S') => text += r"[^\t\n\f\r ]",
            Some('b') => text += r"(?-u:\b)",
            other => text.extend(['\\'].into_iter().chain(other)),
        }
    }
    text
}

fn last_line(text: &str) -> String {
    text.lines().last().unwrap_or_default().to_owned()
}
