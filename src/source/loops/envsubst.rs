//! Flux's substitution of variables, which differs from a shell's: `$NAME` stays as it is, and each
//! of `=`, `:=`, `:-`, `:+` and `:?` gives a default.

use std::collections::{BTreeSet, HashMap};

use wildmatch::WildMatch;

use crate::text::quoted;

/// How deep `${A:=${B:=…}}` may be nested.
const MAX_DEPTH: usize = 32;
/// The size of one substituted document, which is far above what the API server stores.
const MAX_BYTES: usize = 16 << 20;

/// The operators, each before those that it starts with.
const OPERATORS: [&str; 18] = [
    ":=", ":-", ":+", ":?", "=", ":", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##", "#", "%%",
    "%",
];

/// What may hold variables, and is not in the files.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Absent {
    #[default]
    Nothing,
    /// Something that may not exist at all, so that a variable's default stands.
    Optional,
    Required,
}

#[derive(Default)]
pub struct Variables {
    /// Each variable that is set. An encrypted one has no value.
    pub values: HashMap<String, Option<String>>,
    pub absent: Absent,
}

/// The names of the variables that some text uses and that have no value.
#[derive(Default)]
pub struct Missing {
    /// Those whose value cannot be told.
    pub untold: BTreeSet<String>,
    /// Those that nothing sets, and that have no default.
    pub unset: BTreeSet<String>,
}

impl Variables {
    /// Fills the variables in. One whose value cannot be told stays `${NAME}`.
    pub fn substitute(&self, text: &str, missing: &mut Missing) -> Result<String, String> {
        let mut parser = Parser {
            rest: text,
            variables: self,
            missing,
        };
        let mut result = String::new();
        while let Some((before, after)) = parser.rest.split_once('$') {
            result += before;
            parser.rest = after;
            if parser.take("{") {
                result += &parser.expression(0).ok_or_else(|| {
                    let line = after.lines().next().unwrap_or_default();
                    format!("bad substitution at {}", quoted(&format!("${line}")))
                })?;
            } else {
                parser.take("$");
                result.push('$');
            }
            if result.len() > MAX_BYTES {
                return Err(format!("an object grows past {} MiB", MAX_BYTES >> 20));
            }
        }
        Ok(result + parser.rest)
    }

    fn value(&self, name: &str, has_default: bool) -> Option<&str> {
        match (self.values.get(name), self.absent) {
            (Some(value), _) => value.as_deref(),
            (None, Absent::Nothing) => Some(""),
            (None, Absent::Optional) if has_default => Some(""),
            (None, _) => None,
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    variables: &'a Variables,
    missing: &'a mut Missing,
}

impl<'a> Parser<'a> {
    fn take(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn name(&mut self) -> Option<&'a str> {
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_')?;
        let (name, rest) = self.rest.split_at_checked(end)?;
        self.rest = rest;
        (!name.is_empty()).then_some(name)
    }

    /// Evaluates what follows `${`. `None` if Flux could not parse it.
    fn expression(&mut self, depth: usize) -> Option<String> {
        if depth > MAX_DEPTH {
            return None;
        }
        let is_length = self.take("#");
        let name = self.name()?;
        let operator = OPERATORS.into_iter().find(|it| self.take(it));
        let operator = operator.unwrap_or_default();
        let (first, second) = match operator {
            "" | "," | ",," | "^" | "^^" => (String::new(), None),
            ":" => {
                let start = self.argument(&[':', '}'], false, depth)?;
                if self.take(":") {
                    (start, Some(self.argument(&['}'], false, depth)?))
                } else {
                    (start, None)
                }
            }
            "/" | "//" | "/#" | "/%" => {
                let pattern = self.argument(&['/'], true, depth)?;
                self.take("/");
                (pattern, Some(self.argument(&['}'], true, depth)?))
            }
            _ => (self.argument(&['}'], false, depth)?, None),
        };
        if !self.take("}") {
            return None;
        }
        let Some(value) = self.variables.value(name, is_default(operator)) else {
            self.missing.untold.insert(name.to_owned());
            return Some(format!("${{{name}}}"));
        };
        if !is_default(operator) && !self.variables.values.contains_key(name) {
            self.missing.unset.insert(name.to_owned());
        }
        if is_length {
            return Some(value.len().to_string());
        }
        apply(operator, value, &first, second.as_deref())
    }

    fn argument(&mut self, ends: &[char], has_escapes: bool, depth: usize) -> Option<String> {
        let mut argument = String::new();
        while !self.rest.starts_with(ends) {
            if self.take("${") {
                argument += &self.expression(depth + 1)?;
                if argument.len() > MAX_BYTES {
                    return None;
                }
                continue;
            }
            let mut characters = self.rest.chars();
            if has_escapes
                && ["\\/", "\\\\", "$$"]
                    .iter()
                    .any(|it| self.rest.starts_with(it))
            {
                characters.next();
            }
            argument.push(characters.next()?);
            self.rest = characters.as_str();
        }
        Some(argument)
    }
}

fn is_default(operator: &str) -> bool {
    matches!(operator, "=" | ":=" | ":-" | ":+" | ":?")
}

fn apply(operator: &str, value: &str, first: &str, second: Option<&str>) -> Option<String> {
    let (head, tail) = value.split_at_checked(value.ceil_char_boundary(1))?;
    let replacement = second.unwrap_or_default();
    Some(match operator {
        _ if is_default(operator) && value.is_empty() => first.to_owned(),
        "," => head.to_lowercase() + tail,
        ",," => value.to_lowercase(),
        "^" => head.to_uppercase() + tail,
        "^^" => value.to_uppercase(),
        ":" => substring(value, first, second).unwrap_or(value).to_owned(),
        "/" => value.replacen(first, replacement, 1),
        "//" if value.matches(first).count() * replacement.len() > MAX_BYTES => return None,
        "//" => value.replace(first, replacement),
        // Flux leaves the value alone where these two have no replacement.
        "/#" if value.starts_with(first) && !replacement.is_empty() => {
            value.replacen(first, replacement, 1)
        }
        "/%" if value.ends_with(first) && !replacement.is_empty() => {
            value.strip_suffix(first)?.to_owned() + replacement
        }
        "#" | "##" | "%" | "%%" => trimmed(operator, value, first).to_owned(),
        _ => value.to_owned(),
    })
}

fn substring<'v>(value: &'v str, start: &str, length: Option<&str>) -> Option<&'v str> {
    let start: isize = start.parse().ok()?;
    let start = usize::try_from(start).unwrap_or(value.len().saturating_add_signed(start));
    let rest = value.get(start..).unwrap_or_default();
    match length {
        Some(length) => rest.get(..rest.len().min(length.parse().ok()?)),
        None => Some(rest),
    }
}

/// The value without the shortest or longest prefix or suffix that matches a glob.
fn trimmed<'v>(operator: &str, value: &'v str, pattern: &str) -> &'v str {
    let pattern = WildMatch::new(pattern);
    let splits = (0..=value.len()).filter_map(|index| value.split_at_checked(index));
    let is_prefix = operator.starts_with('#');
    let rests = splits
        .map(|(head, tail)| {
            if is_prefix {
                (head, tail)
            } else {
                (tail, head)
            }
        })
        .filter(|(cut, _)| !cut.is_empty() && pattern.matches(cut))
        .map(|(_, rest)| rest);
    let rest = if operator.len() == 2 {
        rests.min_by_key(|rest| rest.len())
    } else {
        rests.max_by_key(|rest| rest.len())
    };
    rest.unwrap_or(value)
}
