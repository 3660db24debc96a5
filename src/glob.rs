//! Globs with `*` and `?`: matching, overlap, and an index that finds the matching ones without a
//! scan.

pub mod neighbours;
pub mod shell;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::{self, Display, Formatter};

use wildmatch::WildMatch;

const WILDCARDS: [char; 2] = ['*', '?'];

#[derive(Clone, Debug, PartialEq)]
pub struct Glob {
    text: String,
    /// The compiled wildcards. A plain name has none.
    pattern: Option<WildMatch>,
}

impl Glob {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            pattern: text.contains(WILDCARDS).then(|| WildMatch::new(text)),
        }
    }

    /// Matches only this text, even if it holds a `*`.
    pub fn literal(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            pattern: None,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_literal(&self) -> bool {
        self.pattern.is_none()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.pattern
            .as_ref()
            .map_or_else(|| self.text == name, |pattern| pattern.matches(name))
    }

    /// Whether it matches every name that `other` does. In doubt it does not.
    pub fn contains(&self, other: &Self) -> bool {
        // Read as a name, the other's wildcards can be matched only by wildcards, but `?` is
        // narrower than `*`.
        let is_narrower =
            self.is_literal() || (self.text.contains('?') && other.text.contains('*'));
        self == other || (self.matches(&other.text) && (other.is_literal() || !is_narrower))
    }

    pub fn prefix(&self) -> &str {
        self.text.split(WILDCARDS).next().unwrap_or_default()
    }

    fn suffix(&self) -> &str {
        self.text.rsplit(WILDCARDS).next().unwrap_or_default()
    }

    /// A name that both globs match, if there is one.
    pub fn overlap(&self, other: &Self) -> Option<String> {
        if self.is_literal() || other.is_literal() {
            let (literal, rest) = if self.is_literal() {
                (self, other)
            } else {
                (other, self)
            };
            return rest.matches(&literal.text).then(|| literal.text.clone());
        }
        if !self.suffix().ends_with(other.suffix()) && !other.suffix().ends_with(self.suffix()) {
            return None;
        }
        let (ours, theirs): (Vec<char>, Vec<char>) =
            (self.text.chars().collect(), other.text.chars().collect());
        let mut queue = VecDeque::from([(0, 0, String::new())]);
        let mut seen = HashSet::new();
        while let Some((i, j, name)) = queue.pop_front() {
            if !seen.insert((i, j)) {
                continue;
            }
            let a = ours.get(i).copied();
            let b = theirs.get(j).copied();
            let literal = [a, b]
                .into_iter()
                .flatten()
                .find(|c| !WILDCARDS.contains(c));
            let longer = format!("{name}{}", literal.unwrap_or('x'));
            let next = |position: usize, c: char| position + usize::from(c != '*');
            match (a, b) {
                (None, None) => return Some(name),
                (Some('*'), Some('*')) => {
                    queue.extend([(i + 1, j, longer.clone()), (i, j + 1, longer)])
                }
                (Some(a), Some(b))
                    if a == b || WILDCARDS.contains(&a) || WILDCARDS.contains(&b) =>
                {
                    queue.push_back((next(i, a), next(j, b), longer));
                }
                _ => {}
            }
            if a == Some('*') {
                queue.push_back((i + 1, j, name.clone()));
            }
            if b == Some('*') {
                queue.push_back((i, j + 1, name));
            }
        }
        None
    }
}

impl Display for Glob {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Values by glob. A look-up costs one probe for each distinct length of fixed start or end.
pub struct GlobIndex<T> {
    literals: HashMap<String, Vec<T>>,
    by_prefix: Affixes<T>,
    by_suffix: Affixes<T>,
}

struct Affixes<T> {
    lengths: BTreeSet<usize>,
    globs: HashMap<String, Vec<(Glob, T)>>,
}

impl<T> Default for GlobIndex<T> {
    fn default() -> Self {
        let empty = || Affixes {
            lengths: BTreeSet::new(),
            globs: HashMap::new(),
        };
        Self {
            literals: HashMap::new(),
            by_prefix: empty(),
            by_suffix: empty(),
        }
    }
}

impl<T> GlobIndex<T> {
    pub fn insert(&mut self, glob: Glob, value: T) {
        if glob.is_literal() {
            return self.literals.entry(glob.text).or_default().push(value);
        }
        let (affixes, affix) = if glob.prefix().len() >= glob.suffix().len() {
            (&mut self.by_prefix, glob.prefix())
        } else {
            (&mut self.by_suffix, glob.suffix())
        };
        affixes.lengths.insert(affix.len());
        affixes
            .globs
            .entry(affix.to_owned())
            .or_default()
            .push((glob, value));
    }

    pub fn matching<'i>(&'i self, name: &str) -> impl Iterator<Item = &'i T> {
        let starts = self
            .by_prefix
            .lengths
            .iter()
            .filter_map(|length| self.by_prefix.globs.get(name.get(..*length)?));
        let ends = self.by_suffix.lengths.iter();
        let ends = ends.filter_map(|length| {
            self.by_suffix
                .globs
                .get(name.get(name.len().checked_sub(*length)?..)?)
        });
        let globs = starts
            .chain(ends)
            .flatten()
            .filter(|(glob, _)| glob.matches(name))
            .map(|(_, value)| value);
        self.literals.get(name).into_iter().flatten().chain(globs)
    }

    pub fn first(&self, name: &str) -> Option<&T> {
        self.matching(name).next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(alphabet: &str, longest: usize) -> Vec<String> {
        let grow = |words: &Vec<String>| {
            Some(
                words
                    .iter()
                    .flat_map(|word| alphabet.chars().map(move |c| format!("{word}{c}")))
                    .collect(),
            )
        };
        std::iter::successors(Some(vec![String::new()]), grow)
            .take(longest + 1)
            .flatten()
            .collect()
    }

    #[test]
    fn overlap_and_index_agree_with_trying_every_name() {
        let globs: Vec<Glob> = words("ab*?", 3)
            .iter()
            .map(|text| Glob::new(text))
            .collect();
        let names = words("ab", 5);
        let items: Vec<(Glob, usize)> = globs.iter().cloned().zip(0..).collect();
        let mut found = BTreeSet::new();
        neighbours::overlaps(&items, |&a, &b, name| {
            assert!(
                globs[a].matches(&name) && globs[b].matches(&name),
                "{} {} {name}",
                globs[a],
                globs[b]
            );
            found.insert((a.min(b), a.max(b)));
        });
        let mut index = GlobIndex::default();
        items
            .iter()
            .for_each(|(glob, id)| index.insert(glob.clone(), *id));
        let mut expected = BTreeSet::new();
        for name in &names {
            let matching: BTreeSet<usize> = (0..globs.len())
                .filter(|&id| globs[id].matches(name))
                .collect();
            assert_eq!(
                index.matching(name).copied().collect::<BTreeSet<_>>(),
                matching
            );
            expected.extend(
                matching
                    .iter()
                    .flat_map(|&a| matching.range(a + 1..).map(move |&b| (a, b))),
            );
        }
        assert_eq!(found, expected);
    }
}
