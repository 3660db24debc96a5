//! What ten times the input costs, for each input that invites comparing everything with everything.

use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::process;
use crate::report::{self, Goal};
use crate::rounds::{ROUNDS, median};
use crate::workload::{self, document};

struct Case {
    name: &'static str,
    size: usize,
    /// Run in a folder that holds `manifest.json`.
    command: &'static str,
    /// The policy's documents for each unit of size.
    documents: fn(usize) -> Vec<Value>,
    manifest: fn(usize) -> Value,
}

const LINT: Case = Case {
    name: "",
    size: 1000,
    command: "lint",
    documents: |_| Vec::new(),
    manifest: |_| Value::Null,
};

const CASES: [Case; 8] = [
    Case {
        name: "The map's page, of as many hosts as routes",
        size: 300,
        command: "map --repo platform=manifest.json -o html",
        manifest: wide_route,
        ..LINT
    },
    Case {
        name: "Its JSON",
        size: 300,
        command: "map --repo platform=manifest.json -o json",
        manifest: wide_route,
        ..LINT
    },
    Case {
        name: "Loading tenants that each claim their Namespace",
        command: "who namespace/t0",
        documents: claims_its_namespace,
        ..LINT
    },
    Case {
        name: "lint of the same",
        documents: claims_its_namespace,
        ..LINT
    },
    Case {
        name: "lint of globs `pr-*-tN`",
        documents: |n| vec![tenant(n, json!({"namespaces": [format!("pr-*-t{n}")]}))],
        ..LINT
    },
    Case {
        name: "lint of Claims by name",
        documents: claims_a_name,
        ..LINT
    },
    Case {
        name: "lint of subjects `*@tN.example.com`",
        documents: has_a_domain,
        ..LINT
    },
    Case {
        name: "check of findings in one map",
        size: 500,
        command: "check manifest.json",

        manifest: many_findings,
        ..LINT
    },
];

fn tenant(number: usize, spec: Value) -> Value {
    document("Tenant", &format!("t{number}"), spec)
}

fn claims_its_namespace(number: usize) -> Vec<Value> {
    let name = format!("t{number}");
    let claim = json!({"authority": name, "match": {"kinds": ["Namespace"], "names": [name]}, "labels": ["team"]});
    vec![
        tenant(number, json!({"namespaces": [name]})),
        document("Claim", &name, claim),
    ]
}

fn claims_a_name(number: usize) -> Vec<Value> {
    let name = format!("c{number}");
    vec![document(
        "Claim",
        &name,
        json!({"authority": "security", "match": {"kinds": ["ConfigMap"], "names": [name]}}),
    )]
}

fn has_a_domain(number: usize) -> Vec<Value> {
    let subject = json!({"kind": "User", "name": format!("*@t{number}.example.com")});
    vec![tenant(
        number,
        json!({"namespaces": [format!("t{number}")], "subjects": [subject]}),
    )]
}

fn manifest(api_version: &str, kind: &str, spec: Value) -> Value {
    let metadata = json!({"namespace": "team-00000", "name": "web", "annotations": {"demarc.dev/commit": "9fceb02"}});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn wide_route(size: usize) -> Value {
    let hosts = Value::from_iter((0..size).map(|host| format!("h{host}.team-00000.example.com")));
    let route = json!({"timeout": "5s", "route": [{"destination": {"host": "web"}}]});
    manifest(
        "networking.istio.io/v1",
        "VirtualService",
        json!({"hosts": hosts, "http": vec![route; size]}),
    )
}

/// Every key breaks a rule. Ten times the size is the limit on one rule's findings.
fn many_findings(size: usize) -> Value {
    let annotations = Map::from_iter(
        (0..size).map(|number| (format!("traffic.sidecar.istio.io/{number}"), json!("1"))),
    );
    manifest(
        "apps/v1",
        "Deployment",
        json!({"template": {"metadata": {"annotations": annotations}}}),
    )
}

pub fn run() -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for case in &CASES {
        let ([time, bytes], [long_time, many_bytes]) =
            (measure(case, case.size)?, measure(case, 10 * case.size)?);
        rows.push([
            case.name.to_owned(),
            case.size.to_string(),
            format!("{time:.0}"),
            format!("{long_time:.0}"),
        ]);
        ratios.push((
            case.name,
            (long_time / time).max(many_bytes / bytes),
            Goal::AtMost(12.0),
        ));
    }
    report::table(
        ["Case", "Size", "Time (ms)", "At ten times the size (ms)"],
        rows,
    );
    report::ratios(&ratios);
    Ok(())
}

/// The milliseconds from start to exit, and the length of the output.
fn measure(case: &Case, size: usize) -> Result<[f64; 2]> {
    let policy = workload::policy(1, &Vec::from_iter((0..size).flat_map(case.documents)))?;
    let (folder, mut times, mut bytes) = (tempfile::tempdir()?, Vec::new(), 0);
    fs::write(
        folder.path().join("manifest.json"),
        (case.manifest)(size).to_string(),
    )?;
    for _ in 0..ROUNDS {
        let (mut command, start) = (process::demarc(), Instant::now());
        let output = command
            .args(case.command.split(' '))
            .arg("--policy")
            .arg(policy.path())
            .current_dir(&folder)
            .output()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
        ensure!(
            matches!(output.status.code(), Some(0 | 1)) && !output.stdout.is_empty(),
            "{}: {}",
            case.name,
            String::from_utf8_lossy(&output.stderr)
        );
        bytes = output.stdout.len();
    }
    Ok([median(times), bytes as f64])
}
