//! Findings are data; each format is one renderer.

mod github;
mod human;
mod junit;
mod sarif;

use serde_json::{Value, json};

use crate::engine::Finding;
use crate::source::{Diagnostic, Spot};

/// What was found in one object.
pub struct Verdict {
    pub object: String,
    pub file: String,
    pub findings: Vec<Located>,
}

pub struct Located {
    pub finding: Finding,
    pub spot: Spot,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// With source snippets, and colour on a terminal
    Human,
    /// {"findings": [{"rule", "action", "object", "path", "message", "file", "line"}]}
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, with a test case for each object
    Junit,
    /// Workflow commands, which annotate a pull request
    Github,
}

impl Format {
    /// `errors` is what could not be read. A report that would otherwise look clean shows it.
    pub fn render(self, verdicts: &[Verdict], errors: &[Diagnostic]) -> anyhow::Result<String> {
        Ok(match self {
            Self::Human => human::render(verdicts),
            Self::Json => format!("{:#}\n", json(verdicts, errors)),
            Self::Sarif => format!("{:#}\n", sarif::render(verdicts, errors)),
            Self::Junit => junit::render(verdicts, errors)?,
            Self::Github => github::render(verdicts, errors),
        })
    }
}

/// Each finding with its object.
fn all(verdicts: &[Verdict]) -> impl Iterator<Item = (&str, &Finding, &Spot)> {
    verdicts
        .iter()
        .flat_map(|verdict| verdict.findings.iter().map(|it| (verdict.object.as_str(), &it.finding, &it.spot)))
}

/// `Kind namespace/name path: message`.
fn sentence(object: &str, finding: &Finding) -> String {
    format!("{}: {}", format!("{object} {}", finding.path).trim_end(), finding.message)
}

fn json(verdicts: &[Verdict], errors: &[Diagnostic]) -> Value {
    let findings = all(verdicts).map(|(object, finding, spot)| {
        json!({
            "rule": finding.rule,
            "action": finding.action.name(),
            "object": object,
            "path": finding.path.to_string(),
            "message": finding.message,
            "file": spot.file,
            "line": spot.line,
        })
    });
    let errors = (!errors.is_empty()).then(|| ("errors", errors.iter().map(Diagnostic::to_json).collect()));
    [("findings", findings.collect::<Value>())].into_iter().chain(errors).collect()
}
