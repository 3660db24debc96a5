//! How many objects and claims each pair of teams shares.

use std::collections::BTreeMap;

use serde::Serialize;

use super::boundary::{Boundary, MappedObject};
use crate::analysis::audience::{Audience, reaches};
use crate::policy::{self, Claim};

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

pub fn overlaps<'a>(audience: &Audience<'a>, entries: &[MappedObject]) -> Vec<Overlap<'a>> {
    let policy = audience.policy;
    let mut overlaps = BTreeMap::new();
    let mut count = |a, b, add: fn(&mut Overlap<'_>)| {
        let mut pair = [policy.team(a), policy.team(b)].map(|team| (team.rank, team.name.as_str()));
        pair.sort_unstable();
        let [(_, higher), (_, lower)] = pair;
        if a != b {
            add(overlaps.entry(pair).or_insert(Overlap {
                higher,
                lower,
                ..Overlap::default()
            }));
        }
    };
    for pair in policy::claim_overlaps(policy)
        .iter()
        .filter(|pair| pair.path.is_some())
    {
        if applies(audience, pair.higher) && applies(audience, pair.lower) {
            count(pair.higher.owner, pair.lower.owner, |overlap| {
                overlap.claims += 1
            });
        }
    }

    for entry in entries
        .iter()
        .filter(|entry| entry.boundary != Boundary::None)
    {
        for (a, b) in entry
            .teams
            .iter()
            .flat_map(|a| entry.teams.range(..a).map(move |b| (*a, *b)))
        {
            if entry.undecided.contains(&a) && entry.undecided.contains(&b) {
                count(a, b, |overlap| overlap.assumed += 1);
            } else {
                count(a, b, |overlap| overlap.declared += 1);
            }
        }
    }
    overlaps.into_values().collect()
}

fn applies(audience: &Audience<'_>, claim: &Claim) -> bool {
    audience
        .only()
        .is_none_or(|(_, tenant)| audience.knows(claim.owner) && reaches(&claim.objects, tenant))
}
