//! The places in an object that a claim names. A pattern covers everything below the places that it matches.

use serde_json::Value;

use super::Glob;

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    /// The values of a map under matching keys.
    Key(Glob),
    /// Every value of a map, and every entry of a list.
    Any,
    /// Those of them in which a key has a value. The key is held as the pattern that names it.
    Where(Box<Segment>, Value),
}

pub type Pattern = Vec<Segment>;

impl Segment {
    pub fn name(name: &str) -> Self {
        Self::Key(Glob::literal(name))
    }

    pub fn accepts_key(&self, key: &str) -> bool {
        matches!(self, Self::Key(glob) if glob.matches(key))
    }
}

pub fn label(key: Glob) -> Pattern {
    vec![Segment::name("metadata"), Segment::name("labels"), Segment::Key(key)]
}

pub fn annotation(key: Glob) -> Pattern {
    vec![Segment::name("metadata"), Segment::name("annotations"), Segment::Key(key)]
}

/// Each of these globs, as a label and as an annotation.
pub fn marks(keys: &[&str]) -> Vec<Pattern> {
    keys.iter().flat_map(|key| [label(Glob::new(key)), annotation(Glob::new(key))]).collect()
}
