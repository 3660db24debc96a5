//! Runs the rules about the writer. The first that denies is the whole answer.

use super::prelude::*;
use super::rules;

/// Adds the findings about the writer to those of `zone/platform`, and says whether the write is
/// refused.
pub fn findings(review: &Review<'_>, mut findings: Vec<Finding>) -> (Vec<Finding>, bool) {
    let is_final = |finding: &Finding| finding.action == Action::Deny && finding.remedy.is_none();
    if review.identity.role == Role::Writer && review.request.has_writer() {
        for (rule, settings) in rules::enabled(review) {
            if let Check::Writer(check) = rule.check
                && !findings.iter().any(is_final)
                && let Some(message) = check(review)
            {
                findings.push(review.finding(&rule.spec, settings.mode, Path::default(), message));
            }
        }
    }
    let is_refused = findings.iter().any(is_final);
    (findings, is_refused)
}
