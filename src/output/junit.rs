//! Findings as JUnit XML.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::analysis::verdict::{Located, Verdict};
use crate::engine::Action;
use crate::source::{Diagnostic, Severity, Unrendered};
use crate::text::{counted, one_line};

pub fn render(
    name: &str,
    verdicts: &[Verdict],
    errors: &[Diagnostic],
    unrendered: &[Unrendered],
) -> anyhow::Result<String> {
    let mut suite = TestSuite::new(name);
    suite.add_test_cases(verdicts.iter().map(test_case));
    for error in errors {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(&error.message);
        suite.add_test_case(TestCase::new(
            error
                .location
                .as_ref()
                .map_or("input", |location| &location.file),
            status,
        ));
    }
    suite.add_test_cases(unrendered.iter().map(skipped_case));
    let mut report = Report::new("demarc");
    report.add_test_suite(suite);
    Ok(report.to_string()?)
}

fn skipped_case(gap: &Unrendered) -> TestCase {
    let mut status = TestCaseStatus::skipped();
    status.set_message(gap.diagnostic(Severity::Warning).message);
    let mut case = TestCase::new(one_line(&gap.subject).into_owned(), status);
    if let Some(location) = &gap.location {
        case.set_classname(&location.file);
    }
    case
}

fn test_case(verdict: &Verdict) -> TestCase {
    let (denials, others): (Vec<&Located>, Vec<&Located>) = verdict
        .findings
        .iter()
        .partition(|it| it.finding.action == Action::Deny);
    let mut status = TestCaseStatus::success();
    if let Some(first) = denials.first() {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status
            .set_type(first.finding.rule)
            .set_message(counted(denials.len(), "problem"));
        status.set_description(denials.iter().copied().map(line).collect::<String>());
    }
    let mut case = TestCase::new(one_line(&verdict.id.to_string()).into_owned(), status);
    case.set_classname(
        verdict
            .file
            .as_deref()
            .or(verdict.tenant.as_deref())
            .unwrap_or_default(),
    );
    if !others.is_empty() {
        case.set_system_out(others.iter().copied().map(line).collect::<String>());
    }
    case
}

fn line(it: &Located) -> String {
    match &it.location {
        Some(location) => format!("{}:{}: {}\n", location.file, location.line, it.finding),
        None => format!("{}\n", it.finding),
    }
}
