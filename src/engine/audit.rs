//! Runs the rules over stored objects. It keeps each rule's state, and no object.

use jiff::Timestamp;

use super::objects::Objects;
use super::prelude::*;
use super::rules::RULES;
use super::rules::provenance::orphan;
use super::rules::request::malformed;
use crate::policy::TeamId;
use crate::source::Manifest;

pub struct Audit<'a> {
    cluster: Cluster<'a>,
    auditors: Vec<(&'static RuleSpec, Box<dyn Auditor>)>,
}

impl<'a> Audit<'a> {
    pub fn new(cluster: Cluster<'a>) -> Self {
        let mut auditors = Vec::new();
        for rule in RULES {
            if let Check::Audit(start) = rule.check {
                auditors.push((&rule.spec, start()));
            }
        }
        Self { cluster, auditors }
    }

    /// Adds to the findings of admission those that only an audit has.
    pub fn visit(
        &mut self,
        resource: &Resource<'_>,
        manifests: &[(TeamId, Manifest)],
        findings: &mut Vec<Finding>,
    ) {
        let Cluster { policy, now, .. } = self.cluster;
        let request = Request::recreate(Writer::Unnamed, resource);
        let stored = StoredObject {
            resource,
            claims: &policy.claims_on(resource),
            manifests,
        };
        for (rule, auditor) in &mut self.auditors {
            if let Some(message) = auditor.visit(&self.cluster, &stored, findings) {
                findings.extend(finding(policy, &request, now, rule, message));
            }
        }
        for rule in RULES {
            if let Check::Seam(_, Some(trace)) = rule.check
                && rule.spec.kinds.contains(&request.kind)
                && let Some(message) = trace(&self.cluster, &stored)
            {
                findings.extend(finding(policy, &request, now, &rule.spec, message));
            }
        }
    }

    /// The findings about what the cluster lacks, and about the policy's own documents. A rule that
    /// is off has none.
    pub fn finish(self, coverage: &Coverage<'_>) -> Vec<(ObjectId, Option<Finding>)> {
        let (mut all, mut findings) = (Vec::new(), Vec::new());
        for (rule, auditor) in &self.auditors {
            for (id, message) in auditor.finish(&self.cluster, coverage, &findings) {
                let request = Request::create(Writer::Unnamed, &id, "{}");
                let found = finding(
                    self.cluster.policy,
                    &request,
                    self.cluster.now,
                    rule,
                    message,
                );
                findings.extend(found.clone());
                all.push((id, found));
            }
        }
        all
    }
}

/// Whether a finding on a stored object is one that only an audit has, and so refuses no write.
pub fn is_of_audit(finding: &Finding) -> bool {
    RULES.iter().any(|it| {
        it.spec.id == finding.rule && matches!(it.check, Check::Audit(_) | Check::Seam(_, Some(_)))
    })
}

/// The Exception under which this object may be an orphan.
pub fn orphan_exception(
    policy: &Policy,
    resource: &Resource<'_>,
    now: Timestamp,
) -> Option<String> {
    finding(
        policy,
        &Request::recreate(Writer::Unnamed, resource),
        now,
        &orphan::RULE.spec,
        String::new(),
    )?
    .exception
}

/// The finding for a violation under the rule's mode and the Exceptions, or `None` if the rule is
/// off.
fn finding(
    policy: &Policy,
    request: &Request<'_>,
    now: Timestamp,
    rule: &RuleSpec,
    message: String,
) -> Option<Finding> {
    let identity = request.identity(policy);
    let objects = Objects::new(policy, request, malformed::read);
    let review = Review::new(policy, request, &identity, &objects, now).ok()?;
    let mode = review.mode(rule);
    (mode != Mode::Off).then(|| review.finding(rule, mode, Path::default(), message))
}
