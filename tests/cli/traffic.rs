//! The model of the map's page, run by Node.js without a browser.

mod recorded;
mod tables;

use std::process::Command;

use serde_json::Value;

use crate::Folder;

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

/// For each request, the answers of the page of these manifests.
fn ask(manifests: &str, requests: &Value) -> Vec<Value> {
    let folder = Folder::new();
    folder
        .write("lenient/policy.yaml", LENIENT)
        .write("platform/all.yaml", manifests)
        .write("requests.json", requests.to_string());
    let page = folder.run("map --policy lenient --repo platform=platform -o html");
    folder.write("map.html", page.exits(0).stdout);
    let output = Command::new("node")
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/cli/traffic/ask.mjs"
        ))
        .arg(folder.path("map.html"))
        .stdin(std::fs::File::open(folder.path("requests.json")).unwrap())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    serde_json::from_slice(&output.stdout).unwrap()
}
