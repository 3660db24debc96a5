//! What is kept of a review that had findings or made a change, for the answer, the log and the
//! metrics. Never the object.

use std::collections::BTreeMap;

use super::request::AdmissionRequest;
use crate::engine::{Action, ChangeRecord, Finding, Grantee, Offer, Parties, Request};
use crate::k8s::ObjectId;
use crate::policy::Operation;
use crate::text::{clipped, one_line};

/// Longer than any valid kind, namespace and name together.
const MAX_NAME_LENGTH: usize = 400;
/// An offer lifts no more findings than a denial lists.
const MAX_OFFERED: usize = 50;

pub struct Decision {
    pub uid: String,
    /// The object, as `Kind namespace/name`.
    pub object: String,
    pub user: String,
    pub operation: Operation,
    pub is_dry_run: bool,
    pub findings: Vec<Finding>,
    /// The Exceptions that would admit an operator's write.
    pub offers: Vec<Offer>,
    /// The change record, for an admitted write that is no dry run.
    pub change: Option<ChangeRecord>,
}

impl Decision {
    pub(super) fn new(
        review: &AdmissionRequest<'_>,
        request: &Request<'_>,
        findings: Vec<Finding>,
        change: Option<ChangeRecord>,
    ) -> Self {
        Self {
            offers: offers(review, request, &findings),
            uid: tidy(&review.uid),
            object: tidy(&request.target(&review.name()).to_string()),
            user: tidy(review.user()),
            operation: request.operation,
            is_dry_run: review.is_dry_run(),
            findings,
            change: change.map(|change| ChangeRecord {
                commit: change.commit.as_deref().map(tidy),
                ..change
            }),
        }
    }

    /// The gravest of its findings' actions.
    pub fn action(&self) -> Action {
        self.findings
            .iter()
            .map(|finding| finding.action)
            .max()
            .unwrap_or(Action::Audit)
    }

    /// Whether the write is admitted only because its writer is a `breakGlass` subject.
    pub fn breaks_glass(&self) -> bool {
        self.findings.iter().any(|finding| finding.breaks_glass)
    }

    /// Each conflict once, however many values it is about, with its gravest action.
    pub fn conflicts(&self) -> BTreeMap<&Parties, Action> {
        let mut conflicts = BTreeMap::new();
        for finding in &self.findings {
            let Some(conflict) = &finding.conflict else {
                continue;
            };
            let gravest: &mut Action = conflicts.entry(conflict).or_insert(finding.action);
            *gravest = finding.action.max(*gravest);
        }
        conflicts
    }

    pub fn with(&self, action: Action) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(move |finding| finding.action == action)
    }
}

/// A writer's text, on one line and of bounded length.
fn tidy(text: &str) -> String {
    one_line(&clipped(text, MAX_NAME_LENGTH)).into_owned()
}

fn offers(
    review: &AdmissionRequest<'_>,
    request: &Request<'_>,
    findings: &[Finding],
) -> Vec<Offer> {
    if findings.iter().all(|finding| finding.liftable.is_none()) {
        return Vec::new();
    }
    let mut name = tidy(&review.name());
    // The server has yet to pick the end of a generated name.
    if request.name.is_empty() && request.operation == Operation::Create {
        name.push('*');
    }
    let object = ObjectId::new(request.kind, request.namespace, &name);
    Offer::all(
        &Grantee::User(tidy(review.user())),
        &object,
        findings.iter().take(MAX_OFFERED),
    )
}
