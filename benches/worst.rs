//! The most memory and time that one review under 256 KiB takes, over all the shapes of `tests/cost`.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::process::Server;
use crate::report::{self, Goal};
use crate::{client, shapes};

pub const POLICY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cost/policy");
const SHOWN: usize = 3;

pub fn run() -> Result<()> {
    client::block_on(measure())
}

/// Each review gets a new server, so that the growth of its peak is the review's own.
async fn measure() -> Result<()> {
    let (shapes, mut all) = (shapes::all(256 << 10), Vec::new());
    for (name, review) in &shapes {
        ensure!(
            review.len() < 256 << 10,
            "{name} has {} bytes",
            review.len()
        );
        let [mut largest, mut longest] = [0.0_f64; 2];
        for path in ["/mutate", "/validate"] {
            let server = Server::demarc(Path::new(POLICY)).await?;
            let (mut connection, before) =
                (server.endpoint.connect().await?, server.peak_mebibytes()?);
            let (request, start) = (client::review(path, review), Instant::now());
            ensure!(
                connection.send(&request).await?.0 == 200,
                "{path} did not answer {name}"
            );
            longest = longest.max(start.elapsed().as_secs_f64() * 1e3);
            largest = largest.max(server.peak_mebibytes()? - before);
        }
        all.push((name, [largest, longest]));
    }
    println!(
        "Of {} shapes, the {SHOWN} slowest and the {SHOWN} largest.\n",
        all.len()
    );
    let mut rows = Vec::new();
    for figure in [1, 0] {
        all.sort_by(|a, b| b.1[figure].total_cmp(&a.1[figure]));
        rows.extend(all.iter().take(SHOWN).map(|(name, [memory, time])| {
            [
                name.to_string(),
                format!("{memory:.1}"),
                format!("{time:.1}"),
            ]
        }));
    }
    report::table(["Review", "Added memory (MiB)", "Time (ms)"], rows);
    report::ratios(&[(
        "Most added memory / 64 MiB",
        all[0].1[0] / 64.0,
        Goal::AtMost(1.0),
    )]);
    Ok(())
}
