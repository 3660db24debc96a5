//! kubectl, run as a given writer.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::outcome::Outcome;
use crate::support::ROOT;

/// Garbage collection is about a third of a short run of kubectl, so these put it off until a memory limit.
pub const LAZY_GC: [(&str, &str); 2] = [("GOGC", "off"), ("GOMEMLIMIT", "512MiB")];

#[derive(Clone, Copy)]
pub enum Writer {
    /// A member of `system:masters`.
    Admin,
    /// Namespace and name.
    ServiceAccount(&'static str, &'static str),
    /// Name and groups.
    User(&'static str, &'static [&'static str]),
}

impl Writer {
    /// Helm has other names than kubectl for the two flags.
    fn flags(self, user_flag: &str, group_flag: &str) -> Vec<String> {
        match self {
            Self::Admin => Vec::new(),
            Self::ServiceAccount(namespace, name) => {
                vec![format!(
                    "{user_flag}=system:serviceaccount:{namespace}:{name}"
                )]
            }
            Self::User(name, groups) => {
                let groups = groups.iter().map(|group| format!("{group_flag}={group}"));
                groups.chain([format!("{user_flag}={name}")]).collect()
            }
        }
    }
}

/// Each `command` and `target` below is split at whitespace.
pub struct Kubectl<'a> {
    dir: &'a Path,
    writer: Writer,
}

impl<'a> Kubectl<'a> {
    pub fn new(dir: &'a Path, writer: Writer) -> Self {
        Self { dir, writer }
    }

    pub fn run(&self, command: &str) -> Outcome {
        self.exec(command.split_whitespace(), "")
    }

    /// Runs a command that takes `-f`, such as `apply --server-side`, on an object.
    pub fn send(&self, command: &str, object: &Value) -> Outcome {
        let arguments = command.split_whitespace().chain(["-f", "-"]);
        self.exec(arguments, &object.to_string())
    }

    /// Sends a JSON merge patch.
    pub fn patch(&self, target: &str, patch: &Value) -> Outcome {
        let patch = patch.to_string();
        let arguments = ["patch", "--type=merge", "-p", &patch];
        self.exec(arguments.into_iter().chain(target.split_whitespace()), "")
    }

    /// The stored object, or `null` if there is none.
    #[track_caller]
    pub fn get(&self, target: &str) -> Value {
        let command = format!("get {target} --ignore-not-found --show-managed-fields -o json");
        self.run(&command).json()
    }

    /// Runs Helm as the same writer.
    pub fn helm(&self, command: &str) -> Outcome {
        Outcome::of(
            Command::new("helm")
                .current_dir(ROOT)
                .envs(LAZY_GC)
                .env("KUBECONFIG", self.dir.join("kubeconfig"))
                .env("KUBECACHEDIR", self.dir.join("cache"))
                .envs(
                    ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"]
                        .map(|it| (it, self.dir.join("helm"))),
                )
                .args(self.writer.flags("--kube-as-user", "--kube-as-group"))
                .args(command.split_whitespace()),
        )
    }

    pub fn exec<'b>(&self, arguments: impl IntoIterator<Item = &'b str>, input: &str) -> Outcome {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        stdin.rewind().unwrap();
        Outcome::of(self.command().args(arguments).stdin(stdin))
    }

    /// Runs `kubectl edit`, with a sed script for an editor.
    pub fn edit(&self, target: &str, script: &str) -> Outcome {
        let editor = format!("sed -i.bak '{script}'");
        Outcome::of(
            self.command()
                .env("KUBE_EDITOR", editor)
                .env("TMPDIR", self.dir)
                .arg("edit")
                .args(target.split_whitespace()),
        )
    }

    fn command(&self) -> Command {
        let mut command = Command::new("kubectl");
        command
            .current_dir(ROOT)
            .env("KUBECONFIG", self.dir.join("kubeconfig"));
        command
            .env("KUBECACHEDIR", self.dir.join("cache"))
            .env("KUBERC", "off")
            .envs(LAZY_GC);
        command.args(self.writer.flags("--as", "--as-group"));
        command
    }
}
