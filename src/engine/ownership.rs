//! Runs the three rules that guard claims. The platform zone is compiled into claims, so all three are one mechanism.

use std::collections::HashSet;

use super::claims::coverage::ActiveClaim;
use super::claims::walk::Breach;
use super::finding::Conflict;
use super::prelude::*;
use super::rules::ownership::{field, lifecycle};
use super::rules::zone::platform;
use super::{content, generated};
use crate::policy::ZonePart;

#[derive(Default)]
pub struct Conflicts {
    /// Findings of `zone/platform`.
    pub zone: Vec<Finding>,
    /// Findings of the `ownership/*` rules.
    pub claims: Vec<Finding>,
    /// What puts right those that have a remedy.
    pub edits: Vec<(Path, Edit)>,
}

pub fn conflicts(review: &Review<'_>) -> Conflicts {
    let (claims, mut conflicts) = (active_claims(review), Conflicts::default());
    if claims.iter().all(|active| active.permits_writer) {
        return conflicts;
    }
    let mut reported = HashSet::new();
    conflicts.report(review, lifecycle::breaches(review, &claims), &mut reported);
    if conflicts.claims.iter().all(|finding| finding.action != Action::Deny) {
        let (breaches, edits) = field::breaches(review, &claims, &|| content::written_defaults(review));
        conflicts.report(review, breaches, &mut reported);
        conflicts.edits = edits;
    }
    conflicts
}

/// The rule under which a breach of the claim is reported.
fn rule_of(claim: &Claim, is_lifecycle: bool) -> &'static Rule {
    match claim.zone {
        Some(_) => &platform::RULE,
        None if is_lifecycle => &lifecycle::RULE,
        None => &field::RULE,
    }
}

/// The Mesh's mode for claims like this one, which holds unless the claim has its own.
pub fn mode_of_claims(policy: &Policy, claim: &Claim, is_lifecycle: bool) -> Mode {
    let rule = rule_of(claim, is_lifecycle);
    policy.settings(Zone::Platform).iter().find(|it| it.rule.id == rule.spec.id).map_or(rule.spec.mode, |it| it.mode)
}

/// The claims that apply, in the order in which they take precedence.
fn active_claims<'a>(review: &Review<'a>) -> Vec<ActiveClaim<'a>> {
    let activate = |claim: &'a Claim| {
        let [field, lifecycle] = [false, true].map(|is_lifecycle| &rule_of(claim, is_lifecycle).spec);
        ActiveClaim {
            claim,
            rank: review.policy.team(claim.owner).rank,
            field_mode: claim.mode.unwrap_or_else(|| review.mode(field)),
            lifecycle_mode: claim.mode.unwrap_or_else(|| review.mode(lifecycle)),
            is_lifted: review.lifted_by(field).is_some(),
            permits_writer: review.identity.teams.contains(&claim.owner) || platform::exempts(review, claim),
        }
    };
    let mut claims: Vec<ActiveClaim> = review.claims().into_iter().map(activate).collect();
    claims.sort_by_key(ActiveClaim::precedence);
    claims
}

impl Conflicts {
    fn report(&mut self, review: &Review<'_>, breaches: Vec<Breach<'_>>, reported: &mut HashSet<ZonePart>) {
        for breach in breaches.into_iter().filter(|breach| !platform::is_repeat(breach, reported)) {
            let (claim, mode) = (breach.active.claim, breach.active.mode(breach.is_lifecycle));
            let Rule { spec, check: Check::Claim(message), .. } = rule_of(claim, breach.is_lifecycle) else { continue };
            let mut message = message(review, claim, breach.verb);
            if breach.is_ambiguous {
                message += field::AMBIGUOUS;
            } else if breach.is_restored && generated::is_by_generator(review) {
                message += &generated::advice(review.new_object().root());
            }
            let mut finding = review.finding(spec, mode, breach.path, message);
            finding.conflict = Some(Conflict {
                claim: claim.name.clone(),
                owner: review.policy.team(claim.owner).name.clone(),
                writer: review.authority().to_owned(),
            });
            finding.remedy = breach.is_restored.then(|| field::remedy(review, claim, breach.verb));
            if claim.zone.is_some() {
                self.zone.push(finding);
            } else {
                self.claims.push(finding);
            }
        }
    }
}
