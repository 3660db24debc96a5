//! Holds the page's answers against those that a real mesh gave, as `tests/mesh/record` kept them.

use std::fs;

use serde_json::{Value, json};

use super::ask;
use crate::items;

/// Whether Envoy's name for a route is that of the page's route.
fn is_same_route(answer: &Value, recorded: &Value) -> bool {
    let (Some(object), Some(route)) = (answer["object"].as_str(), answer["route"].as_str()) else {
        return recorded.is_null() || recorded == "default" || answer["outcome"] == "refused";
    };
    let recorded = recorded.as_str().unwrap_or_default();
    match route.strip_prefix("rules[") {
        Some(position) => {
            let name = object.trim_start_matches("HTTPRoute ").replace('/', ".");
            recorded == format!("{name}.{}", position.trim_end_matches(']'))
        }
        // A delegate's route has its root's name before its own.
        None => recorded == route || recorded.ends_with(&format!("-{route}")),
    }
}

/// The limit on one try, which is what Envoy tells the backend.
fn timeout_ms(answer: &Value) -> Value {
    let limits = ["timeout", "tryTimeout"].map(|key| answer[key].as_str());
    let parsed = limits.into_iter().flatten().map(|text| {
        let duration: kube::core::Duration = text.parse().unwrap();
        std::time::Duration::from(duration).as_millis() as u64
    });
    json!(parsed.min())
}

fn is_same_refusal(end: &Value, at: &str, refusal: &Value) -> bool {
    let names_policy = items(&end["objects"]).iter().any(|object| {
        let name = object.as_str().unwrap().split_once(' ').unwrap().1;
        refusal["policy"] == name
    });
    match end["reason"].as_str() {
        Some("deny") => refusal["at"] == at && names_policy,
        Some("no-allow") => {
            refusal["at"] == at && refusal["policy"].is_null() && refusal["mtls"] != true
        }
        Some("mtls") => refusal["mtls"] == true,
        _ => refusal.is_null(),
    }
}

fn is_same_end(end: &Value, recorded: &Value) -> bool {
    let is_sent_on = !end["backend"].is_null();
    let at = if is_sent_on { "destination" } else { "gateway" };
    let path = recorded["path"].as_str().unwrap_or_default();
    let has_arrived = end["pods"] == recorded["reached"]
        && (end["path"].is_null() || end["path"] == path.split('?').next().unwrap());
    end["status"] == recorded["status"]
        && is_same_refusal(end, at, &recorded["refusal"])
        && (recorded["backend"].is_null() || end["backend"] == recorded["backend"] || !is_sent_on)
        && (end["status"] != 200 || has_arrived)
}

/// What differs between the page's answer and the mesh's, in as much as the page is certain.
fn difference(answer: &Value, recorded: &Value) -> Option<&'static str> {
    if answer["isRouteCertain"] == false {
        return None;
    }
    if !is_same_route(answer, &recorded["route"]) {
        return Some("route");
    }
    if recorded["status"] == 200 && timeout_ms(answer) != recorded["timeoutMs"] {
        return Some("timeout");
    }
    let mut ends = items(&answer["ends"]).iter();
    (is_definite(answer) && !ends.any(|end| is_same_end(end, recorded))).then_some("outcome")
}

fn is_definite(answer: &Value) -> bool {
    items(&answer["doubts"]).is_empty()
}

#[test]
#[ignore = "needs node: run `make test`"]
fn no_definite_answer_differs_from_the_meshs_and_nine_in_ten_are_definite() {
    let (mut total, mut definite, mut differences) = (0, 0, Vec::new());
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mesh/recorded")).unwrap() {
        let path = file.unwrap().path();
        let estate: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let objects = items(&estate["objects"]).iter();
        let manifests = String::from_iter(objects.map(|object| format!("---\n{object}\n")));
        let answers = ask(&manifests, &estate["requests"]);
        for (request, answers) in items(&estate["requests"]).iter().zip(&answers) {
            total += 1;
            // A host that names no Service has no answer at all.
            let answer = match items(answers) {
                [] => continue,
                [only] => only,
                _ => panic!("{request} has several answers: {answers}"),
            };
            definite += usize::from(is_definite(answer));
            if let Some(what) = difference(answer, &request["answer"]) {
                differences.push(format!("{what} in {}\n{request}\n{answer}", path.display()));
            }
        }
    }
    println!("{definite} of {total} answers are definite");
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
    assert!(total >= 1000 && definite * 10 >= total * 9);
}
