//! The latency that admission adds to a write through a real API server.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::client::{self, Connection, TIMEOUT};
use crate::cluster::Cluster;
use crate::process::{self, Server};
use crate::report;
use crate::rounds::{self, ROUNDS, median, micros, percentile};
use crate::workload::route::{FAULTS, Fault, Write};
use crate::workload::{self, GATEWAY, MANAGER, TENANTS, Tenant};

/// How many of the tenants have a namespace in the cluster, and take turns to write.
const WRITERS: usize = 20;

pub fn run() -> Result<()> {
    client::block_on(compare(rounds::turn(Duration::from_secs(3))?))
}

/// One way to guard the cluster. Only one is installed at a time.
struct Admission {
    name: &'static str,
    manifests: Option<String>,
    /// Whether it fills in a missing timeout.
    patches: bool,
    /// The p50 and the p99 of each round, in microseconds.
    rounds: Vec<[f64; 2]>,
}

async fn compare(turn: Duration) -> Result<()> {
    let policy = workload::policy(TENANTS, &[])?;
    let demarc = Server::demarc(policy.path()).await?;
    let mut command = process::demarc();
    command.args(["registration", "--url", &format!("https://localhost:{}", demarc.listen.address.port())]);
    let registration =
        process::output(command.arg("--policy").arg(policy.path()).arg("--ca-file").arg(&demarc.listen.cert))?;
    let mut admissions = [
        ("None", None, false),
        ("demarc, both webhooks", Some(registration), true),
        ("ValidatingAdmissionPolicy", Some(include_str!("api_server/policy.yaml").to_owned()), false),
    ]
    .map(|(name, manifests, patches)| Admission { name, manifests, patches, rounds: Vec::new() });

    let cluster = Cluster::with_crds()?;
    let mut writer = Writer::new(&cluster).await?;
    for _ in 0..ROUNDS {
        for admission in &mut admissions {
            admission.manifests.iter().try_for_each(|manifests| cluster.on(manifests, &["create"]))?;
            writer.wait_for(admission).await.context(admission.name)?;
            writer.measure(turn / 3).await.with_context(|| format!("{}, warming up", admission.name))?;
            admission.rounds.push(writer.measure(turn).await.context(admission.name)?);
            admission.manifests.iter().try_for_each(|manifests| cluster.on(manifests, &["delete"]))?;
        }
    }

    let version = process::output(std::process::Command::new("kube-apiserver").arg("--version"))?;
    println!("{}, one connection, {ROUNDS} rounds of {turn:?}.\n", version.trim());
    let rows = admissions.iter().map(|Admission { name, rounds, .. }| {
        let own = |figure: usize| median(rounds.iter().map(|round| round[figure]));
        let added = median(rounds.iter().zip(&admissions[0].rounds).map(|(round, bare)| round[0] - bare[0]));
        let [p50, p99, added] = [own(0), own(1), added].map(|micros| format!("{:.2}", micros / 1e3));
        [(*name).to_owned(), p50, p99, added]
    });
    report::table(["Admission", "p50 (ms)", "p99 (ms)", "Added to p50 (ms)"], rows);
    Ok(())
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
    async fn new(cluster: &Cluster) -> Result<Self> {
        let tenants = Vec::from_iter(Tenant::rotation(TENANTS, WRITERS));
        cluster.on(&tenants.iter().copied().map(namespace).collect::<String>(), &["create"])?;
        let (connection, authorization) =
            (cluster.endpoint()?.connect().await?, format!("Bearer {}", cluster.token()?));
        let mut writer = Self { connection, authorization, tenants, written: 0 };
        for _ in 0..WRITERS {
            writer.write_next(201).await?;
        }
        Ok(writer)
    }

    /// The API server takes a moment to act on a change of admission.
    async fn wait_for(&mut self, admission: &Admission) -> Result<()> {
        let start = Instant::now();
        loop {
            match self.check(admission).await {
                Err(_) if start.elapsed() < TIMEOUT => tokio::time::sleep(Duration::from_millis(100)).await,
                checked => return checked,
            }
        }
    }

    /// Tries every fault in a dry run, which also shows that no other admission is still in force.
    async fn check(&mut self, admission: &Admission) -> Result<()> {
        for (fault, rule) in FAULTS {
            let request = self.apply(Write::by(self.tenants[0]).with(fault), "&dryRun=All");
            let (status, body) = self.connection.send(&request).await?;
            let body = String::from_utf8_lossy(body);
            let is_patched = body.contains(r#""timeout":"15s""#);
            let is_expected = match admission.manifests {
                None => status == 200 && !is_patched,
                Some(_) if admission.patches && fault == Fault::NoTimeout => status == 200 && is_patched,
                Some(_) => status >= 400 && body.contains(rule) && body.contains("demarc.dev") == admission.patches,
            };
            ensure!(is_expected, "on the fault {fault:?}, got {status} {body}");
        }
        Ok(())
    }

    async fn measure(&mut self, turn: Duration) -> Result<[f64; 2]> {
        let (start, mut latencies) = (Instant::now(), Vec::new());
        while latencies.is_empty() || start.elapsed() < turn {
            latencies.push(micros(self.write_next(200).await?));
        }
        Ok([50, 99].map(|percent| percentile(&mut latencies, percent)))
    }

    /// Each write moves the canary's weight, or the API server would store nothing.
    async fn write_next(&mut self, expected: u16) -> Result<Duration> {
        let (tenant, canary) = (self.tenants[self.written % WRITERS], 1 + self.written / WRITERS % 50);
        let request = self.apply(Write { canary, ..Write::by(tenant) }, "");
        self.written += 1;
        let sent = Instant::now();
        let (status, body) = self.connection.send(&request).await?;
        let took = sent.elapsed();
        ensure!(status == expected, "a write got {status} {}", String::from_utf8_lossy(body));
        Ok(took)
    }

    fn apply(&self, write: Write, options: &str) -> Vec<u8> {
        let path = format!("/apis/networking.istio.io/v1/namespaces/{}/virtualservices/web", write.tenant.namespace());
        let headers = [
            ("Authorization", self.authorization.as_str()),
            ("Impersonate-User", &write.writer().user()),
            ("Content-Type", "application/apply-patch+yaml"),
        ];
        let target = format!("PATCH {path}?fieldManager={MANAGER}&force=true{options}");
        client::request(&target, &headers, write.manifest().to_string().as_bytes())
    }
}

/// A tenant's Namespace, with the grants that the ValidatingAdmissionPolicy reads.
fn namespace(tenant: Tenant) -> String {
    let grants = json!({
        "users": tenant.user(),
        "group-prefix": format!("{tenant}-"),
        "hosts": tenant.hosts().join(","),
        "gateways": GATEWAY,
    });
    let metadata = json!({"name": tenant.namespace(), "annotations": grants});
    format!("---\n{}\n", json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
}
