//! Reads a pattern in RE2's syntax, and adds up the size of its fragments.

use super::class::{self, Class};
use super::fragment::{Fragment, Repeat};
use super::unicode;
use crate::text::{clipped, quoted};

/// RE2's limit on one count, and on the product of nested counts.
const MAX_REPEAT: u64 = 1000;
/// An open group takes 200 bytes for its one character.
const MAX_DEPTH: usize = 1000;

/// The estimated size of the pattern's program, or what is wrong with its syntax.
pub fn program_size(pattern: &str) -> Result<u64, String> {
    let pattern: String = pattern.bytes().map(char::from).collect();
    let mut parser = PatternParser {
        rest: &pattern,
        after_posix_classes: pattern
            .rfind(":]")
            .map_or(usize::MAX, |at| pattern.len() - at),
        group: Group::default(),
        outer: Vec::new(),
    };
    let mut after_repeat = false;
    while !parser.rest.is_empty() {
        let start = parser.rest;
        let repeat = parser.repeat();
        match repeat {
            Some(repeat) => parser.apply(repeat, start, after_repeat)?,
            None => parser.item()?,
        }
        after_repeat = repeat.is_some();
    }
    if !parser.outer.is_empty() {
        return Err(
            "a `(` is never closed; add the `)`, or write `\\(` for the character itself"
                .to_owned(),
        );
    }
    Ok(parser.group.finish().program_size())
}

/// A group that is still open, or the whole pattern.
#[derive(Default)]
struct Group {
    captures: bool,
    ignores_case: bool,
    /// The alternatives before the last `|`.
    alternatives: Option<Fragment>,
    /// The current alternative, without `last`.
    sequence: Fragment,
    /// What a repeat would apply to.
    last: Option<Fragment>,
}

impl Group {
    fn push(&mut self, fragment: Fragment) {
        if let Some(last) = self.last.replace(fragment) {
            self.sequence = self.sequence.then(last);
        }
    }

    fn end_alternative(&mut self) -> Fragment {
        let current =
            std::mem::take(&mut self.sequence).then(self.last.take().unwrap_or(Fragment::EMPTY));
        let all = self
            .alternatives
            .map_or(current, |earlier| earlier.or(current));
        self.alternatives = Some(all);
        all
    }

    fn finish(mut self) -> Fragment {
        let fragment = self.end_alternative();
        if self.captures {
            Fragment::EMPTY.then(fragment).then(Fragment::EMPTY)
        } else {
            fragment
        }
    }
}

struct PatternParser<'a> {
    rest: &'a str,
    /// The length of the pattern from its last `:]` on, so that no search for one is made in vain.
    after_posix_classes: usize,
    group: Group,
    outer: Vec<Group>,
}

impl<'a> PatternParser<'a> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// The text before `end`, which is read too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text)
    }

    /// What has been read since `start`, for a message.
    fn since(&self, start: &str) -> String {
        let bytes: Vec<u8> = start
            .strip_suffix(self.rest)
            .unwrap_or(start)
            .chars()
            .flat_map(u8::try_from)
            .collect();
        quoted(&clipped(&String::from_utf8_lossy(&bytes), 30))
    }

    fn repeat(&mut self) -> Option<Repeat> {
        let mut chars = self.rest.chars();
        let (repeat, rest) = match chars.next()? {
            '*' => (Repeat { min: 0, max: None }, chars.as_str()),
            '+' => (Repeat { min: 1, max: None }, chars.as_str()),
            '?' => (
                Repeat {
                    min: 0,
                    max: Some(1),
                },
                chars.as_str(),
            ),
            '{' => counts(chars.as_str())?,
            _ => return None,
        };
        self.rest = rest;
        self.eat("?");
        Some(repeat)
    }

    fn apply(&mut self, repeat: Repeat, start: &str, after_repeat: bool) -> Result<(), String> {
        let fault = |what: &str| Err(format!("{} {what}", self.since(start)));
        let max = repeat.max.unwrap_or(repeat.min);
        if after_repeat {
            return fault(
                "follows another repeat, which RE2 does not allow; remove one, or put the \
                 first in `(?:...)`",
            );
        }
        if max < repeat.min {
            return fault("counts backwards; write the smaller number first");
        }
        if max > MAX_REPEAT {
            return fault("counts beyond 1000, which is RE2's limit; write `+` or `*`");
        }
        let Some(fragment) = self.group.last.map(|last| last.repeated(repeat)) else {
            return fault(
                "has nothing before it to repeat; write `.*` for any text, or `\\` before the \
                 character itself",
            );
        };
        if fragment.copies > MAX_REPEAT {
            return fault(
                "and the counts inside it multiply to more than 1000, which is RE2's limit; \
                 write `+` or `*`",
            );
        }
        self.group.last = Some(fragment);
        Ok(())
    }

    /// Reads anything but a repeat.
    fn item(&mut self) -> Result<(), String> {
        let start = self.rest;
        if let Some(class) = self.named_class()? {
            self.group.push(Fragment::character(class.size()));
            return Ok(());
        }
        match self.next() {
            Some('(') if self.outer.len() >= MAX_DEPTH => {
                return Err(format!(
                    "its groups nest more than {MAX_DEPTH} deep; write fewer"
                ));
            }
            Some('(') => self.open(start)?,
            Some(')') => {
                let outer = self
                    .outer
                    .pop()
                    .ok_or("a `)` closes nothing; write `\\)` for the character itself")?;
                let fragment = std::mem::replace(&mut self.group, outer).finish();
                self.group.push(fragment);
            }
            Some('|') => drop(self.group.end_alternative()),
            Some('^' | '$') => self.group.push(Fragment::EMPTY),
            Some('.') => self.group.push(Fragment::character(2)),
            Some('[') => {
                let class = self.bracketed()?;
                self.group.push(Fragment::character(class.size()));
            }
            Some('\\') if ["A", "z", "b", "B"].iter().any(|anchor| self.eat(anchor)) => {
                self.group.push(Fragment::EMPTY)
            }
            Some('\\') if self.eat("C") => self.group.push(Fragment::character(1)),
            Some('\\') if self.eat("Q") => {
                let text = self
                    .until("\\E")
                    .unwrap_or_else(|| std::mem::take(&mut self.rest));
                text.chars()
                    .flat_map(u8::try_from)
                    .for_each(|byte| self.literal(byte));
            }
            _ => {
                self.rest = start;
                let byte = self.character()?;
                self.literal(byte);
            }
        }
        Ok(())
    }

    fn literal(&mut self, byte: u8) {
        self.group
            .push(Fragment::character(self.class(&[byte, byte]).size()));
    }

    fn class(&self, ranges: &[u8]) -> Class {
        Class::new(ranges, self.group.ignores_case)
    }

    /// Reads what follows a `(`.
    fn open(&mut self, start: &str) -> Result<(), String> {
        let mut group = Group {
            ignores_case: self.group.ignores_case,
            ..Group::default()
        };
        if ["?=", "?!", "?<=", "?<!"].iter().any(|look| self.eat(look)) {
            return Err(format!(
                "RE2 has no look-ahead or look-behind such as {}; to leave something out, \
                 match it in an earlier route",
                self.since(start)
            ));
        }
        if self.eat("?P<") || self.eat("?<") {
            if !self.until(">").is_some_and(is_group_name) {
                return Err(format!(
                    "{} does not name a group; write `(?P<name>...)`, with ASCII letters, \
                     digits and `_` in the name",
                    self.since(start)
                ));
            }
            group.captures = true;
        } else if self.eat("?") {
            let end = self.flags(&mut group.ignores_case).ok_or_else(|| {
                format!(
                    "RE2 has no {}; its groups are `(...)`, `(?:...)` and `(?P<name>...)`, and \
                     its flags are i, m, s and U, as in `(?i)`",
                    self.since(start)
                )
            })?;
            if end == ')' {
                self.group.ignores_case = group.ignores_case;
                return Ok(());
            }
        } else {
            group.captures = true;
        }
        self.outer.push(std::mem::replace(&mut self.group, group));
        Ok(())
    }

    /// Reads flags such as `i-s`, and returns the `:` or `)` that ends them.
    fn flags(&mut self, ignores_case: &mut bool) -> Option<char> {
        let mut on = true;
        loop {
            match self.next()? {
                'i' => *ignores_case = on,
                'm' | 's' | 'U' => {}
                '-' if on && !self.rest.starts_with([':', ')']) => on = false,
                end @ (':' | ')') => return Some(end),
                _ => return None,
            }
        }
    }

    /// Reads what follows a `[`.
    fn bracketed(&mut self) -> Result<Class, String> {
        let negated = self.eat("^");
        // A `]` that comes first is a member.
        let mut class = self.member()?;
        while !self.eat("]") {
            class = class.union(self.member()?);
        }
        Ok(class.negated_if(negated))
    }

    fn member(&mut self) -> Result<Class, String> {
        let start = self.rest;
        if start.len().saturating_sub(2) >= self.after_posix_classes && self.eat("[:") {
            let negated = self.eat("^");
            let ranges = self.until(":]").and_then(class::posix).ok_or_else(|| {
                format!(
                    "RE2 has no class {}; write one such as `[:alpha:]`, or `\\[` for a bracket",
                    self.since(start)
                )
            })?;
            return Ok(self.class(ranges).negated_if(negated));
        }
        if let Some(class) = self.named_class()? {
            return Ok(class);
        }
        let first = self.character()?;
        let last = if !self.rest.starts_with("-]") && self.eat("-") {
            self.character()?
        } else {
            first
        };
        if last < first {
            let range = self.since(start);
            return Err(format!(
                "the range {range} runs backwards; swap its ends, or write `\\-` for a hyphen"
            ));
        }
        Ok(self.class(&[first, last]))
    }

    /// Reads a class such as `\d` or `\p{Greek}`, if one is next.
    fn named_class(&mut self) -> Result<Option<Class>, String> {
        let start = self.rest;
        let letter = start
            .strip_prefix('\\')
            .and_then(|rest| rest.chars().next())
            .unwrap_or_default();
        let negated = letter.is_ascii_uppercase();
        if let Some(ranges) = class::perl(letter.to_ascii_lowercase()) {
            self.rest = start.get(2..).unwrap_or_default();
            return Ok(Some(self.class(ranges).negated_if(negated)));
        }
        if !self.eat("\\p") && !self.eat("\\P") {
            return Ok(None);
        }
        let name = if self.eat("{") {
            self.until("}")
        } else {
            self.next().and(start.get(2..3))
        }
        .unwrap_or_default();
        let ranges = unicode::ranges(name.strip_prefix('^').unwrap_or(name)).ok_or_else(|| {
            format!(
                "RE2 has no Unicode class {}; write one such as `\\p{{Lu}}` or `\\p{{Latin}}`",
                self.since(start)
            )
        })?;
        Ok(Some(
            self.class(ranges)
                .negated_if(negated != name.starts_with('^')),
        ))
    }

    /// Reads one character, plain or escaped.
    fn character(&mut self) -> Result<u8, String> {
        let start = self.rest;
        let first = self
            .next()
            .ok_or("a `[` is never closed; add the `]`, or write `\\[` for the character itself")?;
        if first != '\\' {
            return Ok(first as u8);
        }
        let escaped = self
            .next()
            .ok_or("it ends in a lone `\\`; write `\\\\` for a backslash")?;
        self.escape(escaped)
            .and_then(|code| code.try_into().ok())
            .ok_or_else(|| {
                let advice = match escaped {
                    '4'..='7' if start.len() - self.rest.len() > 2 => {
                        "Envoy matches bytes, and the last is `\\377`"
                    }
                    '1'..='9' | 'g' | 'k' => {
                        "it has no back-references, so write the group's pattern again"
                    }
                    'x' | 'u' | 'U' => {
                        "Envoy matches bytes, so write one as `\\x2F`, or write the character \
                     itself"
                    }
                    'Z' => "write `$` for the end of the text",
                    'A' | 'z' | 'b' | 'B' | 'C' | 'Q' | 'd' | 'D' | 's' | 'S' | 'w' | 'W' | 'p'
                    | 'P' => {
                        "it cannot stand at this place in `[...]`, so move it, and write `\\-` \
                         for a hyphen"
                    }
                    _ => "remove the backslash, or write `\\\\` for a backslash itself",
                };
                format!(
                    "RE2 does not take the escape {}; {advice}",
                    self.since(start)
                )
            })
    }

    fn escape(&mut self, escaped: char) -> Option<u32> {
        match escaped {
            'a' => Some(0x07),
            't' => Some(0x09),
            'n' => Some(0x0A),
            'v' => Some(0x0B),
            'f' => Some(0x0C),
            'r' => Some(0x0D),
            '0'..='7' => {
                let (code, digits) = self.digits(escaped.to_digit(8)?, 8, 2);
                // A lone digit would be a back-reference.
                (escaped == '0' || digits > 0).then_some(code)
            }
            'x' if self.eat("{") => {
                let (code, digits) = self.digits(0, 16, usize::MAX);
                (digits > 0 && self.eat("}")).then_some(code)
            }
            'x' => {
                let (code, digits) = self.digits(0, 16, 2);
                (digits == 2).then_some(code)
            }
            _ => (escaped.is_ascii() && !escaped.is_ascii_alphanumeric()).then_some(escaped.into()),
        }
    }

    /// Appends up to `limit` digits to `code`, and counts them.
    fn digits(&mut self, mut code: u32, radix: u32, limit: usize) -> (u32, usize) {
        let mut count = 0;
        for digit in self
            .rest
            .chars()
            .map_while(|c| c.to_digit(radix))
            .take(limit)
        {
            code = code.saturating_mul(radix).saturating_add(digit);
            count += 1;
            self.next();
        }
        (code, count)
    }
}

/// Reads `2}`, `2,}` or `2,5}`. Before anything else, a `{` is a plain character.
fn counts(text: &str) -> Option<(Repeat, &str)> {
    let (min, rest) = count(text)?;
    let (max, rest) = match rest.strip_prefix(',') {
        None => (Some(min), rest),
        Some(rest) => count(rest).map_or((None, rest), |(max, rest)| (Some(max), rest)),
    };
    Some((Repeat { min, max }, rest.strip_prefix('}')?))
}

/// RE2 reads nine digits at most, and no leading zero.
fn count(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) =
        text.split_at_checked(text.bytes().take_while(u8::is_ascii_digit).count())?;
    if digits.len() > 9 || (digits.len() > 1 && digits.starts_with('0')) {
        return None;
    }
    Some((digits.parse().ok()?, rest))
}

fn is_group_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c == '_' || c.is_ascii_digit() || c.is_alphabetic())
}
