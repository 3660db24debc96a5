//! The writers whom the zone rules let write where they do. Those rules refuse anyone else, even a
//! write that changes nothing.

use crate::cluster::registration::conditions::{all, any, is_any_of, matches_any};
use crate::engine;
use crate::glob::Glob;
use crate::policy::{Policy, Subject, Team};

/// The longest that CEL which lists the teams may be. A configuration holds up to seven copies, and
/// `kubectl apply` keeps all of it in an annotation of at most 256 KiB.
const MAX_LENGTH: usize = 24 << 10;

/// Keeps a search of the writer's groups within the API server's limit of cost.
pub const HAS_FEW_GROUPS: &str = "request.userInfo.?groups.orValue([]).size() <= 32";

const IS_ACCOUNT: &str = "request.userInfo.username.matches(\"^system:serviceaccount:[^:]*:\")";
const ACCOUNTS_NAMESPACE: &str = "request.userInfo.username.split(\":\")[2]";
const IS_LOCAL_ACCOUNT: &str =
    "request.userInfo.username.startsWith(\"system:serviceaccount:\" + request.namespace + \":\")";

/// The CEL that `build` makes of as many of the teams as fit. The writes of the others are reviewed.
pub fn within_limit(teams: &[&Team], build: impl Fn(&[&Team]) -> String) -> String {
    // No team takes less room than this.
    let mut count: usize = teams.len().min(MAX_LENGTH / 16);
    loop {
        let expression: String = build(teams.get(..count).unwrap_or_default());
        if expression.len() <= MAX_LENGTH {
            return expression;
        }
        if count == 0 {
            return "false".to_owned();
        }
        count = count * 7 / 8;
    }
}

/// CEL that is true only if no zone rule has anything to say to the writer.
pub fn may_write_here(policy: &Policy, is_mesh: bool) -> String {
    let (tenants, authorities): (Vec<&Team>, Vec<&Team>) =
        policy.teams().iter().partition(|it| it.tenant.is_some());
    within_limit(&tenants, |listed| {
        let is_authority: String = is_member(policy, &authorities);
        let is_no_tenant: String = if listed.len() == tenants.len() {
            format!("!{}", is_member(policy, &tenants))
        } else {
            "false".to_owned()
        };
        let mut tests: Vec<String> = vec!["!has(request.namespace)".to_owned()];
        if is_mesh {
            let in_platform: String = matches_any("request.namespace", &policy.platform_namespaces);
            let in_tenants: String = in_namespaces_of(listed);
            let may_be_unknown: String = if engine::warns_unknown_writers(policy) {
                in_platform.clone()
            } else {
                "true".to_owned()
            };
            tests.push(is_member(policy, &[policy.platform()]));
            tests.push(all([
                any([in_platform, in_tenants]),
                any([is_authority, all([may_be_unknown, is_no_tenant])]),
            ]));
        } else {
            tests.extend([is_authority, is_no_tenant]);
        }
        tests.extend(is_at_home(policy, listed));
        all([HAS_FEW_GROUPS.to_owned(), any(tests)])
    })
}

/// The ways in which a tenant writes in a namespace of its own. Most tenants need only the first.
fn is_at_home(policy: &Policy, tenants: &[&Team]) -> Vec<String> {
    let mut tests: Vec<String> = vec![all([
        IS_LOCAL_ACCOUNT.to_owned(),
        in_namespaces_of(tenants),
    ])];
    for tenant in tenants {
        let has_one_namespace: bool =
            matches!(namespaces(&[tenant])[..], [one] if one.is_literal());
        if !has_one_namespace || !subjects(policy, &[tenant]).is_empty() {
            tests.push(all([
                in_namespaces_of(&[tenant]),
                is_member(policy, &[tenant]),
            ]));
        }
    }
    tests
}

/// CEL for whether the writer acts as one of the teams, as [`Policy::identify`] has it.
pub fn is_member(policy: &Policy, teams: &[&Team]) -> String {
    let is_their_account: String = all([
        IS_ACCOUNT.to_owned(),
        matches_any(ACCOUNTS_NAMESPACE, namespaces(teams)),
    ]);
    any([is_any_of(&subjects(policy, teams)), is_their_account])
}

fn in_namespaces_of(teams: &[&Team]) -> String {
    matches_any("request.namespace", namespaces(teams))
}

fn namespaces<'a>(teams: &[&'a Team]) -> Vec<&'a Glob> {
    let tenants = teams.iter().filter_map(|team| team.tenant.as_ref());
    tenants.flat_map(|tenant| &tenant.namespaces).collect()
}

fn subjects<'a>(policy: &'a Policy, teams: &[&Team]) -> Vec<&'a Subject> {
    let members = policy.members.all.iter();
    members
        .filter(|(_, id)| teams.iter().any(|team| team.id == *id))
        .map(|(subject, _)| subject)
        .collect()
}
