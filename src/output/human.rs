//! Findings and diagnostics for a terminal.

use std::collections::HashSet;

use crate::analysis::rehearsal::UNTOLD;
use crate::analysis::rehearsal::offers::Offers;
use crate::analysis::test::TestReport;
use crate::analysis::verdict::{Located, Verdict, all_findings, subject};
use crate::engine::{self, Action, DefaultOffer, Finding};
use crate::source::{Diagnostic, Severity, Unrendered};
use crate::text::{counted, one_line};

pub fn render(verdicts: &[Verdict], unrendered: &[Unrendered]) -> String {
    let Tally {
        refused,
        patched,
        warned,
    } = Tally::of(verdicts);
    let objects = counted(verdicts.len(), "object");
    let rest = match HashSet::<&str>::from_iter(unrendered.iter().map(|it| &*it.subject)).len() {
        0 => String::new(),
        1 => " 1 loop or folder was not fully rendered.".to_owned(),
        count => format!(" {count} loops or folders were not fully rendered."),
    };
    snippets(verdicts)
        + &format!(
            "Checked {objects}: {refused} refused, {patched} patched, {warned} with warnings.{rest}\n"
        )
}

pub fn tests(
    TestReport {
        cases, untouched, ..
    }: &TestReport,
) -> String {
    let mut text = snippets(cases);
    if !untouched.is_empty() {
        text += "No case touches:\n";
        text.extend(
            untouched
                .iter()
                .map(|verdict| format!("  {}\n", verdict.id)),
        );
    }
    let held = cases.iter().filter(|case| !case.has(Action::Deny)).count();
    text + &format!(
        "{held} of {} {}.\n",
        counted(cases.len(), "case"),
        if cases.len() == 1 { "holds" } else { "hold" }
    )
}

fn snippets(verdicts: &[Verdict]) -> String {
    let mut text = String::new();
    for (verdict, finding, location) in all_findings(verdicts) {
        let (severity, suffix) = match finding.action {
            Action::Deny => (Severity::Error, ""),
            Action::Warn => (Severity::Warning, ""),
            Action::Patch => (Severity::Warning, " (patched)"),
            Action::Audit => (Severity::Note, " (recorded only)"),
        };
        let diagnostic = Diagnostic::new(
            severity,
            subject(verdict, finding) + suffix,
            location.cloned(),
        );
        text += &Diagnostic {
            code: Some(finding.rule),
            help: Some(finding.message.clone()),
            ..diagnostic
        }
        .render(true);
        text += "\n\n";
    }
    text
}

/// An audit's report. The verdicts must be sorted by tenant.
pub fn by_tenant(verdicts: &[Verdict]) -> String {
    let mut text = String::new();
    for group in verdicts.chunk_by(|a, b| a.tenant == b.tenant) {
        let tenant = group
            .first()
            .and_then(|verdict| verdict.tenant.as_deref())
            .unwrap_or_default();
        text += &format!("\x1b[1m{tenant}\x1b[0m, {}\n", summary(group));
        for verdict in group.iter().filter(|verdict| !verdict.findings.is_empty()) {
            text += &format!("  {}\n", one_line(&verdict.id.to_string()));
            let mut last_writer = None;
            for Located {
                finding, writer, ..
            } in &verdict.findings
            {
                let action = finding.action.into_str();
                let colour = if finding.action == Action::Deny {
                    31
                } else {
                    33
                };
                if let Some(writer) = writer.as_ref().filter(|_| finding.rule != UNTOLD)
                    && last_writer.replace(writer) != Some(writer)
                {
                    text += &format!("    as {}\n", one_line(writer));
                }
                text += &format!(
                    "    \x1b[{colour}m{action:<5}\x1b[0m {}\n",
                    one_line(&finding.to_string())
                );
            }
        }
        text += "\n";
    }
    text + &format!("Audited {}.\n", summary(verdicts))
}

/// The offers at the end of a rehearsal. Their headings are comments, so that all of it can be
/// saved as a policy file.
pub fn offers(offers: &Offers) -> String {
    let mut text = String::new();
    if !offers.defaults.is_empty() {
        text += "\n# With these defaults, demarc fills in what is missing. Add each to the document of \
                 that name,\n# or keep them in a later --policy folder.\n";
        text += &DefaultOffer::documents(&offers.defaults);
    }
    if !offers.exceptions.is_empty() {
        text += "\n# Where neither the manifest nor a grant can change, these are the narrowest \
                 Exceptions.\n";
        text.extend(offers.exceptions.iter().map(|offer| format!("{offer}\n")));
    }
    text
}

pub fn rendered(diagnostics: &[Diagnostic]) -> String {
    diagnostics
        .iter()
        .map(|diagnostic| diagnostic.render(true) + "\n\n")
        .collect()
}

/// A count of problems, such as `1 error and 2 warnings`.
pub fn count_problems(problems: &[Diagnostic]) -> String {
    let count = |severity: Severity| {
        problems
            .iter()
            .filter(|problem| problem.severity == severity)
            .count()
    };
    format!(
        "{} and {}",
        counted(count(Severity::Error), "error"),
        counted(count(Severity::Warning), "warning")
    )
}

pub fn doctor(problems: &[Diagnostic]) -> String {
    format!(
        "{}Checked the registration, certificates, loops and baseline: {}.\n",
        rendered(problems),
        count_problems(problems)
    )
}

/// The number of objects that have a finding of each action.
struct Tally {
    refused: usize,
    patched: usize,
    warned: usize,
}

impl Tally {
    fn of(verdicts: &[Verdict]) -> Self {
        Self {
            refused: count_with(verdicts, Action::Deny),
            patched: count_with(verdicts, Action::Patch),
            warned: count_with(verdicts, Action::Warn),
        }
    }
}

fn count_with(verdicts: &[Verdict], action: Action) -> usize {
    count_where(verdicts, |it| it.action == action)
}

fn count_where(verdicts: &[Verdict], counts: impl Fn(&Finding) -> bool) -> usize {
    verdicts
        .iter()
        .filter(|verdict| verdict.findings().any(&counts))
        .count()
}

/// An audit's counts, in one line.
fn summary(verdicts: &[Verdict]) -> String {
    let Tally {
        patched, warned, ..
    } = Tally::of(verdicts);
    let is_denial = |it: &Finding| it.action == Action::Deny && it.rule != UNTOLD;
    let refused = count_where(verdicts, |it| is_denial(it) && !engine::is_of_audit(it));
    let faulty = count_where(verdicts, |it| is_denial(it) && engine::is_of_audit(it));
    let untold = count_where(verdicts, |it| it.rule == UNTOLD);
    let objects = counted(verdicts.len(), "object");
    let mut text = format!(
        "{objects}: {refused} would be refused, {patched} would be patched, {warned} with warnings"
    );
    if faulty > 0 {
        text += &format!(", {faulty} with a fault that refuses no write");
    }
    if untold > 0 {
        text += &format!(", {untold} with a writer that cannot be told");
    }
    text
}
