//! The `demarc serve` of one cluster.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Outcome, Process, binary, demarc, eventually, http, json_lines};

/// Keeps its address and certificate over a restart, so that the registration stays valid.
pub struct Webhook {
    /// Further arguments for `demarc serve`, from its next start.
    pub arguments: Vec<String>,
    policy: String,
    dir: PathBuf,
    address: String,
    process: Option<Process>,
}

impl Webhook {
    pub(super) fn start(policy: &str, dir: &Path) -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        fs::write(dir.join("demarc.crt"), identity.cert.pem()).unwrap();
        fs::write(dir.join("demarc.key"), identity.signing_key.serialize_pem()).unwrap();
        let mut webhook = Self {
            arguments: Vec::new(),
            policy: policy.to_owned(),
            dir: dir.to_owned(),
            address: "127.0.0.1:0".to_owned(),
            process: None,
        };
        webhook.up();
        webhook
    }

    /// Starts demarc unless it is running, and waits until it listens.
    pub fn up(&mut self) {
        if self.process.is_some() {
            return;
        }
        let log = self.dir.join("demarc.log");
        let mut process = Process::spawn(
            Process::command(binary())
                .args(["serve", "--policy", &self.policy])
                .args(["--listen", &self.address, "--admin-listen", "127.0.0.1:0"])
                .args(&self.arguments)
                .arg("--tls-cert")
                .arg(self.dir.join("demarc.crt"))
                .arg("--tls-key")
                .arg(self.dir.join("demarc.key"))
                .stderr(fs::File::create(&log).unwrap()),
        );
        eventually("demarc listens", || {
            let running = process.is_running();
            let log = fs::read_to_string(&log).unwrap();
            assert!(running, "demarc exited:\n{log}");
            let Some(address) = self.bound("listen") else {
                return false;
            };
            self.address = address;
            true
        });
        self.process = Some(process);
    }

    /// Kills demarc if it is running, and leaves it registered.
    pub fn down(&mut self) {
        if let Some(process) = self.process.take() {
            process.kill();
        }
    }

    /// Runs `demarc registration` for this server.
    pub fn registration(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(
            demarc()
                .args(["registration", "--policy", &self.policy])
                .args(["--url", &format!("https://{}", self.address)])
                .arg("--ca-file")
                .arg(self.dir.join("demarc.crt"))
                .args(arguments),
        )
    }

    /// What it has logged since it last started.
    pub fn log(&self) -> Vec<Value> {
        json_lines(&fs::read_to_string(self.dir.join("demarc.log")).unwrap())
    }

    pub fn metrics(&self) -> String {
        http(&self.bound("admin").unwrap(), "GET", "/metrics", "").unwrap().1
    }

    /// The `listen` or `admin` address, once it serves.
    fn bound(&self, which: &str) -> Option<String> {
        let serving = self.log().into_iter().find(|event| event["message"] == "serving")?;
        serving[which].as_str().map(str::to_owned)
    }
}
