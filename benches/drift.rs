//! One `demarc drift` over 10,000 proxies, beside fetching the same replies and reading none of them.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::cluster::{Admin, Cluster};
use crate::istiod::{Istiod, proxy};
use crate::report::{self, Goal};
use crate::rounds::{ROUNDS, median};
use crate::workload::{self, TENANTS, Tenant};
use crate::{audit, client, process};

const PROXIES: usize = 10_000;
const OBJECTS: usize = 1_000;
const ROUTES: &str = "/apis/networking.istio.io/v1/virtualservices?";
const LOOPS: &str = "/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations?";
const PODS: &str = "/api/v1/pods?fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed&";
const ONLY_METADATA: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

pub fn run() -> Result<()> {
    let (policy, cluster) = (workload::policy(TENANTS, &[])?, Cluster::with_crds()?);
    client::block_on(audit::load(&cluster, 0..OBJECTS))?;
    let tenants = Vec::from_iter(Tenant::rotation(TENANTS, audit::NAMESPACES));
    let pods = Vec::from_iter((0..PROXIES).map(|n| {
        (
            format!("web-7d9c6b5f4-{n:05}"),
            tenants[n % tenants.len()].namespace(),
        )
    }));
    client::block_on(async {
        let mut admin = cluster.admin().await?;
        for (name, namespace) in &pods {
            admin
                .apply(
                    &format!("/api/v1/namespaces/{namespace}/pods/{name}"),
                    &pod(name),
                )
                .await?;
        }
        Ok(())
    })?;
    let stored: Value =
        process::output(
            cluster
                .kubectl()
                .args(["get", "virtualservices", "-A", "-o=json"]),
        )?
        .parse()?;
    let stored = stored["items"].as_array().context("no items")?;
    let proxies = Vec::from_iter(
        pods.iter()
            .map(|(name, namespace)| proxy(&format!("{name}.{namespace}"), json!({}))),
    );
    let replicas = Vec::from_iter(
        proxies
            .chunks(PROXIES / 2)
            .map(|proxies| Istiod::start(stored, proxies)),
    );
    let addresses = Vec::from_iter(replicas.iter().map(|replica| replica.address));

    let mut drift = process::demarc();
    drift
        .args(["drift", "--output=json", "--debounce=0s", "--policy"])
        .arg(policy.path());
    drift
        .arg("--kubeconfig")
        .arg(cluster.kubeconfig())
        .args(replicas.iter().map(Istiod::flag));
    let mut rounds = Vec::new();
    for _ in 0..=ROUNDS {
        let (mut fetched, mut bytes) = (0.0, 0);
        client::block_on(async {
            let mut admin = cluster.admin().await?;
            (fetched, bytes) = timed(async || fetch(&mut admin, &addresses).await).await?;
            Ok(())
        })?;
        let start = Instant::now();
        let of_istiod = ask_all(&addresses, "configz")? + ask_all(&addresses, "syncz")?;
        rounds.push([
            start.elapsed().as_secs_f64(),
            of_istiod as f64,
            fetched,
            bytes as f64,
            join(&mut drift)?,
        ]);
    }
    let [of_istiod, istiod_bytes, fetched, bytes, joined] =
        std::array::from_fn(|column| median(rounds.iter().skip(1).map(|round| round[column])));
    let row = |name: &str, seconds: f64, bytes: f64| {
        [
            name.to_owned(),
            format!("{seconds:.2}"),
            format!("{:.0}", bytes / 1e6),
        ]
    };
    report::table(
        ["Work", "Time (s)", "Replies (MB)"],
        [
            row("Fetching all replies", fetched, bytes),
            row("Fetching only istiod's", of_istiod, istiod_bytes),
            row("demarc drift", joined, bytes),
        ],
    );
    report::ratios(&[(
        "drift's time ÷ fetching all replies",
        joined / fetched,
        Goal::AtMost(2.0),
    )]);
    Ok(())
}

fn pod(name: &str) -> Value {
    let status = json!({"initContainers": ["istio-init"], "containers": ["istio-proxy"], "volumes": ["workload-socket", "istio-envoy", "istio-data", "istio-podinfo", "istio-token", "istiod-ca-cert"], "revision": "default"});
    let labels = json!({"app": "web", "pod-template-hash": "7d9c6b5f4", "security.istio.io/tlsMode": "istio", "service.istio.io/canonical-name": "web"});
    let containers = ["app", "istio-proxy"]
        .map(|name| json!({"name": name, "image": format!("example.com/{name}:1")}));
    let metadata = json!({"name": name, "labels": labels, "annotations": {"sidecar.istio.io/status": status.to_string()}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": containers}})
}

async fn timed(work: impl AsyncFnOnce() -> Result<usize>) -> Result<(f64, usize)> {
    let start = Instant::now();
    let bytes = work().await?;
    Ok((start.elapsed().as_secs_f64(), bytes))
}

/// In the join's order, with as much at once as it has. Returns the size of the replies.
async fn fetch(admin: &mut Admin, replicas: &[SocketAddr]) -> Result<usize> {
    let mut bytes = list(admin, LOOPS, "application/json").await?
        + list(admin, ROUTES, "application/json").await?;
    bytes += ask_all(replicas, "configz")?;
    let replicas = replicas.to_vec();
    let proxies = thread::spawn(move || ask_all(&replicas, "syncz"));
    Ok(bytes
        + list(admin, PODS, ONLY_METADATA).await?
        + proxies.join().map_err(|_| anyhow!("a fetch panicked"))??)
}

/// Looks at nothing in a page but the token of the next.
async fn list(admin: &mut Admin, path: &str, accept: &str) -> Result<usize> {
    let (mut bytes, mut next) = (0, String::new());
    loop {
        let page = std::str::from_utf8(
            admin
                .get(&format!("{path}limit=500&continue={next}"), accept)
                .await?,
        )?;
        bytes += page.len();
        let token = page
            .split_once(r#""continue":""#)
            .and_then(|(_, rest)| rest.split('"').next())
            .unwrap_or_default();
        if token.is_empty() {
            return Ok(bytes);
        }
        next = utf8_percent_encode(token, NON_ALPHANUMERIC).to_string();
    }
}

fn ask_all(replicas: &[SocketAddr], endpoint: &str) -> Result<usize> {
    let ask = |address: &SocketAddr| {
        let mut stream = TcpStream::connect(address)?;
        write!(stream, "GET /debug/{endpoint} HTTP/1.1\r\n\r\n")?;
        Ok(stream.read_to_end(&mut Vec::new())?)
    };
    thread::scope(|scope| {
        let asking = Vec::from_iter(
            replicas
                .iter()
                .map(|address| scope.spawn(move || ask(address))),
        );
        asking
            .into_iter()
            .map(|thread| thread.join().map_err(|_| anyhow!("a fetch panicked"))?)
            .sum()
    })
}

fn join(drift: &mut Command) -> Result<f64> {
    let start = Instant::now();
    let output = drift
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()?;
    let seconds = start.elapsed().as_secs_f64();
    // A third of the routes are orphans.
    ensure!(
        output.status.code() == Some(1),
        "{drift:?} ended with {}",
        output.status
    );
    let converged = String::from_utf8(output.stdout)?
        .matches(r#""status": "converged""#)
        .count();
    ensure!(
        converged == PROXIES,
        "{converged} proxies converged, not {PROXIES}"
    );
    Ok(seconds)
}
