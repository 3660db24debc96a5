//! Rewrites a pattern in RE2's syntax into that of the `regex` crate.
//!
//! The two read much the same text differently: `\<`, `[a~~b]`, `[[]`, `a{`, `\w`. So every literal
//! is written anew, and nothing passes through unread.

const POSIX_CLASSES: &str =
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

#[derive(Default)]
pub struct Rewritten {
    pub text: String,
    /// The number of classes that reach beyond ASCII, which are slow to build.
    pub wide_classes: usize,
    pub ignores_case: bool,
    /// The names after `\p` and `\P`.
    pub class_names: Vec<String>,
}

struct Reader<'a> {
    rest: &'a str,
    out: Rewritten,
}

pub fn rewrite(pattern: &str) -> Result<Rewritten, String> {
    let mut reader = Reader {
        rest: pattern,
        out: Rewritten::default(),
    };
    let mut is_after_repeat: bool = false;
    while let Some(next) = reader.next() {
        let repeat: Option<String> = reader.repeat(next);
        if let Some(repeat) = &repeat {
            if is_after_repeat {
                return Err("a repeat follows another repeat".to_owned());
            }
            reader.out.text += repeat;
            if reader.take("?") {
                reader.out.text.push('?');
            }
        } else {
            reader.atom(next)?;
        }
        is_after_repeat = repeat.is_some();
    }
    Ok(reader.out)
}

fn count(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next: Option<char> = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn take(&mut self, prefix: &str) -> bool {
        let rest: Option<&str> = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn until(&mut self, end: &str) -> Result<&'a str, String> {
        let (before, after) = self
            .rest
            .split_once(end)
            .ok_or(format!("it lacks a `{end}`"))?;
        self.rest = after;
        Ok(before)
    }

    fn literal(&mut self, c: char) {
        if c.is_ascii_alphanumeric() {
            self.out.text.push(c);
        } else {
            self.out.text += &format!("\\x{{{:x}}}", u32::from(c));
        }
    }

    /// A brace that starts no well-formed count is a literal.
    fn repeat(&mut self, first: char) -> Option<String> {
        if first != '{' {
            return "*+?".contains(first).then(|| first.to_string());
        }
        let (least, rest) = count(self.rest);
        let comma: &str = if rest.starts_with(',') { "," } else { "" };
        let (most, rest) = count(rest.strip_prefix(comma)?);
        let is_padded = |it: &str| it.len() > 1 && it.starts_with('0');
        if least.is_empty() || is_padded(least) || is_padded(most) {
            return None;
        }
        self.rest = rest.strip_prefix('}')?;
        Some(format!("{{{least}{comma}{most}}}"))
    }

    fn atom(&mut self, first: char) -> Result<(), String> {
        match first {
            '^' | '$' | '.' | '|' | ')' => self.out.text.push(first),
            '(' => self.group()?,
            '[' => self.class()?,
            '\\' if self.take("A") => self.out.text += r"\A",
            '\\' if self.take("z") => self.out.text += r"\z",
            '\\' if self.take("b") => self.out.text += r"(?-u:\b)",
            '\\' if self.take("B") => self.out.text += r"(?-u:\B)",
            '\\' if self.take("Q") => {
                let quoted: &str;
                (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                quoted.chars().for_each(|c| self.literal(c));
            }
            '\\' => {
                if !self.escaped_class()? {
                    let c: char = self.escaped_character()?;
                    self.literal(c);
                }
            }
            other => self.literal(other),
        }
        Ok(())
    }

    /// No function gives what a group captured, so none captures.
    fn group(&mut self) -> Result<(), String> {
        if self.take("?P<") || self.take("?<") {
            let name: &str = self.until(">")?;
            if name.is_empty() || !name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_') {
                return Err("a group's name has only letters, digits and `_`".to_owned());
            }
        } else if self.take("?") {
            let length: usize = self
                .rest
                .bytes()
                .take_while(|c| b"imsU-".contains(c))
                .count();
            let flags: &str;
            (flags, self.rest) = self.rest.split_at(length);
            self.out.ignores_case |= flags.contains('i');
            match self.next() {
                Some(')') if flags.is_empty() => {}
                Some(end @ (')' | ':')) => self.out.text += &format!("(?{flags}{end}"),
                _ => {
                    return Err(
                        "RE2 has no look-around, and only the flags i, m, s and U".to_owned()
                    );
                }
            }
            return Ok(());
        }
        self.out.text += "(?:";
        Ok(())
    }

    fn class(&mut self) -> Result<(), String> {
        let opening: &str = if self.take("^") { "[^" } else { "[" };
        self.out.text += opening;
        loop {
            self.class_member()?;
            if self.take("]") {
                self.out.text.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Result<(), String> {
        if let Some((name, rest)) = self
            .rest
            .strip_prefix("[:")
            .and_then(|it| it.split_once(":]"))
        {
            let plain: &str = name.strip_prefix('^').unwrap_or(name);
            if !POSIX_CLASSES.split(' ').any(|known| known == plain) {
                return Err("it names a class that there is not".to_owned());
            }
            self.out.wide_classes += usize::from(plain != name);
            self.out.text += &format!("[:{name}:]");
            self.rest = rest;
            return Ok(());
        }
        let start: &str = self.rest;
        if self.take("\\") && self.escaped_class()? {
            return Ok(());
        }
        self.rest = start;
        let low: char = self.class_character()?;
        self.literal(low);
        if !self.rest.starts_with("-]") && self.take("-") {
            let high: char = self.class_character()?;
            self.out.wide_classes += usize::from(!high.is_ascii());
            self.out.text.push('-');
            self.literal(high);
        }
        Ok(())
    }

    fn class_character(&mut self) -> Result<char, String> {
        match self.next() {
            Some('\\') => self.escaped_character(),
            other => other.ok_or_else(|| "it lacks a `]`".to_owned()),
        }
    }

    /// Reads a class such as `\d` or `\pL` after its backslash, if one is there.
    fn escaped_class(&mut self) -> Result<bool, String> {
        let Some(letter) = self.rest.chars().next().filter(|c| "dDsSwWpP".contains(*c)) else {
            return Ok(false);
        };
        self.next();
        let mut is_negated: bool = letter.is_ascii_uppercase();
        let members: String = match letter.to_ascii_lowercase() {
            'd' => "0-9".to_owned(),
            's' => r"\t\n\f\r ".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            _ => {
                let name: String = if self.take("{") {
                    is_negated ^= self.take("^");
                    self.until("}")?.to_owned()
                } else {
                    String::from_iter(self.next())
                };
                self.out.wide_classes += 1;
                self.out.class_names.push(name.clone());
                unicode_class(&name)?
            }
        };
        self.out.wide_classes += usize::from(is_negated);
        self.out.text += &format!("[{}{members}]", if is_negated { "^" } else { "" });
        Ok(true)
    }

    fn escaped_character(&mut self) -> Result<char, String> {
        let start: &str = self.rest;
        let octal: usize = start
            .bytes()
            .take(3)
            .take_while(|c| (b'0'..b'8').contains(c))
            .count();
        let (digits, radix): (&str, u32) = match self.next().ok_or("it ends in a backslash")? {
            'a' => return Ok('\x07'),
            'f' => return Ok('\x0c'),
            'n' => return Ok('\n'),
            'r' => return Ok('\r'),
            't' => return Ok('\t'),
            'v' => return Ok('\x0b'),
            'x' if self.take("{") => (self.until("}")?, 16),
            'x' => {
                let digits: &str;
                (digits, self.rest) = self.rest.split_at_checked(2).unwrap_or_default();
                (digits, 16)
            }
            first if first == '0' || octal > 1 => {
                let digits: &str;
                (digits, self.rest) = start.split_at(octal);
                (digits, 8)
            }
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => return Ok(other),
            other => return Err(format!("RE2 has no `\\{other}` here")),
        };
        let code: Option<u32> = u32::from_str_radix(digits, radix).ok();
        code.filter(|_| !digits.starts_with('+'))
            .and_then(char::from_u32)
            .ok_or_else(|| "an escape names no character".to_owned())
    }
}

fn unicode_class(name: &str) -> Result<String, String> {
    if name.is_empty() || !name.bytes().all(|c| c.is_ascii_alphabetic() || c == b'_') {
        return Err("it names a Unicode class that there is not".to_owned());
    }
    // RE2's `C` leaves out the code points that are unassigned.
    Ok(match name {
        "C" => r"\p{Cc}\p{Cf}\p{Co}".to_owned(),
        _ => format!(r"\p{{{name}}}"),
    })
}
