//! The `demarc` binary, run as its users run it.

mod check;
mod claims;
mod client_certificates;
mod diff;
mod explain;
mod init;
mod limits;
mod lint;
mod map;
mod page;
mod registration;
mod reload;
mod serve;
mod shutdown;
mod who;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const MESH: &str = "\
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  platform: {authority: platform, namespaces: [istio-ingress]}
  precedence: [platform]
  rules: {route/timeout: {max: 5m}}
";

const TEAMS: &str = "\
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

const SHOP: &str = "system:serviceaccount:shop:flux";

/// A working folder with a valid policy in `policy/`.
struct Folder(TempDir);

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("policy/mesh.yaml", MESH).write("policy/teams.yaml", TEAMS);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_demarc"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        for name in ["DEMARC_POLICY", "CLICOLOR_FORCE", "NO_COLOR"] {
            command.env_remove(name);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str) -> Run {
        self.command(line).output().unwrap().into()
    }

    fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn prints(self, text: &str) -> Self {
        assert_has(&self.stdout, text);
        self
    }

    #[track_caller]
    fn complains(self, text: &str) -> Self {
        assert_has(&self.stderr, text);
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn committed(path: &str) -> String {
    fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn self_signed() -> rcgen::CertifiedKey<rcgen::KeyPair> {
    rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

#[test]
fn help_names_each_command_and_the_exit_statuses() {
    let folder = Folder::new();
    let help = folder.run("--help").exits(0).prints("Exit status: 0");
    for command in ["serve", "check", "lint", "who", "explain", "registration", "schema", "completions"] {
        assert_has(&help.stdout, &format!("\n  {command} "));
        folder.run(&format!("{command} --help")).exits(0).prints(&format!("Usage: demarc {command}"));
    }
}

#[test]
fn prints_its_version() {
    assert_eq!(Folder::new().run("--version").exits(0).stdout, format!("demarc {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        Folder::new().run(&format!("completions {shell}")).exits(0).prints("registration").prints("no-prune");
    }
}

#[test]
fn the_committed_schema_is_current() {
    let schema = Folder::new().run("schema").exits(0).stdout;
    assert!(schema == committed("schema/policy.json"), "run `demarc schema > schema/policy.json`");
}
