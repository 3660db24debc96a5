//! A cluster with stamps on. Each test has a namespace of its own.

mod export;
mod flux;
#[path = "../../benches/istiod.rs"]
mod istiod;
mod objects;
mod proxies;
mod records;
mod stamps;

use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{Cluster, Kubectl, Options, Outcome, Writer, demarc};
use crate::objects::with_metadata;

const POLICY: &str = "tests/cluster/evidence/policy";
/// A person who belongs to both tenants.
const PERSON: Writer = Writer::User("developer", &["shop-team"]);
const FIRST: &str = "main@sha1:1111111aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const SECOND: &str = "main@sha1:2222222bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb";

const OPTIONS: Options = Options {
    policy: POLICY,
    discovery: true,
    registration: &[],
};

fn cluster() -> &'static Cluster {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
        let mut cluster = Cluster::shared(OPTIONS);
        cluster.start_cache();
        cluster
    });
    &SHARED
}

fn kubectl(writer: Writer) -> Kubectl<'static> {
    cluster().kubectl(writer)
}

/// `Kind.group/name -n namespace`.
fn target(object: &Value) -> String {
    let [kind, name, namespace] = [
        &object["kind"],
        &object["metadata"]["name"],
        &object["metadata"]["namespace"],
    ]
    .map(|text| text.as_str().unwrap());
    format!("{kind}/{name} -n {namespace}")
}

fn stored(object: &Value) -> Value {
    kubectl(Writer::Admin).get(&target(object))
}

/// The commit, digest and authority; null where there is none.
fn stamps(object: &Value) -> [Value; 3] {
    ["commit", "digest", "authority"]
        .map(|key| object["metadata"]["annotations"][format!("demarc.dev/{key}")].clone())
}

/// serde_json writes keys in order and no white space, as the canonical form has it.
fn digest(object: &Value) -> Value {
    let digest = aws_lc_rs::digest::digest(
        &aws_lc_rs::digest::SHA256,
        object["spec"].to_string().as_bytes(),
    );
    json!(
        digest
            .as_ref()
            .iter()
            .fold("sha256:".to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
    )
}

fn annotated(object: &Value, annotations: Value) -> Value {
    with_metadata(object.clone(), json!({"annotations": annotations}))
}

fn with_timeout(route: &Value, timeout: &str) -> Value {
    let mut route = route.clone();
    route["spec"]["http"][0]["timeout"] = json!(timeout);
    route
}

/// `arguments` is split at whitespace.
fn drift_command(arguments: &str) -> Command {
    let mut command = demarc();
    command.args(["drift", "--policy", POLICY, &cluster().kubeconfig_flag()]);
    command.args(arguments.split_whitespace());
    command
}

fn drift(arguments: &str) -> Outcome {
    Outcome::of(&mut drift_command(arguments))
}

#[track_caller]
fn report(arguments: &str, exit: i32) -> Value {
    drift(&format!("{arguments} -o json")).exits(exit).report()
}

/// `name status` for each entry of a list of the report, whose name is under `key`.
fn statuses(list: &Value, key: &str) -> Vec<String> {
    let line = |entry: &Value| {
        format!(
            "{} {}",
            entry[key].as_str().unwrap(),
            entry["status"].as_str().unwrap()
        )
    };
    list.as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_has(text: &Value, part: &str) {
    assert!(
        text.as_str().is_some_and(|text| text.contains(part)),
        "{part:?} is not in {text}"
    );
}
