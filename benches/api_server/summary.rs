//! The table of the contenders' figures, and the ratios between them.

use std::time::Duration;

use anyhow::{Context, Result};

use super::contender::{CEL, Contender, ONE_CALL, PEER, TWO_CALLS};
use crate::report::{self, Goal};
use crate::rounds::{median, micros};

pub struct Figures<'a> {
    pub contender: &'a Contender,
    pub changed: Timing,
    pub unchanged: Timing,
    /// The CPU that the webhook took for `writes` writes.
    pub cpu: Duration,
    pub writes: u32,
}

impl Figures<'_> {
    fn micros_per_write(&self) -> f64 {
        micros(self.cpu) / f64::from(self.writes.max(1))
    }
}

/// One kind of apply under one contender. Each list has a time for each round, in microseconds.
pub struct Timing {
    calls: f64,
    p50: Vec<f64>,
    p99: Vec<f64>,
    added: Vec<f64>,
}

impl Timing {
    pub fn new(calls: f64) -> Self {
        Self {
            calls,
            p50: Vec::new(),
            p99: Vec::new(),
            added: Vec::new(),
        }
    }

    /// Takes one round's p50 and p99, and those of the same round without admission.
    pub fn add(&mut self, [p50, p99]: [f64; 2], [unguarded, _]: [f64; 2]) {
        self.p50.push(p50);
        self.p99.push(p99);
        self.added.push(p50 - unguarded);
    }

    /// The delay of `self` as a share of the delay of `other`.
    fn share_of(&self, other: &Self) -> f64 {
        let [own, others] = [self, other].map(|it| median(it.added.iter().copied()));
        // Noise can take a small delay below zero, and a share of that would meet any goal.
        if others > 0.0 { own / others } else { f64::NAN }
    }
}

fn millis(rounds: &[f64]) -> String {
    format!("{:.2}", median(rounds.iter().copied()) / 1e3)
}

pub fn print(all: &[Figures<'_>]) -> Result<()> {
    let header = [
        "Admission",
        "Calls for a write",
        "p50 (ms)",
        "p99 (ms)",
        "Added to a write (ms)",
        "CPU for a write (µs)",
        "Calls for an unchanged apply",
        "Added to an unchanged apply (ms)",
    ];
    report::table(header, all.iter().map(row));

    let find = |label: &str| all.iter().find(|it| it.contender.label == label);
    let [one, two, cel] = [ONE_CALL, TWO_CALLS, CEL].map(|label| find(label).context(label));
    let (one, two, cel) = (one?, two?, cel?);
    let mut ratios: Vec<(String, f64, Goal)> = Vec::new();
    match find(PEER) {
        Some(peer) => ratios.extend(beside_peer(one, two, peer)),
        None => eprintln!("BENCH_PEER is not set, so the ratios to another webhook are left out."),
    }
    for (calls, demarc) in [("one call", one), ("two calls", two)] {
        ratios.push((
            format!(
                "Delay of an unchanged apply, demarc with {calls} / {}",
                cel.contender.name
            ),
            demarc.unchanged.share_of(&cel.unchanged),
            Goal::AtMost(1.0),
        ));
    }
    report::ratios(&ratios);
    Ok(())
}

fn row(figures: &Figures<'_>) -> [String; 8] {
    let (changed, unchanged) = (&figures.changed, &figures.unchanged);
    [
        figures.contender.name.clone(),
        changed.calls.to_string(),
        millis(&changed.p50),
        millis(&changed.p99),
        millis(&changed.added),
        format!("{:.0}", figures.micros_per_write()),
        unchanged.calls.to_string(),
        millis(&unchanged.added),
    ]
}

fn beside_peer(
    one: &Figures<'_>,
    two: &Figures<'_>,
    peer: &Figures<'_>,
) -> [(String, f64, Goal); 6] {
    let name: &str = &peer.contender.name;
    [
        (
            format!("Delay of a write, demarc with one call / {name}"),
            one.changed.share_of(&peer.changed),
            Goal::AtMost(0.5),
        ),
        (
            format!("Delay of a write, demarc with two calls / {name}"),
            two.changed.share_of(&peer.changed),
            Goal::AtMost(0.75),
        ),
        (
            format!("CPU for a write, {name} / demarc with one call"),
            peer.micros_per_write() / one.micros_per_write(),
            Goal::AtLeast(6.0),
        ),
        (
            format!("CPU for a write, {name} / demarc with two calls"),
            peer.micros_per_write() / two.micros_per_write(),
            Goal::None,
        ),
        (
            format!("Delay of an unchanged apply, demarc with one call / {name}"),
            one.unchanged.share_of(&peer.unchanged),
            Goal::AtMost(0.33),
        ),
        (
            format!("Delay of an unchanged apply, demarc with two calls / {name}"),
            two.unchanged.share_of(&peer.unchanged),
            Goal::AtMost(0.33),
        ),
    ]
}
