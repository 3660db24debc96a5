//! Findings as JSON, and any value as JSON or YAML.

use serde::Serialize;
use serde_json::Value;

use crate::analysis::verdict::{Row, Verdict, rows};
use crate::source::{Diagnostic, Severity, Unrendered};

#[derive(Serialize)]
struct FindingsJson<'a> {
    findings: Vec<Row<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unrendered: Vec<Value>,
}

pub fn render(
    verdicts: &[Verdict],
    errors: &[Diagnostic],
    unrendered: &[Unrendered],
) -> serde_json::Result<String> {
    pretty(&FindingsJson {
        findings: rows(verdicts),
        errors: errors.iter().map(Diagnostic::to_json).collect(),
        unrendered: unrendered
            .iter()
            .map(|it| it.diagnostic(Severity::Warning).to_json())
            .collect(),
    })
}

pub fn pretty(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

pub fn yaml_stream(documents: impl Iterator<Item = Value>) -> anyhow::Result<String> {
    let texts: Result<Vec<String>, _> = documents
        .map(|document| serde_saphyr::to_string(&document))
        .collect();
    Ok(texts?.join("---\n"))
}
