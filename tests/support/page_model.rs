//! The model of the map's page, run by Node.js without a browser.

use std::fs::{self, File};
use std::process::Command;

use serde_json::Value;

use super::{ROOT, binary};

/// A policy under which the platform may store anything.
const LENIENT: &str = "
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  platform: {authority: platform, namespaces: ['*']}
  precedence: [platform]
  rules: {'*': {mode: 'off'}}
---
{apiVersion: demarc.dev/v1, kind: Authority, metadata: {name: platform}, spec: {}}
";

pub enum Source<'a> {
    Manifests(&'a str),
    /// The path of a kubeconfig.
    Cluster(&'a str),
}

/// For each request, the answers of the page. `ask.mjs` says what a request and an answer hold.
pub fn ask(source: Source<'_>, requests: &Value) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("policy.yaml"), LENIENT).unwrap();
    let flag = match source {
        Source::Cluster(kubeconfig) => format!("--kubeconfig={kubeconfig}"),
        Source::Manifests(text) => {
            fs::write(path("all.yaml"), text).unwrap();
            "--repo=platform=all.yaml".to_owned()
        }
    };
    let page = Command::new(binary())
        .args(["map", "--policy=policy.yaml", "--output=html", &flag])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        page.status.success(),
        "{}",
        String::from_utf8_lossy(&page.stderr)
    );
    ask_page(&page.stdout, requests)
}

pub fn ask_page(page: &[u8], requests: &Value) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("requests.json"), requests.to_string()).unwrap();
    fs::write(path("map.html"), page).unwrap();
    let output = Command::new("node")
        .arg(format!("{ROOT}/tests/support/ask.mjs"))
        .arg(path("map.html"))
        .stdin(File::open(path("requests.json")).unwrap())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    serde_json::from_slice(&output.stdout).unwrap()
}
