//! Whether Envoy takes a regular expression: RE2's syntax, and Istio's limit on the size of the
//! compiled program.
//!
//! Envoy reads a pattern as Latin-1, so each byte is a character. Nothing is compiled here: one
//! pass adds up an estimate of the size, which errs on the high side.

mod class;
mod fragment;
mod parser;
mod unicode;

use self::parser::program_size;

/// `re2.max_program_size.error_level` in Istio's bootstrap. RE2's own memory limit is twenty times
/// as far off.
const MAX_PROGRAM_SIZE: u64 = 32_768;
/// RE2 also gives up on a syntax tree of a million nodes, however small its program.
const MAX_LENGTH: usize = 250_000;

/// The estimated size of the pattern's program. The error says what is wrong and what to write.
pub fn check(pattern: &str) -> Result<u64, String> {
    if pattern.is_empty() {
        return Err("it is empty; write `.*` to match anything".to_owned());
    }
    if pattern.len() > MAX_LENGTH {
        return Err(format!(
            "it is longer than {MAX_LENGTH} bytes; split it into several matches"
        ));
    }
    let size = program_size(pattern)?;
    if size > MAX_PROGRAM_SIZE {
        return Err(format!(
            "it may compile to {size} instructions, and Istio's proxies take \
             {MAX_PROGRAM_SIZE}; write `+` or `*` in place of a large count, and avoid a repeat \
             inside a repeat"
        ));
    }
    Ok(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_what_envoy_accepts() {
        let patterns = r"
            .*\.shop\.example\.com ^/api/v[0-9]+/(users|orders)/?$ \Qa(b\E+ \Q[ a\Q\E* \C \pN \p{Greek} \P{^Lu}
            \pL{1000} (?P<n>a)(?<n>b) (?i)a(?-i:b) (?sU-m)a (?) a(?i)* a*(?i)* a*? a{2}? ^* (|a) () { a{ a{,3} a{01}
            a{1000000000} a{1000} (a{10}){100} ((a{1000}){0})* \0 \12 \377 \x41 \x{0FF} \_ \- []a] [^]a] [a-]
            [a-b-c] [\d-z] [[:^word:]] [[:a] [[:] [:x:] [а-я] é+";
        for pattern in patterns.split_whitespace() {
            assert_eq!(check(pattern).err(), None, "{pattern}");
        }
    }

    #[test]
    fn rejects_what_envoy_rejects_and_says_why() {
        for (patterns, advice) in [
            (r"*.shop.example.com a|+ (?i)* (*) {2}", "write `.*`"),
            (r"/(?!admin).* (?=a) (?<=a) (?<!a)", "no look-ahead"),
            (r"a** a++ a*?? a{2}{3} a+{2}", "follows another repeat"),
            (r"a{1001} a{1,1001} a{1001,}", "beyond 1000"),
            (r"(a{10}){101} ((a{2,}){0}b){501}", "multiply"),
            (r"a{3,2} [z-a] [é-z]", "backwards"),
            (r"(a (?:a [a [] [^] [a-", "never closed"),
            (r"a)", "closes nothing"),
            (
                r"(?x)a (?#a) (?>a) (?P=n) (?-) (?i-:a) (?--i) (?i",
                "its flags are",
            ),
            (r"(?P<>a) (?<a-b>a) (?P<a (?P<é>a)", "does not name a group"),
            (
                r"\p{greek} \p{Letter} \p{Garay} \p{L \pX \p \pé",
                "no Unicode class",
            ),
            (r"[[:letter:]] [[:a]b:]", "no class"),
            (r"(a)\1 \8 \k<n>", "no back-references"),
            (r"\x{100} \400 \x4 \x{} \u0041", "matches bytes"),
            (r"a\Z", "write `$`"),
            (r"[\b] [a-\d] [\Qa\E]", "cannot stand"),
            (r"\e \E \é \h", "remove the backslash"),
            (r"a\", "lone"),
        ] {
            for pattern in patterns.split(' ') {
                assert!(
                    check(pattern).is_err_and(|error| error.contains(advice)),
                    "{pattern}: {:?}",
                    check(pattern)
                );
            }
        }
        assert!(check("").unwrap_err().contains("empty"));
    }

    #[test]
    fn estimates_no_less_than_the_size_that_re2_reports() {
        for (pattern, reported) in [
            (r".{1000}", 2004),
            (r"[^/]{0,100}", 304),
            (r"\pL{100}", 704),
            (r"(?i)[\w-]{1,63}", 318),
            (r"(é|\d+){50}", 404),
            (r"/v[0-9]+/(users|orders)/.*", 25),
        ] {
            let estimate = program_size(pattern).unwrap();
            assert!(
                (reported..=reported * 3 / 2).contains(&estimate),
                "{pattern}: {estimate}"
            );
        }
        // RE2 copies instructions for loops inside loops.
        assert!(program_size(r"(?:(?:(?:^|\pP)*?){2,}){100}").unwrap() >= 5503);
    }

    #[test]
    fn rejects_a_program_over_the_limit() {
        assert_eq!(check(&".{1000}".repeat(16)).err(), None);
        assert!(check(&".{1000}".repeat(17)).unwrap_err().contains("32768"));
    }

    #[test]
    fn accepts_many_alternatives_that_each_have_a_nested_loop() {
        let origins = Vec::from_iter(
            (0..100).map(|n| format!(r"https://([a-z0-9-]+\.)*customer{n}\.example\.com")),
        );
        assert_eq!(check(&format!("^({})$", origins.join("|"))).err(), None);
    }

    #[test]
    fn takes_groups_up_to_1000_deep() {
        let nested = |depth: usize| format!("{}a{}", "(?:".repeat(depth), ")".repeat(depth));
        assert_eq!(check(&nested(1000)).err(), None);
        assert!(check(&nested(1001)).unwrap_err().contains("nest"));
    }
}
