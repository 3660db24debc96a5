//! Runs every folder under `tests/cases`, whose README gives the format.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use demarc::Webhook;
use serde_json::{Value, json};

use crate::api_server::{Outcome, admit, api_version, request};

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

#[test]
fn every_case_gets_its_verdict() {
    let (mut failures, mut total) = (Vec::new(), 0);
    for folder in
        entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).iter().filter(|path| path.is_dir())
    {
        let webhook = Webhook::load(&folder.join("policy")).unwrap_or_else(|error| panic!("{error}"));
        for file in entries(folder).iter().filter(|path| path.is_file()) {
            let content: Value = serde_saphyr::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
            for case in content["cases"].as_array().unwrap() {
                let mut filled = content["defaults"].as_object().unwrap().clone();
                filled.extend(case.as_object().unwrap().clone());
                total += 1;
                if let Err(why) = check(&webhook, &filled.into()) {
                    failures.push(format!("{}: {}: {why}", file.display(), case["name"]));
                }
            }
        }
    }
    assert!(failures.is_empty() && total > 0, "{} of {total} cases fail:\n{}", failures.len(), failures.join("\n"));
}

fn merged(base: &Value, change: &Value) -> Value {
    let mut merged = base.clone();
    json_patch::merge(&mut merged, change);
    merged
}

fn request_for(case: &Value) -> Value {
    let kind = case["kind"].as_str().unwrap();
    let blank = json!({
        "apiVersion": case["apiVersion"].as_str().unwrap_or(api_version(kind)),
        "kind": kind,
        "metadata": {"name": case["named"].as_str().unwrap_or("web")},
    });
    let namespace = if matches!(kind, "Namespace" | "GatewayClass") { &Value::Null } else { &case["in"] };
    let blank = merged(&blank, &json!({"metadata": {"namespace": namespace}}));
    let old = case.get("old").map_or(Value::Null, |old| merged(&blank, old));
    let new = match (case.get("delete"), case.get("change"), case.get("object")) {
        (Some(_), ..) => Value::Null,
        (_, Some(change), _) => merged(&old, change),
        (.., Some(object)) => merged(&blank, object),
        _ => merged(&blank, &json!({"spec": case["spec"]})),
    };
    let mut request = request(case["as"].clone(), &old, &new);
    request["subResource"] = case["subResource"].clone();
    if case["subResource"] == "scale" {
        request["kind"] = json!({"group": "autoscaling", "version": "v1", "kind": "Scale"});
        for (side, workload) in [("oldObject", old), ("object", new)] {
            let replicas = Some(&workload["spec"]["replicas"]).filter(|replicas| **replicas != 0);
            let scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "spec": {"replicas": replicas}});
            request[side] = merged(&blank, &scale);
        }
    }
    if case["delete"] == "collection" {
        request["name"] = Value::Null;
    }
    request
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap()).collect()
}

fn check(webhook: &Webhook, case: &Value) -> Result<(), String> {
    let request = request_for(case);
    let outcome = admit(webhook, &request);
    if case.get("deny").is_some() {
        return check_denial(case, &outcome);
    }
    let expected = case.get("patched").map_or(request["object"].clone(), |patched| merged(&request["object"], patched));
    let warnings = outcome.warnings();
    let warned: BTreeSet<&str> = warnings.iter().map(|line| line[1..].split(']').next().unwrap()).collect();
    match () {
        () if !outcome.is_allowed() => Err(format!("denied: {}", outcome.message())),
        () if outcome.stored != expected => Err(format!("stored {}, expected {expected}", outcome.stored)),
        () if warned != BTreeSet::from_iter(texts(&case["warn"])) => Err(format!("warned {warnings:?}")),
        () => Ok(()),
    }
}

fn check_denial(case: &Value, outcome: &Outcome) -> Result<(), String> {
    let (expected, causes) = (texts(&case["deny"]), outcome.causes());
    let fits = |line: &str, cause: &str| {
        cause.strip_prefix(line).is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '.', '[']))
    };
    if !expected.iter().all(|line| causes.iter().any(|cause| fits(line, cause)))
        || !causes.iter().all(|cause| expected.iter().any(|line| fits(line, cause)))
    {
        return Err(format!("expected {expected:?}, got {causes:?}"));
    }
    match texts(&case["says"]).into_iter().find(|words| !outcome.message().contains(words)) {
        Some(words) => Err(format!("{words:?} is not in: {}", outcome.message())),
        None => Ok(()),
    }
}
