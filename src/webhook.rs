//! From an AdmissionReview to its answer, with no network in between.

mod record;
mod response;
mod review;

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

pub use self::record::Record;
use self::response::Response;
use self::review::Review;
use crate::engine::{self, Facts, Request, Writer};
use crate::policy::Policy;

/// Answers AdmissionReviews under one policy, exactly as `demarc serve` does.
pub struct Webhook {
    pub(crate) policy: Arc<Policy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Mutate,
    Validate,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }
}

pub struct Answer {
    pub body: Vec<u8>,
    /// `None` where there was no finding.
    pub record: Option<Record>,
}

impl Webhook {
    /// Reads a policy folder. The error lists every problem in it.
    pub fn load(policy: &Path) -> Result<Self, String> {
        engine::load_policy(policy)
            .map(|loaded| Self { policy: Arc::new(loaded.policy) })
            .map_err(|error| error.to_string())
    }

    /// The body that `POST /mutate` returns, or why `review` is no AdmissionReview.
    pub fn mutate(&self, review: &[u8]) -> Result<Vec<u8>, String> {
        self.answer(Phase::Mutate, review, None).map(|answer| answer.body)
    }

    /// The body that `POST /validate` returns, or why `review` is no AdmissionReview.
    pub fn validate(&self, review: &[u8]) -> Result<Vec<u8>, String> {
        self.answer(Phase::Validate, review, None).map(|answer| answer.body)
    }

    pub(crate) fn answer(&self, phase: Phase, body: &[u8], facts: Option<&Facts>) -> Result<Answer, String> {
        let review = Review::parse(body).map_err(|why| format!("not an admission.k8s.io/v1 AdmissionReview: {why}"))?;
        let groups = review.groups();
        let request =
            Request { facts, ..review.request(&self.policy, Writer::User { name: review.user(), groups: &groups }) };
        let (policy, now) = (&self.policy, Timestamp::now());
        let (findings, patch) = match phase {
            Phase::Validate => (engine::judge(policy, &request, now), None),
            Phase::Mutate => match engine::mend(policy, &request, now) {
                Some(mended) => {
                    let patch = mended.patch().map_err(|error| error.to_string())?;
                    (mended.findings, Some(patch))
                }
                None => (Vec::new(), None),
            },
        };
        let record = (!findings.is_empty()).then(|| Record::new(&review, &request, findings));
        let body = Response::new(&review.uid, record.as_ref(), patch).encode().map_err(|error| error.to_string())?;
        Ok(Answer { body, record })
    }
}
