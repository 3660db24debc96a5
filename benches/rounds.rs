//! How long to measure, and how to sum up what was measured.

use std::time::Duration;

use anyhow::{Context, Result};

/// Contenders take turns, round by round, so that a slow spell of the machine falls on all of them.
pub const ROUNDS: usize = 5;

/// The length of one turn: `BENCH_SECONDS`, or else the benchmark's own.
pub fn turn(default: Duration) -> Result<Duration> {
    let Ok(text) = std::env::var("BENCH_SECONDS") else {
        return Ok(default);
    };
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .filter(|it| !it.is_zero())
        .with_context(|| format!("BENCH_SECONDS is {text:?}, not a number above zero"))
}

pub fn micros(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e6
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(&mut Vec::from_iter(values), 50)
}

/// By nearest rank.
pub fn percentile(values: &mut [f64], percent: usize) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let rank = (values.len() * percent).div_ceil(100);
    values
        .get(rank.saturating_sub(1))
        .copied()
        .unwrap_or(f64::NAN)
}
