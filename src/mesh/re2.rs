//! Whether Envoy takes a regular expression: RE2's syntax, and Istio's limit on the size of the compiled program.
//!
//! Nothing is compiled. One pass adds up an estimate of the size that is never too low.

mod class;
mod unicode;

use self::class::Class;
use crate::text::{clipped, quoted};

/// `re2.max_program_size.error_level` in Istio's bootstrap. RE2's own memory limit is twenty times as far off.
const MAX_PROGRAM_SIZE: u64 = 32_768;
/// The instructions around every pattern.
const EMPTY_PROGRAM_SIZE: u64 = 5;
/// RE2 also gives up on a syntax tree of a million nodes, however small its program.
const MAX_LENGTH: usize = 250_000;
/// For one count, and for the product of nested counts.
const MAX_REPEAT: u64 = 1000;

/// The error says what is wrong and what to write.
pub fn check(pattern: &str) -> Result<(), String> {
    if pattern.is_empty() {
        return Err("it is empty; write `.*` to match anything".to_owned());
    }
    if pattern.len() > MAX_LENGTH {
        return Err(format!("it is longer than {MAX_LENGTH} bytes; split it into several matches"));
    }
    let size = program_size(pattern)?;
    if size > MAX_PROGRAM_SIZE {
        return Err(format!(
            "it compiles to about {size} instructions, and Istio's proxies take {MAX_PROGRAM_SIZE}; write `+` or `*` \
             in place of a large count, or `[a-zA-Z]` in place of a Unicode class such as `\\pL`"
        ));
    }
    Ok(())
}

fn program_size(pattern: &str) -> Result<u64, String> {
    let mut parser = Parser {
        rest: pattern,
        after_posix_classes: pattern.rfind(":]").map_or(usize::MAX, |at| pattern.len() - at),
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
        return Err("a `(` is never closed; add the `)`, or write `\\(` for the character itself".to_owned());
    }
    Ok(parser.group.finish().size.saturating_add(EMPTY_PROGRAM_SIZE))
}

/// What is known of a part of the pattern.
#[derive(Clone, Copy, Default)]
struct Part {
    size: u64,
    /// The largest product of nested counts in it, or 0 if it has none.
    copies: u64,
    /// Whether it cannot match the empty text. RE2 needs more instructions to loop over a part that can.
    consumes: bool,
}

impl Part {
    const EMPTY: Self = Self { size: 1, copies: 0, consumes: false };

    fn character(size: u64) -> Self {
        Self { size, copies: 0, consumes: true }
    }

    fn then(self, next: Self) -> Self {
        Self {
            size: self.size.saturating_add(next.size),
            copies: self.copies.max(next.copies),
            consumes: self.consumes || next.consumes,
        }
    }

    fn or(self, other: Self) -> Self {
        Self { consumes: self.consumes && other.consumes, ..self.then(other) }
    }

    fn repeated(self, Repeat { min, max }: Repeat) -> Self {
        let count = max.unwrap_or(min).max(1);
        let jumps = match max {
            Some(0) => return Self { copies: self.copies, ..Self::EMPTY },
            Some(max) => max - min,
            None if self.consumes => 2 + min.min(1),
            None => 5,
        };
        Self {
            size: self.size.saturating_mul(count).saturating_add(jumps),
            copies: self.copies.max(1) * count,
            consumes: self.consumes && min > 0,
        }
    }
}

#[derive(Clone, Copy)]
struct Repeat {
    min: u64,
    max: Option<u64>,
}

/// A group that is still open, or the whole pattern.
#[derive(Default)]
struct Group {
    captures: bool,
    ignores_case: bool,
    /// The alternatives before the last `|`.
    alternatives: Option<Part>,
    /// The current alternative, without `last`.
    sequence: Part,
    /// What a repeat would apply to.
    last: Option<Part>,
}

impl Group {
    fn push(&mut self, part: Part) {
        if let Some(last) = self.last.replace(part) {
            self.sequence = self.sequence.then(last);
        }
    }

    fn end_alternative(&mut self) -> Part {
        let current = std::mem::take(&mut self.sequence).then(self.last.take().unwrap_or(Part::EMPTY));
        let all = self.alternatives.map_or(current, |earlier| earlier.or(current));
        self.alternatives = Some(all);
        all
    }

    fn finish(mut self) -> Part {
        let part = self.end_alternative();
        if self.captures { Part::EMPTY.then(part).then(Part::EMPTY) } else { part }
    }
}

struct Parser<'a> {
    rest: &'a str,
    /// The length of the pattern from its last `:]` on, so that no search for one is made in vain.
    after_posix_classes: usize,
    group: Group,
    outer: Vec<Group>,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// The text before `end`, which is read too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text)
    }

    /// What has been read since `start`, for a message.
    fn since(&self, start: &str) -> String {
        quoted(&clipped(start.strip_suffix(self.rest).unwrap_or(start), 30))
    }

    fn repeat(&mut self) -> Option<Repeat> {
        let mut chars = self.rest.chars();
        let (repeat, rest) = match chars.next()? {
            '*' => (Repeat { min: 0, max: None }, chars.as_str()),
            '+' => (Repeat { min: 1, max: None }, chars.as_str()),
            '?' => (Repeat { min: 0, max: Some(1) }, chars.as_str()),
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
                "follows another repeat, which RE2 does not allow; remove one, or put the first in `(?:...)`",
            );
        }
        if max < repeat.min {
            return fault("counts backwards; write the smaller number first");
        }
        if max > MAX_REPEAT {
            return fault("counts beyond 1000, which is RE2's limit; write `+` or `*`");
        }
        let Some(part) = self.group.last.map(|last| last.repeated(repeat)) else {
            return fault(
                "has nothing before it to repeat; write `.*` for any text, or `\\` before the character itself",
            );
        };
        if part.copies > MAX_REPEAT {
            return fault(
                "and the counts inside it multiply to more than 1000, which is RE2's limit; write `+` or `*`",
            );
        }
        self.group.last = Some(part);
        Ok(())
    }

    /// Reads anything but a repeat.
    fn item(&mut self) -> Result<(), String> {
        let start = self.rest;
        let mut class = Class::new(self.group.ignores_case);
        if self.named_class(&mut class)? {
            self.group.push(Part::character(class.size()));
            return Ok(());
        }
        match self.next() {
            Some('(') => self.open(start)?,
            Some(')') => {
                let outer = self.outer.pop().ok_or("a `)` closes nothing; write `\\)` for the character itself")?;
                let part = std::mem::replace(&mut self.group, outer).finish();
                self.group.push(part);
            }
            Some('|') => drop(self.group.end_alternative()),
            Some('^' | '$') => self.group.push(Part::EMPTY),
            Some('.') => self.group.push(Part::character(class::DOT_SIZE)),
            Some('[') => {
                let class = self.bracketed(class)?;
                self.group.push(Part::character(class.size()));
            }
            Some('\\') if ["A", "z", "b", "B"].iter().any(|anchor| self.eat(anchor)) => self.group.push(Part::EMPTY),
            Some('\\') if self.eat("C") => self.group.push(Part::character(1)),
            Some('\\') if self.eat("Q") => {
                let text = self.until("\\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                text.chars().for_each(|c| self.literal(c.into()));
            }
            _ => {
                self.rest = start;
                let code = self.character()?;
                self.literal(code);
            }
        }
        Ok(())
    }

    fn literal(&mut self, code: u32) {
        self.group.push(Part::character(class::literal_size(code, self.group.ignores_case)));
    }

    /// Reads what follows a `(`.
    fn open(&mut self, start: &str) -> Result<(), String> {
        let mut group = Group { ignores_case: self.group.ignores_case, ..Group::default() };
        if ["?=", "?!", "?<=", "?<!"].iter().any(|look| self.eat(look)) {
            return Err(format!(
                "RE2 has no look-ahead or look-behind such as {}; to leave something out, match it in an earlier route",
                self.since(start)
            ));
        }
        if self.eat("?P<") || self.eat("?<") {
            if !self.until(">").is_some_and(is_group_name) {
                return Err(format!(
                    "{} does not name a group; write `(?P<name>...)`, with letters, digits and `_` in the name",
                    self.since(start)
                ));
            }
            group.captures = true;
        } else if self.eat("?") {
            let end = self.flags(&mut group.ignores_case).ok_or_else(|| {
                format!(
                    "RE2 has no {}; its groups are `(...)`, `(?:...)` and `(?P<name>...)`, and its flags are i, m, s \
                     and U, as in `(?i)`",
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
    fn bracketed(&mut self, mut class: Class) -> Result<Class, String> {
        let negated = self.eat("^");
        loop {
            if !self.posix_class(&mut class)? && !self.named_class(&mut class)? {
                let start = self.rest;
                let low = self.character()?;
                let high = if !self.rest.starts_with("-]") && self.eat("-") { self.character()? } else { low };
                if high < low {
                    return Err(format!(
                        "the range {} runs backwards; swap its ends, or write `\\-` for a hyphen",
                        self.since(start)
                    ));
                }
                class.add(low, high);
            }
            // Only now, because a `]` that comes first is a member.
            if self.eat("]") {
                return Ok(if negated { class.negated() } else { class });
            }
        }
    }

    /// Reads a class such as `[:alpha:]`, if one is next.
    fn posix_class(&mut self, class: &mut Class) -> Result<bool, String> {
        let start = self.rest;
        if start.len().saturating_sub(2) < self.after_posix_classes || !self.eat("[:") {
            return Ok(false);
        }
        let negated = self.eat("^");
        let ranges = self.until(":]").and_then(class::posix).ok_or_else(|| {
            format!("RE2 has no class {}; write one such as `[:alpha:]`, or `\\[` for a bracket", self.since(start))
        })?;
        class.add_ascii(ranges, negated);
        Ok(true)
    }

    /// Reads a class such as `\d` or `\p{Greek}`, if one is next.
    fn named_class(&mut self, class: &mut Class) -> Result<bool, String> {
        let start = self.rest;
        if self.eat("\\p") || self.eat("\\P") {
            let name = if self.eat("{") { self.until("}") } else { self.next().and(start.get(2..3)) };
            let name = name.unwrap_or_default();
            let sizes = unicode::sizes(name.strip_prefix('^').unwrap_or(name)).ok_or_else(|| {
                format!(
                    "RE2 has no Unicode class {}; write a category such as `\\p{{Lu}}` or a script such as \
                     `\\p{{Greek}}`",
                    self.since(start)
                )
            })?;
            class.add_unicode(sizes, start.starts_with("\\P") != name.starts_with('^'));
            return Ok(true);
        }
        let letter = start.strip_prefix('\\').and_then(|rest| rest.chars().next()).unwrap_or_default();
        let Some(ranges) = class::perl(letter.to_ascii_lowercase()) else { return Ok(false) };
        self.rest = start.get(2..).unwrap_or_default();
        class.add_ascii(ranges, letter.is_ascii_uppercase());
        Ok(true)
    }

    /// Reads one character, plain or escaped. It may be a surrogate, so it is no `char`.
    fn character(&mut self) -> Result<u32, String> {
        let start = self.rest;
        let first = self.next().ok_or("a `[` is never closed; add the `]`, or write `\\[` for the character itself")?;
        if first != '\\' {
            return Ok(first.into());
        }
        let escaped = self.next().ok_or("it ends in a lone `\\`; write `\\\\` for a backslash")?;
        self.escape(escaped).ok_or_else(|| {
            let advice = match escaped {
                '1'..='9' | 'g' | 'k' => "it has no back-references, so write the group's pattern again",
                'x' | 'u' | 'U' => "write a character's code as `\\x2F` or `\\x{20AC}`",
                'Z' => "write `$` for the end of the text",
                'A' | 'z' | 'b' | 'B' | 'C' | 'Q' | 'd' | 'D' | 's' | 'S' | 'w' | 'W' | 'p' | 'P' => {
                    "it cannot stand at this place in `[...]`, so move it, and write `\\-` for a hyphen"
                }
                _ => "remove the backslash, or write `\\\\` for a backslash itself",
            };
            format!("RE2 does not take the escape {}; {advice}", self.since(start))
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
                (digits > 0 && self.eat("}") && code <= char::MAX.into()).then_some(code)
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
        for digit in self.rest.chars().map_while(|c| c.to_digit(radix)).take(limit) {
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
    let (digits, rest) = text.split_at_checked(text.bytes().take_while(u8::is_ascii_digit).count())?;
    if digits.len() > 9 || (digits.len() > 1 && digits.starts_with('0')) {
        return None;
    }
    Some((digits.parse().ok()?, rest))
}

/// RE2 takes the letters of every script. These are the blocks in which its tables and Rust's agree.
fn is_group_name(name: &str) -> bool {
    let is_letter = |c: char| c.is_alphabetic() && matches!(c, 'A'..='\u{86F}' | '\u{3040}'..='\u{9FFF}');
    !name.is_empty() && name.chars().all(|c| c == '_' || c.is_ascii_digit() || is_letter(c))
}
