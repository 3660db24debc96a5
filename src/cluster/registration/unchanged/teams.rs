//! CEL about teams, and a limit on its length.

use std::collections::BTreeSet;

use crate::cluster::registration::conditions::{all, any, is_any_of, matches_any};
use crate::glob::Glob;
use crate::policy::{Policy, Subject, Team, TeamId};

/// Keeps a search of the writer's groups within the API server's limit of cost. A match costs the
/// length of the name times that of the pattern.
pub const HAS_FEW_GROUPS: &str = "(request.userInfo.?groups.orValue([]).size() <= 16 \
    && request.userInfo.?groups.orValue([]).join(\"\").size() <= 600)";

const IS_ACCOUNT: &str = "request.userInfo.username.matches(\"^system:serviceaccount:[^:]*:\")";
const ACCOUNTS_NAMESPACE: &str = "request.userInfo.username.split(\":\")[2]";

/// No team takes fewer bytes than this in a list.
const SHORTEST: usize = 8;

/// The CEL that `build` makes of as many of the teams as fit in `room` bytes. The writes of the
/// others are reviewed.
pub fn within(room: usize, teams: &[&Team], build: impl Fn(&[&Team]) -> String) -> String {
    let mut count: usize = teams.len().min(room / SHORTEST);
    while count > 0 {
        let expression: String = build(teams.get(..count).unwrap_or_default());
        if expression.len() <= room {
            return expression;
        }
        count = count * room / expression.len();
    }
    "false".to_owned()
}

/// CEL for whether the writer acts as one of the teams, as [`Policy::identify`] has it.
pub fn is_member(policy: &Policy, teams: &[&Team]) -> String {
    let is_their_account: String = all([
        IS_ACCOUNT.to_owned(),
        matches_any(ACCOUNTS_NAMESPACE, namespaces(teams)),
    ]);
    any([is_any_of(&subjects(policy, teams)), is_their_account])
}

pub fn in_namespaces_of(teams: &[&Team]) -> String {
    matches_any("request.namespace", namespaces(teams))
}

pub fn namespaces<'a>(teams: &[&'a Team]) -> Vec<&'a Glob> {
    let tenants = teams.iter().filter_map(|team| team.tenant.as_ref());
    tenants.flat_map(|tenant| &tenant.namespaces).collect()
}

pub fn subjects<'a>(policy: &'a Policy, teams: &[&Team]) -> Vec<&'a Subject> {
    let ids: BTreeSet<TeamId> = teams.iter().map(|team| team.id).collect();
    let members = policy.members.all.iter();
    members
        .filter(|(_, id)| ids.contains(id))
        .map(|(subject, _)| subject)
        .collect()
}
