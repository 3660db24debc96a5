//! Runs Helm and the chart's pod.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use super::rendered::{documents, find, list, pod, text};
use crate::harness::{LAZY_GC, demarc};
use crate::support::{ROOT, Server};

pub const CHART: &str = "manifests/chart";
pub const NAMESPACE: &str = "demarc-system";

/// A folder for Helm's state and values files, which is also the root of the pod's file system.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.0.path().display())
    }

    pub fn write(&self, name: &str, content: &str) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Runs `demarc registration`, and returns the argument that gives its values to Helm.
    pub fn generate(&self, options: &str) -> String {
        let values = stdout(
            demarc()
                .args(["registration", "--output=helm-values"])
                .args(options.split(' ')),
        );
        format!("--values={}", self.write("values.yaml", &values))
    }

    pub fn helm(&self, command: &str) -> Command {
        let mut helm = Command::new("helm");
        helm.current_dir(ROOT)
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap())
            .env("HOME", self.0.path());
        helm.args(command.split(' '))
            .args(["--namespace", NAMESPACE])
            .envs(LAZY_GC);
        helm
    }

    pub fn render(&self, values: &[impl AsRef<str>]) -> Vec<Value> {
        let mut helm = self.helm("template demarc --kube-version=1.30.0");
        documents(&stdout(
            helm.arg(CHART).args(values.iter().map(AsRef::as_ref)),
        ))
    }

    /// Does the kubelet's part: mounts the policy, and runs the container's arguments, on loopback.
    pub fn run_pod(&self, objects: &[Value]) -> Server {
        let spec = &pod(objects)["spec"];
        let container = &spec["containers"][0];
        let policy = find(
            objects,
            "ConfigMap",
            text(&spec["volumes"][0]["configMap"]["name"]),
        );
        for (name, content) in policy["data"].as_object().unwrap() {
            self.write(
                &format!(
                    "{}/{name}",
                    text(&container["volumeMounts"][0]["mountPath"])
                ),
                text(content),
            );
        }
        let arguments = list(&container["args"]).iter().map(text).map(|argument| {
            match argument.split_once('=') {
                Some((flag, path)) if path.starts_with('/') => {
                    format!("{flag}={}", self.path(path))
                }
                Some((flag, address)) if address.starts_with(':') => {
                    format!("{flag}=127.0.0.1:0")
                }
                _ => argument.to_owned(),
            }
        });
        let arguments = Vec::from_iter(arguments).join(" ");
        let mut command = Server::command(
            arguments
                .strip_prefix("serve ")
                .expect("the pod does not serve"),
        );
        Server::start(
            command
                .env_clear()
                .env("KUBECONFIG", self.path("account.kubeconfig")),
        )
    }
}

#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    let (stdout, stderr) = (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(
        output.status.success(),
        "{:?}\n{stdout}{stderr}",
        command.get_args()
    );
    stdout
}
