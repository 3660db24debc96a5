//! The findings on one object, as `check`, `audit` and `map` collect them.

use serde::Serialize;

use crate::engine::{Action, Finding};
use crate::k8s::ObjectId;
use crate::policy::Policy;
use crate::source::Location;

/// What was found in one object.
pub struct Verdict {
    pub id: ObjectId,
    /// The file of a manifest.
    pub file: Option<String>,
    /// For a stored object: the team whose zone it is in.
    pub tenant: Option<String>,
    pub findings: Vec<Located>,
}

pub struct Located {
    pub finding: Finding,
    pub location: Option<Box<Location>>,
    /// In a rehearsal: whose write it is about.
    pub writer: Option<String>,
}

impl Verdict {
    pub fn in_cluster(policy: &Policy, id: &ObjectId, findings: Vec<Finding>) -> Self {
        let findings = findings
            .into_iter()
            .map(|finding| Located {
                finding,
                location: None,
                writer: None,
            })
            .collect();
        Self {
            id: id.clone(),
            file: None,
            tenant: Some(policy.zone_owner(&id.namespace).to_owned()),
            findings,
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().map(|located| &located.finding)
    }

    pub fn has(&self, action: Action) -> bool {
        self.findings().any(|finding| finding.action == action)
    }
}

pub fn all_findings(
    verdicts: &[Verdict],
) -> impl Iterator<Item = (&Verdict, &Finding, Option<&Location>)> + Clone {
    verdicts.iter().flat_map(|verdict| {
        verdict
            .findings
            .iter()
            .map(move |it| (verdict, &it.finding, it.location.as_deref()))
    })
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<&'a str>,
}

pub fn rows(verdicts: &[Verdict]) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for verdict in verdicts {
        for located in &verdict.findings {
            let finding = &located.finding;
            let location = located.location.as_deref();
            rows.push(Row {
                rule: finding.rule,
                action: finding.action.into_str(),
                object: verdict.id.to_string(),
                path: finding.path.to_string(),
                message: &finding.message,
                file: location.map(|it| it.file.as_str()),
                line: location.map(|it| it.line),
                tenant: verdict.tenant.as_deref(),
                writer: located.writer.as_deref(),
            });
        }
    }
    rows
}

/// What a finding is about, as `Kind namespace/name path`.
pub fn subject(verdict: &Verdict, finding: &Finding) -> String {
    format!("{} {}", verdict.id, finding.path)
        .trim_end()
        .to_owned()
}

pub fn sentence(verdict: &Verdict, finding: &Finding) -> String {
    format!("{}: {}", subject(verdict, finding), finding.message)
}
