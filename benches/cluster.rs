//! A throwaway control plane, from `scripts/control-plane`.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::client::Endpoint;
use crate::process;

pub struct Cluster {
    script: Child,
    folder: PathBuf,
}

impl Cluster {
    pub fn start() -> Result<Self> {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/control-plane"));
        let script = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let mut cluster = Self { script, folder: PathBuf::new() };
        let mut line = String::new();
        BufReader::new(cluster.script.stdout.take().context("no pipe")?).read_line(&mut line)?;
        ensure!(!line.is_empty(), "the control plane did not start");
        cluster.folder = line.trim_end().into();
        Ok(cluster)
    }

    pub fn endpoint(&self) -> Result<Endpoint> {
        let server = self.setting(".clusters[0].cluster.server")?;
        Endpoint::new(server.trim_start_matches("https://").parse()?, &self.folder.join("pki/apiserver.crt"))
    }

    pub fn token(&self) -> Result<String> {
        self.setting(".users[0].user.token")
    }

    /// Runs `kubectl ARGUMENTS --filename` on these manifests.
    pub fn on(&self, manifests: &str, arguments: &[&str]) -> Result<()> {
        let file = self.folder.join("manifests.yaml");
        std::fs::write(&file, manifests)?;
        process::output(self.kubectl().args(arguments).arg("--filename").arg(file)).map(drop)
    }

    fn setting(&self, path: &str) -> Result<String> {
        process::output(self.kubectl().args(["config", "view", "--raw", &format!("--output=jsonpath={{{path}}}")]))
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    pub fn kubectl(&self) -> Command {
        let mut command = Command::new("kubectl");
        command.env("KUBECONFIG", self.kubeconfig()).env("KUBECACHEDIR", self.folder.join("cache"));
        command.env("KUBERC", "off");
        command
    }
}

impl Drop for Cluster {
    /// `Child::kill` sends SIGKILL, which would leave the script's own children running.
    fn drop(&mut self) {
        let _ = Command::new("sh").args(["-c", &format!("kill {}", self.script.id())]).status();
        let _ = self.script.wait();
    }
}
