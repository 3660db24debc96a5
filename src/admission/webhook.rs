//! Calls the engine for one review.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::decision::Decision;
use super::loss::{LoopWrite, Loss};
use super::notice::Notice;
use super::request::{self, AdmissionRequest};
use super::response;
use crate::engine::{self, Facts, Finding, Fresh, Query, Request, Revision, Writer};
use crate::gitops;
use crate::k8s::ObjectId;
use crate::policy::{Operation, Policy};
use crate::text::clipped;

/// Answers AdmissionReviews under one policy, exactly as `demarc serve` does.
pub struct Webhook {
    pub(crate) policy: Arc<Policy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Phase {
    Mutate,
    Validate,
}

pub struct Answer {
    pub body: Vec<u8>,
    /// What to log and count. It is `None` where there is no finding and no change record.
    pub decision: Option<Decision>,
    /// The revision to read, where the answer could then also name a commit.
    pub revision_query: Option<RevisionQuery>,
    /// The relatives to read, where the answer may rest on a cache that is behind.
    pub relatives_query: Option<Query>,
    /// What became of the write, if it is a loop's update.
    pub loop_write: Option<LoopWrite>,
    /// The warnings to pass on, if it is a loop's write.
    pub notice: Option<Box<Notice>>,
}

impl Answer {
    /// Whether a caller with a cluster reads something there before it answers.
    pub fn needs_cluster(&self) -> bool {
        self.revision_query.is_some()
            || self.relatives_query.is_some()
            || matches!(self.loop_write, Some(LoopWrite::Lost(_)))
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        let findings = self.decision.iter().flat_map(|it| &it.findings);
        self.body.len() + findings.map(Finding::size).sum::<usize>()
    }
}

/// What the caller knows beside the review.
#[derive(Clone, Copy, Default)]
pub struct Known<'a> {
    pub facts: Option<&'a Facts>,
    /// The answer to [`Answer::revision_query`].
    pub revision: Option<&'a str>,
    /// The answer to [`Answer::relatives_query`].
    pub fresh: Option<&'a Fresh>,
}

/// Asks for the revision that a loop is applying, provided that this user is its account.
pub struct RevisionQuery {
    pub source: ObjectId,
    pub user: String,
}

impl Webhook {
    /// Reads a policy folder. The error lists every problem in it.
    pub fn load(policy: &Path) -> Result<Self, String> {
        let loaded = crate::policy::load(&[policy.to_owned()], &engine::catalogue())
            .map_err(|error| error.to_string())?;
        Ok(Self {
            policy: Arc::new(loaded.policy),
        })
    }

    /// The body that `POST /mutate` returns, or why `review` is no AdmissionReview.
    pub fn mutate(&self, review: &[u8]) -> Result<Vec<u8>, String> {
        self.answer(Phase::Mutate, review, Known::default())
            .map(|answer| answer.body)
    }

    /// The body that `POST /validate` returns, or why `review` is no AdmissionReview.
    pub fn validate(&self, review: &[u8]) -> Result<Vec<u8>, String> {
        self.answer(Phase::Validate, review, Known::default())
            .map(|answer| answer.body)
    }

    /// Whose capacity a review uses: its writer's highest team's, or else the user's own. It reads
    /// no further than the user.
    pub(crate) fn team_of(&self, body: &[u8]) -> String {
        request::with_writer(body, |user, groups| self.team_or_user(user, groups))
            .unwrap_or_default()
    }

    fn team_or_user(&self, user: &str, groups: &[&str]) -> String {
        let identity = self.policy.identify(user, groups);
        match self.policy.highest(&identity.teams) {
            Some(team) => team.name.clone(),
            None => format!("user {}", clipped(user, 400)),
        }
    }

    pub(crate) fn answer(
        &self,
        phase: Phase,
        body: &[u8],
        known: Known<'_>,
    ) -> Result<Answer, String> {
        self.answer_at(Timestamp::now(), phase, body, known)
    }

    pub(crate) fn answer_at(
        &self,
        now: Timestamp,
        phase: Phase,
        body: &[u8],
        known: Known<'_>,
    ) -> Result<Answer, String> {
        let review = AdmissionRequest::parse(body)
            .map_err(|why| format!("not an admission.k8s.io/v1 AdmissionReview: {why}"))?;
        let (policy, groups) = (&self.policy, review.groups());
        let request = review.request(
            policy,
            Writer::User {
                name: review.user(),
                groups: &groups,
            },
        );
        let request = Request {
            facts: known.facts,
            fresh: known.fresh,
            revision: known.revision.map_or(Revision::Unread, Revision::Read),
            ..request
        };
        let mut findings = Vec::new();
        let mut patch = None;
        let mut change = None;
        let mut source = None;
        let mut loser = None;
        let mut relatives_query = None;
        if phase == Phase::Validate {
            let validation = engine::validate_write(policy, &request, now);
            (findings, change, relatives_query) =
                (validation.findings, validation.change, validation.query);
            source = change.as_mut().and_then(|change| change.source.take());
        } else if let Some(mutation) = engine::mutate(policy, &request, now) {
            patch = mutation
                .patch(&request)
                .map_err(|error| error.to_string())?;
            (source, loser) = (mutation.source, mutation.loser);
            if patch.is_some() {
                findings = mutation.findings;
            }
        }
        let loop_write = loop_write(policy, &request, loser);
        let decision = (!findings.is_empty() || change.is_some())
            .then(|| Decision::new(&review, &request, findings, change));
        let team = || self.team_or_user(review.user(), &groups);
        let notice = decision
            .as_ref()
            .and_then(|it| Notice::of(policy, &request, it, team));
        let body = response::encode(&review.uid, decision.as_ref(), patch)
            .map_err(|error| error.to_string())?;
        let query = |source: ObjectId| RevisionQuery {
            source,
            user: review.user().to_owned(),
        };
        Ok(Answer {
            body,
            decision,
            revision_query: source.map(query),
            relatives_query,
            loop_write,
            notice: notice.map(Box::new),
        })
    }
}

fn loop_write(
    policy: &Policy,
    request: &Request<'_>,
    loser: Option<(ObjectId, Vec<Finding>)>,
) -> Option<LoopWrite> {
    let is_of_loop =
        request.operation == Operation::Update && gitops::is_loops_manager(request.field_manager);
    if !is_of_loop {
        return None;
    }
    let user = request.user().0.to_owned();
    let object = ObjectId::new(request.kind, request.namespace, request.name);
    match loser {
        Some((loser, findings)) => {
            Loss::new(object, loser, user, &findings).map(|loss| LoopWrite::Lost(Box::new(loss)))
        }
        // One account makes the diffs of all Applications.
        None if request.is_diff(policy) => None,
        None => Some(LoopWrite::Unopposed { user, object }),
    }
}
