//! Findings as SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::rules::OF_COMMANDS;
use crate::analysis::verdict::{Verdict, all_findings, sentence};
use crate::engine::{Action, RULES};
use crate::policy::CUSTOM;
use crate::source::{Diagnostic, Location, Severity, Unrendered};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn render(
    verdicts: &[Verdict],
    errors: &[Diagnostic],
    unrendered: &[Unrendered],
) -> serde_json::Result<String> {
    let rules = RULES
        .iter()
        .map(|it| rule(it.spec.id, it.spec.summary, it.explanation.trim()));
    let custom = BTreeSet::from_iter(
        all_findings(verdicts)
            .map(|(_, it, _)| it.rule)
            .filter(|id| id.starts_with(CUSTOM)),
    );
    let custom = custom
        .into_iter()
        .map(|id| (id, "A Rule of this policy.", ""));
    let others = OF_COMMANDS
        .into_iter()
        .chain(custom)
        .map(|(id, summary, _)| rule(id, summary, summary));
    let rules: Value = rules.chain(others).collect();
    let results = all_findings(verdicts).map(|(verdict, finding, location)| {
        let level = match finding.action {
            Action::Deny => "error",
            Action::Warn | Action::Patch => "warning",
            Action::Audit => "note",
        };
        let location = match location {
            Some(location) => physical_location(location),
            None => json!({"logicalLocations": [{"fullyQualifiedName": verdict.id.to_string()}]}),
        };
        // Kept as text: a tree of maps for each of many findings would take ten times the memory.
        to_raw_value(&json!({
            "ruleId": finding.rule,
            "level": level,
            "message": {"text": sentence(verdict, finding)},
            "locations": [location],
        }))
    });
    let gaps = unrendered
        .iter()
        .map(|it| notification("warning", &it.diagnostic(Severity::Warning)));
    let notifications = errors
        .iter()
        .map(|it| notification("error", it))
        .chain(gaps);
    let run = Run {
        tool: json!({
            "driver": {"name": "demarc", "version": env!("CARGO_PKG_VERSION"), "rules": rules},
        }),
        invocations: json!([{
            "executionSuccessful": errors.is_empty(),
            "toolExecutionNotifications": notifications.collect::<Value>(),
        }]),
        column_kind: "unicodeCodePoints",
        results: results.collect::<Result<_, _>>()?,
    };
    super::json::pretty(&SarifLog {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    })
}

#[derive(Serialize)]
struct SarifLog {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Value,
    invocations: Value,
    column_kind: &'static str,
    results: Vec<Box<RawValue>>,
}

fn notification(level: &str, diagnostic: &Diagnostic) -> Value {
    json!({
        "level": level,
        "message": {"text": diagnostic.message},
        "locations": diagnostic.location.iter().map(physical_location).collect::<Value>(),
    })
}

fn physical_location(location: &Location) -> Value {
    let uri =
        utf8_percent_encode(location.file.trim_start_matches("./"), ESCAPED_IN_URI).to_string();
    json!({
        "physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": location.line, "startColumn": location.column},
        },
    })
}

fn rule(id: &str, summary: &str, help: &str) -> Value {
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "help": {"text": help, "markdown": help},
    })
}
