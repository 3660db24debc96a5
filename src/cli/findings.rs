//! The formats of findings, and the exit status that they give.

use super::terminal::{Exit, note};
use crate::analysis::verdict::Verdict;
use crate::engine::Action;
use crate::inventory::UNSEEN;
use crate::output;
use crate::output::human::rendered;
use crate::source::{Diagnostic, Severity, Unrendered};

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
    /// Renders the findings. `errors` is what could not be read, which a report that would look clean shows.
    pub fn render(self, verdicts: &[Verdict], errors: &[Diagnostic]) -> anyhow::Result<String> {
        self.render_with(verdicts, errors, &[])
    }

    /// Renders the findings on files, with what could not be rendered of those.
    pub fn render_with(
        self,
        verdicts: &[Verdict],
        errors: &[Diagnostic],
        unrendered: &[Unrendered],
    ) -> anyhow::Result<String> {
        Ok(match self {
            Self::Human => output::human::render(verdicts, unrendered),
            Self::Json => output::json::render(verdicts, errors, unrendered)?,
            Self::Sarif => output::sarif::render(verdicts, errors, unrendered)?,
            Self::Junit => {
                let is_audit = verdicts.iter().any(|verdict| verdict.tenant.is_some());
                output::junit::render(
                    if is_audit {
                        "demarc audit"
                    } else {
                        "demarc check"
                    },
                    verdicts,
                    errors,
                    unrendered,
                )?
            }
            Self::Github => output::github::render(verdicts, errors, unrendered),
        })
    }
}

/// The exit status of these findings. Says on stderr what could not be read.
pub fn exit(verdicts: &[Verdict], errors: &[Diagnostic]) -> Exit {
    if let [only] = errors
        && only.code == Some(UNSEEN)
    {
        if only.severity == Severity::Error {
            note(&format!("error: {}", only.message));
            return Exit::CouldNotRun;
        }
        note(&format!("warning: {}", only.message));
    } else if !errors.is_empty() {
        note(&format!(
            "{}error: not all of the input could be read",
            rendered(errors)
        ));
        return Exit::CouldNotRun;
    }
    if verdicts.iter().any(|verdict| verdict.has(Action::Deny)) {
        Exit::Refused
    } else {
        Exit::Clean
    }
}
