//! `demarc audit` beside `kubectl get -o json` of the same objects, at two sizes of a cluster.

use std::io::Read;
use std::ops::Range;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::client;
use crate::cluster::Cluster;
use crate::process;
use crate::report::{self, Goal};
use crate::rounds::{ROUNDS, median};
use crate::workload::route::Write;
use crate::workload::{self, TENANTS, Tenant};

/// How many of the tenants have a namespace in the cluster.
pub const NAMESPACES: usize = 100;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    mebibytes: f64,
}

pub fn run() -> Result<()> {
    let large = std::env::var("BENCH_OBJECTS").map_or(Ok(20_000), |text| text.parse::<usize>());
    let large = large
        .ok()
        .filter(|it| *it >= 10)
        .context("BENCH_OBJECTS is not a number from 10 up")?;
    let (small, policy, cluster) = (
        large / 10,
        workload::policy(TENANTS, &[])?,
        Cluster::with_crds()?,
    );

    let mut audit = process::demarc();
    audit
        .args(["audit", "--output=json", "--policy"])
        .arg(policy.path())
        .arg("--kubeconfig")
        .arg(cluster.kubeconfig());
    let mut kubectl = cluster.kubectl();
    kubectl.args([
        "get",
        "virtualservices,kustomizations,namespaces",
        "--all-namespaces",
        "--output=json",
    ]);
    let mut costs = Vec::new();
    for numbers in [0..small, small..large] {
        let total = numbers.end;
        client::block_on(load(&cluster, numbers))?;
        costs.push(compare(&mut audit, &mut kubectl, total)?);
    }

    let version = process::output(Command::new("kube-apiserver").arg("--version"))?;
    println!("{}, {ROUNDS} rounds.\n", version.trim());
    let rows = [small, large]
        .into_iter()
        .zip(&costs)
        .flat_map(|(total, costs)| {
            ["demarc audit", "kubectl get"]
                .into_iter()
                .zip(costs)
                .map(move |(name, cost)| {
                    [
                        name.to_owned(),
                        total.to_string(),
                        format!("{:.2}", cost.seconds),
                        format!("{:.0}", cost.mebibytes),
                    ]
                })
        });
    report::table(
        ["Command", "Objects", "Time (s)", "Peak memory (MiB)"],
        rows,
    );
    let ([before, _], [audit, kubectl]) = (costs[0], costs[1]);
    report::ratios(&[
        (
            "audit's time ÷ kubectl's",
            audit.seconds / kubectl.seconds,
            Goal::AtMost(2.0),
        ),
        (
            "audit's memory ÷ 200 MiB",
            audit.mebibytes / 200.0,
            Goal::AtMost(1.0),
        ),
        (
            "audit's time, ten times the objects",
            audit.seconds / before.seconds,
            Goal::AtMost(10.0),
        ),
    ]);
    Ok(())
}

/// Adds VirtualServices. Each tenant's Kustomization then lists all of its own but the orphans.
pub async fn load(cluster: &Cluster, numbers: Range<usize>) -> Result<()> {
    let tenants = Vec::from_iter(Tenant::rotation(TENANTS, NAMESPACES));
    let mut admin = cluster.admin().await?;
    for (index, tenant) in tenants.iter().enumerate() {
        let namespace = tenant.namespace();
        let object =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
        admin
            .apply(&format!("/api/v1/namespaces/{namespace}"), &object)
            .await?;

        let listed = (index..numbers.end)
            .step_by(NAMESPACES)
            .filter(|number| !is_orphan(*number));
        let entries = listed.map(
            |n| json!({"id": format!("{namespace}_web-{n}_networking.istio.io_VirtualService")}),
        );
        let object = json!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": {"name": "apps"},
            "spec": {"serviceAccountName": "flux"},
            "status": {"inventory": {"entries": Value::from_iter(entries)}},
        });
        let path = format!(
            "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/{namespace}/kustomizations/apps"
        );
        admin.apply(&path, &object).await?;
        admin.apply(&format!("{path}/status"), &object).await?;
    }
    for number in numbers {
        let (tenant, name) = (tenants[number % NAMESPACES], format!("web-{number}"));
        let mut object = Write::by(tenant).manifest();
        object["metadata"]["name"] = json!(name);
        let path = format!(
            "/apis/networking.istio.io/v1/namespaces/{}/virtualservices/{name}",
            tenant.namespace()
        );
        admin.apply(&path, &object).await?;
    }
    Ok(())
}

fn is_orphan(number: usize) -> bool {
    number.is_multiple_of(3)
}

/// The first round warms up. Every run's output is checked.
fn compare(audit: &mut Command, kubectl: &mut Command, total: usize) -> Result<[Cost; 2]> {
    let orphans = (0..total).filter(|number| is_orphan(*number)).count();
    let mut rounds = Vec::new();
    for _ in 0..=ROUNDS {
        // The cluster has no baseline, so the audit exits with 1.
        rounds.push([
            measure(audit, 1, (r#""message": "orphaned: "#, orphans))?,
            measure(kubectl, 0, (r#""kind": "VirtualService""#, total))?,
        ]);
    }
    Ok([0, 1].map(|contender| {
        let costs = rounds.iter().skip(1).map(|round| round[contender]);
        Cost {
            seconds: median(costs.clone().map(|it| it.seconds)),
            mebibytes: median(costs.map(|it| it.mebibytes)),
        }
    }))
}

/// Both commands print only once they have built all their output, so their peak is read while they print.
fn measure(command: &mut Command, status: i32, (text, times): (&str, usize)) -> Result<Cost> {
    let start = Instant::now();
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let (mut stdout, mut output, mut mebibytes) = (
        child.stdout.take().context("no pipe")?,
        Vec::new(),
        f64::NAN,
    );
    let mut chunk = 1;
    while stdout.by_ref().take(chunk).read_to_end(&mut output)? > 0 {
        mebibytes = process::peak_mebibytes(child.id()).unwrap_or(mebibytes);
        chunk = 1 << 20;
    }
    let (exit, seconds) = (child.wait()?, start.elapsed().as_secs_f64());
    ensure!(exit.code() == Some(status), "{command:?} ended with {exit}");
    let found = String::from_utf8(output)?.matches(text).count();
    ensure!(
        found == times,
        "{command:?} printed {text} {found} times, not {times}"
    );
    Ok(Cost { seconds, mebibytes })
}
