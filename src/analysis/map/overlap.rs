//! How many objects and claims each pair of teams shares.

use std::collections::BTreeMap;

use serde::Serialize;

use super::boundary::{Boundary, Entry};
use crate::policy::{self, Policy};

#[derive(Default, Serialize)]
pub struct Overlap<'a> {
    pub higher: &'a str,
    pub lower: &'a str,
    /// Objects on which a claim decides between them.
    pub declared: usize,
    /// Objects that both touch, with no claim to decide.
    pub assumed: usize,
    /// Pairs of their claims that overlap.
    pub claims: usize,
}

pub fn overlaps<'a>(policy: &'a Policy, entries: &[Entry]) -> Vec<Overlap<'a>> {
    let mut overlaps = BTreeMap::new();
    let mut count = |a, b, add: fn(&mut Overlap<'_>)| {
        let mut pair = [policy.team(a), policy.team(b)].map(|team| (team.rank, team.name.as_str()));
        pair.sort_unstable();
        let [(_, higher), (_, lower)] = pair;
        if a != b {
            add(overlaps.entry(pair).or_insert(Overlap { higher, lower, ..Overlap::default() }));
        }
    };
    for pair in policy::claim_overlaps(policy).iter().filter(|pair| pair.path.is_some()) {
        count(pair.higher.owner, pair.lower.owner, |overlap| overlap.claims += 1);
    }

    for entry in entries.iter().filter(|entry| entry.boundary != Boundary::None) {
        for (a, b) in entry.teams.iter().flat_map(|a| entry.teams.range(..a).map(move |b| (*a, *b))) {
            if entry.undecided.contains(&a) && entry.undecided.contains(&b) {
                count(a, b, |overlap| overlap.assumed += 1);
            } else {
                count(a, b, |overlap| overlap.declared += 1);
            }
        }
    }
    overlaps.into_values().collect()
}
