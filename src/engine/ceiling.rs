//! The last word on a write's findings: the Mesh's `mode`, and its `breakGlass` subjects.

use super::finding::{Action, Finding};
use super::request::Request;
use crate::policy::{Mode, Policy};

/// Turns each denial that may not stand into a warning, or a record.
///
/// The rules' own modes are already no higher than the Mesh's. This also holds back those whose
/// mode cannot be set.
pub fn apply(policy: &Policy, request: &Request<'_>, findings: &mut [Finding]) {
    let highest: Action = match policy.mode {
        Mode::Enforce => Action::Deny,
        Mode::Warn => Action::Warn,
        Mode::Audit | Mode::Off => Action::Audit,
    };
    for finding in findings {
        finding.action = finding.action.min(highest);
        if finding.action == Action::Deny && request.breaks_glass(policy) {
            finding.action = Action::Warn;
            finding.breaks_glass = true;
            finding.liftable = None;
            finding.is_overruled = false;
            finding.message = format!("admitted by breakGlass, and recorded: {}", finding.message);
        }
    }
}
