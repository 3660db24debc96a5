//! What a fragment of a pattern adds to the size of RE2's program.

/// The instructions around every pattern.
const EMPTY_PROGRAM_SIZE: u64 = 5;

#[derive(Clone, Copy)]
pub struct Repeat {
    pub min: u64,
    pub max: Option<u64>,
}

/// A stretch of a pattern, by what it adds to the program. The default is the empty sequence.
#[derive(Clone, Copy, Default)]
pub struct Fragment {
    size: u64,
    /// The largest product of nested counts in it, or 0 if it has none.
    pub copies: u64,
    /// Whether it cannot match the empty text.
    consumes: bool,
    loops: bool,
    /// The loops over a fragment that loops too, or that can match the empty text. RE2 may copy
    /// instructions for each.
    tangles: u64,
    /// The instructions that may be copied: for each tangle, all but those of other alternatives.
    copied: u64,
}

impl Fragment {
    /// An anchor, one end of a capture, or an empty alternative.
    pub const EMPTY: Self = Self {
        size: 1,
        copies: 0,
        consumes: false,
        loops: false,
        tangles: 0,
        copied: 0,
    };

    pub fn character(size: u64) -> Self {
        Self {
            size,
            consumes: true,
            ..Self::EMPTY
        }
    }

    pub fn then(self, next: Self) -> Self {
        let both = self.or(next);
        let across = self
            .tangles
            .saturating_mul(next.size)
            .saturating_add(next.tangles.saturating_mul(self.size));
        Self {
            consumes: self.consumes || next.consumes,
            copied: both.copied.saturating_add(across),
            ..both
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            size: self.size.saturating_add(other.size),
            copies: self.copies.max(other.copies),
            consumes: self.consumes && other.consumes,
            loops: self.loops || other.loops,
            tangles: self.tangles.saturating_add(other.tangles),
            copied: self.copied.saturating_add(other.copied),
        }
    }

    pub fn repeated(self, Repeat { min, max }: Repeat) -> Self {
        let count = max.unwrap_or(min).max(1);
        let jumps = match max {
            Some(0) => {
                return Self {
                    copies: self.copies,
                    ..Self::EMPTY
                };
            }
            Some(max) => max - min,
            None if self.consumes => 3,
            None => 5,
        };
        let is_tangle = max.is_none() && (self.loops || !self.consumes);
        let size = self.size.saturating_mul(count).saturating_add(jumps);
        let tangles = self
            .tangles
            .saturating_mul(count)
            .saturating_add(is_tangle.into());
        Self {
            size,
            copies: self.copies.max(1) * count,
            consumes: self.consumes && min > 0,
            loops: self.loops || max.is_none(),
            tangles,
            copied: tangles.saturating_mul(size),
        }
    }

    /// The size of a program that is this fragment alone.
    pub fn program_size(self) -> u64 {
        self.size
            .saturating_add(self.copied)
            .saturating_add(EMPTY_PROGRAM_SIZE)
    }
}
