//! What is kept of a review that had findings, for the answer, the log and the metrics. Never the object.

use super::review::Review;
use crate::engine::{Action, Finding, Request};
use crate::policy::Operation;
use crate::text::{clipped, one_line};

/// Longer than any valid kind, namespace and name together.
const LONGEST_NAME: usize = 400;

pub struct Record {
    pub uid: String,
    /// `Kind namespace/name`.
    pub object: String,
    pub user: String,
    pub operation: Operation,
    pub is_dry_run: bool,
    pub findings: Vec<Finding>,
}

impl Record {
    pub(super) fn new(review: &Review<'_>, request: &Request<'_>, findings: Vec<Finding>) -> Self {
        let tidy = |text: &str| one_line(&clipped(text, LONGEST_NAME)).into_owned();
        Self {
            uid: tidy(&review.uid),
            object: tidy(&request.describe(&review.name())),
            user: tidy(review.user()),
            operation: request.operation,
            is_dry_run: review.dry_run.unwrap_or(false),
            findings,
        }
    }

    /// The gravest of its findings' actions.
    pub fn action(&self) -> Action {
        self.findings.iter().map(|finding| finding.action).max().unwrap_or(Action::Audit)
    }

    pub fn with(&self, action: Action) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.action == action)
    }
}
