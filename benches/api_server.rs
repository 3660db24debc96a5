//! What admission adds to a write through a real API server, and to a dry run that changes nothing.

mod contender;
mod summary;
mod writer;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use self::contender::Contender;
use self::summary::{Figures, Timing};
use self::writer::{Apply, WRITERS, Writer};
use crate::cluster::{Cluster, Protocol};
use crate::rounds::{self, ROUNDS, micros, percentile};
use crate::workload::{TENANTS, Tenant};
use crate::{client, process};

/// The API server's count of its calls of webhooks.
const CALLS: &str = "apiserver_admission_webhook_request_total{";

pub fn run() -> Result<()> {
    client::block_on(compare(rounds::turn(Duration::from_secs(12))?))
}

async fn compare(turn: Duration) -> Result<()> {
    let protocol = match std::env::var_os("BENCH_HTTP2") {
        Some(_) => Protocol::Http2,
        None => Protocol::Http1,
    };
    let cluster = Cluster::calling_over(protocol)?;
    let contenders = contender::all(&cluster).await?;
    let (mut tenants, mut writers) = (Tenant::rotation(TENANTS, TENANTS), Vec::new());
    for contender in &contenders {
        let own = tenants.by_ref().take(WRITERS).collect();
        let writer = Writer::new(&cluster, contender, own).await;
        writers.push(writer.with_context(|| contender.name.clone())?);
    }
    for apply in [Apply::Changed, Apply::Unchanged] {
        interleave(&mut writers, apply, turn / 4)
            .await
            .context("warming up")?;
    }

    let mut all = Vec::new();
    for (contender, writer) in contenders.iter().zip(&mut writers) {
        all.push(Figures {
            contender,
            changed: Timing::new(calls(&cluster, writer, Apply::Changed).await?),
            unchanged: Timing::new(calls(&cluster, writer, Apply::Unchanged).await?),
            cpu: Duration::ZERO,
            writes: 0,
        });
    }
    for _ in 0..ROUNDS {
        let changed = interleave(&mut writers, Apply::Changed, turn).await?;
        let unchanged = interleave(&mut writers, Apply::Unchanged, turn * 2 / 3).await?;
        for (position, figures) in all.iter_mut().enumerate() {
            figures.changed.add(changed[position], changed[0]);
            figures.unchanged.add(unchanged[position], unchanged[0]);
            if figures.contender.has_process() {
                let (cpu, writes) =
                    alone(figures.contender, &mut writers[position], turn / 5).await?;
                figures.cpu += cpu;
                figures.writes += writes;
            }
        }
    }

    let version = process::output(Command::new("kube-apiserver").arg("--version"))?;
    println!(
        "{}, webhooks called over {protocol}, {} cores, {ROUNDS} rounds of {turn:?}.\n",
        version.trim(),
        std::thread::available_parallelism()?,
    );
    summary::print(&all)
}

/// The p50 and the p99 under each contender, in microseconds. They take turns write by write, in an order that shifts,
/// so that none always follows the same one.
async fn interleave(writers: &mut [Writer], apply: Apply, turn: Duration) -> Result<Vec<[f64; 2]>> {
    let (start, mut latencies) = (Instant::now(), vec![Vec::new(); writers.len()]);
    let mut order = Vec::from_iter(0..writers.len());
    while start.elapsed() < turn {
        order.sort_by_key(|position| {
            BuildHasherDefault::<DefaultHasher>::default().hash_one((position, latencies[0].len()))
        });
        for position in &order {
            latencies[*position].push(micros(writers[*position].next(apply).await?));
        }
    }
    Ok(latencies
        .iter_mut()
        .map(|all| [50, 99].map(|percent| percentile(all, percent)))
        .collect())
}

/// The CPU that a contender takes while only it gets writes, and their number. A cache of the cluster sees every
/// write, so among the others it would be charged for theirs too.
async fn alone(
    contender: &Contender,
    writer: &mut Writer,
    turn: Duration,
) -> Result<(Duration, u32)> {
    let (before, start, mut writes) = (contender.cpu()?, Instant::now(), 0);
    while start.elapsed() < turn {
        writer.next(Apply::Changed).await?;
        writes += 1;
    }
    Ok((contender.cpu()? - before, writes))
}

/// How many calls of webhooks the API server makes for one apply.
async fn calls(cluster: &Cluster, writer: &mut Writer, apply: Apply) -> Result<f64> {
    let before = calls_so_far(cluster).await?;
    for _ in 0..WRITERS {
        writer.next(apply).await?;
    }
    Ok((calls_so_far(cluster).await? - before) / WRITERS as f64)
}

async fn calls_so_far(cluster: &Cluster) -> Result<f64> {
    let mut admin = cluster.admin().await?;
    let metrics = std::str::from_utf8(admin.get("/metrics", "text/plain").await?)?;
    let mut sum = 0.0;
    for line in metrics.lines().filter(|line| line.starts_with(CALLS)) {
        let (_, value) = line.rsplit_once(' ').context("a metric has no value")?;
        sum += value.parse::<f64>()?;
    }
    Ok(sum)
}
