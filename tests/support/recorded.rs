//! Holds the page's answers against those that a real mesh gave, as `tests/mesh/record` kept them.

use std::fs;

use serde_json::{Value, json};

use super::ROOT;
use super::page_model::{Source, ask};

#[derive(Default)]
pub struct Tally {
    total: usize,
    definite: usize,
    differences: Vec<String>,
}

/// Each recorded estate, with the name of its file.
pub fn estates() -> Vec<(String, Value)> {
    let files = fs::read_dir(format!("{ROOT}/tests/mesh/recorded")).unwrap();
    let read = |path: std::path::PathBuf| {
        let estate = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        (path.display().to_string(), estate)
    };
    files.map(|file| read(file.unwrap().path())).collect()
}

pub fn manifests(estate: &Value) -> String {
    String::from_iter(
        items(&estate["objects"])
            .iter()
            .map(|object| format!("---\n{object}\n")),
    )
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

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

impl Tally {
    pub fn compare(&mut self, name: &str, estate: &Value, source: Source<'_>) {
        let answers = ask(source, &estate["requests"]);
        for (request, answers) in items(&estate["requests"]).iter().zip(&answers) {
            self.total += 1;
            // A host that names no Service has no answer at all.
            let answer = match items(answers) {
                [] => continue,
                [only] => only,
                _ => panic!("{request} has several answers: {answers}"),
            };
            self.definite += usize::from(is_definite(answer));
            if let Some(what) = difference(answer, &request["answer"]) {
                self.differences
                    .push(format!("{what} in {name}\n{request}\n{answer}"));
            }
        }
    }

    /// Fails if an answer differs. Returns the number of definite answers, and of requests.
    pub fn without_differences(self) -> (usize, usize) {
        println!("{} of {} answers are definite", self.definite, self.total);
        assert!(
            self.differences.is_empty(),
            "{}",
            self.differences.join("\n\n")
        );
        (self.definite, self.total)
    }
}
