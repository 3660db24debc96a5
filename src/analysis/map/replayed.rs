//! The findings of a replay that a check of the merged object would miss.

use crate::analysis::audience::Audience;
use crate::analysis::replay::rounds::Rounds;
use crate::engine::{self, Action, Finding};
use crate::policy::TeamId;

/// The defaults that the merged object was given, and why each refused manifest has no part in it.
/// A refusal comes with the team whose manifest it is about.
pub fn findings(audience: &Audience<'_>, rounds: &Rounds<'_>) -> Vec<(Finding, Option<TeamId>)> {
    let policy = audience.policy;
    // One loop's manifest is itself what the map checks.
    let Some(shown) = rounds.shown(policy).filter(|_| rounds.manifests.len() > 1) else {
        return Vec::new();
    };
    let mut findings = Vec::from_iter(
        shown
            .replayed
            .findings
            .iter()
            .filter(|it| is_default(it))
            .map(|it| (it.clone(), None)),
    );
    for turn in rounds
        .last
        .iter()
        .filter(|turn| turn.replayed.is_refused() && audience.includes(turn.team))
    {
        // The team's real account may have an Exception, or the object may be older than the claim.
        let conflict = turn
            .replayed
            .denials()
            .find(|finding| finding.conflict.is_some());
        let mut reasons = Vec::from_iter(conflict.map(|it| Finding {
            action: Action::Warn,
            ..it.clone()
        }));
        // The map checks the merged object itself, also where that is a refused one.
        if !std::ptr::eq(turn, shown) {
            reasons.extend(
                turn.replayed
                    .denials()
                    .filter(|finding| is_about_manifest(finding))
                    .cloned(),
            );
        }
        for mut reason in reasons {
            reason.message = format!(
                "the apply of {} is refused: {}",
                policy.team(turn.team).name,
                reason.message
            );
            findings.push((reason, Some(turn.team)));
        }
    }
    findings
}

fn is_default(finding: &Finding) -> bool {
    finding.action == Action::Patch && engine::is_about_content(finding)
}

fn is_about_manifest(finding: &Finding) -> bool {
    engine::is_about_content(finding) || finding.rule == "request/malformed"
}
