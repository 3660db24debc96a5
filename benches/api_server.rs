//! The latency that admission adds to a write through a real API server.

mod contender;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::contender::{Contender, LABEL};
use crate::client::{self, Connection, TIMEOUT};
use crate::cluster::Cluster;
use crate::process;
use crate::report::{self, Goal};
use crate::rounds::{self, ROUNDS, median, micros, percentile};
use crate::workload::route::{FAULTS, Fault, Write};
use crate::workload::{GATEWAY, MANAGER, TENANTS, Tenant};

/// How many of the tenants have a namespace under each contender, and take turns to write.
const WRITERS: usize = 20;

pub fn run() -> Result<()> {
    client::block_on(compare(rounds::turn(Duration::from_secs(15))?))
}

async fn compare(turn: Duration) -> Result<()> {
    let cluster = Cluster::with_crds()?;
    let contenders = contender::all(&cluster).await?;
    let (mut tenants, mut writers) = (Tenant::rotation(TENANTS, TENANTS), Vec::new());
    for contender in &contenders {
        let writer = Writer::new(
            &cluster,
            contender,
            tenants.by_ref().take(WRITERS).collect(),
        )
        .await;
        writers.push(writer.with_context(|| contender.name.clone())?);
    }
    interleave(&mut writers, turn / 3)
        .await
        .context("warming up")?;
    let cpu = || {
        contenders
            .iter()
            .map(Contender::cpu)
            .collect::<Result<Vec<Duration>>>()
    };
    let (before, written, mut rounds) = (cpu()?, writers[0].written, Vec::new());
    for _ in 0..ROUNDS {
        rounds.push(interleave(&mut writers, turn).await?);
    }
    let writes = writers[0].written - written;
    let cpu = Vec::from_iter(
        cpu()?
            .into_iter()
            .zip(before)
            .map(|(after, before)| micros(after - before) / writes as f64),
    );

    let version = process::output(std::process::Command::new("kube-apiserver").arg("--version"))?;
    println!(
        "{}, {ROUNDS} rounds of {turn:?}, {writes} writes under each.\n",
        version.trim()
    );
    let added =
        |position: usize| median(rounds.iter().map(|round| round[position][0] - round[0][0]));
    let rows = contenders.iter().enumerate().map(|(position, contender)| {
        let own = |figure: usize| median(rounds.iter().map(|round| round[position][figure]));
        let [p50, p99, added, cpu] =
            [own(0), own(1), added(position), cpu[position]].map(|it| format!("{:.2}", it / 1e3));
        [contender.name.clone(), p50, p99, added, cpu]
    });
    report::table(
        [
            "Admission",
            "p50 (ms)",
            "p99 (ms)",
            "Added to p50 (ms)",
            "Webhook's CPU (ms)",
        ],
        rows,
    );
    if let Some(peer) = contenders
        .iter()
        .position(|contender| contender.label == contender::PEER)
    {
        report::ratios(&[
            (
                "Added delay, demarc with `--minimal` / the peer",
                added(1) / added(peer),
                Goal::AtMost(0.6),
            ),
            (
                "CPU, the peer / demarc with `--minimal`",
                cpu[peer] / cpu[1],
                Goal::AtLeast(5.0),
            ),
        ]);
    }
    Ok(())
}

/// The p50 and the p99 under each contender, in microseconds. They take turns write by write, in an order that shifts,
/// so that none always follows the same one.
async fn interleave(writers: &mut [Writer], turn: Duration) -> Result<Vec<[f64; 2]>> {
    let (start, mut latencies) = (Instant::now(), vec![Vec::new(); writers.len()]);
    let mut order = Vec::from_iter(0..writers.len());
    while start.elapsed() < turn {
        order.sort_by_key(|position| {
            BuildHasherDefault::<DefaultHasher>::default().hash_one((position, latencies[0].len()))
        });
        for position in &order {
            latencies[*position].push(micros(writers[*position].write_next(200).await?));
        }
    }
    Ok(latencies
        .iter_mut()
        .map(|all| [50, 99].map(|percent| percentile(all, percent)))
        .collect())
}

/// Applies VirtualServices as the tenants' Flux loops would.
struct Writer {
    connection: Connection,
    authorization: String,
    tenants: Vec<Tenant>,
    written: usize,
}

impl Writer {
    /// Creates the namespaces and the objects, so that every later write is an UPDATE.
    async fn new(cluster: &Cluster, contender: &Contender, tenants: Vec<Tenant>) -> Result<Self> {
        cluster.on(
            &tenants
                .iter()
                .map(|tenant| namespace(*tenant, contender.label))
                .collect::<String>(),
            &["create"],
        )?;
        let (connection, authorization) = (
            cluster.endpoint()?.connect().await?,
            cluster.authorization(),
        );
        let (mut writer, start) = (
            Self {
                connection,
                authorization,
                tenants,
                written: 0,
            },
            Instant::now(),
        );
        // The API server takes a moment to act on a change of admission.
        while let Err(error) = writer.check(contender).await {
            ensure!(start.elapsed() < TIMEOUT, error);
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        for _ in 0..WRITERS {
            writer.write_next(201).await?;
        }
        Ok(writer)
    }

    /// Tries every fault in a dry run, which also shows that no other contender guards these namespaces.
    async fn check(&mut self, contender: &Contender) -> Result<()> {
        for (fault, rule) in FAULTS {
            let request = self.apply(Write::by(self.tenants[0]).with(fault), "&dryRun=All");
            let (status, body) = self.connection.send(&request).await?;
            let body = String::from_utf8_lossy(body);
            let is_patched = body.contains(r#""timeout":"15s""#);
            let is_expected = match contender.signature {
                None => status == 201 && !is_patched,
                Some(_) if contender.patches && fault == Fault::NoTimeout => {
                    status == 201 && is_patched
                }
                Some(signature) => status >= 400 && body.contains(rule) && body.contains(signature),
            };
            ensure!(is_expected, "on the fault {fault:?}, got {status} {body}");
        }
        Ok(())
    }

    /// Each write moves the canary's weight, or the API server would store nothing.
    async fn write_next(&mut self, expected: u16) -> Result<Duration> {
        let (tenant, canary) = (
            self.tenants[self.written % WRITERS],
            1 + self.written / WRITERS % 50,
        );
        let request = self.apply(
            Write {
                canary,
                ..Write::by(tenant)
            },
            "",
        );
        self.written += 1;
        let sent = Instant::now();
        let (status, body) = self.connection.send(&request).await?;
        let took = sent.elapsed();
        ensure!(
            status == expected,
            "a write got {status} {}",
            String::from_utf8_lossy(body)
        );
        Ok(took)
    }

    fn apply(&self, write: Write, options: &str) -> Vec<u8> {
        let path = format!(
            "/apis/networking.istio.io/v1/namespaces/{}/virtualservices/web",
            write.tenant.namespace()
        );
        let headers = [
            ("Authorization", self.authorization.as_str()),
            ("Impersonate-User", &write.writer().user()),
            ("Content-Type", "application/apply-patch+yaml"),
        ];
        let target = format!("PATCH {path}?fieldManager={MANAGER}&force=true{options}");
        client::request(&target, &headers, write.manifest().to_string().as_bytes())
    }
}

/// A tenant's Namespace, with the grants that the policies in CEL read.
fn namespace(tenant: Tenant, contender: &str) -> String {
    let grants = json!({
        "users": tenant.user(),
        "group-prefix": format!("{tenant}-"),
        "hosts": tenant.hosts().join(","),
        "gateways": GATEWAY,
    });
    let metadata =
        json!({"name": tenant.namespace(), "labels": {LABEL: contender}, "annotations": grants});
    format!(
        "---\n{}\n",
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    )
}
