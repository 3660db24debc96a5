use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Verdict, all, sentence};
use crate::commands::check::dropped_keys;
use crate::engine::{Action, RULES};
use crate::source::{Diagnostic, Spot};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(verdicts: &[Verdict], errors: &[Diagnostic]) -> Value {
    let rule = |id: &str, summary: &str, help: &str| json!({"id": id, "shortDescription": {"text": summary}, "help": {"text": help, "markdown": help}});
    let rules = RULES.iter().map(|it| rule(it.spec.id, it.spec.summary, it.explanation.trim()));
    let rules: Value = rules.chain([rule(dropped_keys::ID, dropped_keys::SUMMARY, dropped_keys::SUMMARY)]).collect();
    let results = all(verdicts).map(|(object, finding, spot)| {
        let level = match finding.action {
            Action::Deny => "error",
            Action::Warn | Action::Patch => "warning",
            Action::Audit => "note",
        };
        json!({"ruleId": finding.rule, "level": level, "message": {"text": sentence(object, finding)}, "locations": [location(spot)]})
    });
    let notifications = errors.iter().map(|error| {
        json!({"level": "error", "message": {"text": error.message}, "locations": error.spot.iter().map(location).collect::<Value>()})
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "demarc", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": errors.is_empty(), "toolExecutionNotifications": notifications.collect::<Value>()}],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

fn location(spot: &Spot) -> Value {
    let uri = utf8_percent_encode(spot.file.trim_start_matches("./"), ESCAPED_IN_URI).to_string();
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": spot.line, "startColumn": spot.column}}})
}
