//! Findings as GitHub workflow commands.

use crate::analysis::verdict::{Verdict, all_findings, sentence};
use crate::engine::Action;
use crate::source::{Diagnostic, Location, Severity, Unrendered};

pub fn render(verdicts: &[Verdict], errors: &[Diagnostic], unrendered: &[Unrendered]) -> String {
    let findings = all_findings(verdicts).map(|(verdict, finding, location)| {
        let level = match finding.action {
            Action::Deny => "error",
            Action::Warn | Action::Patch => "warning",
            Action::Audit => "notice",
        };
        command(level, location, finding.rule, &sentence(verdict, finding))
    });
    let errors = errors
        .iter()
        .map(|error| command("error", error.location.as_ref(), "demarc", &error.message));
    let unrendered = unrendered.iter().map(|it| {
        let message = it.diagnostic(Severity::Note).message;
        command("notice", it.location.as_ref(), "demarc", &message)
    });
    findings.chain(errors).chain(unrendered).collect()
}

fn command(level: &str, location: Option<&Location>, title: &str, message: &str) -> String {
    let position = location.map(|location| {
        format!(
            "file={},line={},col={},",
            property(&location.file),
            location.line,
            location.column
        )
    });
    format!(
        "::{level} {}title={}::{}\n",
        position.unwrap_or_default(),
        property(title),
        data(message)
    )
}

/// Unescaped, a manifest could end this command and start one of its own.
fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
