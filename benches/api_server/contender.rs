//! The ways to guard a cluster. All are installed at once, each for the namespaces that have its label.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cluster::Cluster;
use crate::process::{self, Server};
use crate::workload::{self, TENANTS};

pub const LABEL: &str = "contender";
/// The values of [`LABEL`] for the contenders that ratios are about.
pub const ONE_CALL: &str = "minimal";
pub const TWO_CALLS: &str = "both";
pub const CEL: &str = "cel";
pub const PEER: &str = "peer";

pub struct Contender {
    pub name: String,
    pub label: &'static str,
    /// Text in each of its denials. `None` if it denies nothing.
    pub signature: Option<&'static str>,
    /// Whether it fills in a missing timeout.
    pub patches: bool,
    server: Option<(Server, TempDir)>,
    /// The script that runs a peer, and the id of the peer's own process.
    peer: Option<(Child, u32)>,
}

impl Contender {
    pub fn has_process(&self) -> bool {
        self.server.is_some() || self.peer.is_some()
    }

    /// Zero for one with no process of its own.
    pub fn cpu(&self) -> Result<Duration> {
        let pid = self
            .server
            .as_ref()
            .map(|(server, _)| server.pid())
            .or(self.peer.as_ref().map(|(_, pid)| *pid));
        pid.map_or(Ok(Duration::ZERO), process::cpu)
    }
}

impl Drop for Contender {
    fn drop(&mut self) {
        self.peer
            .iter_mut()
            .for_each(|(script, _)| process::terminate(script));
    }
}

fn contender(name: &str, label: &'static str, signature: Option<&'static str>) -> Contender {
    Contender {
        name: name.to_owned(),
        label,
        signature,
        patches: false,
        server: None,
        peer: None,
    }
}

/// The first has no admission.
pub async fn all(cluster: &Cluster) -> Result<Vec<Contender>> {
    cluster.on(include_str!("policy.yaml"), &["create"])?;
    let mut all = vec![
        contender("None", "none", None),
        demarc(cluster, "demarc, one call", ONE_CALL, false).await?,
        demarc(
            cluster,
            "demarc, one call, with a default timeout",
            "minimal-default",
            true,
        )
        .await?,
        demarc(cluster, "demarc, two calls", TWO_CALLS, true).await?,
        contender(
            "ValidatingAdmissionPolicy",
            CEL,
            Some("ValidatingAdmissionPolicy"),
        ),
    ];
    all.extend(
        std::env::var("BENCH_PEER")
            .ok()
            .map(|program| peer(cluster, &program))
            .transpose()?,
    );
    Ok(all)
}

async fn demarc(
    cluster: &Cluster,
    name: &str,
    label: &'static str,
    patches: bool,
) -> Result<Contender> {
    let timeout = if patches {
        json!({"max": "5m", "default": "15s"})
    } else {
        json!({"max": "5m"})
    };
    let policy = workload::policy_with(timeout, TENANTS, &[])?;
    let server = Server::demarc_watching(policy.path(), &cluster.kubeconfig()).await?;
    let mut command = process::demarc();
    command.args([
        "registration",
        "--url",
        &format!("https://localhost:{}", server.listen.address.port()),
    ]);
    command.args((label != TWO_CALLS).then_some("--minimal"));
    let yaml = process::output(
        command
            .arg("--policy")
            .arg(policy.path())
            .arg("--ca-file")
            .arg(&server.listen.cert),
    )?;
    let configurations: Vec<Value> = serde_saphyr::from_str_multiple(&yaml)?;
    for mut configuration in configurations {
        configuration["metadata"]["name"] = json!(label);
        let webhooks = configuration["webhooks"]
            .as_array_mut()
            .context("no webhooks")?;
        // Only routes are written, and the Namespaces are made by an administrator.
        webhooks.retain(is_for_mesh);
        webhooks
            .iter_mut()
            .for_each(|it| it["namespaceSelector"] = json!({"matchLabels": {LABEL: label}}));
        cluster.on(&configuration.to_string(), &["create"])?;
    }
    let mut contender = contender(name, label, Some("demarc.dev"));
    (contender.patches, contender.server) = (patches, Some((server, policy)));
    Ok(contender)
}

fn is_for_mesh(webhook: &Value) -> bool {
    webhook["name"]
        .as_str()
        .is_some_and(|name| name.starts_with("mesh"))
}

/// The program prints one line once its webhook is registered: the id of the process, and a name for it.
fn peer(cluster: &Cluster, program: &str) -> Result<Contender> {
    let mut command = Command::new(program);
    command
        .env("KUBECONFIG", cluster.kubeconfig())
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    let mut contender = contender("", PEER, Some("admission webhook"));
    let (script, pid) = contender.peer.insert((
        command
            .spawn()
            .with_context(|| format!("cannot run {program}"))?,
        0,
    ));
    let mut line = String::new();
    BufReader::new(script.stdout.take().context("no pipe")?).read_line(&mut line)?;
    let (id, name) = line
        .trim()
        .split_once(' ')
        .with_context(|| format!("{program} did not start its webhook"))?;
    (*pid, contender.name) = (id.parse()?, name.to_owned());
    Ok(contender)
}
