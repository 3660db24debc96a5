//! What one tenant's costly writes do to the latency of another's.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::client::{self, Endpoint};
use crate::cluster::Cluster;
use crate::process::Server;
use crate::report::{self, Goal};
use crate::rounds::{self, ROUNDS, median, micros, percentile};
use crate::shapes;
use crate::worst::POLICY;

const WRITERS: usize = 8;
/// Between a writer's reviews. An API server spends longer than this on each of these writes.
const WRITERS_PAUSE: Duration = Duration::from_millis(10);
const NEIGHBOURS_PAUSE: Duration = Duration::from_millis(1);
const DEPLOYMENTS: usize = 30_000;
const NAMESPACES: usize = 100;

pub fn run() -> Result<()> {
    client::block_on(compare(rounds::turn(Duration::from_secs(2))?))
}

fn created(tenant: &str, api_version: &str, kind: &str, spec: Value) -> Vec<u8> {
    let object =
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "web"}, "spec": spec});
    client::review(
        "/validate",
        &shapes::review(tenant, &object, None, &object.to_string()),
    )
}

async fn compare(turn: Duration) -> Result<()> {
    let istio = |tenant: &str, kind: &str, spec: Value| {
        created(tenant, "networking.istio.io/v1", kind, spec)
    };
    let route = json!({"timeout": "5s", "route": [{"destination": {"host": "web"}}]});
    let ordinary = istio(
        "payments",
        "VirtualService",
        json!({"hosts": ["web"], "http": vec![&route; 5]}),
    );
    let large = created(
        "payments",
        "example.com/v1",
        "Widget",
        json!({"data": vec!["x".repeat(25); 50_000]}),
    );
    let long_key = istio(
        "shop",
        "EnvoyFilter",
        json!({"k".repeat(60_000): vec![0; 30_000]}),
    );
    let aliases = client::review(
        "/validate",
        &shapes::proxy_config(&shapes::nested_aliases()),
    );
    let huge = istio("shop", "EnvoyFilter", json!({"list": vec!["abc"; 233_000]}));

    let (server, mut rows) = (Server::demarc(Path::new(POLICY)).await?, Vec::new());
    for (name, flood, neighbours) in [
        ("A long key above a list", &long_key, &ordinary),
        ("Nested aliases", &aliases, &ordinary),
        ("Reviews of 1.4 MB", &huge, &ordinary),
        ("The same, beside a neighbour's of 1.4 MB", &huge, &large),
    ] {
        let load = |stop: Arc<AtomicBool>| client::block_on(write(&server.endpoint, flood, stop));
        rows.push((
            name,
            measure(&server.endpoint, neighbours, turn, &load).context(name)?,
        ));
    }

    let cluster = Cluster::with_crds()?;
    let server = cached(&cluster).await?;
    let load = |stop: Arc<AtomicBool>| client::block_on(scale(&cluster, stop));
    rows.push((
        "Three scalings a second among 30,000 Deployments",
        measure(&server.endpoint, &ordinary, turn, &load)?,
    ));

    println!(
        "{} cores, {ROUNDS} rounds of {turn:?}.\n",
        std::thread::available_parallelism()?
    );
    let row = |(name, figures): &(&str, [f64; 4])| {
        let [a, b, c, d] = figures.map(|micros| format!("{:.2}", micros / 1e3));
        [(*name).to_owned(), a, b, c, d]
    };
    report::table(
        [
            "Load",
            "Idle p50 (ms)",
            "Idle p99 (ms)",
            "Loaded p50 (ms)",
            "Loaded p99 (ms)",
        ],
        rows.iter().map(row),
    );
    report::ratios(&Vec::from_iter(
        rows.iter()
            .map(|(name, it)| (*name, it[3] / it[1], Goal::AtMost(3.0))),
    ));
    Ok(())
}

type Load<'a> = &'a (dyn Fn(Arc<AtomicBool>) -> Result<()> + Sync);

/// The neighbour's p50 and p99 without the load, and then with it.
fn measure(
    endpoint: &Endpoint,
    request: &[u8],
    turn: Duration,
    load: Load<'_>,
) -> Result<[f64; 4]> {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let stop = Arc::new(AtomicBool::new(false));
        let ask = || {
            std::thread::scope(|scope| {
                scope
                    .spawn(|| neighbour(endpoint, request, turn))
                    .join()
                    .ok()
                    .context("it panicked")?
            })
        };
        let idle = ask()?;
        let loaded = std::thread::scope(|scope| {
            let loader = scope.spawn(|| load(stop.clone()));
            let loaded = ask();
            stop.store(true, Ordering::Relaxed);
            loader.join().ok().context("the load panicked")?.and(loaded)
        })?;
        rounds.push([idle, loaded].concat());
    }
    Ok([0, 1, 2, 3].map(|figure| median(rounds.iter().map(|round| round[figure]))))
}

fn neighbour(endpoint: &Endpoint, request: &[u8], turn: Duration) -> Result<[f64; 2]> {
    let mut latencies = Vec::new();
    client::block_on(async {
        let (mut connection, start) = (endpoint.connect().await?, Instant::now());
        while start.elapsed() < turn {
            sleep(NEIGHBOURS_PAUSE).await;
            let sent = Instant::now();
            let (status, body) = connection.send(request).await?;
            latencies.push(micros(sent.elapsed()));
            ensure!(
                String::from_utf8_lossy(body).contains(r#""allowed":true"#),
                "the neighbour got {status}"
            );
        }
        Ok(())
    })?;
    Ok([50, 99].map(|percent| percentile(&mut latencies, percent)))
}

async fn write(endpoint: &Endpoint, request: &[u8], stop: Arc<AtomicBool>) -> Result<()> {
    let mut writers = JoinSet::new();
    for _ in 0..WRITERS {
        let (mut connection, request, stop) =
            (endpoint.connect().await?, request.to_vec(), stop.clone());
        writers.spawn(async move {
            while !stop.load(Ordering::Relaxed) {
                let (status, body) = connection.send(&request).await?;
                ensure!(
                    String::from_utf8_lossy(body).contains(r#""allowed":false"#),
                    "a writer got {status}"
                );
                sleep(WRITERS_PAUSE).await;
            }
            Ok(())
        });
    }
    writers.join_all().await.into_iter().collect()
}

fn deployment(number: usize, replicas: u32) -> (String, Value) {
    let (labels, container) = (
        json!({"app": "web"}),
        json!({"name": "app", "image": "app", "resources": {"limits": {"cpu": "1"}}}),
    );
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}}});
    let path = format!(
        "/apis/apps/v1/namespaces/n{}/deployments/d{number}",
        number % NAMESPACES
    );
    (
        path,
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": format!("d{number}")}, "spec": spec}),
    )
}

/// A server whose cache holds all the Deployments.
async fn cached(cluster: &Cluster) -> Result<Server> {
    let mut admin = cluster.admin().await?;
    for number in 0..NAMESPACES {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("n{number}")}});
        admin
            .apply(&format!("/api/v1/namespaces/n{number}"), &namespace)
            .await?;
    }
    eprintln!("Creating {DEPLOYMENTS} Deployments");
    let mut writers = JoinSet::new();
    for first in 0..WRITERS {
        let mut admin = cluster.admin().await?;
        writers.spawn(async move {
            for (path, object) in (first..DEPLOYMENTS)
                .step_by(WRITERS)
                .map(|number| deployment(number, 1))
            {
                admin.apply(&path, &object).await?;
            }
            Ok(())
        });
    }
    writers
        .join_all()
        .await
        .into_iter()
        .collect::<Result<()>>()?;
    let server = Server::demarc_watching(Path::new(POLICY), &cluster.kubeconfig()).await?;
    let quota = json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "web"}, "spec": {"hard": {"pods": "1"}}});
    let probe = shapes::review("n0", &quota, None, &quota.to_string());
    let (probe, mut connection) = (
        client::review("/validate", &probe),
        server.endpoint.connect().await?,
    );
    let answer = String::from_utf8_lossy(connection.send(&probe).await?.1);
    ensure!(
        answer.contains("Deployment n0/"),
        "the cache has no Deployments: {answer}"
    );
    Ok(server)
}

async fn scale(cluster: &Cluster, stop: Arc<AtomicBool>) -> Result<()> {
    static SCALED: AtomicUsize = AtomicUsize::new(0);
    let mut admin = cluster.admin().await?;
    while !stop.load(Ordering::Relaxed) {
        let (path, object) = deployment(SCALED.fetch_add(1, Ordering::Relaxed) % DEPLOYMENTS, 2);
        admin.apply(&path, &object).await?;
        sleep(Duration::from_millis(333)).await;
    }
    Ok(())
}
