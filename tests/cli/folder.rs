//! A working folder to run demarc in, and what a run printed.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{assert_has, binary};

pub const MESH: &str = "\
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  platform: {authority: platform, namespaces: [istio-ingress]}
  precedence: [platform]
  rules: {route/timeout: {max: 5m}}
";

pub const TEAMS: &str = "\
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  contact: '#platform-help'
  subjects: [{kind: Group, name: platform-team}]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  namespaces: [shop]
  hosts: [shop.example.com]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: payments}
spec:
  namespaces: [payments]
  rules:
    route/timeout: {default: 20s}
    isolation/export: {default: private}
";

pub const SHOP: &str = "system:serviceaccount:shop:flux";

/// A working folder with a valid policy in `policy/`.
pub struct Folder(TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder
            .write("policy/mesh.yaml", MESH)
            .write("policy/teams.yaml", TEAMS);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(binary());
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path());
        for name in ["DEMARC_POLICY", "CLICOLOR_FORCE", "NO_COLOR"] {
            command.env_remove(name);
        }
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.command(line).output().unwrap().into()
    }

    pub fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_ref())
            .unwrap();
        child.wait_with_output().unwrap().into()
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert_has(&self.stdout, text);
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert_has(&self.stderr, text);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
