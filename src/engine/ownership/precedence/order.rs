//! The order of a list in which several teams declare entries. The stored order is the record of
//! the teams' own.

use std::collections::{HashMap, HashSet};

use crate::k8s::FieldSet;

/// The keys of all entries in their order, and the position among `winners` of the one to whom the
/// writer's gives way.
///
/// The stored order stays unless the writer asks for another that upsets no winner's, so that no
/// apply moves an entry merely because it does not know of it.
pub fn settled<'k, 's>(
    stored: &[&'k str],
    written: &[&'k str],
    own: Option<&FieldSet>,
    mut winners: impl Iterator<Item = &'s FieldSet>,
) -> (Vec<&'k str>, Option<usize>) {
    let (as_stored, as_written) = (interleaved(stored, written), interleaved(written, stored));
    let differ = |set: &FieldSet, a: &[&str], b: &[&str]| {
        let is_declared = |key: &&&str| set.get(key).is_some();
        !a.iter()
            .filter(is_declared)
            .eq(b.iter().filter(is_declared))
    };
    if own.is_none_or(|own| !differ(own, &as_stored, &as_written)) {
        return (as_stored, None);
    }
    match winners.position(|winner| differ(winner, &as_stored, &as_written)) {
        Some(winner) => (as_stored, Some(winner)),
        None => (as_written, None),
    }
}

/// `base`, with each further entry of `other` behind the one that it follows there.
fn interleaved<'k>(base: &[&'k str], other: &[&'k str]) -> Vec<&'k str> {
    let in_base: HashSet<&str> = base.iter().copied().collect();
    let (mut behind, mut anchor) = (HashMap::<Option<&str>, Vec<&str>>::new(), None);
    for key in other {
        if in_base.contains(key) {
            anchor = Some(*key);
        } else {
            behind.entry(anchor).or_default().push(key);
        }
    }
    let mut all = behind.remove(&None).unwrap_or_default();
    for key in base {
        all.push(key);
        all.extend(behind.remove(&Some(*key)).unwrap_or_default());
    }
    all
}
