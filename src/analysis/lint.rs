//! A policy's mistakes, and where its claims overlap.

use std::path::PathBuf;

use jiff::Timestamp;

use super::sample;
use crate::engine;
use crate::policy::{self, ClaimOverlap, LoadError, Loaded, Policy};
use crate::source::Diagnostic;

pub struct Lint {
    pub problems: Vec<Diagnostic>,
    pub overlaps: Vec<OverlapRow>,
    /// The policy. `None` if it is not valid.
    pub policy: Option<Policy>,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OverlapRow {
    pub winner: String,
    pub winning_claim: String,
    pub loser: String,
    pub losing_claim: String,
    pub object: String,
    pub path: String,
}

pub fn lint(folders: &[PathBuf], now: Timestamp) -> Result<Lint, LoadError> {
    let Loaded {
        policy,
        warnings: mut problems,
    } = match policy::load(folders, &engine::catalogue()) {
        Err(LoadError::Invalid(problems)) => {
            return Ok(Lint {
                problems,
                overlaps: Vec::new(),
                policy: None,
            });
        }
        loaded => loaded?,
    };
    let pairs = policy::claim_overlaps(&policy);
    problems.extend(super::advice::advice(&policy, &pairs, now));
    let overlaps = pairs.iter().flat_map(|pair| rows(&policy, pair)).collect();
    Ok(Lint {
        problems,
        overlaps,
        policy: Some(policy),
    })
}

/// One row, or two where the lifecycle and the fields have different owners.
fn rows(policy: &Policy, pair: &ClaimOverlap<'_>) -> Vec<OverlapRow> {
    let mut rows = Vec::new();
    for part in pair.shared_parts() {
        let ownership = sample::owners(policy, &[pair.higher, pair.lower], &part)
            .filter(|it| it.claims.len() == 2);
        let is_lowers = ownership
            .and_then(|it| it.owner())
            .is_some_and(|owner| owner.owner != pair.higher.owner);
        let (winner, loser) = if is_lowers {
            (pair.lower, pair.higher)
        } else {
            (pair.higher, pair.lower)
        };
        rows.push(OverlapRow {
            winner: policy.team(winner.owner).name.clone(),
            winning_claim: winner.name.clone(),
            loser: policy.team(loser.owner).name.clone(),
            losing_claim: loser.name.clone(),
            object: pair.object.clone(),
            path: part.to_string(),
        });
    }
    rows.dedup_by(|a, b| a.winner == b.winner);
    rows
}
