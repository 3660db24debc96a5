//! A tenant's manifest for a namespace in which it may not write.

use jiff::Timestamp;

use super::audience::writers_of;
use crate::engine::{self, Action, Finding, Request, Writer};
use crate::policy::{Exception, Policy, TeamId};
use crate::source::Manifest;

pub const RULE: &str = "zone/tenant";

/// The denial that keeps a team's manifest from being stored, if the zones have one.
pub fn trespass(policy: &Policy, team: TeamId, manifest: &Manifest) -> Option<Finding> {
    let id = manifest.id();
    let now = Timestamp::now();
    let is_at_home = policy
        .zone_team(&id.namespace)
        .is_some_and(|owner| owner.id == team);
    if is_at_home || policy.team(team).tenant.is_none() {
        return None;
    }
    // A repository does not say which account applies it, so an Exception for any of the team's
    // counts.
    let lifts = |exception: &Exception| {
        exception.rules.contains(&RULE)
            && !exception.has_expired(now)
            && exception.objects.names(id.target())
            && exception.may_be_for(team, &writers_of(policy, policy.team(team)))
    };
    if policy.exceptions.written().any(lifts) {
        return None;
    }
    let json = manifest.json();
    let findings = engine::validate(
        policy,
        &Request::create(Writer::Team(team), &id, &json),
        now,
    );
    findings
        .into_iter()
        .find(|finding| finding.rule == RULE && finding.action == Action::Deny)
}
