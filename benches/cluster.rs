//! A throwaway control plane, from `scripts/control-plane`.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::client::{self, Connection, Endpoint};
use crate::process;
use crate::workload::MANAGER;

pub struct Cluster {
    script: Child,
    folder: PathBuf,
    server: String,
    token: String,
}

/// The protocol in which the API server calls webhooks.
#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Protocol {
    /// The only one in which it calls a Service.
    #[strum(to_string = "HTTP/1.1")]
    Http1,
    /// The one that it prefers for a webhook on loopback.
    #[strum(to_string = "HTTP/2")]
    Http2,
}

impl Cluster {
    fn start(protocol: Protocol) -> Result<Self> {
        let mut command = Command::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/scripts/control-plane"
        ));
        if protocol == Protocol::Http1 {
            command.env("DISABLE_HTTP2", "1");
        }
        let script = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut cluster = Self {
            script,
            folder: PathBuf::new(),
            server: String::new(),
            token: String::new(),
        };
        let mut line = String::new();
        BufReader::new(cluster.script.stdout.take().context("no pipe")?).read_line(&mut line)?;
        ensure!(!line.is_empty(), "the control plane did not start");
        cluster.folder = line.trim_end().into();
        cluster.server = cluster.setting(".clusters[0].cluster.server")?;
        cluster.token = cluster.setting(".users[0].user.token")?;
        Ok(cluster)
    }

    /// With the tests' CRDs.
    pub fn with_crds() -> Result<Self> {
        Self::calling_over(Protocol::Http2)
    }

    /// With the tests' CRDs, and an API server that calls webhooks in this protocol.
    pub fn calling_over(protocol: Protocol) -> Result<Self> {
        let crds = std::fs::read_to_string(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/cluster/crds.yaml"
        ))?;
        let cluster = Self::start(protocol)?;
        cluster.on(&crds, &["create"])?;
        cluster.on(&crds, &["wait", "--for=condition=Established"])?;
        Ok(cluster)
    }

    pub async fn admin(&self) -> Result<Admin> {
        Ok(Admin(
            self.endpoint()?.connect().await?,
            self.authorization(),
        ))
    }

    pub fn endpoint(&self) -> Result<Endpoint> {
        Endpoint::new(
            self.server.trim_start_matches("https://").parse()?,
            &self.folder.join("pki/apiserver.crt"),
        )
    }

    pub fn authorization(&self) -> String {
        format!("Bearer {}", self.token)
    }

    /// Runs `kubectl ARGUMENTS --filename` on these manifests.
    pub fn on(&self, manifests: &str, arguments: &[&str]) -> Result<()> {
        let file = self.folder.join("manifests.yaml");
        std::fs::write(&file, manifests)?;
        process::output(self.kubectl().args(arguments).arg("--filename").arg(file)).map(drop)
    }

    fn setting(&self, path: &str) -> Result<String> {
        process::output(self.kubectl().args([
            "config",
            "view",
            "--raw",
            &format!("--output=jsonpath={{{path}}}"),
        ]))
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    pub fn kubectl(&self) -> Command {
        let mut command = Command::new("kubectl");
        command
            .env("KUBECONFIG", self.kubeconfig())
            .env("KUBECACHEDIR", self.folder.join("cache"));
        command.env("KUBERC", "off");
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        process::terminate(&mut self.script);
    }
}

/// A connection, and its `Authorization`.
pub struct Admin(Connection, String);

impl Admin {
    pub async fn apply(&mut self, path: &str, object: &Value) -> Result<()> {
        let (target, header) = (
            format!("PATCH {path}?fieldManager={MANAGER}"),
            ("Content-Type", "application/apply-patch+yaml"),
        );
        self.send(&target, header, object.to_string().as_bytes())
            .await
            .map(drop)
    }

    pub async fn get(&mut self, path: &str, accept: &str) -> Result<&[u8]> {
        self.send(&format!("GET {path}"), ("Accept", accept), &[])
            .await
    }

    async fn send(&mut self, target: &str, header: (&str, &str), body: &[u8]) -> Result<&[u8]> {
        let request = client::request(target, &[("Authorization", self.1.as_str()), header], body);
        let (status, body) = self.0.send(&request).await?;
        ensure!(
            status < 300,
            "{target} got {status} {}",
            String::from_utf8_lossy(body)
        );
        Ok(body)
    }
}
