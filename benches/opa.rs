//! demarc, OPA and the floor, side by side under the same load.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::cluster::Cluster;
use crate::load::{self, CONNECTIONS, Exchange, Round};
use crate::process::{self, Listen, Server};
use crate::report::{self, Goal};
use crate::rounds::{self, ROUNDS, median};
use crate::verdict::Verdict;
use crate::workload::route::{FAULTS, Fault, Write};
use crate::workload::{self, GATEWAY, TENANTS, Tenant};
use crate::{client, floor};

pub fn run() -> Result<()> {
    client::block_on(compare(rounds::turn(Duration::from_secs(3))?))
}

async fn compare(turn: Duration) -> Result<()> {
    let policy = workload::policy(TENANTS, &[])?;
    let cluster = Cluster::with_crds()?;
    store_routes(&cluster).await?;
    let demarc = Server::demarc_watching(policy.path(), &cluster.kubeconfig()).await?;
    let opa = start_opa().await?;
    let floor = Server::start(
        Command::new(std::env::current_exe()?),
        |command, Listen { address, cert, key }| {
            command
                .args([floor::FLAG, &address.to_string()])
                .args([cert, key]);
        },
    )
    .await?;

    // One tenant is found by its namespace's name, and the other by a glob.
    for write in [Tenant(0), Tenant(1)].map(Write::by) {
        for (fault, rule) in FAULTS {
            for (name, server, path) in [("demarc", &demarc, "/validate"), ("OPA", &opa, "/")] {
                let checked = ask(
                    server,
                    path,
                    &[write.with(fault).review()],
                    Some(Verdict::Denied(rule)),
                )
                .await;
                checked.with_context(|| format!("{name}, on the fault {fault:?}"))?;
            }
        }
        ask(
            &demarc,
            "/mutate",
            &[write.with(Fault::NoTimeout).review()],
            Some(Verdict::Patched("/timeout")),
        )
        .await?;
    }

    let reviews: Vec<_> = Tenant::rotation(TENANTS, TENANTS)
        .map(|tenant| Write::by(tenant).review())
        .collect();
    let mut contenders = Vec::new();
    for (name, server, path, verdict) in [
        (
            "demarc `/validate`",
            &demarc,
            "/validate",
            Some(Verdict::Admitted),
        ),
        (
            "demarc `/mutate`",
            &demarc,
            "/mutate",
            Some(Verdict::Admitted),
        ),
        ("OPA", &opa, "/", Some(Verdict::Admitted)),
        ("Floor", &floor, "/validate", None),
    ] {
        let exchanges = ask(server, path, &reviews, verdict).await.context(name)?;
        load::round(server, &exchanges, turn)
            .await
            .with_context(|| format!("{name}, warming up"))?;
        contenders.push(Contender {
            name,
            server,
            exchanges,
            rounds: Vec::new(),
        });
    }
    for _ in 0..ROUNDS {
        for Contender {
            name,
            server,
            exchanges,
            rounds,
        } in &mut contenders
        {
            rounds.push(load::round(server, exchanges, turn).await.context(*name)?);
        }
    }

    let version = process::output(Command::new("opa").arg("version"))?;
    println!(
        "OPA {}, {} cores, {TENANTS} tenants, reviews of {} bytes, {CONNECTIONS} connections, {ROUNDS} rounds of {turn:?}.\n",
        version.split_whitespace().nth(1).unwrap_or_default(),
        std::thread::available_parallelism()?,
        reviews.iter().map(Vec::len).sum::<usize>() / reviews.len(),
    );
    let header = [
        "Server",
        "CPU per review (µs)",
        "p50 (µs)",
        "p99 (µs)",
        "Reviews per second",
        "Peak memory (MiB)",
    ];
    report::table(
        header,
        contenders
            .iter()
            .map(Contender::row)
            .collect::<Result<Vec<_>>>()?,
    );
    let ratio =
        |figure: fn(&Round) -> f64| contenders[2].median(figure) / contenders[0].median(figure);
    report::ratios(&[
        (
            "CPU per review, OPA / demarc",
            ratio(|round| round.cpu),
            Goal::AtLeast(12.0),
        ),
        (
            "p99, OPA / demarc",
            ratio(|round| round.p99),
            Goal::AtLeast(20.0),
        ),
        (
            "Peak memory, OPA / demarc",
            opa.peak_mebibytes()? / demarc.peak_mebibytes()?,
            Goal::AtLeast(2.0),
        ),
    ]);
    Ok(())
}

/// Gives demarc's cache each tenant's Namespace, and the VirtualService that the reviews change.
async fn store_routes(cluster: &Cluster) -> Result<()> {
    let mut admin = cluster.admin().await?;
    for tenant in (0..TENANTS).map(Tenant) {
        let name = tenant.namespace();
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        admin
            .apply(&format!("/api/v1/namespaces/{name}"), &namespace)
            .await?;
        let path = format!("/apis/networking.istio.io/v1/namespaces/{name}/virtualservices/web");
        admin.apply(&path, &Write::by(tenant).manifest()).await?;
    }
    Ok(())
}

/// The tenants are keyed by namespace, so that the policy finds one with a look-up.
async fn start_opa() -> Result<Server> {
    let mut data = json!({"namespaces": {}, "preview_prefixes": {}, "tenants": {}});
    for tenant in (0..TENANTS).map(Tenant) {
        let name = tenant.to_string();
        data["namespaces"][&name] = json!(name);
        data["preview_prefixes"][&name] = json!(name);
        data["tenants"][&name] = json!({
            "users": [tenant.user()],
            "group_prefixes": [format!("{tenant}-")],
            "hosts": tenant.hosts(),
            "gateways": [GATEWAY],
        });
    }
    // OPA reads these before it listens, and not again.
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("data.json"), data.to_string())?;
    std::fs::write(
        folder.path().join("admission.rego"),
        include_str!("opa/admission.rego"),
    )?;
    Server::start(
        Command::new("opa"),
        |command, Listen { address, cert, key }| {
            command.args([
                "run",
                "--server",
                "--addr",
                &address.to_string(),
                "--log-level=error",
            ]);
            command.args(["--skip-version-check", "--optimize-store-for-read-speed"]);
            command
                .arg("--tls-cert-file")
                .arg(cert)
                .arg("--tls-private-key-file")
                .arg(key)
                .arg(folder.path());
        },
    )
    .await
}

/// Sends each review as the API server would, checks its verdict, and keeps the answer to compare with under load.
async fn ask(
    server: &Server,
    path: &str,
    reviews: &[Vec<u8>],
    verdict: Option<Verdict>,
) -> Result<Arc<[Exchange]>> {
    let mut connection = server.endpoint.connect().await?;
    let mut exchanges = Vec::new();
    for review in reviews {
        let request = client::review(path, review);
        let (status, answer) = connection.send(&request).await?;
        ensure!(
            status == 200,
            "got {status} {}",
            String::from_utf8_lossy(answer)
        );
        verdict.map_or(Ok(()), |verdict| verdict.check(review, answer))?;
        exchanges.push(Exchange {
            request,
            answer: answer.to_vec(),
        });
    }
    Ok(exchanges.into())
}

struct Contender<'a> {
    name: &'static str,
    server: &'a Server,
    exchanges: Arc<[Exchange]>,
    rounds: Vec<Round>,
}

impl Contender<'_> {
    fn median(&self, figure: fn(&Round) -> f64) -> f64 {
        median(self.rounds.iter().map(figure))
    }

    fn row(&self) -> Result<[String; 6]> {
        Ok([
            self.name.to_owned(),
            format!("{:.1}", self.median(|round| round.cpu)),
            format!("{:.0}", self.median(|round| round.p50)),
            format!("{:.0}", self.median(|round| round.p99)),
            format!("{:.0}", self.median(|round| round.per_second)),
            format!("{:.1}", self.server.peak_mebibytes()?),
        ])
    }
}
