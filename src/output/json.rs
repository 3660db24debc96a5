//! Findings as JSON.

use serde::Serialize;
use serde_json::Value;

use crate::analysis::verdict::{Row, Verdict, rows};
use crate::source::Diagnostic;

#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<Row<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Value>,
}

pub fn render(verdicts: &[Verdict], errors: &[Diagnostic]) -> serde_json::Result<String> {
    let report = Report { findings: rows(verdicts), errors: errors.iter().map(Diagnostic::to_json).collect() };
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}
