//! The globs of other programs, which also have `[a-z]`, and may have `{a,b}` and `**`.

use regex::Regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    /// Argo CD's usual globs. `*` matches a slash too, and there are alternatives.
    Text,
    /// A pathspec of Git. `*` matches a slash too, and a folder stands for all that is below it.
    Git,
    /// Go's `path.Match`, in which `*` stops at a slash.
    Path,
    /// The same with alternatives, and with `**/` for any folders.
    Tree,
}

pub const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

/// A glob that is not valid matches nothing.
pub struct ShellGlob(Option<Regex>);

impl ShellGlob {
    pub fn new(glob: &str, flavour: Flavour) -> Self {
        let below: &str = if flavour == Flavour::Git && !glob.contains(SPECIAL) {
            "(/.*)?"
        } else {
            ""
        };
        let pattern: Option<String> = translated(glob, flavour);
        Self(pattern.and_then(|it| Regex::new(&format!("(?s)^{it}{below}$")).ok()))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|it| it.is_match(text))
    }
}

fn translated(glob: &str, flavour: Flavour) -> Option<String> {
    let has_alternatives: bool = matches!(flavour, Flavour::Text | Flavour::Tree);
    let any: &str = match flavour {
        Flavour::Text | Flavour::Git => ".",
        Flavour::Path | Flavour::Tree => "[^/]",
    };
    let mut pattern = String::new();
    let mut depth: usize = 0;
    let mut rest = glob.chars();
    while let Some(next) = rest.next() {
        match next {
            '*' if flavour == Flavour::Tree && rest.as_str().starts_with("*/") => {
                rest.nth(1);
                pattern.push_str("(.*/)?");
            }
            '*' if flavour == Flavour::Tree && rest.as_str() == "*" => pattern.push_str(".*"),
            '*' => pattern.extend([any, "*"]),
            '?' => pattern.push_str(any),
            '[' => {
                let (members, after) = rest.as_str().split_once(']')?;
                pattern.push_str(&class(members, flavour));
                rest = after.chars();
            }
            '{' if has_alternatives => {
                depth += 1;
                pattern.push('(');
            }
            ',' if depth > 0 => pattern.push('|'),
            '}' if depth > 0 => {
                depth -= 1;
                pattern.push(')');
            }
            '\\' => pattern.push_str(&regex::escape(&rest.next()?.to_string())),
            plain => pattern.push_str(&regex::escape(&plain.to_string())),
        }
    }
    Some(pattern)
}

fn class(members: &str, flavour: Flavour) -> String {
    let negations: &[char] = match flavour {
        Flavour::Text => &['!'],
        Flavour::Path => &['^'],
        Flavour::Git | Flavour::Tree => &['!', '^'],
    };
    let (start, members) = match members.strip_prefix(negations) {
        Some(others) => ("[^", others),
        None => ("[", members),
    };
    format!("{start}{}]", regex::escape(members).replace("\\-", "-"))
}

#[cfg(test)]
mod tests {
    use super::Flavour::{Git, Path, Text, Tree};
    use super::*;

    #[test]
    fn each_flavour_matches_as_its_program_does() {
        for (glob, flavour, matching, other) in [
            ("{*.{a,b},c}", Text, "x/y.b", "x/c"),
            ("[!a-c]?", Text, "d/", "bx"),
            ("a/*.json", Git, "a/b/c.json", "b/c.json"),
            ("a/**/c", Git, "a/b/c", "a/c"),
            ("a", Git, "a/b", "ab"),
            ("{a,b}/*", Path, "{a,b}/c", "a/c"),
            ("a/[^b]*", Path, "a/c", "a/c/d"),
            ("a/**/*.c", Tree, "a/b.c", "a/b.c/d"),
            ("a\\*", Text, "a*", "ab"),
        ] {
            let compiled = ShellGlob::new(glob, flavour);
            assert!(compiled.matches(matching), "{glob}");
            assert!(!compiled.matches(other), "{glob}");
        }
        assert!(!ShellGlob::new("[a", Text).matches("[a"));
    }
}
