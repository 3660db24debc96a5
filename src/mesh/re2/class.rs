//! A class of bytes, and how many instructions RE2 needs for it.

/// The members of `[:name:]`, as the first and last character of each range.
pub fn posix(name: &str) -> Option<&'static [u8]> {
    Some(match name {
        "alnum" => b"09AZaz",
        "alpha" => b"AZaz",
        "ascii" => b"\0\x7F",
        "blank" => b"\t\t  ",
        "cntrl" => b"\0\x1F\x7F\x7F",
        "digit" => b"09",
        "graph" => b"!~",
        "lower" => b"az",
        "print" => b" ~",
        "punct" => b"!/:@[`{~",
        "space" => b"\t\r  ",
        "upper" => b"AZ",
        "word" => b"09AZ__az",
        "xdigit" => b"09AFaf",
        _ => return None,
    })
}

/// The members of `\d`, `\s` and `\w`.
pub fn perl(letter: char) -> Option<&'static [u8]> {
    match letter {
        'd' => posix("digit"),
        's' => Some(b"\t\n\x0C\r  "),
        'w' => posix("word"),
        _ => None,
    }
}

/// A set of bytes, with one bit for each.
#[derive(Clone, Copy, Default)]
pub struct Class {
    ascii: u128,
    upper_half: u128,
}

impl Class {
    /// A class from the first and last byte of each range.
    pub fn new(ranges: &[u8], ignores_case: bool) -> Self {
        const CAPITALS: u128 = ((1 << 26) - 1) << b'A';
        let below = |end: u32| !u128::MAX.unbounded_shl(end);
        let mut class = Self::default();
        for &[first, last] in ranges.as_chunks().0 {
            let (start, end) = (u32::from(first), u32::from(last) + 1);
            class.ascii |= below(end) & !below(start);
            class.upper_half |= below(end.saturating_sub(128)) & !below(start.saturating_sub(128));
        }
        if ignores_case {
            let letters = (class.ascii | class.ascii >> 32) & CAPITALS;
            class.ascii |= letters | letters << 32;
        }
        class
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            ascii: self.ascii | other.ascii,
            upper_half: self.upper_half | other.upper_half,
        }
    }

    pub fn negated_if(self, negated: bool) -> Self {
        if negated {
            Self {
                ascii: !self.ascii,
                upper_half: !self.upper_half,
            }
        } else {
            self
        }
    }

    /// The instructions for the class: one for each range. RE2 may match both cases with one, but
    /// not once it has merged the class with another.
    pub fn size(self) -> u64 {
        let ascii_starts = self.ascii & !(self.ascii << 1);
        let upper_starts = self.upper_half & !(self.upper_half << 1 | self.ascii >> 127);
        (ascii_starts.count_ones() + upper_starts.count_ones())
            .max(1)
            .into()
    }
}
