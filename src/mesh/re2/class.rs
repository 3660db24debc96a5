//! How many instructions RE2 needs for a class of characters, which it matches byte by byte in UTF-8.

/// `.`: two ranges of ASCII, and all that is not ASCII.
pub const DOT_SIZE: u64 = 2 + NOT_ASCII_SIZE;
const NOT_ASCII_SIZE: u64 = 6;
const MAX: u32 = char::MAX as u32;
/// The last character of each length in UTF-8.
const LAST_OF_LENGTH: [u32; 4] = [0x7F, 0x7FF, 0xFFFF, MAX];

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

pub fn literal_size(code: u32, ignores_case: bool) -> u64 {
    if !ignores_case {
        return range_size(code, code);
    }
    let mut class = Class::new(true);
    class.add(code, code);
    class.size()
}

pub struct Class {
    ignores_case: bool,
    ranges: Vec<(u32, u32)>,
    /// Instructions for the members that only Unicode's tables could list.
    unlisted: u64,
    /// The same, if the class were negated.
    unlisted_negated: u64,
}

impl Class {
    pub fn new(ignores_case: bool) -> Self {
        Self { ignores_case, ranges: Vec::new(), unlisted: 0, unlisted_negated: 0 }
    }

    pub fn add(&mut self, low: u32, high: u32) {
        self.ranges.push((low, high));
        if !self.ignores_case {
            return;
        }
        for letter in (low.max(0x41)..=high.min(0x7A)).filter_map(char::from_u32).filter(char::is_ascii_alphabetic) {
            let other_case = u32::from(letter) ^ 0x20;
            self.ranges.push((other_case, other_case));
            match letter {
                // The Kelvin sign and the long s.
                'k' | 'K' => self.ranges.push((0x212A, 0x212A)),
                's' | 'S' => self.ranges.push((0x17F, 0x17F)),
                _ => {}
            }
        }
        let size = other_cases_size(low.max(0x80), high);
        self.add_unicode((size, 2 * size), false);
    }

    pub fn add_ascii(&mut self, ranges: &[u8], negated: bool) {
        let mut members = Self::new(self.ignores_case);
        for &[low, high] in ranges.as_chunks().0 {
            members.add(low.into(), high.into());
        }
        self.ranges.extend(if negated { members.negated().ranges } else { members.merged() });
    }

    pub fn add_unicode(&mut self, (size, size_negated): (u64, u64), negated: bool) {
        self.unlisted += if negated { size_negated } else { size };
        self.unlisted_negated += if negated { size } else { size_negated };
    }

    pub fn negated(self) -> Self {
        let mut negated = Self::new(self.ignores_case);
        negated.add_unicode((self.unlisted, self.unlisted_negated), true);
        let mut next = 0;
        for (low, high) in self.merged().into_iter().chain([(MAX + 1, MAX + 1)]) {
            if next < low {
                negated.ranges.push((next, low - 1));
            }
            next = high + 1;
        }
        negated
    }

    pub fn size(self) -> u64 {
        let unlisted = self.unlisted;
        let ranges = self.merged();
        let letters = |first: u32| {
            let held = ranges.iter().flat_map(|&(low, high)| low.max(first)..=high.min(first + 25));
            held.fold(0_u32, |bits, code| bits | 1 << (code - first))
        };
        // One instruction matches both cases, if the class holds each letter in both or in neither.
        let folds = unlisted == 0 && letters(0x41) == letters(0x61);
        let needed = ranges.iter().filter(|&&(low, high)| !(folds && low >= 0x41 && high <= 0x5A));
        (needed.map(|&(low, high)| range_size(low, high)).sum::<u64>() + unlisted).max(1)
    }

    fn merged(mut self) -> Vec<(u32, u32)> {
        self.ranges.sort_unstable();
        self.ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        self.ranges
    }
}

/// An allowance for the other cases of a range beyond ASCII, which may lie scattered.
fn other_cases_size(low: u32, high: u32) -> u64 {
    let is_caseless = low >= 0x2E00 && high < 0xA640;
    if low > high || is_caseless { 0 } else { u64::from(12 + 3 * (high - low)).min(160) }
}

/// Splits the range until each byte of a piece varies on its own, and counts every byte of every piece.
/// There are at most three splits for the length and two for each later byte, which bounds the recursion.
fn range_size(low: u32, high: u32) -> u64 {
    if (low, high) == (0x80, MAX) {
        return NOT_ASCII_SIZE;
    }
    let split_after = |last: u32| range_size(low, last) + range_size(last + 1, high);
    if let Some(last) = LAST_OF_LENGTH.into_iter().find(|last| (low..high).contains(last)) {
        return split_after(last);
    }
    let later_bytes = LAST_OF_LENGTH.into_iter().filter(|&last| last < low).count() as u64;
    for tail in (1..=later_bytes).map(|bytes| (1 << (6 * bytes)) - 1).filter(|tail| low | tail != high | tail) {
        if low & tail != 0 {
            return split_after(low | tail);
        }
        if high & tail != tail {
            return split_after((high & !tail) - 1);
        }
    }
    later_bytes + 1
}
