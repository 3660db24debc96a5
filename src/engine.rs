//! The one decision that the webhook and every command share: a pure function of policy, request and clock.

mod case;
mod content;
mod finding;
mod legacy;
mod managed_fields;
mod object;
mod ownership;
mod patch;
mod request;
mod rule;
mod rules;
mod tenancy;

use std::path::Path;

use jiff::Timestamp;

use self::case::{Case, Objects};
pub use self::finding::{Action, Conflict, Finding};
pub use self::ownership::covering;
pub use self::patch::mend;
pub use self::request::{Request, Writer};
use self::rule::Check;
pub use self::rule::Rule;
pub use self::rules::RULES;
use crate::policy::{self, LoadError, Loaded, Policy, Role, RuleSpec};

pub fn catalogue() -> Vec<&'static RuleSpec> {
    RULES.iter().map(|rule| &rule.spec).collect()
}

pub fn load_policy(folder: &Path) -> Result<Loaded, LoadError> {
    policy::load(folder, &catalogue())
}

/// Judges a write as it stands. It is refused if any finding's action is [`Action::Deny`].
pub fn judge(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Vec<Finding> {
    let identity = request.identity(policy);
    if identity.role == Role::Controller {
        return Vec::new();
    }
    let objects = Objects::new(policy, request);
    let findings = Case::new(policy, request, &identity, &objects, now).map(|case| decide(&case));
    // The old object is parsed only on demand, so whether it could be read is known only now.
    objects.verify().and(findings).unwrap_or_else(|malformed| vec![*malformed])
}

fn decide(case: &Case<'_>) -> Vec<Finding> {
    let contest = ownership::contest(case);
    let (mut findings, is_refused) = zones(case, contest.zone);
    if !is_refused {
        findings.extend(contest.claims);
        findings.extend(content::findings(case));
    }
    findings
}

/// The first zone rule that denies is the whole answer.
fn zones(case: &Case<'_>, platform: Vec<Finding>) -> (Vec<Finding>, bool) {
    let mut findings = platform;
    let mut rules = case.rules().filter(|_| case.identity.role == Role::Writer);
    while !findings.iter().any(|finding| finding.action == Action::Deny && finding.remedy.is_none()) {
        let Some((rule, settings)) = rules.next() else { return (findings, false) };
        if let Check::Writer(check) = rule.check {
            findings.extend(check(case).map(|message| case.finding(rule, settings.mode, Default::default(), message)));
        }
    }
    (findings, true)
}
