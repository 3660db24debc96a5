//! Findings are data; each format is one renderer.

mod github;
mod human;
mod junit;
mod sarif;
mod table;

use serde::Serialize;
use serde_json::Value;

pub use self::human::by_tenant;
pub use self::table::table;
use super::{Exit, note, rendered};
use crate::engine::{Action, Finding};
use crate::inventory::ObjectId;
use crate::policy::Policy;
use crate::source::{Diagnostic, Location};

/// What was found in one object.
pub struct Verdict {
    pub id: ObjectId,
    /// For a manifest.
    pub file: Option<String>,
    /// For an object of the estate: the team whose zone it is in.
    pub tenant: Option<String>,
    pub findings: Vec<Located>,
}

pub struct Located {
    pub finding: Finding,
    pub location: Option<Box<Location>>,
}

impl Verdict {
    pub fn in_cluster(policy: &Policy, id: &ObjectId, findings: Vec<Finding>) -> Self {
        let findings = findings.into_iter().map(|finding| Located { finding, location: None }).collect();
        Self { id: id.clone(), file: None, tenant: Some(policy.zone_owner(&id.namespace).to_owned()), findings }
    }

    fn has(&self, action: Action) -> bool {
        self.findings.iter().any(|it| it.finding.action == action)
    }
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
            Self::Json => {
                let report =
                    Report { findings: rows(verdicts), errors: errors.iter().map(Diagnostic::to_json).collect() };
                serde_json::to_string_pretty(&report)? + "\n"
            }
            Self::Sarif => sarif::render(verdicts, errors)?,
            Self::Junit => junit::render(verdicts, errors)?,
            Self::Github => github::render(verdicts, errors),
        })
    }
}

/// Says on stderr what could not be read.
pub fn exit(verdicts: &[Verdict], errors: &[Diagnostic]) -> Exit {
    if !errors.is_empty() {
        note(&format!("{}error: not all of the input could be read", rendered(errors)));
        return Exit::CouldNotRun;
    }
    if verdicts.iter().any(|verdict| verdict.has(Action::Deny)) { Exit::Refused } else { Exit::Clean }
}

fn all(verdicts: &[Verdict]) -> impl Iterator<Item = (&Verdict, &Finding, Option<&Location>)> + Clone {
    verdicts
        .iter()
        .flat_map(|verdict| verdict.findings.iter().map(move |it| (verdict, &it.finding, it.location.as_deref())))
}

/// `Kind namespace/name path`.
fn subject(verdict: &Verdict, finding: &Finding) -> String {
    format!("{} {}", verdict.id, finding.path).trim_end().to_owned()
}

fn sentence(verdict: &Verdict, finding: &Finding) -> String {
    format!("{}: {}", subject(verdict, finding), finding.message)
}

#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<Row<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Value>,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub rule: &'a str,
    pub action: &'a str,
    pub object: String,
    pub path: String,
    pub message: &'a str,
    pub file: Option<&'a str>,
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<&'a str>,
}

pub fn rows(verdicts: &[Verdict]) -> Vec<Row<'_>> {
    let rows = all(verdicts).map(|(verdict, finding, location)| Row {
        rule: finding.rule,
        action: finding.action.name(),
        object: verdict.id.to_string(),
        path: finding.path.to_string(),
        message: &finding.message,
        file: location.map(|location| location.file.as_str()),
        line: location.map(|location| location.line),
        tenant: verdict.tenant.as_deref(),
    });
    rows.collect()
}
