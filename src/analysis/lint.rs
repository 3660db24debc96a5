//! A policy's mistakes, and where its claims overlap.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::engine;
use crate::policy::{self, ClaimOverlap, LoadError, Loaded, Policy};
use crate::source::Diagnostic;

pub struct Lint {
    pub problems: Vec<Diagnostic>,
    pub overlaps: Vec<OverlapRow>,
    /// `None` if it is not valid.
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
    let Loaded { policy, warnings: mut problems } = match policy::load(folders, &engine::catalogue()) {
        Err(LoadError::Invalid(problems)) => return Ok(Lint { problems, overlaps: Vec::new(), policy: None }),
        loaded => loaded?,
    };
    let pairs = policy::claim_overlaps(&policy);
    problems.extend(super::advice::advice(&policy, &pairs, now));
    let row = |ClaimOverlap { higher, lower, object, path, .. }: ClaimOverlap<'_>| {
        Some(OverlapRow {
            winner: policy.team(higher.owner).name.clone(),
            winning_claim: higher.name.clone(),
            loser: policy.team(lower.owner).name.clone(),
            losing_claim: lower.name.clone(),
            object,
            path: path?,
        })
    };
    let overlaps = pairs.into_iter().filter_map(row).collect();
    Ok(Lint { problems, overlaps, policy: Some(policy) })
}
