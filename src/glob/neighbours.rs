//! Finds the globs that may overlap one, without trying all.
//!
//! Two overlap only where one's fixed start begins the other's, and likewise for their ends.
//! Whichever leaves fewer is used.

use super::Glob;

/// A fixed start, or a fixed end backwards, and the position that its glob was given with.
type Affix = (Vec<u8>, usize);

/// An index of globs in two halves: names and globs with no fixed end, and then the others. In one
/// half, `tN-*` and `pr-*-tN` would spoil the search from both ends.
pub struct Neighbours([Sorted; 2]);

#[derive(Default)]
struct Sorted {
    starts: Vec<Affix>,
    ends: Vec<Affix>,
}

/// The globs that may overlap one, as runs of the index, so that counting them takes no look at
/// each.
#[derive(Default)]
pub struct Near<'a>(Vec<&'a [Affix]>);

impl Near<'_> {
    pub fn count(&self) -> usize {
        self.0.iter().map(|run| run.len()).sum()
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .copied()
            .flatten()
            .map(|(_, position)| *position)
    }
}

fn affixes(glob: &Glob) -> [Vec<u8>; 2] {
    let [start, end] = if glob.is_literal() {
        [glob.as_str(); 2]
    } else {
        [glob.prefix(), glob.suffix()]
    };
    [start.bytes().collect(), end.bytes().rev().collect()]
}

impl Neighbours {
    pub fn new<'g>(globs: impl IntoIterator<Item = (&'g Glob, usize)>) -> Self {
        let mut by_start = Sorted::default();
        let mut by_end = Sorted::default();
        for (glob, position) in globs {
            let [start, end] = affixes(glob);
            let part = if end.is_empty() || glob.is_literal() {
                &mut by_start
            } else {
                &mut by_end
            };
            part.starts.push((start, position));
            part.ends.push((end, position));
        }
        for part in [&mut by_start, &mut by_end] {
            part.starts.sort_unstable();
            part.ends.sort_unstable();
        }
        Self([by_start, by_end])
    }

    pub fn of(&self, glob: &Glob) -> Near<'_> {
        let [start, end] = affixes(glob);
        let is_literal = glob.is_literal();
        let mut runs = Vec::new();
        for Sorted { starts, ends } in &self.0 {
            runs.extend(
                std::cmp::min_by_key(
                    near(starts, &start, is_literal),
                    near(ends, &end, is_literal),
                    Near::count,
                )
                .0,
            );
        }
        Near(runs)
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
        let (_, from) =
            longer.split_at(longer.partition_point(|(it, _)| it.get(depth) < Some(byte)));
        (rest, _) = from.split_at(from.partition_point(|(it, _)| it.get(depth) == Some(byte)));
    }
    let (equal, _) = rest.split_at(rest.partition_point(|(it, _)| it.len() == own.len()));
    runs.push(if is_literal { equal } else { rest });
    Near(runs)
}

/// Calls `found` with each two items whose globs overlap, and a name that both match.
pub fn overlaps<'a, T>(items: &'a [(Glob, T)], found: impl FnMut(&'a T, &'a T, String)) {
    search(items, items, true, found);
}

/// Calls `found` with each item of `ours` and each of `theirs` whose globs overlap, and a name that
/// both match.
pub fn overlaps_between<'a, T>(
    ours: &'a [(Glob, T)],
    theirs: &'a [(Glob, T)],
    found: impl FnMut(&'a T, &'a T, String),
) {
    search(ours, theirs, false, found);
}

fn search<'a, T>(
    ours: &'a [(Glob, T)],
    theirs: &'a [(Glob, T)],
    is_one_list: bool,
    mut found: impl FnMut(&'a T, &'a T, String),
) {
    let neighbours = Neighbours::new(theirs.iter().map(|(glob, _)| glob).zip(0..));
    for (position, (glob, item)) in ours.iter().enumerate() {
        let mut near = Vec::from_iter(
            neighbours
                .of(glob)
                .positions()
                .filter(|other| !is_one_list || *other > position),
        );
        near.sort_unstable();
        for (other, other_item) in near.into_iter().filter_map(|other| theirs.get(other)) {
            if let Some(name) = glob.overlap(other) {
                found(item, other_item, name);
            }
        }
    }
}
