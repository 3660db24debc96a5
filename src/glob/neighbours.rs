//! Finds the globs that may overlap one, without trying all.
//!
//! Two overlap only where one's fixed start begins the other's, and likewise for their ends. Whichever leaves fewer is used.

use super::Glob;

/// A fixed start, or a fixed end backwards, and the position that its glob was given with.
type Affix = (Vec<u8>, usize);

/// Each sorted.
pub struct Neighbours {
    starts: Vec<Affix>,
    ends: Vec<Affix>,
}

/// Counting them takes no look at each.
#[derive(Default)]
pub struct Near<'a>(Vec<&'a [Affix]>);

impl Near<'_> {
    pub fn count(&self) -> usize {
        self.0.iter().map(|run| run.len()).sum()
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied().flatten().map(|(_, position)| *position)
    }
}

fn affixes(glob: &Glob) -> [Vec<u8>; 2] {
    let [start, end] = if glob.is_literal() { [glob.as_str(); 2] } else { [glob.prefix(), glob.suffix()] };
    [start.bytes().collect(), end.bytes().rev().collect()]
}

impl Neighbours {
    pub fn new<'g>(globs: impl IntoIterator<Item = (&'g Glob, usize)>) -> Self {
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for (glob, position) in globs {
            let [start, end] = affixes(glob);
            starts.push((start, position));
            ends.push((end, position));
        }
        starts.sort_unstable();
        ends.sort_unstable();
        Self { starts, ends }
    }

    pub fn of(&self, glob: &Glob) -> Near<'_> {
        let [start, end] = affixes(glob);
        let [by_start, by_end] =
            [(&self.starts, start), (&self.ends, end)].map(|(all, own)| near(all, &own, glob.is_literal()));
        if by_start.count() <= by_end.count() { by_start } else { by_end }
    }

    pub fn of_any(&self, globs: &[Glob]) -> Near<'_> {
        Near(globs.iter().flat_map(|glob| self.of(glob).0).collect())
    }
}

/// Narrows `rest` to those that begin as `own` does, a byte at a time.
fn near<'a>(mut rest: &'a [Affix], own: &[u8], is_literal: bool) -> Near<'a> {
    let mut runs = Vec::new();
    for (depth, byte) in own.iter().enumerate() {
        let (shorter, longer) = rest.split_at(rest.partition_point(|(it, _)| it.len() == depth));
        runs.extend((!shorter.is_empty()).then_some(shorter));
        let (_, from) = longer.split_at(longer.partition_point(|(it, _)| it.get(depth) < Some(byte)));
        (rest, _) = from.split_at(from.partition_point(|(it, _)| it.get(depth) == Some(byte)));
    }
    let (equal, _) = rest.split_at(rest.partition_point(|(it, _)| it.len() == own.len()));
    runs.push(if is_literal { equal } else { rest });
    Near(runs)
}
