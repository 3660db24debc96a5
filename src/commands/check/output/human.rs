use super::{Verdict, all};
use crate::engine::Action;
use crate::source::{Diagnostic, Severity};
use crate::text::counted;

pub fn render(verdicts: &[Verdict]) -> String {
    let mut text = String::new();
    for (object, finding, spot) in all(verdicts) {
        let (severity, suffix) = match finding.action {
            Action::Deny => (Severity::Error, ""),
            Action::Warn => (Severity::Warning, ""),
            Action::Patch => (Severity::Warning, " (patched)"),
            Action::Audit => (Severity::Note, " (recorded only)"),
        };
        let title = format!("{}{suffix}", format!("{object} {}", finding.path).trim_end());
        let diagnostic = Diagnostic::new(severity, title, Some(spot.clone()));
        text +=
            &Diagnostic { code: Some(finding.rule), help: Some(finding.message.clone()), ..diagnostic }.render(true);
        text += "\n\n";
    }
    let with =
        |action: Action| verdicts.iter().filter(|it| it.findings.iter().any(|it| it.finding.action == action)).count();
    let (objects, refused, patched, warned) =
        (counted(verdicts.len(), "object"), with(Action::Deny), with(Action::Patch), with(Action::Warn));
    text + &format!("Checked {objects}: {refused} refused, {patched} patched, {warned} with warnings.\n")
}
